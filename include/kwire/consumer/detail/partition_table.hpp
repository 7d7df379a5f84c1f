// The assigned partitions, and what becomes of one when a broker's answer is not its records.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/cluster/backoff.hpp>
#include <kwire/consumer/consumer_error.hpp>
#include <kwire/consumer/detail/partition_state.hpp>
#include <kwire/consumer/settings.hpp>

namespace KWIRE_NAMESPACE::detail {

class partition_table {
 public:
  partition_table(consumer_settings given, metadata_cache& cache)
      : settings(std::move(given)),
        metadata(&cache),
        backoff_(settings.retry_backoff_ms, settings.retry_backoff_max_ms, settings.seed) {}

  partition_state* find(const topic_partition& name) {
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
    return nullptr;
  }

  /// Follows the metadata and the time.
  void review(partition_state& state, time_point now) {
    if (state.topic_id.is_zero()) state.topic_id = state.topic->id;
    if (state.is_paused || state.asked) return;
    if (state.read_replica >= 0 && state.has_lost_read_replica(*metadata, now)) {
      state.read_replica = -1;
    }
    if (state.report_at == never) state.report_at = later(now, settings.default_api_timeout_ms);
    if (now >= state.report_at) report_stall(state, now);
    if (now < state.retry_at) return;

    const topic_info& topic = *state.topic;
    if (state.is_of_deleted_topic()) on_new_topic(state);
    if (state.is_paused) return;
    if (state.offset < 0 && !state.wanted_timestamp) {
      reset(state, error_code::offset_not_available, "there is no offset to start at");
    } else if (topic.error_code != error_code::none) {
      on_error(state, topic.error_code, now);
    } else if (state.info() == nullptr && !topic.partitions.empty()) {
      on_error(state, error_code::unknown_topic_or_partition, now);
    } else if (is_ahead_of_metadata(state)) {
      on_error(state, error_code::fenced_leader_epoch, now);
    }
  }

  void on_error(partition_state& state, error_code code, time_point now) {
    const bool may_pass = is_retriable(code) || code == error_code::unknown_server_error;
    if (!may_pass || code == error_code::corrupt_message) {
      return fail(state, code, "the broker refuses to serve it");
    }
    metadata->request_refresh();
    state.read_replica = -1;
    state.last_trouble = to_string(code);
    state.retry_at = backoff_.after(++state.failures, now);
  }

  /// For an answer that sends the partition on, to another offset or broker. The first few in a row
  /// are followed at once, and the rest after a backoff, since they may lead in a circle.
  void on_detour(partition_state& state, std::string trouble, time_point now) {
    constexpr std::int64_t usual_detours = 3;
    state.last_trouble = std::move(trouble);
    const std::int64_t excess = ++state.detours - usual_detours;
    state.retry_at = excess > 0 ? backoff_.after(excess, now) : at_once;
  }

  /// Follows the leader to the replica that it prefers.
  void on_preferred_replica(partition_state& state, std::int32_t replica, time_point now) {
    const bool is_from_leader =
        state.read_replica < 0 ||
        state.read_replica == state.topic.partition(state.name.partition).leader;
    on_detour(state, "an answer that prefers another replica", now);
    state.read_replica = replica;
    state.read_replica_until = later(now, settings.metadata_max_age_ms);
    if (!is_from_leader || state.has_lost_read_replica(*metadata, now)) {
      on_error(state, error_code::replica_not_available, now);
    }
  }

  void on_offset(partition_state& state, std::int64_t offset, time_point now) {
    if (offset >= 0) {
      state.move_to(offset, -1);
      note_lookup(state);
    } else if (*state.wanted_timestamp >= 0) {
      state.look_up(latest_timestamp);  // No record is that new.
    } else {
      on_error(state, error_code::offset_not_available, now);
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
      if (settings.auto_offset_reset == offset_reset::none) {
        return fail(state, error_code::offset_out_of_range,
                    "the log was truncated to offset " + std::to_string(end_offset) +
                        ", below the position " + std::to_string(state.offset));
      }
      state.move_to(end_offset, epoch);
    }
    state.validated_epoch = state.asked_epoch;
  }

  void on_out_of_range(partition_state& state, time_point now) {
    // A follower may only be behind.
    if (state.read_replica >= 0) return on_error(state, error_code::offset_not_available, now);
    // A leader that has been replaced since may have been wrong; the new one is asked instead.
    if (state.asked_epoch == state.leader_epoch()) {
      reset(state, error_code::offset_out_of_range,
            "offset " + std::to_string(state.offset) + " is out of range");
    }
    if (!state.is_paused) on_detour(state, to_string(error_code::offset_out_of_range), now);
  }

  void fail(partition_state& state, error_code code, const std::string& cause) {
    state.is_paused = true;
    report(state, code, cause);
    metadata->request_refresh();
  }

  consumer_settings settings;
  metadata_cache* metadata;
  std::map<topic_partition, partition_state> states;
  std::vector<consumer_error> errors;

 private:
  /// A deposed leader would deny a newer epoch, so the metadata is given time to catch up. It never
  /// will if the offset is from a topic that has been deleted since.
  static bool is_ahead_of_metadata(const partition_state& state) {
    constexpr std::int64_t patience = 30;
    return state.leader_epoch() >= 0 && state.offset_epoch > state.leader_epoch() &&
           state.validated_epoch != state.leader_epoch() && state.failures < patience;
  }

  /// After a detour only a fetch can show that the partition is served.
  static void note_lookup(partition_state& state) {
    if (state.detours == 0) state.note_success();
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
      return fail(state, code, cause + ", and auto_offset_reset is none");
    }
    const bool is_earliest = settings.auto_offset_reset == offset_reset::earliest;
    state.look_up(is_earliest ? earliest_timestamp : latest_timestamp);
  }

  void report_stall(partition_state& state, time_point now) {
    state.report_at = later(now, settings.default_api_timeout_ms);
    std::string cause = "no broker has served it for " +
                        std::to_string(settings.default_api_timeout_ms.count()) + " ms";
    if (!state.last_trouble.empty()) cause += ", last with " + state.last_trouble;
    report(state, error_code::request_timed_out, cause);
  }

  /// One error of a kind for each partition, so that errors that nobody reads do not pile up.
  void report(const partition_state& state, error_code code, const std::string& cause) {
    std::erase_if(errors, [&](const consumer_error& earlier) {
      return earlier.error.code() == code && earlier.partition == state.name;
    });
    errors.push_back({state.name, {code, "cannot read " + to_string(state.name) + ": " + cause}});
  }

  backoff backoff_;
  topic_partition lookup_;
};

}  // namespace KWIRE_NAMESPACE::detail
