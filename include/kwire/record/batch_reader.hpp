// Walks fetched bytes or a log segment batch by batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <kwire/core/bytes.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/batch.hpp>
#include <kwire/record/detail/iterators.hpp>

namespace KWIRE_NAMESPACE {

/// Walks fetched bytes or a log segment batch by batch, in any mix of magics. The walk stops at
/// their end, at a batch that is cut off, or at a malformed header; `status()` and `partial_tail()`
/// then tell which. It checks no CRC.
class batch_reader {
 public:
  constexpr batch_reader() noexcept = default;
  /// Borrows `bytes`, which must outlive the reader and its batches.
  constexpr explicit batch_reader(bytes_view bytes) noexcept : bytes_(bytes) {}

  /// The next batch, which borrows the reader's bytes, or nothing once the walk has stopped. A
  /// range-for loop calls this for you.
  [[nodiscard]] constexpr std::optional<batch_view> next() noexcept {
    if (position_ == bytes_.size()) return std::nullopt;
    const result<batch_view> batch = read_batch(rest());
    if (!batch) {
      is_cut_off_ = batch.error().code() == errc::need_more_bytes;
      if (!is_cut_off_) status_ = batch.error().shifted_by(position_);
      return std::nullopt;
    }
    batch_position_ = position_;
    position_ += batch->size();
    next_offset_ = batch->next_offset();
    return *batch;
  }

  [[nodiscard]] constexpr auto begin() noexcept {
    return detail::batch_iterator<batch_reader>(*this);
  }
  [[nodiscard]] constexpr std::default_sentinel_t end() const noexcept { return {}; }

  /// An error if the walk stopped at a malformed header. A cut-off batch is not one.
  constexpr result<> status() const noexcept { return status_; }

  /// The start of a batch that the walk found cut off, as fetches often end; otherwise empty.
  [[nodiscard]] constexpr bytes_view partial_tail() const noexcept {
    return is_cut_off_ ? rest() : bytes_view();
  }

  /// How many bytes the batches given so far take.
  [[nodiscard]] constexpr std::size_t position() const noexcept { return position_; }

  /// Where the batch that was given last starts: what to shift an error in it by.
  [[nodiscard]] constexpr std::size_t batch_position() const noexcept { return batch_position_; }

  /// Where to fetch after the batches given so far, if there were any.
  [[nodiscard]] constexpr std::optional<std::int64_t> next_offset() const noexcept {
    if (position_ == 0) return std::nullopt;
    return next_offset_;
  }

 private:
  [[nodiscard]] constexpr bytes_view rest() const noexcept {
    return {bytes_.data() + position_, bytes_.size() - position_};
  }

  bytes_view bytes_;
  std::size_t batch_position_ = 0;
  std::size_t position_ = 0;
  std::int64_t next_offset_ = 0;
  bool is_cut_off_ = false;
  result<> status_;
};

}  // namespace KWIRE_NAMESPACE
