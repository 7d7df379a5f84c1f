// A faster gzip codec, over libdeflate. Link kwire::libdeflate.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include <libdeflate.h>

#include <kwire/compression/detail/capped_output.hpp>
#include <kwire/compression/detail/gzip_member.hpp>
#include <kwire/record/codec.hpp>

namespace KWIRE_NAMESPACE {

/// A faster gzip codec, which takes the place of `gzip_codec`. libdeflate reads some malformed
/// streams that zlib, and so Java, refuses: validate what a producer sends with `gzip_codec`. It
/// keeps libdeflate's state between batches, from its first use on. One thread at a time.
class libdeflate_codec {
 public:
  static constexpr compression_type type = compression_type::gzip;

  libdeflate_codec() noexcept = default;
  /// Compresses at one of libdeflate's levels, from 0 to 12. The default is 1, the fastest that
  /// compresses; 6 packs as tightly as zlib's default.
  explicit libdeflate_codec(int level) noexcept : level_(level) {}

  /// Appends `input` to `out` as one gzip member. A level that libdeflate lacks gives
  /// errc::bad_value, and more than a batch can hold errc::limit_exceeded.
  result<> compress(any_bytes input, byte_buffer& out) {
    if (input.size() > detail::max_codec_input) return detail::oversized_codec_input(input.size());
    if (level_ < 0 || level_ > max_level) {
      return error(errc::bad_value, "libdeflate has no level {}", level_);
    }
    if (!compressor_) compressor_.reset(libdeflate_alloc_compressor(level_));
    if (!compressor_) return no_memory;
    const std::size_t start = out.size();
    out.resize(start + libdeflate_gzip_compress_bound(compressor_.get(), input.size()));
    const std::size_t size = libdeflate_gzip_compress(compressor_.get(), input.data(), input.size(),
                                                      out.data() + start, out.size() - start);
    out.resize(start + size);
    if (size == 0) return error(errc::bad_compression, "libdeflate failed to compress");
    return {};
  }

  /// Appends what `input` holds to `out`. Like Java, it reads members that follow one another, and
  /// ignores other bytes after the last. A bad stream gives errc::bad_compression, and more than
  /// `max_size` bytes errc::limit_exceeded; `out` may then hold part of it.
  result<> decompress(any_bytes input, byte_buffer& out, std::size_t max_size) {
    if (input.size() > detail::max_codec_input) return detail::oversized_codec_input(input.size());
    if (!decompressor_) decompressor_.reset(libdeflate_alloc_decompressor());
    if (!decompressor_) return no_memory;
    detail::capped_output output(out, max_size);
    std::string_view rest = input;
    do {
      if (const result<> member = take_member(rest, output); !member) return member;
    } while (detail::starts_gzip_member(rest));
    return {};
  }

 private:
  static constexpr int max_level = 12;
  static constexpr error no_memory{errc::bad_compression, "libdeflate has no memory for its state"};

  struct free_state {
    void operator()(libdeflate_compressor* state) const noexcept {
      libdeflate_free_compressor(state);
    }
    void operator()(libdeflate_decompressor* state) const noexcept {
      libdeflate_free_decompressor(state);
    }
  };

  /// libdeflate cannot pause, so this starts again with more room until the member fits.
  result<> take_member(std::string_view& rest, detail::capped_output& output) {
    for (std::size_t wanted = detail::next_guess(rest.size());;) {
      const std::span<char> room = output.room(wanted);
      std::size_t taken = 0;
      std::size_t size = 0;
      const libdeflate_result status = libdeflate_gzip_decompress_ex(
          decompressor_.get(), rest.data(), rest.size(), room.data(), room.size(), &taken, &size);
      if (status == LIBDEFLATE_SUCCESS) {
        output.commit(size);
        rest.remove_prefix(taken);
        return {};
      }
      if (status != LIBDEFLATE_INSUFFICIENT_SPACE) {
        return error(errc::bad_compression, "the gzip stream is corrupt or cut off");
      }
      if (room.size() == output.allowance()) return output.exceeded();
      wanted = detail::next_guess(room.size());
    }
  }

  int level_ = 1;
  std::unique_ptr<libdeflate_compressor, free_state> compressor_;
  std::unique_ptr<libdeflate_decompressor, free_state> decompressor_;
};

}  // namespace KWIRE_NAMESPACE
