// The zstd codec, over libzstd. Link kwire::zstd.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <zstd.h>
#include <zstd_errors.h>

#include <kwire/compression/detail/capped_output.hpp>
#include <kwire/record/codec.hpp>

namespace KWIRE_NAMESPACE {

/// The zstd codec. It keeps libzstd's contexts between batches, from its first use on. One thread
/// at a time.
class zstd_codec {
 public:
  static constexpr compression_type type = compression_type::zstd;

  zstd_codec() noexcept = default;
  /// Compresses at one of libzstd's levels: up to 22, and negative for more speed. The default is
  /// 3.
  explicit zstd_codec(int level) noexcept : level_(level) {}

  /// Appends `input` to `out` as one frame, which states its size. A level that libzstd lacks gives
  /// errc::bad_value, and more than a batch can hold errc::limit_exceeded.
  result<> compress(any_bytes input, byte_buffer& out) {
    if (input.size() > detail::max_codec_input) return detail::oversized_codec_input(input.size());
    if (level_ < ZSTD_minCLevel() || level_ > ZSTD_maxCLevel()) {
      return error(errc::bad_value, "zstd has no level {}", level_);
    }
    if (!compressor_) compressor_.reset(ZSTD_createCCtx());
    if (!compressor_) return no_memory;
    const std::size_t start = out.size();
    out.resize(start + ZSTD_compressBound(input.size()));
    const std::size_t size =
        ZSTD_compressCCtx(compressor_.get(), out.data() + start, out.size() - start, input.data(),
                          input.size(), level_);
    const bool failed = ZSTD_isError(size) != 0;
    out.resize(failed ? start : start + size);
    if (!failed) return {};
    return error(errc::bad_compression, "libzstd failed to compress, with code {}",
                 ZSTD_getErrorCode(size));
  }

  /// Appends what any number of frames hold to `out`, and passes over skippable ones. Like Java, it
  /// refuses other bytes after them, and a frame that asks for a window of more than 128 MiB. A bad
  /// stream gives errc::bad_compression, and more than `max_size` bytes errc::limit_exceeded; `out`
  /// may then hold part of it.
  result<> decompress(any_bytes input, byte_buffer& out, std::size_t max_size) {
    if (!decompressor_) decompressor_.reset(ZSTD_createDCtx());
    if (!decompressor_) return no_memory;
    detail::capped_output output(out, max_size);
    std::string_view rest = input;
    do {
      const std::size_t size = ZSTD_findFrameCompressedSize(rest.data(), rest.size());
      if (ZSTD_isError(size) != 0) return corrupt(size);
      if (const result<> done = decompress_frame(rest.substr(0, size), output); !done) return done;
      rest.remove_prefix(size);
    } while (!rest.empty());
    return {};
  }

 private:
  static constexpr std::string_view frame_magic = "\x28\xb5\x2f\xfd";
  static constexpr std::string_view end_of_skippable_magic = "\x2a\x4d\x18";
  /// A block of four bytes gives at most 128 KiB.
  static constexpr std::size_t max_expansion = 32768;
  /// What libzstd allows when it streams, as it does for Java.
  static constexpr std::uint64_t max_window_size = std::uint64_t{1} << 27;

  static constexpr error no_memory{errc::bad_compression, "libzstd has no memory for a context"};

  struct free_context {
    void operator()(ZSTD_CCtx* context) const noexcept { ZSTD_freeCCtx(context); }
    void operator()(ZSTD_DCtx* context) const noexcept { ZSTD_freeDCtx(context); }
  };

  static error corrupt(std::size_t status) noexcept {
    return {errc::bad_compression, "the zstd stream is corrupt or cut off: libzstd's code is {}",
            ZSTD_getErrorCode(status)};
  }

  /// RFC 8878, section 3.1.1.1.2. libzstd tells it only to programs that link it statically.
  static std::uint64_t window_size(std::string_view frame, std::uint64_t stated_size) noexcept {
    const bool is_single_segment = (frame[frame_magic.size()] & 0x20) != 0;
    if (is_single_segment) return stated_size;
    const unsigned descriptor = static_cast<unsigned char>(frame[frame_magic.size() + 1]);
    return std::uint64_t{8 + (descriptor & 7)} << (7 + (descriptor >> 3));
  }

  /// Java's frames state no size, so this starts again with more room until the frame fits.
  /// Streaming would need a window of the frame's choosing, outside the cap.
  result<> decompress_frame(std::string_view frame, detail::capped_output& output) {
    if (frame.substr(1).starts_with(end_of_skippable_magic)) return {};
    if (!frame.starts_with(frame_magic)) {
      return error(errc::bad_compression, "the zstd frame has a format from before zstd 1.0");
    }
    const std::uint64_t stated = ZSTD_getFrameContentSize(frame.data(), frame.size());
    const bool is_stated = stated != ZSTD_CONTENTSIZE_UNKNOWN;
    if (is_stated && stated > output.allowance()) return output.exceeded();
    if (is_stated && stated / max_expansion > frame.size()) {
      return error(errc::bad_compression, "a zstd frame of {} bytes cannot hold {}", frame.size(),
                   stated);
    }
    if (const std::uint64_t window = window_size(frame, stated); window > max_window_size) {
      return error(errc::bad_compression, "Kafka reads no zstd frame with a window of {} bytes",
                   window);
    }

    auto wanted = is_stated ? static_cast<std::size_t>(stated) : detail::next_guess(frame.size());
    for (;;) {
      const std::span<char> room = output.room(wanted);
      const std::size_t size = ZSTD_decompressDCtx(decompressor_.get(), room.data(), room.size(),
                                                   frame.data(), frame.size());
      if (ZSTD_isError(size) == 0) {
        output.commit(size);
        return {};
      }
      if (is_stated || ZSTD_getErrorCode(size) != ZSTD_error_dstSize_tooSmall) return corrupt(size);
      if (room.size() == output.allowance()) return output.exceeded();
      wanted = detail::next_guess(room.size());
    }
  }

  int level_ = 3;
  std::unique_ptr<ZSTD_CCtx, free_context> compressor_;
  std::unique_ptr<ZSTD_DCtx, free_context> decompressor_;
};

}  // namespace KWIRE_NAMESPACE
