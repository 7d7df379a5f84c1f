// Keeps each partition where its next step will find it, so that no step looks at the others.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include <kwire/cluster/detail/throttle.hpp>
#include <kwire/consumer/detail/fetch_progress.hpp>
#include <kwire/consumer/detail/fetch_session.hpp>
#include <kwire/consumer/detail/partition_state.hpp>

namespace KWIRE_NAMESPACE::detail {

/// What a consumer has to do with one broker.
struct fetch_target {
  partition_list& ready_for(partition_need need) { return ready[static_cast<std::size_t>(need)]; }

  std::array<partition_list, 3> ready;  ///< For the next request of each kind.
  partition_list sent;                  ///< To be judged when the request in flight ends.
  /// At their ends, and in the fetch session. Each Fetch asks for them without naming them.
  partition_list idle;
  std::size_t partitions = 0;  ///< How many have to ask this broker, now or after a backoff.

  time_point review_idle_at = never;  ///< When something may have changed for the idle ones.
  time_point report_idle_at = never;  ///< When they will have gone without a Fetch for too long.

  fetch_session session;
  fetch_pacer pacer;
  throttle pause;
  std::optional<partition_need> awaited;
  time_point timeout_at = never;
};

/// A partition is in exactly one list. After any change it waits for a review. That leaves it ready
/// for a broker, or parked until its timer rings, the metadata changes or the application acts.
class fetch_queues {
 public:
  void add(partition_state& state) {
    state.list = &parked_;
    state.place = parked_.insert(parked_.end(), &state);
  }

  void remove(partition_state& state) {
    leave_session(state);
    route(state, -1);
    set_timer(state, never);
    state.list->erase(state.place);
  }

  /// Call it after any change to a partition. One that is still being asked for stays where it is.
  void on_change(partition_state& state, time_point now) {
    if (!follow(state, now)) return;
    move(state, to_review_);
    has_news = true;
  }

  void on_reviewed(partition_state& state, time_point now) {
    if (!follow(state, now)) return;
    const bool is_ready = state.routed_to >= 0 && now >= state.retry_at;
    move(state, is_ready ? targets[state.routed_to].ready_for(state.need()) : parked_);
    has_news |= is_ready;
  }

  void on_sent(partition_state& state, std::int32_t broker, partition_need need) {
    state.asked = broker;
    state.asked_epoch = state.leader_epoch();
    if (need == partition_need::records) state.in_session_of = broker;
    set_timer(state, never);
    move(state, targets[broker].sent);
  }

  /// Null once no partition has changed or is due. Follow each with `on_reviewed`.
  partition_state* next_to_review(time_point now) {
    if (!to_review_.empty()) return to_review_.front();
    return now >= first_timer() ? timers_.begin()->second : nullptr;
  }

  [[nodiscard]] time_point first_timer() const {
    return timers_.empty() ? never : timers_.begin()->first;
  }

  static void move(partition_state& state, partition_list& to) {
    to.splice(to.end(), *std::exchange(state.list, &to), state.place);
  }

  std::map<std::int32_t, fetch_target> targets;
  bool has_news = false;  ///< Whether there may be more to send than at the last turn.

 private:
  /// Returns whether the partition is free to go into another list.
  bool follow(partition_state& state, time_point now) {
    route(state, state.broker());
    if (state.asked) return false;
    leave_session(state);
    set_timer(state, state.next_review(now));
    return true;
  }

  void route(partition_state& state, std::int32_t broker) {
    if (broker == state.routed_to) return;
    if (state.routed_to >= 0) --targets[state.routed_to].partitions;
    if (broker >= 0) ++targets[broker].partitions;
    state.routed_to = broker;
  }

  void leave_session(partition_state& state) {
    const std::int32_t broker = std::exchange(state.in_session_of, -1);
    if (broker >= 0) targets[broker].session.release(state.name);
  }

  void set_timer(partition_state& state, time_point at) {
    if (state.timer && (*state.timer)->first == at) return;
    if (state.timer) timers_.erase(*std::exchange(state.timer, std::nullopt));
    if (at != never) state.timer = timers_.emplace_hint(timers_.end(), at, &state);
  }

  partition_list to_review_;
  partition_list parked_;
  partition_timers timers_;
};

}  // namespace KWIRE_NAMESPACE::detail
