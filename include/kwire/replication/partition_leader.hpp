// The leader's rules: the high watermark, the ISR, and when a produce may be acknowledged.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include <kwire/cluster/time.hpp>
#include <kwire/core/detail/precondition.hpp>
#include <kwire/log/producer_state.hpp>
#include <kwire/messages/error_code.hpp>
#include <kwire/replication/leadership.hpp>

namespace KWIRE_NAMESPACE {

/// How far read_committed consumers may read. Tell `producers` the high watermark first.
[[nodiscard]] inline std::int64_t last_stable_offset(const producer_state& producers,
                                                     std::int64_t high_watermark) noexcept {
  return (std::min)(high_watermark, producers.first_unstable_offset().value_or(high_watermark));
}

/// A replica's log at the moment when it becomes the leader.
struct leader_start {
  std::int64_t log_end_offset = 0;
  std::int64_t high_watermark = 0;
};

/// The leader's rules for one partition, for one leader epoch. When that ends, answer waiting
/// producers with NOT_LEADER_OR_FOLLOWER, and drop this object.
class partition_leader {
 public:
  /// Takes the lead at `now`, with the controller's state and the leader's own log.
  partition_leader(partition_leadership partition, leader_start log,
                   const replication_settings& settings, time_point now)
      : partition_(std::move(partition)),
        settings_(settings),
        epoch_start_(log.log_end_offset),
        log_end_(log.log_end_offset),
        high_watermark_(log.high_watermark) {
    track_followers(now);
    advance(now);
  }

  /// The partition as the controller last told it. It lives as long as this object, and follows
  /// `on_update`.
  [[nodiscard]] const partition_leadership& partition() const noexcept { return partition_; }

  /// The offset below which all of the ISR has the records. It never falls.
  [[nodiscard]] std::int64_t high_watermark() const noexcept { return high_watermark_; }

  /// None if a produce with these `acks` may be appended, and else INVALID_REQUIRED_ACKS or
  /// NOT_ENOUGH_REPLICAS.
  [[nodiscard]] error_code check_produce(std::int16_t acks) const {
    if (acks < -1 || acks > 1) return error_code::invalid_required_acks;
    if (acks == -1 && !can_commit()) return error_code::not_enough_replicas;
    return error_code::none;
  }

  /// Says where the leader's own log ends now. It must not have become shorter.
  void on_append(std::int64_t log_end_offset, time_point now) {
    detail::precondition(log_end_offset >= log_end_, "a leader's log became shorter");
    log_end_ = log_end_offset;
    advance(now);
  }

  /// The answer for a produce whose records end before `end_offset`; nothing while it has to wait.
  [[nodiscard]] std::optional<error_code> acknowledgement(std::int16_t acks,
                                                          std::int64_t end_offset) const {
    if (acks != -1) return error_code::none;
    if (high_watermark_ < end_offset) return std::nullopt;
    const std::size_t in_sync =
        (std::max)(partition_.isr.size(), proposal_ ? proposal_->isr.size() : 0);
    return detail::meets_min_isr(in_sync, partition_, settings_)
               ? error_code::none
               : error_code::not_enough_replicas_after_append;
  }

  /// Takes a follower's fetch in which `find_divergence` found nothing. Serve it only if the code
  /// is none, and not FENCED_LEADER_EPOCH, UNKNOWN_LEADER_EPOCH or OFFSET_OUT_OF_RANGE.
  [[nodiscard]] error_code on_fetch(std::int32_t replica, std::int32_t current_leader_epoch,
                                    std::int64_t fetch_offset, time_point now) {
    if (current_leader_epoch < partition_.leader_epoch) return error_code::fenced_leader_epoch;
    const auto found = followers_.find(replica);
    if (current_leader_epoch > partition_.leader_epoch || found == followers_.end())
      return error_code::unknown_leader_epoch;
    if (fetch_offset < 0 || fetch_offset > log_end_) return error_code::offset_out_of_range;

    follower& each = found->second;
    if (fetch_offset == log_end_) {
      each.caught_up_at = now;
    } else if (each.fetched_at && fetch_offset >= each.leader_end_then) {
      // Under steady load a follower never has it all, yet keeps up if it has what it last saw.
      each.caught_up_at = (std::max)(each.caught_up_at, each.fetched_at);
    }
    each.log_end = fetch_offset;
    each.leader_end_then = log_end_;
    each.fetched_at = now;
    each.asks_to_join = !detail::has_broker(partition_.isr, replica);
    advance(now);
    return error_code::none;
  }

  /// A change to ask of the controller, if one is due and none is waiting. Call it after each
  /// fetch and at `next_deadline()`. Send it until the controller answers.
  [[nodiscard]] std::optional<isr_proposal> next_proposal(time_point now) {
    advance(now);
    if (proposal_) return std::nullopt;
    std::vector<std::int32_t> isr = partition_.isr;
    std::erase_if(isr, [&](std::int32_t id) {
      return id != partition_.leader && !keeps_up(followers_[id], now);
    });
    if (isr.size() == partition_.isr.size()) add_joiners(isr);
    if (isr == partition_.isr && !must_question_eligible_leaders()) return std::nullopt;
    has_questioned_ = has_questioned_ || must_question_eligible_leaders();
    proposal_ = {std::move(isr), partition_.leader_epoch, partition_.partition_epoch};
    return proposal_;
  }

