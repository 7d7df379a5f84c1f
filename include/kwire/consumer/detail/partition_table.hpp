// The assigned partitions, and what becomes of one when a broker's answer is not its records.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/cluster/backoff.hpp>
#include <kwire/cluster/detail/failures.hpp>
#include <kwire/consumer/consumer_error.hpp>
#include <kwire/consumer/detail/fetch_queues.hpp>
#include <kwire/consumer/detail/partition_state.hpp>
#include <kwire/consumer/settings.hpp>
#include <kwire/core/detail/algorithms.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Whoever changes a partition, here or elsewhere, calls `on_change` afterwards.
class partition_table {
 public:
  partition_table(consumer_settings given, metadata_cache& cache)
      : settings(std::move(given)),
        metadata(&cache),
        backoff_(settings.retry_backoff_ms, settings.retry_backoff_max_ms, settings.seed) {}

  void add(const topic_partition& name) {
    if (states.contains(name)) return;
    queues.add(states.emplace(name, partition_state{name, topic_lease(*metadata, name.topic)})
                   .first->second);
  }

  void remove(partition_state& state) {
    queues.remove(state);
    states.erase(states.find(state.name));
  }

  partition_state* find(const topic_partition& name) {
    const auto found = states.find(name);
    return found == states.end() ? nullptr : &found->second;
  }

  [[nodiscard]] const partition_state* find(const topic_partition& name) const {
    const auto found = states.find(name);
    return found == states.end() ? nullptr : &found->second;
  }

  /// Null unless this broker's answer about the partition still counts.
  partition_state* find_asked(std::int32_t broker, std::string_view topic, std::int32_t partition) {
    lookup_.topic = topic;
    lookup_.partition = partition;
    partition_state* state = find(lookup_);
    if (state == nullptr || state->asked != broker) return nullptr;
    if (!state->is_of_deleted_topic()) return state;
    state->asked.reset();  // Its offsets and epochs may be of either topic.
    on_change(*state);
    return nullptr;
  }

  void on_change(partition_state& state) { queues.on_change(state, now); }

  [[nodiscard]] bool wants(std::int32_t broker) const {
    if (revision_ != metadata->revision()) {
      return any_of(states, [&](const auto& each) { return each.second.broker() == broker; });
    }
    const auto found = queues.targets.find(broker);
    return found != queues.targets.end() && found->second.partitions > 0;
  }

  /// Reviews the partitions that have changed or are due; after new metadata, all of them.
  void on_timeout(time_point time) {
    now = time;
    if (std::exchange(revision_, metadata->revision()) != metadata->revision()) {
      for (auto& [broker, target] : queues.targets) target.review_idle_at = at_once;
      for (auto& [name, each] : states) {
        if (each.topic_id.is_zero()) each.topic_id = each.topic->id;
        on_change(each);
      }
    }
    for (auto& [broker, target] : queues.targets) wake_idle(target);
    while (partition_state* due = queues.next_to_review(now)) {
      review(*due);
      queues.on_reviewed(*due, now);
    }
  }

  /// The connections are about to be offered. A driver that says so is told, by `next_deadline`,
  /// whenever a later call has made more to send.
  void begin_turn() {
    turn_at_ = now;
    queues.has_news = false;
  }

  [[nodiscard]] bool has_turns() const { return turn_at_.has_value(); }

  [[nodiscard]] time_point next_deadline() const {
    if (!errors_.empty() || (turn_at_ && queues.has_news)) return at_once;
    time_point first = queues.first_timer();
    for (const auto& [broker, each] : queues.targets) {
      first = (std::min)(first, each.timeout_at);
      for (const time_point due :
           {each.pacer.allowed_at(), each.pause.until(), each.report_idle_at}) {
        if (due > turn_at_.value_or(now)) first = (std::min)(first, due);
      }
    }
    return first;
  }

  std::vector<consumer_error> take_errors() {
    error_places_.clear();
    return std::exchange(errors_, {});
  }

  /// Backs off, or else stops the partition if no retry can help. Returns whether it will retry.
  bool retry_after(partition_state& state, const client_error& failure) {
    const error_code code = failure.code();
    // Corrupt records stay so, but a connection that brought bad bytes is made anew.
    const bool is_corrupt =
        code == error_code::corrupt_message && failure.local() == local_error::none;
    if (is_corrupt || (is_refusal(failure) && code != error_code::unknown_server_error)) {
      fail(state, code, failure.cause(), failure.local());
      return false;
    }
    ++state.counters.retries;
    back_off(state, summary_of(failure));
    return true;
  }

  /// For the error that an answer has for this one partition.
  void on_error(partition_state& state, api_key key, error_code code) {
    const client_error failure = request_failed(key, code);
    if (!retry_after(state, failure)) return;
    metadata->notify({.type = event_type::retrying,
                      .broker = state.routed_to,
                      .error = &failure,
                      .partitions = {&state.name, 1}});
  }

