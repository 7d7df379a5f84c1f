// Which segments have aborted transactions, so that a fetch need not look for every `.txnindex`.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Segments go by their base offsets. It may hold one that has no aborts, but lacks none that has.
/// Threads may share its const calls.
class aborting_segments {
 public:
  /// Call it again whenever the segment gains an abort.
  void add(std::int64_t base_offset) { segments_[base_offset].earliest_start = INT64_MIN; }

  /// Forgets those from `first` up to and with `last`.
  void remove(std::int64_t first, std::int64_t last) {
    if (first <= last) segments_.erase(segments_.lower_bound(first), segments_.upper_bound(last));
  }

  /// Notes that no transaction that a closed segment aborts starts below `offset`. Within a long
  /// transaction, no entry tells a fetch to stop, so each would read all those indexes again.
  void note_earliest_start(std::int64_t base_offset, std::int64_t offset) const {
    const auto found = segments_.find(base_offset);
    if (found != segments_.end()) found->second.earliest_start = offset;
  }

  /// The first after `base_offset` that may abort a transaction that starts below `offset`.
  [[nodiscard]] std::optional<std::int64_t> next_after(std::int64_t base_offset,
                                                       std::int64_t offset) const {
    for (auto next = segments_.upper_bound(base_offset); next != segments_.end(); ++next) {
      if (next->second.earliest_start < offset) return next->first;
    }
    return std::nullopt;
  }

 private:
  struct segment {
    mutable std::atomic<std::int64_t> earliest_start;
  };

  std::map<std::int64_t, segment> segments_;
};

}  // namespace KWIRE_NAMESPACE::detail