  /// Takes the controller's state, in answer to a proposal or not. Old news is ignored. A new
  /// leader epoch needs a new `partition_leader`.
  void on_update(const partition_leadership& partition, time_point now) {
    detail::precondition(partition.leader_epoch <= partition_.leader_epoch,
                         "a new leader epoch needs a new partition_leader");
    if (partition.partition_epoch <= partition_.partition_epoch) return;
    partition_ = partition;
    is_held_ = !partition_.eligible_leaders.empty();
    has_questioned_ = has_questioned_ && is_held_;
    track_followers(now);
    proposal_.reset();
    advance(now);
  }

  /// Follows other settings from here on. Tell the controller's `elect_leader` first.
  void on_settings_changed(const replication_settings& settings, time_point now) {
    settings_ = settings;
    has_questioned_ = false;
    advance(now);
  }

  /// Takes the error that a proposal got, and returns whether to send it again. Only
  /// INELIGIBLE_REPLICA and OPERATION_NOT_ATTEMPTED withdraw it; after any other it may have been
  /// applied, so it counts until `on_update`.
  [[nodiscard]] bool on_proposal_failed(error_code code, time_point now) {
    switch (code) {
      case error_code::ineligible_replica:
      case error_code::operation_not_attempted:
        on_proposal_refused(now);
        return false;
      case error_code::unknown_topic_or_partition:
      case error_code::unknown_topic_id:
      case error_code::fenced_leader_epoch:
      case error_code::invalid_update_version:
      case error_code::invalid_request:
      case error_code::new_leader_elected:
        return false;
      default:
        return proposal_.has_value();
    }
  }

  /// Withdraws the proposal. Only for INELIGIBLE_REPLICA and OPERATION_NOT_ATTEMPTED, which
  /// `on_proposal_failed` tells from the other errors.
  void on_proposal_refused(time_point now) {
    proposal_.reset();
    advance(now);
  }

  /// When to call `next_proposal`: a follower will have lagged for too long, unless it fetches.
  [[nodiscard]] time_point next_deadline() const {
    if (!proposal_ && must_question_eligible_leaders()) return advanced_at_;
    time_point earliest = never;
    for (const auto& [id, each] : followers_) {
      const bool can_be_dropped = !proposal_ && detail::has_broker(partition_.isr, id);
      const bool is_waited_for = each.asks_to_join && keeps_up(each, advanced_at_);
      if (each.log_end != log_end_ && (can_be_dropped || is_waited_for))
        earliest = (std::min)(earliest, lags_from(each));
    }
    return earliest;
  }

 private:
  struct follower {
    std::int64_t log_end = -1;
    std::int64_t leader_end_then = -1;
    std::optional<time_point> fetched_at;
    std::optional<time_point> caught_up_at;
    bool asks_to_join = false;
  };

  /// Whoever is out of the ISR has to fetch anew before it joins: it may have crashed meanwhile.
  void track_followers(time_point now) {
    std::erase_if(followers_, [&](const auto& entry) {
      return !detail::has_broker(partition_.replicas, entry.first);
    });
    for (const std::int32_t id : partition_.replicas) {
      if (id == partition_.leader) continue;
      const bool is_new = !followers_.contains(id);
      follower& each = followers_[id];
      if (is_new && detail::has_broker(partition_.isr, id)) each.caught_up_at = now;
      each.asks_to_join = false;
    }
  }

  [[nodiscard]] bool has_min_isr() const {
    return detail::meets_min_isr(partition_.isr.size(), partition_, settings_);
  }

  [[nodiscard]] bool can_commit() const { return has_min_isr() && !is_held_; }

  /// By our settings the eligible leaders would fall behind. Any proposal, even of the same ISR,
  /// makes the controller look at them again.
  [[nodiscard]] bool must_question_eligible_leaders() const {
    return !has_questioned_ && !partition_.eligible_leaders.empty() && has_min_isr();
  }

  [[nodiscard]] time_point lags_from(const follower& each) const {
    if (!each.caught_up_at) return (time_point::min)();
    const time_point allowed = detail::later(*each.caught_up_at, settings_.replica_lag_time_max_ms);
    return detail::later(allowed, std::chrono::milliseconds(1));
  }

  [[nodiscard]] bool keeps_up(const follower& each, time_point now) const {
    return each.log_end == log_end_ || now < lags_from(each);
  }

  /// A new leader's high watermark may trail the old one's, so that alone is not enough.
  void add_joiners(std::vector<std::int32_t>& isr) {
    for (auto& [id, each] : followers_) {
      const bool has_all_committed = each.log_end >= (std::max)(high_watermark_, epoch_start_);
      if (!each.asks_to_join || !has_all_committed) continue;
      each.asks_to_join = false;
      if (!detail::has_broker(isr, id)) isr.push_back(id);
    }
  }

  /// It waits for those that may be in the ISR already, and for those that could never join
  /// otherwise.
  void advance(time_point now) {
    advanced_at_ = now;
    if (!can_commit()) return;
    std::int64_t reached = log_end_;
    for (const auto& [id, each] : followers_) {
      const bool may_be_in_isr = detail::has_broker(partition_.isr, id) ||
                                 (proposal_ && detail::has_broker(proposal_->isr, id));
      if (may_be_in_isr || (each.asks_to_join && keeps_up(each, now)))
        reached = (std::min)(reached, each.log_end);
    }
    high_watermark_ = (std::max)(high_watermark_, reached);
  }

  partition_leadership partition_;
  replication_settings settings_;
  std::map<std::int32_t, follower> followers_;
  std::optional<isr_proposal> proposal_;
  time_point advanced_at_;
  std::int64_t epoch_start_;
  std::int64_t log_end_;
  std::int64_t high_watermark_;
  /// The controller's last update names eligible leaders, so it counts on nothing being committed,
  /// whatever our own minimum is.
  bool is_held_ = false;
  bool has_questioned_ = false;
};

}  // namespace KWIRE_NAMESPACE