  /// For an answer that sends the partition on, to another offset or broker. The first few in a row
  /// are followed at once, and the rest after a backoff, since they may lead in a circle.
  void on_redirect(partition_state& state, std::string cause) {
    constexpr std::int64_t usual_redirects = 3;
    state.last_error = std::move(cause);
    const std::int64_t excess = ++state.redirects - usual_redirects;
    state.retry_at = excess > 0 ? backoff_.after(excess, now) : at_once;
  }

  /// For a partition of which the application could take nothing.
  void hold_back(partition_state& state) {
    state.retry_at = (std::max)(state.retry_at, later(now, settings.retry_backoff_ms));
  }

  /// Follows the leader to the replica that it prefers.
  void on_preferred_replica(partition_state& state, std::int32_t replica) {
    const bool is_from_leader =
        state.read_replica < 0 ||
        state.read_replica == state.topic.partition(state.name.partition).leader;
    on_redirect(state, "an answer that prefers another replica");
    state.read_replica = replica;
    state.read_replica_until = later(now, settings.metadata_max_age_ms);
    if (!is_from_leader || state.has_lost_read_replica(*metadata, now)) {
      on_error(state, api_key::fetch, error_code::replica_not_available);
    }
  }

  void on_offset(partition_state& state, std::int64_t offset) {
    if (offset >= 0) {
      state.move_to(offset, -1);
      note_lookup(state);
    } else if (*state.wanted_timestamp >= 0) {
      state.look_up(latest_timestamp);  // No record is that new.
    } else {
      on_error(state, api_key::list_offsets, error_code::offset_not_available);
    }
  }

  /// Takes where the position's epoch, or the last one before it, ends in the leader's log.
  void on_epoch_end(partition_state& state, std::int32_t epoch, std::int64_t end_offset) {
    note_lookup(state);
    if (epoch < 0 || end_offset < 0) {
      return reset(state, error_code::offset_out_of_range,
                   "the leader does not know epoch " + std::to_string(state.offset_epoch));
    }
    if (end_offset < state.offset) {
      const std::string cause = "the log was truncated to offset " + std::to_string(end_offset) +
                                ", below the position " + std::to_string(state.offset);
      if (settings.auto_offset_reset == offset_reset::none) {
        return fail(state, error_code::offset_out_of_range, cause, local_error::no_position);
      }
      note_reset(state, error_code::offset_out_of_range, cause);
      state.move_to(end_offset, epoch);
    }
    state.validated_epoch = state.asked_epoch;
  }

  void on_out_of_range(partition_state& state) {
    // A follower may only be behind.
    if (state.read_replica >= 0)
      return on_error(state, api_key::fetch, error_code::offset_not_available);
    // A leader that has been replaced since may have been wrong; the new one is asked instead.
    if (state.asked_epoch == state.leader_epoch()) {
      reset(state, error_code::offset_out_of_range,
            "offset " + std::to_string(state.offset) + " is out of range");
    }
    if (!state.is_paused) on_redirect(state, to_string(error_code::offset_out_of_range));
  }

  void stop_leaderless(const client_error& refusal) {
    for (auto& [name, each] : states) {
      if (each.is_stopped() || each.asked || each.broker() >= 0) continue;
      fail(each, refusal.code(), refusal.cause(), refusal.local());
      on_change(each);
    }
  }

  void fail(partition_state& state, error_code code, const std::string& cause, local_error origin) {
    state.is_paused = true;
    report(state, code, cause, origin);
    metadata->request_refresh();
  }

  consumer_settings settings;
  metadata_cache* metadata;
  std::map<topic_partition, partition_state> states;
  fetch_queues queues;
  time_point now = at_once;  ///< As the last call that had the time gave it.

 private:
  static std::string summary_of(const client_error& failure) {
    return to_string(failure.code()) + ": " + failure.cause();
  }

  /// A Fetch that is in flight speaks for the idle partitions, so they wait for its end.
  void wake_idle(fetch_target& target) {
    const bool is_neglected = now >= target.report_idle_at;
    if (target.awaited == partition_need::records) return;
    if (!is_neglected && now < target.review_idle_at) return;
    target.review_idle_at = never;
    target.report_idle_at = never;
    while (!target.idle.empty()) {
      partition_state& each = *target.idle.front();
      each.asked.reset();
      if (is_neglected) each.report_at = now;
      on_change(each);
    }
  }

