// Reads assigned partitions: keeps their positions, plans fetches, and hands over the records.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <kwire/cluster/detail/request_sender.hpp>
#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/cluster/outgoing.hpp>
#include <kwire/cluster/partition_offset.hpp>
#include <kwire/consumer/consumer_error.hpp>
#include <kwire/consumer/detail/fetcher.hpp>
#include <kwire/consumer/fetched_records.hpp>
#include <kwire/consumer/partition_counters.hpp>
#include <kwire/consumer/settings.hpp>

namespace KWIRE_NAMESPACE {

/// Reads the partitions that it is assigned, and gives their records to a handler. It knows nothing
/// of groups: a `consumer_group_member` assigns its partitions and commits its positions.
class consumer : public detail::request_sender {
 public:
  /// The APIs that a consumer speaks, and their versions.
  static constexpr api_range apis[] = {detail::consumer_apis[0], detail::consumer_apis[1],
                                       detail::consumer_apis[2]};

  /// A variant of `outgoing` ListOffsets, OffsetForLeaderEpoch and Fetch requests. It may gain
  /// alternatives.
  using request = detail::consumer_request;

  /// Borrows `cache` and `codecs`. `on_records` is called from `on_response`. It may assign, seek,
  /// pause, mark records as done and ask about partitions, but must not drive the consumer.
  consumer(metadata_cache& cache, consumer_settings settings,
           std::function<void(fetched_records&)> on_records, codec_ref codecs = {})
      : table_(std::move(settings), cache), delivery_(table_, std::move(on_records), codecs) {}

  consumer(const consumer&) = delete;
  consumer& operator=(const consumer&) = delete;
  ~consumer() = default;

  /// Adds to the assignment. A partition without an offset starts where `auto_offset_reset` says.
  void assign(const std::vector<partition_offset>& starts) {
    for (const partition_offset& start : starts) {
      table_.add(start.partition);
      table_.find(start.partition)->is_draining = false;
      seek(start);
    }
  }

  /// Forgets these partitions, their positions and their records in flight. Those that are not
  /// assigned are passed over.
  void unassign(const std::vector<topic_partition>& partitions) {
    for (const topic_partition& name : partitions) {
      state* leaving = table_.find(name);
      if (leaving == nullptr) continue;
      delivery_.forget(*leaving);
      void_answer(*leaving);
      table_.remove(*leaving);
    }
  }

  /// A sorted copy of the partitions that are assigned.
  [[nodiscard]] std::vector<topic_partition> assignment() const {
    std::vector<topic_partition> all;
    all.reserve(table_.states.size());
    for (const auto& [name, each] : table_.states) all.push_back(name);
    return all;
  }

  /// Moves a partition to an offset or, without one, to where `auto_offset_reset` says. False if
  /// the partition is not assigned.
  bool seek(const partition_offset& place) {
    return move(place.partition, [&](state& moved) {
      moved.wanted_timestamp.reset();
      moved.move_to(place.offset, place.offset < 0 ? -1 : place.leader_epoch);
    });
  }

  /// Moves a partition to its first record. `position` is unknown until the leader has answered.
  /// False if the partition is not assigned.
  bool seek_to_beginning(const topic_partition& name) { return look_up(name, earliest_timestamp); }

  /// Moves a partition past its last record. `position` is unknown until the leader has answered.
  /// False if the partition is not assigned.
  bool seek_to_end(const topic_partition& name) { return look_up(name, latest_timestamp); }

  /// Moves a partition to the first record at or after a time, in milliseconds since 1970, or else
  /// to its end. False if the partition is not assigned.
  bool seek_to_time(const topic_partition& name, std::int64_t timestamp) {
    return look_up(name, (std::max)(timestamp, std::int64_t{0}));
  }

  /// Gives no more of a partition's records until `resume`. The position stays. False if the
  /// partition is not assigned.
  bool pause(const topic_partition& name) {
    state* found = table_.find(name);
    if (found != nullptr) stop(*found, &state::is_paused);
    return found != nullptr;
  }

  /// Goes on with a partition after `pause`, or after an error. False if it is not assigned.
  bool resume(const topic_partition& name) {
    state* found = table_.find(name);
    if (found != nullptr && std::exchange(found->is_paused, false)) {
      found->note_success();
      table_.on_change(*found);
    }
    return found != nullptr;
  }

  /// Whether `pause` or an error has stopped a partition.
  [[nodiscard]] bool is_paused(const topic_partition& name) const {
    const state* found = table_.find(name);
    return found != nullptr && found->is_paused;
  }

  /// With `enable_mark_done`, says that a record is dealt with, so that `positions` may pass it.
  /// Records may be marked in any order. False, which is harmless, if the record is not in flight,
  /// as when its partition has been unassigned.
  bool mark_done(const topic_partition& name, std::int64_t offset) {
    state* found = table_.find(name);
    return found != nullptr && found->in_flight.remove(offset);
  }

  /// With `enable_mark_done`, gives no more records of these partitions until they are assigned
  /// again, and returns whether all that were given are done. Without it, just returns true.
  bool drain(const std::vector<topic_partition>& partitions) {
    if (!table_.settings.enable_mark_done) return true;
    bool is_drained = true;
    for (const topic_partition& name : partitions) {
      state* found = table_.find(name);
      if (found == nullptr) continue;
      if (!found->is_draining) stop(*found, &state::is_draining);
      is_drained &= found->in_flight.empty();
    }
    return is_drained;
  }

  /// The offset of a partition's next record to be given. It is unknown before a broker has told
  /// it, and once the topic has been deleted and created again.
  [[nodiscard]] std::optional<std::int64_t> position(const topic_partition& name) const {
    const state* found = table_.find(name);
    if (found == nullptr || !found->has_position()) return std::nullopt;
    return delivery_.position_of(*found).offset;
  }

