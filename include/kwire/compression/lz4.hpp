// The lz4 codec, over liblz4. Link kwire::lz4.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <lz4.h>
#include <lz4hc.h>

#include <kwire/compression/detail/capped_output.hpp>
#include <kwire/compression/detail/xxhash32.hpp>
#include <kwire/core/detail/reader.hpp>
#include <kwire/record/codec.hpp>

namespace KWIRE_NAMESPACE {

/// The lz4 codec. liblz4 does the blocks. The frame is read here, because Kafka's differs from the
/// standard: in magic 0 its header checksum is wrong, and its content size and checksum are never
/// checked. It keeps the compressor's state between batches. One thread at a time.
class lz4_codec {
 public:
  static constexpr compression_type type = compression_type::lz4;

  lz4_codec() noexcept = default;
  /// Compresses at one of Kafka's levels, from 1 to 17: 9, the default, is the fast compressor, and
  /// the others are HC.
  explicit lz4_codec(int level) noexcept : level_(level) {}

  /// Appends `input` to `out` as a frame of independent blocks, the only kind that Java reads. A
  /// level that Kafka lacks gives errc::bad_value.
  result<> compress(any_bytes input, byte_buffer& out, std::int8_t magic = 2) {
    if (level_ < 1 || level_ > 17) return error(errc::bad_value, "lz4 has no level {}", level_);
    constexpr std::string_view header = "\x04\x22\x4d\x18\x60\x40";
    const char checksum = header_checksum(magic == 0 ? header : header.substr(frame_magic.size()));
    out.append(header);
    out.append({&checksum, 1});
    for (std::string_view rest = input; !rest.empty();) {
      const std::string_view block = rest.substr(0, smallest_block_size);
      append_block(block, out);
      rest.remove_prefix(block.size());
    }
    out.append({"\0\0\0\0", word_size});
    return {};
  }

  /// Appends what `input` holds to `out`. Like Java, it reads one frame, ends it at any empty
  /// block, ignores what follows, and refuses linked blocks and dictionaries. A bad stream gives
  /// errc::bad_compression, and more than `max_size` bytes errc::limit_exceeded; `out` may then
  /// hold part of it.
  result<> decompress(any_bytes input, byte_buffer& out, std::size_t max_size,
                      std::int8_t magic = 2) {
    detail::reader in(input);
    const result<frame> header = read_header(in, magic);
    if (!header) return header.error();
    detail::capped_output output(out, max_size);
    for (std::uint32_t word = take_word(in); (word & ~stored_bit) != 0; word = take_word(in)) {
      const bytes_view block = in.take(word & ~stored_bit, nullptr);
      const bool has_checksum = (header->flags & block_checksums) != 0;
      const std::uint32_t checksum = has_checksum ? take_word(in) : 0;
      if (in.failed()) break;
      if (block.size() > header->block_size) return corrupt;
      if (has_checksum && checksum != detail::xxhash32(block)) return corrupt;
      const result<> done = (word & stored_bit) != 0 ? copy_block(block, output)
                                                     : decompress_block(block, *header, output);
      if (!done) return done;
    }
    if ((header->flags & content_checksum) != 0) take_word(in);
    if (in.failed()) return cut_off;
    return {};
  }

 private:
  static constexpr int fast_level = 9;
  static constexpr std::string_view frame_magic = "\x04\x22\x4d\x18";
  static constexpr std::size_t word_size = 4;
  static constexpr std::size_t smallest_block_size = std::size_t{64} << 10;
  static constexpr std::size_t max_expansion = 255;
  static constexpr std::uint32_t stored_bit = 0x80000000;

  // The bits of a frame's flags.
  static constexpr unsigned independent_blocks = 0x20;
  static constexpr unsigned block_checksums = 0x10;
  static constexpr unsigned content_size = 0x08;
  static constexpr unsigned content_checksum = 0x04;
  static constexpr unsigned version_dictionary_and_reserved = 0xc3;
  static constexpr unsigned version_1 = 0x40;

  static constexpr error cut_off{errc::bad_compression, "the lz4 frame is cut off"};
  static constexpr error corrupt{errc::bad_compression, "an lz4 block is corrupt"};

  struct frame {
    unsigned flags;
    std::size_t block_size;
  };

