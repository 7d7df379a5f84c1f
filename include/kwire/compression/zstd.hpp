// The zstd codec, over libzstd. Link kwire::zstd.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>

#include <zstd.h>
#include <zstd_errors.h>

#include <kwire/compression/detail/capped_output.hpp>
#include <kwire/record/codec.hpp>

namespace kwire::inline v1 {

/// Keeps libzstd's contexts between batches, from its first use on. One thread at a time.
class zstd_codec {
 public:
  static constexpr compression_type type = compression_type::zstd;

  zstd_codec() noexcept = default;
  /// libzstd's levels: up to 22, and negative for more speed. The default is 3.
  explicit zstd_codec(int level) noexcept : level_(level) {}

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

  /// Reads any number of frames. Java's state no size, so this starts again with more room until
  /// they fit. Streaming would need a window of the frame's choosing, outside the cap.
  result<> decompress(any_bytes input, byte_buffer& out, std::size_t max_size) {
    if (!decompressor_) decompressor_.reset(ZSTD_createDCtx());
    if (!decompressor_) return no_memory;
    detail::capped_output output(out, (std::min)(max_size, detail::max_codec_input));

    const auto stated = ZSTD_getFrameContentSize(input.data(), input.size());
    if (stated == ZSTD_CONTENTSIZE_ERROR) {
      return error(errc::bad_compression, "the bytes do not start a zstd frame");
    }
    const bool is_stated = stated != ZSTD_CONTENTSIZE_UNKNOWN;
    if (is_stated && stated > output.allowance()) return output.exceeded();

    for (std::size_t wanted = is_stated ? static_cast<std::size_t>(stated) : grown(input.size());
         ;) {
      const std::span<char> room = output.room(wanted);
      const std::size_t size = ZSTD_decompressDCtx(decompressor_.get(), room.data(), room.size(),
                                                   input.data(), input.size());
      if (ZSTD_isError(size) == 0) {
        output.commit(size);
        return {};
      }
      if (ZSTD_getErrorCode(size) != ZSTD_error_dstSize_tooSmall) {
        return error(errc::bad_compression, "the zstd stream is corrupt: libzstd's code is {}",
                     ZSTD_getErrorCode(size));
      }
      if (room.size() == output.allowance()) return output.exceeded();
      wanted = grown(room.size());
    }
  }

 private:
  static constexpr error no_memory{errc::bad_compression, "libzstd has no memory for a context"};

  struct free_context {
    void operator()(ZSTD_CCtx* context) const noexcept { ZSTD_freeCCtx(context); }
    void operator()(ZSTD_DCtx* context) const noexcept { ZSTD_freeDCtx(context); }
  };

  /// By a large step, so that the attempts that fail cost little beside the last.
  static std::size_t grown(std::size_t size) noexcept {
    return size > detail::max_codec_input / 4 ? detail::max_codec_input : size * 4 + 4096;
  }

  int level_ = 3;
  std::unique_ptr<ZSTD_CCtx, free_context> compressor_;
  std::unique_ptr<ZSTD_DCtx, free_context> decompressor_;
};

}  // namespace kwire::inline v1
