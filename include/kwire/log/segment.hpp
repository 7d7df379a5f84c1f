// The rules of one segment: which batch may come next, when to index, and when to roll.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <kwire/core/result.hpp>
#include <kwire/log/detail/saturating.hpp>
#include <kwire/log/index.hpp>
#include <kwire/log/settings.hpp>
#include <kwire/record/batch_header.hpp>

namespace KWIRE_NAMESPACE {

/// What the rules need to know about a segment. `{.base_offset = n}` is an empty one.
struct segment_summary {
  std::int64_t base_offset = 0;
  std::int64_t next_offset = base_offset;  ///< After its last batch.
  std::uint64_t size = 0;                  ///< Of its batches, without preallocated zeros.
  std::int64_t first_timestamp = -1;       ///< The greatest in its first batch.
  std::int64_t max_timestamp = -1;
  std::int64_t offset_of_max_timestamp = base_offset;  ///< The last offset of that batch.
  std::int64_t last_indexed_timestamp = -1;            ///< In the last entry of its time index.
  std::size_t offset_index_entries = 0;
  std::size_t time_index_entries = 0;
  std::int64_t modified_time = -1;  ///< Of the file. It stands in when records have no time.

  friend constexpr bool operator==(const segment_summary&, const segment_summary&) = default;
};

/// What one batch adds to the indexes.
struct index_update {
  std::optional<offset_index_entry> offset_entry{};
  std::optional<time_index_entry> time_entry{};
};

/// The batches of one append, which all go into the same segment.
struct pending_append {
  std::uint64_t size = 0;  ///< In bytes.
  std::int64_t last_offset = 0;
  std::int64_t max_timestamp = -1;
};

namespace detail {

/// The CRC does not cover a batch's offset, so only its neighbours can show that it is wrong.
constexpr result<> check_batch_order(const batch_header_view& batch, std::int64_t next) noexcept {
  if (batch.base_offset() < next) {
    return error(errc::bad_value, "offset {} cannot follow: the next one free is {}",
                 batch.base_offset(), next)
        .at(entry_layout::offset);
  }
  if (batch.last_offset_delta() >= 0) return {};
  return error(errc::bad_value, "{} is negative", batch.last_offset_delta())
      .at(batch_layout::last_offset_delta)
      .in("last_offset_delta");
}

/// The time by which retention and compaction judge a segment.
constexpr std::int64_t newest_time(const segment_summary& segment) noexcept {
  return segment.max_timestamp >= 0 ? segment.max_timestamp : segment.modified_time;
}

constexpr void count_batch(segment_summary& segment, const batch_header_view& batch) noexcept {
  if (segment.size == 0) segment.first_timestamp = batch.max_timestamp();
  if (batch.max_timestamp() > segment.max_timestamp) {
    segment.max_timestamp = batch.max_timestamp();
    segment.offset_of_max_timestamp = batch.last_offset();
  }
  segment.size += batch.size();
  segment.next_offset = batch.next_offset();
}

}  // namespace detail

/// Is shown each batch of a segment, and says which index entries to write.
class segment_indexer {
 public:
  /// Carries on from the end of `segment`.
  constexpr explicit segment_indexer(const segment_summary& segment,
                                     const log_settings& settings = {}) noexcept
      : segment_(segment), settings_(settings) {}

  /// The segment, with the batches and entries added so far. It lives as long as this indexer.
  [[nodiscard]] constexpr const segment_summary& segment() const& noexcept { return segment_; }
  void segment() const&& = delete;

  /// Whether the batches belong in a new segment. `age_ms` is the time since this one was opened,
  /// and counts only if its first batch has no timestamp.
  [[nodiscard]] constexpr bool must_roll(const pending_append& append,
                                         std::int64_t age_ms = 0) const noexcept {
    if (!detail::fits_segment(append.last_offset, segment_.base_offset)) return true;
    if (segment_.size == 0) return false;
    if (segment_.first_timestamp >= 0) {
      age_ms = detail::saturating_difference(append.max_timestamp, segment_.first_timestamp);
    }
    return segment_.size + append.size > at_least_zero(settings_.segment_bytes) ||
           age_ms > settings_.segment_ms || is_an_index_full();
  }

  /// Takes the next batch, and returns the index entries to write for it. Fails, and changes
  /// nothing, if the batch's offsets or size have no place in this segment.
  KWIRE_INLINE constexpr result<index_update> add(const batch_header_view& batch) noexcept {
    if (!can_hold(batch)) return misfit(batch);
    const auto position = static_cast<std::int32_t>(segment_.size);
    detail::count_batch(segment_, batch);

    index_update update;
    if (unindexed_bytes_ > at_least_zero(settings_.index_interval_bytes) && !is_an_index_full()) {
      update = {offset_index_entry{batch.last_offset(), position}, seal()};
      ++segment_.offset_index_entries;
      unindexed_bytes_ = 0;
    }
    unindexed_bytes_ += batch.size();
    return update;
  }

  /// The entry that ends the time index at a roll, a close or a recovery, if it needs one.
  [[nodiscard]] constexpr std::optional<time_index_entry> seal() noexcept {
    if (segment_.max_timestamp <= segment_.last_indexed_timestamp) return std::nullopt;
    segment_.last_indexed_timestamp = segment_.max_timestamp;
    ++segment_.time_index_entries;
    return time_index_entry{segment_.max_timestamp, segment_.offset_of_max_timestamp};
  }

 private:
  static constexpr std::uint64_t at_least_zero(std::int32_t bytes) noexcept {
    return bytes < 0 ? 0 : static_cast<std::uint64_t>(bytes);
  }

  /// The time index keeps its last slot for `seal`.
  [[nodiscard]] constexpr bool is_an_index_full() const noexcept {
    const std::uint64_t bytes = at_least_zero(settings_.segment_index_bytes);
    return segment_.offset_index_entries >= bytes / offset_index_view::entry_size ||
           segment_.time_index_entries + 1 >= bytes / time_index_view::entry_size;
  }

  [[nodiscard]] KWIRE_INLINE constexpr bool can_hold(
      const batch_header_view& batch) const noexcept {
    return batch.base_offset() >= segment_.next_offset && batch.last_offset_delta() >= 0 &&
           detail::fits_segment(batch.last_offset(), segment_.base_offset) &&
           segment_.size + batch.size() <= INT32_MAX;
  }

  [[nodiscard]] KWIRE_COLD constexpr error misfit(const batch_header_view& batch) const noexcept {
    const result<> order = detail::check_batch_order(batch, segment_.next_offset);
    if (!order) return order.error();
    if (!detail::fits_segment(batch.last_offset(), segment_.base_offset)) {
      return detail::outside_segment(batch.last_offset(), segment_.base_offset).at(0);
    }
    return error(errc::limit_exceeded, "a segment cannot pass {} bytes", INT32_MAX).at(0);
  }

  segment_summary segment_;
  log_settings settings_;
  std::uint64_t unindexed_bytes_ = 0;
};

}  // namespace KWIRE_NAMESPACE