  static constexpr char header_checksum(std::string_view bytes) noexcept {
    return static_cast<char>(detail::xxhash32(bytes) >> 8);
  }

  static std::uint32_t take_word(detail::reader& in) noexcept {
    const bytes_view word = in.take(word_size, nullptr);
    return word.empty() ? 0 : detail::load_little_endian32(word.data());
  }

  static result<frame> read_header(detail::reader& in, std::int8_t magic) noexcept {
    if (in.take(frame_magic.size(), nullptr) != frame_magic) {
      return error(errc::bad_compression, "the bytes do not start an lz4 frame");
    }
    const char* const descriptor = in.rest().data();
    const unsigned flags = in.fixed<std::uint8_t>(nullptr);
    const unsigned sizes = in.fixed<std::uint8_t>(nullptr);
    if ((flags & content_size) != 0) in.take(sizeof(std::uint64_t), nullptr);
    const std::size_t descriptor_size = in.position() - frame_magic.size();
    const char checksum = in.fixed<char>(nullptr);
    if (in.failed()) return cut_off;

    if ((flags & version_dictionary_and_reserved) != version_1 || (sizes & 0xcf) != 0x40) {
      return error(errc::bad_compression, "Kafka reads no lz4 frame with flags {} and sizes {}",
                   flags, sizes);
    }
    if ((flags & independent_blocks) == 0) {
      return error(errc::bad_compression, "Kafka reads no lz4 frame whose blocks are linked");
    }
    if (magic != 0 && checksum != header_checksum({descriptor, descriptor_size})) {
      return error(errc::bad_compression, "the lz4 frame's header checksum is wrong");
    }
    return frame{flags, smallest_block_size << (2 * ((sizes >> 4) & 3))};
  }

  static result<> copy_block(std::string_view block, detail::capped_output& output) {
    if (block.size() > output.allowance()) return output.exceeded();
    detail::copy_bytes(output.room(block.size()).data(), block);
    output.commit(block.size());
    return {};
  }

  static result<> decompress_block(std::string_view block, const frame& header,
                                   detail::capped_output& output) {
    const std::size_t most = (std::min)(header.block_size, block.size() * max_expansion);
    const auto decompress_into = [block, most](char* room) {
      return LZ4_decompress_safe(block.data(), room, static_cast<int>(block.size()),
                                 static_cast<int>(most));
    };

    if (most <= output.allowance()) {
      const int size = decompress_into(output.room(most).data());
      if (size < 0) return corrupt;
      output.commit(static_cast<std::size_t>(size));
      return {};
    }
    // liblz4 reports lack of room as corruption, so a block near the cap goes by way of a copy.
    byte_buffer whole;
    whole.resize(most);
    const int size = decompress_into(whole.data());
    if (size < 0) return corrupt;
    return copy_block({whole.data(), static_cast<std::size_t>(size)}, output);
  }

  void append_block(std::string_view block, byte_buffer& out) {
    const int input_size = static_cast<int>(block.size());
    const int bound = LZ4_compressBound(input_size);  // With this much room, liblz4 checks less.
    const std::size_t start = out.size() + word_size;
    out.resize(start + static_cast<std::size_t>(bound));
    char* const to = out.data() + start;

    const bool is_fast = level_ == fast_level;
    state_.resize(static_cast<std::size_t>(is_fast ? LZ4_sizeofState() : LZ4_sizeofStateHC()));
    const int size =
        is_fast ? LZ4_compress_fast_extState(state_.data(), block.data(), to, input_size, bound, 1)
                : LZ4_compress_HC_extStateHC(state_.data(), block.data(), to, input_size, bound,
                                             level_);
    auto word = static_cast<std::uint32_t>(size);
    if (size <= 0 || size >= input_size) {
      detail::copy_bytes(to, block);
      word = static_cast<std::uint32_t>(input_size) | stored_bit;
    }
    for (std::size_t i = 0; i < word_size; ++i) {
      (to - word_size)[i] = static_cast<char>(word >> (8 * i));
    }
    out.resize(start + (word & ~stored_bit));
  }

  int level_ = fast_level;
  byte_buffer state_;
};

}  // namespace KWIRE_NAMESPACE
