// Which segments a round of compaction takes, and which of them it merges.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <kwire/log/retention.hpp>
#include <kwire/log/segment.hpp>

namespace KWIRE_NAMESPACE {

/// For one round of compaction.
struct compaction_options {
  /// What the last round returned. No key below it appears twice.
  std::int64_t first_dirty_offset = 0;
  /// For the keys of one round. When it runs out, the round stops there.
  std::size_t max_key_memory = std::size_t{128} << 20;
};

/// How many of the oldest segments a round may touch: not the active one, none with an unstable
/// offset, and no dirty one that is younger than `min_compaction_lag_ms`.
[[nodiscard]] constexpr std::size_t count_compactable_segments(
    std::span<const segment_summary> segments, const log_settings& settings, const log_marks& marks,
    std::int64_t now, const compaction_options& options = {}) noexcept {
  std::size_t count = 0;
  for (; count + 1 < segments.size(); ++count) {
    const std::int64_t end = segments[count + 1].base_offset;
    const std::int64_t age =
        detail::saturating_difference(now, detail::newest_time(segments[count]));
    const bool is_young =
        settings.min_compaction_lag_ms > 0 && age < settings.min_compaction_lag_ms;
    if (end > marks.last_stable_offset || (is_young && end > options.first_dirty_offset)) break;
  }
  return count;
}

/// How many of `segments`, from the first on, become one. `end_offset` is where the last one ends.
[[nodiscard]] constexpr std::size_t count_mergeable_segments(
    std::span<const segment_summary> segments, const log_settings& settings,
    std::int64_t end_offset) noexcept {
  std::int64_t log_room = settings.segment_bytes;
  std::int64_t offset_room = settings.segment_index_bytes;
  std::int64_t time_room = settings.segment_index_bytes;
  for (std::size_t count = 0; count < segments.size(); ++count) {
    const segment_summary& segment = segments[count];
    log_room -= static_cast<std::int64_t>(segment.size);
    offset_room -=
        static_cast<std::int64_t>(segment.offset_index_entries * offset_index_view::entry_size);
    time_room -=
        static_cast<std::int64_t>(segment.time_index_entries * time_index_view::entry_size);
    const std::int64_t end =
        count + 1 < segments.size() ? segments[count + 1].base_offset : end_offset;
    const bool is_in_reach =
        segment.size == 0 || detail::fits_segment(end - 1, segments[0].base_offset);
    if (count > 0 && (log_room < 0 || offset_room < 0 || time_room < 0 || !is_in_reach)) {
      return count;
    }
  }
  return segments.size();
}

}  // namespace KWIRE_NAMESPACE
