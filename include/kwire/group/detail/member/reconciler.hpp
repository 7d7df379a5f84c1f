// Brings the application in line with a member's assignment, and commits its positions.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>
#include <vector>

#include <kwire/group/detail/member/checks.hpp>
#include <kwire/group/detail/member/state.hpp>

namespace KWIRE_NAMESPACE::detail {

/// All but `on_timeout` is for the member's `poll`, and may call the listener.
class reconciler {
 public:
  explicit reconciler(member_state& state) : state_(&state) {}

  /// The group waits for `max_poll_interval_ms` from the start of its rebalance. The application
  /// gets half: the rest is for hearing of the rebalance, for the commit, and for joining again.
  void on_timeout(time_point now) {
    if (!state_->assignment.has_target()) {
      revoke_by_ = never;
      ask_again_at_ = never;
    } else if (revoke_by_ == never) {
      revoke_by_ = later(now, state_->settings.max_poll_interval_ms / 2);
    }
  }

  /// Revokes what the target lacks, and takes up the rest. False if there is no target, or if the
  /// application is not ready.
  bool reconcile(time_point now) {
    member_assignment& assignment = state_->assignment;
    if (!assignment.has_target()) return false;
    assignment.begin_revocation();
    if (!is_drained(now)) return false;
    // The listener has set another target, which may take more away.
    if (assignment.is_target_new()) return true;
    assignment.reconcile([&](const auto& leaving) { revoke(leaving, now); });
    return true;
  }

  /// Gives the application the partitions whose committed offsets have come.
  void start_partitions(time_point now) {
    const std::vector<partition_offset> starts = state_->assignment.start_ready();
    if (starts.empty()) return;
    auto_commit_at_ = (std::min)(auto_commit_at_, next_auto_commit(now));
    std::vector<topic_partition> names;
    names.reserve(starts.size());
    for (const partition_offset& start : starts) names.push_back(start.partition);
    state_->cache->notify({.type = event_type::assigned, .partitions = names});
    if (state_->listener.on_assigned) state_->listener.on_assigned(starts);
  }

  /// Starts the next interval when one has ended. A commit is left out while the last is under way.
  bool is_auto_commit_due(time_point now) {
    if (now < auto_commit_at_) return false;
    auto_commit_at_ = state_->assignment.empty() ? never : next_auto_commit(now);
    return state_->commits.ended() >= auto_commits_end_;
  }

  void auto_commit(time_point now) {
    if (!state_->settings.enable_auto_commit || !state_->listener.positions) return;
    std::vector<partition_offset> offsets = state_->listener.positions();
    std::erase_if(offsets, [&](const partition_offset& place) {
      return !state_->assignment.holds(place.partition) || !check_commit(place, *state_);
    });
    if (offsets.empty()) return;
    state_->add_commit(std::move(offsets), {}, now);
    auto_commits_end_ = state_->commits.added();
  }

  [[nodiscard]] time_point auto_commit_at() const { return auto_commit_at_; }

  /// The member does not see the application's work end, so it asks at short intervals.
  [[nodiscard]] time_point ask_again_at() const { return ask_again_at_; }

 private:
  static constexpr std::chrono::milliseconds shortest_wait{1};

  bool is_drained(time_point now) {
    const std::vector<topic_partition>& leaving = state_->assignment.revoking();
    if (leaving.empty() || !state_->listener.on_revoking) return true;
    if (state_->listener.on_revoking(leaving)) return true;
    if (now >= revoke_by_) {
      state_->report_timeout(
          "partitions are revoked with work in flight, after half of max_poll_interval_ms");
      return true;
    }
    const auto wait = (std::max)(state_->settings.retry_backoff_ms, shortest_wait);
    ask_again_at_ = (std::min)(later(now, wait), revoke_by_);
    return false;
  }

  void revoke(const std::vector<topic_partition>& leaving, time_point now) {
    auto_commit(now);
    if (!leaving.empty()) {
      state_->cache->notify({.type = event_type::revoked, .partitions = leaving});
      if (state_->listener.on_revoked) state_->listener.on_revoked(leaving);
    }
    state_->commits_before_revocation = state_->commits.added();
  }

  [[nodiscard]] time_point next_auto_commit(time_point now) const {
    if (!state_->settings.enable_auto_commit) return never;
    return later(now, (std::max)(state_->settings.auto_commit_interval_ms, shortest_wait));
  }

  member_state* state_;
  std::uint64_t auto_commits_end_ = 0;
  time_point auto_commit_at_ = never;
  time_point revoke_by_ = never;
  time_point ask_again_at_ = never;
};

}  // namespace KWIRE_NAMESPACE::detail
