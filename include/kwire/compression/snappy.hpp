// The snappy codec, over Google's library. Link kwire::snappy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <snappy-c.h>

#include <kwire/compression/detail/capped_output.hpp>
#include <kwire/core/detail/endian.hpp>
#include <kwire/record/codec.hpp>

namespace KWIRE_NAMESPACE {

/// The snappy codec. It writes Java's framing of sized blocks, and reads that and the one bare
/// block that librdkafka writes. Snappy has no level and no state to keep.
class snappy_codec {
 public:
  static constexpr compression_type type = compression_type::snappy;

  /// Appends `input` to `out` in blocks of 32 KiB, as Java does. If the library fails, it gives
  /// errc::bad_compression.
  result<> compress(any_bytes input, byte_buffer& out) {
    out.append(stream_header);
    for (std::string_view rest = input; !rest.empty();) {
      const std::string_view block = rest.substr(0, block_size);
      rest.remove_prefix(block.size());
      std::size_t size = snappy_max_compressed_length(block.size());
      const std::size_t start = out.size() + length_size;
      out.resize(start + size);
      if (snappy_compress(block.data(), block.size(), out.data() + start, &size) != SNAPPY_OK) {
        return error(errc::bad_compression, "snappy failed to compress");
      }
      detail::store(out.data() + start - length_size, static_cast<std::uint32_t>(size));
      out.resize(start + size);
    }
    return {};
  }

  /// Appends what `input` holds to `out`. Like Java, it reads streams that follow one another. A
  /// bad stream gives errc::bad_compression, and more than `max_size` bytes errc::limit_exceeded;
  /// `out` may then hold part of it.
  result<> decompress(any_bytes input, byte_buffer& out, std::size_t max_size) {
    detail::capped_output output(out, max_size);
    if (!starts_stream(input)) return decompress_block(input, output);

    for (std::string_view rest = input; !rest.empty();) {
      if (starts_stream(rest)) {
        rest.remove_prefix(stream_header.size());
        continue;
      }
      if (rest.size() < length_size) return cut_off;
      const auto size = detail::load<std::uint32_t>(rest.data());
      rest.remove_prefix(length_size);
      if (size > rest.size()) return cut_off;
      if (const result<> done = decompress_block({rest.data(), size}, output); !done) return done;
      rest.remove_prefix(size);
    }
    return {};
  }

 private:
  /// Eight bytes that cannot start a bare block, then two version numbers.
  static constexpr std::string_view stream_header{"\x82SNAPPY\0\0\0\0\1\0\0\0\1", 16};
  static constexpr std::size_t length_size = sizeof(std::uint32_t);
  static constexpr std::size_t block_size = std::size_t{32} << 10;
  /// Three bytes copy at most 64.
  static constexpr std::size_t max_expansion = 22;

  static constexpr error cut_off{errc::bad_compression, "the snappy stream is cut off"};
  static constexpr error corrupt{errc::bad_compression, "a snappy block is corrupt"};

  /// The versions are not checked: some clients write them in the wrong byte order.
  static bool starts_stream(std::string_view bytes) noexcept {
    return bytes.size() >= stream_header.size() && bytes.starts_with(stream_header.substr(0, 8));
  }

  static result<> decompress_block(std::string_view block, detail::capped_output& output) {
    std::size_t size = 0;
    if (snappy_uncompressed_length(block.data(), block.size(), &size) != SNAPPY_OK) return corrupt;
    if (size > output.allowance()) return output.exceeded();
    if (size / max_expansion > block.size()) return corrupt;
    char* const room = output.room(size).data();
    if (snappy_uncompress(block.data(), block.size(), room, &size) != SNAPPY_OK) return corrupt;
    output.commit(size);
    return {};
  }
};

}  // namespace KWIRE_NAMESPACE
