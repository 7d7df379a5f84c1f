// The batches of a partition from an offset on, from one segment to the next.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <kwire/io/partition_log.hpp>
#include <kwire/io/segment_scanner.hpp>

namespace KWIRE_NAMESPACE::detail {

using maybe_batch = file_result<std::optional<batch_view>>;

/// It keeps a file open only while it is inside that file.
class batch_walk {
 public:
  explicit batch_walk(const limits& bounds) noexcept : bounds_(bounds) {}

  [[nodiscard]] std::int64_t position() const noexcept { return position_; }

  void seek(std::int64_t offset) noexcept {
    position_ = offset;
    scanner_.reset();
    slice_ = {};
  }

  /// The next batch that ends below `end_offset`. After an error, the walk is where it was.
  maybe_batch next(const partition_log& log, std::int64_t end_offset) {
    maybe_batch batch = advance(log, end_offset);
    if (!batch) seek(position_);
    return batch;
  }

  /// It gave the last batch.
  [[nodiscard]] const segment_scanner& scanner() const noexcept { return *scanner_; }
  [[nodiscard]] const std::string& path() const noexcept { return slice_.source->path(); }

 private:
  maybe_batch advance(const partition_log& log, std::int64_t end_offset) {
    while (true) {
      if (scanner_) {
        if (const std::optional<batch_view> batch = scanner_->next()) return step_over(*batch);
        if (!scanner_->status()) return scanner_->status().error();
        if (scanner_->position() != slice_end()) return partition_contents::stale(path());
        seek(slice_.next_offset);
      }
      if (position_ >= end_offset) return std::nullopt;
      auto slice = log.read(position_, {.max_bytes = SIZE_MAX, .end_offset = end_offset});
      if (!slice) return slice.error();
      if (slice->empty()) return std::nullopt;
      slice_ = std::move(*slice);
      scanner_.emplace(*slice_.source, segment_scanner_options{.position = slice_.range.offset,
                                                               .end_position = slice_end(),
                                                               .limits = bounds_});
    }
  }

  /// No CRC covers an offset, and a damaged one would send the walk back or too far.
  maybe_batch step_over(const batch_view& batch) {
    const std::int64_t last = batch.last_offset();
    if (last < position_ || last >= slice_.next_offset) {
      const error cause(errc::bad_value, "offset {} is out of order in its segment", last);
      return scanner_->locate(cause.at(0));
    }
    position_ = batch.next_offset();
    return std::optional(batch);
  }

  [[nodiscard]] std::uint64_t slice_end() const noexcept {
    return slice_.range.offset + slice_.range.size;
  }

  limits bounds_;
  std::int64_t position_ = 0;
  log_slice slice_;
  std::optional<segment_scanner> scanner_;
};

}  // namespace KWIRE_NAMESPACE::detail
