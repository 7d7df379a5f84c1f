// The room that a codec decompresses into.
#pragma once

#include <algorithm>
#include <climits>
#include <cstddef>
#include <span>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/codec.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The libraries count in `int`, and so does Kafka.
inline constexpr std::size_t max_codec_input = INT_MAX;

constexpr error oversized_codec_input(std::size_t size) noexcept {
  return {errc::limit_exceeded, "{} bytes are more than a batch can hold", size};
}

/// The room to try after `size`, for a library that has to start again when it runs out. The step
/// is large, so that the attempts that fail cost little beside the last.
constexpr std::size_t next_guess(std::size_t size) noexcept {
  return size > max_codec_input / 4 ? max_codec_input : size * 4 + 4096;
}

/// Appends to a buffer, and never makes it allocate more than the cap allows.
class capped_output {
 public:
  capped_output(byte_buffer& out, std::size_t max_size) noexcept
      : out_(out), start_(out.size()), max_size_((std::min)(max_size, max_codec_input)) {}

  [[nodiscard]] std::size_t written() const noexcept { return out_.size() - start_; }
  [[nodiscard]] std::size_t allowance() const noexcept { return max_size_ - written(); }

  /// At least `wanted` bytes, or all that the cap still allows. Write, then `commit`.
  [[nodiscard]] std::span<char> room(std::size_t wanted) {
    wanted = (std::min)(wanted, allowance());
    if (wanted > spare() || out_.data() == nullptr) {
      const std::size_t growth = (std::min)((std::max)(wanted, out_.size()), allowance());
      out_.reserve(out_.size() + (std::max)(growth, std::size_t{1}));
    }
    return {out_.end(), (std::min)(spare(), allowance())};
  }

  void commit(std::size_t count) { out_.resize(out_.size() + count); }

  [[nodiscard]] error exceeded() const noexcept { return decompression_limit_error(max_size_); }

 private:
  [[nodiscard]] std::size_t spare() const noexcept { return out_.capacity() - out_.size(); }

  byte_buffer& out_;
  std::size_t start_;
  std::size_t max_size_;
};

}  // namespace KWIRE_NAMESPACE::detail