  /// The offsets to commit, for each partition whose position is known. With `enable_mark_done`,
  /// each stops at the partition's first record that is not done.
  [[nodiscard]] std::vector<partition_offset> positions() const {
    std::vector<partition_offset> all;
    for (const auto& [name, each] : table_.states) {
      if (!each.has_position()) continue;
      partition_offset& place = all.emplace_back(delivery_.position_of(each));
      if (each.in_flight.empty() || each.in_flight.oldest().first >= place.offset) continue;
      place.offset = each.in_flight.oldest().first;
      place.leader_epoch = each.in_flight.oldest().leader_epoch;
    }
    return all;
  }

  /// How far a partition could be read at the last fetch: the high watermark, or under
  /// read_committed the last stable offset.
  [[nodiscard]] std::optional<std::int64_t> end_offset(const topic_partition& name) const {
    const state* found = table_.find(name);
    if (found == nullptr || found->end_offset < 0) return std::nullopt;
    return found->end_offset;
  }

  /// A copy of a partition's counters, its lag among them. Nothing if it is not assigned.
  [[nodiscard]] std::optional<partition_counters> counters(const topic_partition& name) const {
    const state* found = table_.find(name);
    if (found == nullptr) return std::nullopt;
    partition_counters counted = found->counters;
    counted.in_flight = found->in_flight.size();
    if (const auto next = position(name); next && found->end_offset >= 0) {
      counted.lag = (std::max)(found->end_offset - *next, std::int64_t{0});
    }
    return counted;
  }

  /// Lets time pass at the start of a turn; what goes wrong waits for `take_errors`. A driver that
  /// calls this must do so on every turn: `next_deadline` then asks for one after a call such as
  /// `seek`.
  void on_timeout(time_point now) {
    table_.on_timeout(now);
    table_.begin_turn();
  }

  /// Lets time pass, and calls `on_error` with each new `consumer_error`. After REQUEST_TIMED_OUT
  /// the consumer keeps trying; any other error has paused its partition.
  template <class OnError>
  void take_errors(time_point now, OnError&& on_error) {
    table_.on_timeout(now);
    for (const consumer_error& each : table_.take_errors()) on_error(each);
  }

  /// Whether there should be a connection to this broker.
  [[nodiscard]] bool wants(std::int32_t broker) const {
    return broker >= 0 && table_.wants(broker);
  }

  /// What to send to this broker now. Each broker has one request at a time, and none while it
  /// throttles the consumer.
  [[nodiscard]] std::optional<request> next_request(std::int32_t broker,
                                                    const negotiated_versions& versions,
                                                    time_point now) {
    return fetcher_.next_request(broker, versions, now);
  }

  /// Takes a ListOffsets response in any form. One that is not awaited is ignored.
  template <class Form>
  void on_response(std::int32_t broker, const basic_list_offsets_response<Form>& response,
                   time_point now) {
    fetcher_.on_response(broker, response, now);
  }

  /// Takes an OffsetForLeaderEpoch response in any form. One that is not awaited is ignored.
  template <class Form>
  void on_response(std::int32_t broker,
                   const basic_offset_for_leader_epoch_response<Form>& response, time_point now) {
    fetcher_.on_response(broker, response, now);
  }

  /// Takes a Fetch response, and calls the handler with its records. With a `fetch_response_view`,
  /// no record is copied. One that is not awaited is ignored.
  template <class Form>
  void on_response(std::int32_t broker, const basic_fetch_response<Form>& response,
                   time_point now) {
    fetcher_.on_response(broker, response, now);
  }

  /// Says that one of the consumer's connections is lost or cannot be made.
  void on_disconnect(std::int32_t broker, time_point now) {
    on_disconnect(broker, now, detail::connection_failed(broker));
  }

  /// Says that a connection is lost, and why. A refusal, such as for a wrong password, is an error
  /// for the partitions of this broker; a bootstrap server's, for those that have no leader.
  void on_disconnect(std::int32_t broker, time_point now, const client_error& reason) {
    fetcher_.on_disconnect(broker, now, reason);
  }

  /// Whether a request has waited so long that its connection should be closed.
  [[nodiscard]] bool is_overdue(std::int32_t broker, time_point now) const {
    const auto found = table_.queues.targets.find(broker);
    return found != table_.queues.targets.end() && now >= found->second.timeout_at;
  }

  /// When to call `take_errors` and offer the connections again, if nothing happens before.
  [[nodiscard]] time_point next_deadline() const { return table_.next_deadline(); }

 private:
  using state = detail::partition_state;

  /// What the broker is about to say of the partition will not count.
  void void_answer(state& changed) {
    if (changed.asked) table_.queues.targets[*changed.asked].pacer.excuse();
    changed.asked.reset();
  }

  void stop(state& stopped, bool state::* reason) {
    delivery_.close(stopped);
    void_answer(stopped);
    stopped.*reason = true;
    table_.on_change(stopped);
  }

  template <class Move>
  bool move(const topic_partition& name, const Move& apply) {
    state* found = table_.find(name);
    if (found == nullptr) return false;
    delivery_.end(*found);
    void_answer(*found);
    apply(*found);
    table_.on_change(*found);
    return true;
  }

  bool look_up(const topic_partition& name, std::int64_t timestamp) {
    return move(name, [&](state& moved) { moved.look_up(timestamp); });
  }

  detail::partition_table table_;
  detail::record_delivery delivery_;
  detail::fetcher fetcher_{table_, delivery_};
};

}  // namespace KWIRE_NAMESPACE
