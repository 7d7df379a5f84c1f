// Where each leader's records start in a log. Replicas compare these to find where they diverge.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <kwire/log/checkpoints.hpp>
#include <kwire/log/index.hpp>

namespace KWIRE_NAMESPACE {

/// The answer to OffsetForLeaderEpoch. Both are -1 if the log knows nothing of the epoch.
struct leader_epoch_end {
  std::int32_t epoch = -1;
  std::int64_t end_offset = -1;

  friend constexpr bool operator==(const leader_epoch_end&, const leader_epoch_end&) = default;
};

/// Where each leader's records start in a log. Epochs and offsets both rise from entry to entry. A
/// call that may change the entries returns whether it did, and so whether
/// `leader-epoch-checkpoint` has to be written again.
class leader_epoch_cache {
 public:
  leader_epoch_cache() = default;

  /// Copies what `read_leader_epoch_checkpoint` gave. An entry drops the earlier ones that
  /// contradict it.
  explicit leader_epoch_cache(std::span<const leader_epoch_entry> checkpoint) {
    for (const leader_epoch_entry& entry : checkpoint) assign(entry.epoch, entry.start_offset);
  }

  /// The entries, oldest first, for `write_leader_epoch_checkpoint`. They last until the cache
  /// changes.
  [[nodiscard]] std::span<const leader_epoch_entry> entries() const& noexcept { return entries_; }
  void entries() const&& = delete;

  /// The newest epoch, or nothing if there is none.
  [[nodiscard]] std::optional<std::int32_t> latest_epoch() const noexcept {
    if (entries_.empty()) return std::nullopt;
    return entries_.back().epoch;
  }

  /// The epoch in which `offset` was written, or nothing if it is before the first entry.
  [[nodiscard]] std::optional<std::int32_t> epoch_at(std::int64_t offset) const noexcept {
    const std::size_t count = count_up_to(offset);
    if (count == 0) return std::nullopt;
    return entries_[count - 1].epoch;
  }

  /// The greatest epoch up to `epoch`, and the offset at which the next one starts. The latest ends
  /// at `log_end_offset`. Both are -1 for -1, and for an epoch that is newer than any here.
  [[nodiscard]] leader_epoch_end end_of(std::int32_t epoch,
                                        std::int64_t log_end_offset) const noexcept {
    if (epoch == -1) return {};
    if (latest_epoch() == epoch) return {epoch, log_end_offset};
    const std::size_t next = detail::count_leading(
        entries_.size(), [&](std::size_t slot) { return entries_[slot].epoch <= epoch; });
    if (next == entries_.size()) return {};
    return {next == 0 ? epoch : entries_[next - 1].epoch, entries_[next].start_offset};
  }

  /// Notes where an epoch starts, and drops the entries that contradict that. A negative epoch or
  /// offset is ignored.
  bool assign(std::int32_t epoch, std::int64_t start_offset) {
    if (epoch < 0 || start_offset < 0) return false;
    if (latest_epoch() == epoch && start_offset >= entries_.back().start_offset) return false;
    while (!entries_.empty() && entries_.back().epoch >= epoch) entries_.pop_back();
    truncate_from_end(start_offset);
    entries_.push_back({epoch, start_offset});
    return true;
  }

  /// Forgets the epochs that start at or after `end_offset`. A negative one, which is how a leader
  /// says that it does not know, is ignored.
  bool truncate_from_end(std::int64_t end_offset) noexcept {
    if (end_offset < 0) return false;
    const std::size_t before = entries_.size();
    while (!entries_.empty() && entries_.back().start_offset >= end_offset) entries_.pop_back();
    return entries_.size() != before;
  }

  /// Makes the epoch that holds `start_offset` the first, and starts it there.
  bool truncate_from_start(std::int64_t start_offset) {
    const std::size_t count = count_up_to(start_offset);
    if (count == 0 || entries_.front().start_offset == start_offset) return false;
    entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(count - 1));
    entries_.front().start_offset = start_offset;
    return true;
  }

 private:
  [[nodiscard]] std::size_t count_up_to(std::int64_t offset) const noexcept {
    return detail::count_leading(
        entries_.size(), [&](std::size_t slot) { return entries_[slot].start_offset <= offset; });
  }

  std::vector<leader_epoch_entry> entries_;
};

}  // namespace KWIRE_NAMESPACE
