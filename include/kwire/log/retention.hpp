// Which segments a log may drop, by its start offset, its size and their age.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <kwire/log/segment.hpp>
#include <kwire/log/settings.hpp>

namespace KWIRE_NAMESPACE {

/// How far a log has come. The offsets do not decrease from one member to the next.
struct log_marks {
  std::int64_t start_offset = 0;
  std::int64_t last_stable_offset = INT64_MAX;
  std::int64_t high_watermark = INT64_MAX;
};

/// How many of the oldest segments to delete at `now`. If that is all of them, roll first.
[[nodiscard]] constexpr std::size_t count_expired_segments(
    std::span<const segment_summary> segments, const log_settings& settings, const log_marks& marks,
    std::int64_t now) noexcept {
  std::uint64_t size = 0;
  if (settings.retention_bytes >= 0) {
    for (const segment_summary& segment : segments) size += segment.size;
  }

  std::size_t count = 0;
  const auto drop_while = [&](const auto& is_expired) {
    for (; count < segments.size(); size -= segments[count++].size) {
      const segment_summary& segment = segments[count];
      const bool is_last = count + 1 == segments.size();
      const std::int64_t end = is_last ? segment.next_offset : segments[count + 1].base_offset;
      if (end > marks.high_watermark || (is_last && segment.size == 0)) return;
      if (!is_expired(segment)) return;
    }
  };
  drop_while([&](const segment_summary& /*segment*/) {
    return count + 1 < segments.size() && segments[count + 1].base_offset <= marks.start_offset;
  });
  drop_while([&](const segment_summary& segment) {
    return settings.retention_bytes >= 0 &&
           size - segment.size >= static_cast<std::uint64_t>(settings.retention_bytes);
  });
  drop_while([&](const segment_summary& segment) {
    return settings.retention_ms >= 0 &&
           detail::saturating_difference(now, detail::newest_time(segment)) > settings.retention_ms;
  });
  return count;
}

}  // namespace KWIRE_NAMESPACE