  /// Follows the metadata and the time.
  void review(partition_state& state) {
    if (state.is_stopped()) return;
    if (state.read_replica >= 0 && state.has_lost_read_replica(*metadata, now)) {
      state.read_replica = -1;
    }
    if (state.report_at == never) state.report_at = report_time_from(now);
    if (now >= state.report_at) report_stall(state);
    if (state.is_paused || now < state.retry_at) return;

    if (state.is_of_deleted_topic()) on_new_topic(state);
    if (!state.is_paused && state.offset < 0 && !state.wanted_timestamp) {
      reset(state, error_code::offset_not_available, "there is no offset to start at");
    }
    if (state.is_paused) return;
    const topic_info& topic = *state.topic;
    if (topic.error_code != error_code::none) {
      retry_after(state, state.topic.failure());
    } else if (state.info() == nullptr && !topic.partitions.empty()) {
      back_off(state, to_string(error_code::unknown_topic_or_partition));
    } else if (is_ahead_of_metadata(state)) {
      back_off(state, to_string(error_code::fenced_leader_epoch));
    }
  }

  void back_off(partition_state& state, std::string cause) {
    metadata->request_refresh();
    state.read_replica = -1;
    state.last_error = std::move(cause);
    state.retry_at = backoff_.after(++state.failures, now);
  }

  /// A deposed leader would deny a newer epoch, so the metadata is given time to catch up. It never
  /// will if the offset is from a topic that has been deleted since.
  static bool is_ahead_of_metadata(const partition_state& state) {
    constexpr std::int64_t most_failures = 30;
    return state.leader_epoch() >= 0 && state.offset_epoch > state.leader_epoch() &&
           state.validated_epoch != state.leader_epoch() && state.failures < most_failures;
  }

  /// After a redirect only a fetch can show that the partition is served.
  static void note_lookup(partition_state& state) {
    if (state.redirects == 0) state.note_success();
  }

  /// A seek that has found no offset yet is as good for the new topic as for the old.
  void on_new_topic(partition_state& state) {
    state.end_offset = -1;
    state.read_replica = -1;
    if (state.offset < 0) return state.move_to(-1, -1);
    reset(state, error_code::inconsistent_topic_id, "the topic was deleted and created again");
  }

  void reset(partition_state& state, error_code code, const std::string& cause) {
    if (settings.auto_offset_reset == offset_reset::none) {
      return fail(state, code, cause + ", and auto_offset_reset is none", local_error::no_position);
    }
    note_reset(state, code, cause);
    const bool is_earliest = settings.auto_offset_reset == offset_reset::earliest;
    state.look_up(is_earliest ? earliest_timestamp : latest_timestamp);
  }

  void note_reset(partition_state& state, error_code code, const std::string& cause) const {
    ++state.counters.offset_resets;
    const client_error reason(code, cause, local_error::no_position);
    metadata->notify(
        {.type = event_type::offset_reset, .error = &reason, .partitions = {&state.name, 1}});
  }

  /// Always after `start`, so that a review cannot be due again at once.
  [[nodiscard]] time_point report_time_from(time_point start) const {
    return later(start, (std::max)(settings.default_api_timeout_ms, std::chrono::milliseconds(1)));
  }

  void report_stall(partition_state& state) {
    // The time that a broker has asked us to wait does not count.
    if (state.last_error.empty() && state.routed_to >= 0) {
      state.report_at = report_time_from(queues.targets[state.routed_to].pause.until());
      if (now < state.report_at) return;
    }
    state.report_at = report_time_from(now);
    const std::optional<client_error>& obstacle = metadata->last_failure();
    const bool lacks_metadata = state.broker() < 0 && obstacle;
    if (lacks_metadata && is_refusal(*obstacle)) {
      return fail(state, obstacle->code(), obstacle->cause(), obstacle->local());
    }
    std::string cause = "no broker has served it for " +
                        std::to_string(settings.default_api_timeout_ms.count()) + " ms";
    const std::string last = lacks_metadata ? summary_of(*obstacle) : state.last_error;
    if (!last.empty()) cause += ", last with " + last;
    report(state, error_code::request_timed_out, cause, local_error::timed_out);
  }

  /// One error of a kind for each partition, so that errors that nobody reads do not pile up.
  void report(partition_state& state, error_code code, const std::string& cause,
              local_error origin) {
    ++state.counters.errors;
    client_error failure(code, "cannot read " + to_string(state.name) + ": " + cause, origin);
    const auto [place, is_new] = error_places_.try_emplace({state.name, code}, errors_.size());
    if (is_new) {
      errors_.push_back({state.name, std::move(failure)});
    } else {
      errors_[place->second].error = std::move(failure);
    }
  }

  backoff backoff_;
  topic_partition lookup_;
  std::uint64_t revision_ = 0;
  std::optional<time_point> turn_at_;
  std::vector<consumer_error> errors_;
  std::map<std::pair<topic_partition, error_code>, std::size_t> error_places_;
};

}  // namespace KWIRE_NAMESPACE::detail
