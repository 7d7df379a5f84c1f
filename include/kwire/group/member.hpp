// One member of a consumer group: joins, keeps its place, learns its partitions, and commits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/detail/request_sender.hpp>
#include <kwire/cluster/group_metadata.hpp>
#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/cluster/topic_name.hpp>
#include <kwire/group/detail/member/checks.hpp>
#include <kwire/group/detail/member/classic_protocol.hpp>
#include <kwire/group/detail/member/heartbeat_protocol.hpp>
#include <kwire/group/detail/member/offset_exchange.hpp>
#include <kwire/group/detail/member/reconciler.hpp>
#include <kwire/group/member_settings.hpp>
#include <kwire/group/rebalance_listener.hpp>
#include <kwire/group/topic_pattern.hpp>

namespace KWIRE_NAMESPACE {

/// Joins a consumer group, tells a listener which partitions are its own, and commits offsets.
/// Attach it to a `network_client`. If you drive it by hand, give it connections of its own: the
/// coordinator holds a JoinGroup for as long as a rebalance takes, and a fetch that waits for
/// records would hold up its heartbeats.
class consumer_group_member : public detail::request_sender {
 public:
  /// The APIs that a member speaks, and their versions.
  static constexpr const auto& apis = detail::member_apis;

  /// A variant of `outgoing` FindCoordinator, JoinGroup, SyncGroup, Heartbeat, LeaveGroup,
  /// ConsumerGroupHeartbeat, OffsetCommit and OffsetFetch requests. It may gain alternatives.
  using request = detail::member_request;

  /// Borrows `cache`, and keeps `listener`. Settings that cannot work show in `fatal_error`.
  consumer_group_member(metadata_cache& cache, member_settings settings,
                        rebalance_listener listener)
      : state_(cache, std::move(settings), std::move(listener)) {
    if (const auto fault = detail::find_fault(state_.settings)) {
      state_.fail(error_code::invalid_config, *fault, local_error::bad_settings);
    }
  }

  consumer_group_member(const consumer_group_member&) = delete;
  consumer_group_member& operator=(const consumer_group_member&) = delete;
  ~consumer_group_member() = default;

  /// Joins the group, or replaces the subscription. No topics at all is the same as `leave`. It
  /// fails for a name that no topic can have. A topic that does not exist shows in `take_errors`,
  /// and is read if it comes.
  result<void, client_error> subscribe(std::vector<std::string> topics) {
    detail::precondition(!is_assigned_by_hand_,
                         "a member must leave between set_assignment and subscribe");
    for (const std::string& name : topics) {
      if (auto valid = detail::check_subscribable(name); !valid) return valid;
    }
    if (topics.empty()) {
      leave();
      return {};
    }
    const bool has_changed = state_.subscription.set_topics(std::move(topics));
    if (std::exchange(state_.is_leaving, false) || has_changed) {
      state_.needs_rejoin = true;
      ask_for_turn();
    }
    return {};
  }

  /// Joins the group for every topic that matches, now or later, in place of any other
  /// subscription. It fails if `pattern` lacks what the group protocol needs. Text that the broker
  /// cannot compile is a `fatal_error`.
  result<void, client_error> subscribe_pattern(topic_pattern pattern) {
    detail::precondition(!is_assigned_by_hand_,
                         "a member must leave between set_assignment and subscribe");
    auto valid = detail::check_pattern(pattern, state_.settings.group_protocol);
    if (!valid) return valid;
    state_.subscription.set_pattern(std::move(pattern));
    // A classic member joins again only if other topics match.
    if (std::exchange(state_.is_leaving, false) || !is_classic()) state_.needs_rejoin = true;
    ask_for_turn();
    return {};
  }

  /// Takes exactly these partitions without joining, and uses the group for their offsets alone.
  /// It fails for a name that no topic can have. To go from this to `subscribe` or back, `leave`
  /// first and wait for `has_left`.
  result<void, client_error> set_assignment(const std::vector<topic_partition>& partitions) {
    detail::precondition(!state_.subscription.is_active(),
                         "a member must leave between subscribe and set_assignment");
    for (const topic_partition& name : partitions) {
      if (auto valid = detail::check_subscribable(name.topic); !valid) return valid;
    }
    is_assigned_by_hand_ = true;
    state_.is_leaving = false;
    state_.assignment.set_target({partitions.begin(), partitions.end()});
    ask_for_turn();
    return {};
  }

  /// Revokes, commits and leaves, over the next turns of the event loop.
  void leave() {
    if (!std::exchange(state_.is_leaving, true)) ask_for_turn();
    state_.needs_rejoin = true;
    if (is_assigned_by_hand_) state_.assignment.set_target({});
  }

  /// Whether nothing is left to do, so that the connections can be closed.
  [[nodiscard]] bool has_left() const {
    return state_.fatal ||
           (!state_.subscription.is_active() && !is_assigned_by_hand_ && state_.commits.empty());
  }

  /// Stores offsets, in the order of the calls and with retries. Once accepted, a commit ends in
  /// one call of `on_done`; without one, a failure goes to `take_errors`. A subscribed member can
  /// commit only partitions that it holds.
  result<void, client_error> commit(
      std::vector<partition_offset> offsets, time_point now,
      std::function<void(const result<void, client_error>&)> on_done = {}) {
    if (state_.fatal) return *state_.fatal;
    for (const partition_offset& place : offsets) {
      if (auto valid = detail::check_commit(place, state_); !valid) return valid;
    }
    state_.add_commit(std::move(offsets), std::move(on_done), now);
    return {};
  }

  /// Revokes and assigns partitions, and makes automatic commits, which happen nowhere else. Call
  /// it on every turn of the event loop: after `max_poll_interval_ms` without it, the member leaves
  /// its group. What the listener's `positions` gives counts as dealt with.
  void poll(time_point now) {
    advance(now);
    if (state_.fatal) return;
    state_.has_poll_expired = false;
    poll_by_ = detail::later(now, state_.settings.max_poll_interval_ms);
    while (reconciler_.reconcile(now)) advance(now);
    reconciler_.start_partitions(now);
    if (reconciler_.is_auto_commit_due(now) && offsets_.may_commit()) reconciler_.auto_commit(now);
    advance(now);
  }

  /// Lets time pass at the start of a turn, which may call `on_lost` and end commits. A driver that
  /// calls this must do so on every turn: `next_deadline` then asks for one after a call such as
  /// `commit`.
  void on_timeout(time_point now) {
    advance(now);
    last_turn_ = turn{.had_request = now >= request_at()};
  }

  /// Lets time pass, and calls `on_error` with each new `client_error`, the fatal one included.
  template <class OnError>
  void take_errors(time_point now, OnError&& on_error) {
    advance(now);
    for (const client_error& each : std::exchange(state_.errors, {})) on_error(each);
  }

  /// Why this member can do no more, if so.
  [[nodiscard]] const std::optional<client_error>& fatal_error() const noexcept {
    return state_.fatal;
  }

  /// The id that the group knows this member by, or empty. It changes as the member rejoins.
  [[nodiscard]] const std::string& member_id() const noexcept { return state_.member_id; }

  /// The group's generation, or this member's epoch. It is -1 outside the group.
  [[nodiscard]] std::int32_t generation() const noexcept { return state_.generation; }

  /// A copy of what a transactional producer has to name when it commits this member's offsets.
  [[nodiscard]] kwire::group_metadata group_metadata() const {
    if (!state_.subscription.is_active()) return {.group_id = state_.settings.group_id};
    return {state_.settings.group_id, state_.generation, state_.member_id,
            state_.settings.group_instance_id};
  }

  /// A sorted copy of the partitions that `on_assigned` has given, and that are not revoked or
  /// lost.
  [[nodiscard]] std::vector<topic_partition> assignment() const {
    return state_.assignment.owned();
  }

  /// A sorted copy of the partitions whose revocation waits for the listener's `on_revoking`.
  [[nodiscard]] std::vector<topic_partition> pending_revocation() const {
    return state_.assignment.revoking();
  }

  /// Whether there should be a connection to this broker.
  [[nodiscard]] bool wants(std::int32_t broker) const {
    return !has_left() && state_.broker() == broker;
  }

  /// What to send to this broker now. There is one request at a time, and any broker may be asked
  /// where the coordinator is.
  [[nodiscard]] std::optional<request> next_request(std::int32_t broker,
                                                    const negotiated_versions& versions,
                                                    time_point now) {
    advance(now);
    std::optional<request> next;
    if (now < request_at() || now < state_.throttled_until(broker)) return next;
    const detail::ready_connection to{broker, &versions, now};
    if (const auto coordinator = state_.lookup.coordinator(); !coordinator) {
      find_coordinator(next, to);
    } else if (broker != *coordinator) {
      return next;
    } else if (now < membership_at()) {
      offsets_.next_request(next, to);
    } else if (is_classic()) {
      classic_.next_request(next, to);
    } else {
      heartbeats_.next_request(next, to);
    }
    return next;
  }

  /// Takes the response to any of its requests, in any form. One that is not awaited is ignored.
  template <message_struct Response>
    requires(!versions_of(detail::member_apis, key_of<Response>).empty())
  void on_response(std::int32_t broker, const Response& response, time_point now) {
    constexpr api_key key = key_of<Response>;
    if (!state_.in_flight || state_.in_flight->broker != broker || state_.in_flight->key != key)
      return;
    const auto exchange = std::exchange(state_.in_flight, std::nullopt);
    if (state_.fatal) return;
    refusal_.reset();
    state_.on_throttle(broker, detail::throttle_of(response), now);
    if constexpr (key == api_key::find_coordinator) {
      const auto found = state_.lookup.on_response(response, exchange->version, now);
      if (!found) state_.on_failure(found.error());
    } else if constexpr (key == api_key::offset_commit) {
      offsets_.on_response(response, now);
    } else if constexpr (key == api_key::offset_fetch) {
      offsets_.on_response(response, exchange->version, now);
    } else if constexpr (key == api_key::consumer_group_heartbeat) {
      heartbeats_.on_response(response, exchange->sent_at, now);
    } else if constexpr (key == api_key::heartbeat) {
      classic_.on_heartbeat(response.error_code, exchange->sent_at, now);
    } else {
      classic_.on_response(response, now);
    }
    advance(now);
  }

  /// Says that one of this member's connections is lost or cannot be made.
  void on_disconnect(std::int32_t broker, time_point now) {
    on_disconnect(broker, now, detail::connection_failed(broker));
  }

  /// Says that a connection is lost, and why. A refusal, such as for a wrong password, shows in
  /// `take_errors` and fails the commits that wait, even if it is a bootstrap server's.
  void on_disconnect(std::int32_t broker, time_point now, const client_error& reason) {
    const bool is_ours = state_.broker() == broker || state_.lookup.coordinator() == broker;
    if (is_ours) {
      if (const auto lost = std::exchange(state_.in_flight, std::nullopt)) {
        classic_.on_lost_request(lost->key);
        offsets_.fetch_again(now);
        state_.note_retry(reason);
      }
      state_.last_failure = reason;
      state_.lookup.look_again(now);
    }
    const bool is_in_the_way = is_ours || (broker < 0 && !state_.lookup.coordinator());
    if (is_in_the_way && detail::is_refusal(reason) && !has_left()) on_refusal(reason);
    advance(now);
  }

  /// Whether a request has waited so long that its connection should be closed.
  [[nodiscard]] bool is_overdue(std::int32_t broker, time_point now) const {
    const auto& sent = state_.in_flight;
    return sent && sent->broker == broker && now >= sent->overdue_at;
  }

  /// When the event loop should take another turn, if nothing happens before. What waits only for
  /// a connection or for `poll` sets no deadline.
  [[nodiscard]] time_point next_deadline() const {
    if (!state_.errors.empty()) return detail::at_once;
    if (state_.fatal) return never;
    if (needs_turn()) return detail::at_once;
    const auto& sent = state_.in_flight;
    time_point first = (std::min)(sent ? sent->overdue_at : never, state_.commits.next_deadline());
    for (const time_point due :
         {request_at(), reconciler_.auto_commit_at(), reconciler_.ask_again_at(),
          state_.session_ends_at, poll_by_, leave_by_, state_.coordinator_stall.due_at(),
          state_.subscription.report_at()}) {
      if (due > now_) first = (std::min)(first, due);
    }
    return first;
  }

 private:
  /// What `on_timeout` last found, and whether the application has changed course since.
  struct turn {
    bool had_request = false;
    bool is_outdated = false;
  };

  void ask_for_turn() {
    if (last_turn_) last_turn_->is_outdated = true;
  }

  [[nodiscard]] bool needs_turn() const {
    if (!last_turn_) return false;
    return last_turn_->is_outdated || (!last_turn_->had_request && now_ >= request_at());
  }

  [[nodiscard]] bool is_classic() const {
    return state_.settings.group_protocol == group_protocol::classic;
  }

  [[nodiscard]] time_point membership_at() const {
    return is_classic() ? classic_.due_at() : heartbeats_.due_at();
  }

  [[nodiscard]] time_point work_at() const {
    return (std::min)({membership_at(), offsets_.commit_at(), offsets_.fetch_at()});
  }

  [[nodiscard]] time_point request_at() const {
    if (state_.fatal || state_.in_flight) return never;
    return (std::max)({work_at(), state_.lookup.allowed_at(),
                       state_.throttled_until(state_.broker().value_or(-1))});
  }

  /// The coordinator does not expire a member whose JoinGroup or SyncGroup it is holding.
  [[nodiscard]] bool is_held_by_coordinator() const {
    const auto& sent = state_.in_flight;
    return sent && (sent->key == api_key::join_group || sent->key == api_key::sync_group);
  }

  void advance(time_point now) {
    now_ = now;
    if (state_.fatal) return;
    check_timers(now);
    const bool has_new_metadata =
        std::exchange(revision_, state_.cache->revision()) != state_.cache->revision();
    if (has_new_metadata) state_.commits.drop_replaced_topics(*state_.cache);
    state_.commits.expire(now);
    if (is_classic()) {
      classic_.update();
    } else {
      heartbeats_.update(now);
    }
    finish_leaving(now);
    reconciler_.on_timeout(now);
    report_stall(now);
    state_.subscription.check_topics(now,
                                     [&](const client_error& each) { state_.add_error(each); });
  }

  void check_timers(time_point now) {
    if (!state_.wants_membership() && state_.assignment.empty()) poll_by_ = never;
    if (state_.wants_membership() && poll_by_ == never) {
      poll_by_ = detail::later(now, state_.settings.max_poll_interval_ms);
    }
    if (state_.subscription.is_active() && now >= poll_by_) {
      poll_by_ = never;
      state_.has_poll_expired = true;
      give_up("poll was not called within max_poll_interval_ms");
    }
    if (now >= state_.session_ends_at && !is_held_by_coordinator()) {
      give_up("the coordinator has not answered within session_timeout_ms");
    }
  }

  void give_up(const std::string& why) {
    const client_error failure =
        state_.error_of(error_code::request_timed_out,
                        "the member has lost its place, because " + why, local_error::timed_out);
    state_.add_error(failure);
    state_.lose(failure);
  }

  /// After one session the coordinator has dropped us, whether it heard us leave or not.
  void finish_leaving(time_point now) {
    const auto session_end = detail::later(now, state_.settings.session_timeout_ms);
    leave_by_ = state_.is_ready_to_leave() ? (std::min)(leave_by_, session_end) : never;
    // A static classic member says nothing, so that its partitions wait for it to come back.
    const bool is_silent =
        state_.member_id.empty() || (is_classic() && state_.settings.group_instance_id);
    if (now >= leave_by_ || (is_silent && leave_by_ != never && !state_.in_flight)) {
      leave_by_ = never;
      state_.on_left();
    }
    if (!state_.is_leaving || state_.is_known_to_group) return;
    if (!state_.assignment.empty() || !state_.is_settled()) return;
    state_.subscription.set_topics({});
    is_assigned_by_hand_ = false;
  }

  void report_stall(time_point now) {
    if (is_held_by_coordinator()) return;
    const bool awaits_topics = state_.wants_membership() && state_.subscription.awaits_listing();
    const bool awaits_throttle =
        !state_.last_failure && now < state_.throttled_until(state_.broker().value_or(-1));
    if (awaits_throttle || (now < work_at() && !awaits_topics)) {
      return state_.coordinator_stall.stop();
    }
    if (!state_.coordinator_stall.is_due(now)) return;
    const auto& obstacle = state_.last_failure ? state_.last_failure : state_.cache->last_failure();
    if (obstacle && detail::is_refusal(*obstacle)) {
      return state_.report(obstacle->code(), obstacle->cause(), obstacle->local());
    }
    std::string cause = "no coordinator has served this member within default_api_timeout_ms";
    if (obstacle) cause += "; at the last attempt, " + obstacle->message();
    state_.report(error_code::coordinator_not_available, cause, local_error::timed_out);
  }

  /// Every attempt to connect is refused alike, so only the first is reported here.
  void on_refusal(const client_error& reason) {
    if (std::exchange(refusal_, reason.code()) != reason.code()) {
      state_.report(reason.code(), reason.cause(), reason.local());
    }
    state_.last_failure = reason;
    state_.commits.fail_all(reason);
  }

  void find_coordinator(std::optional<request>& out, const detail::ready_connection& to) {
    classic_.on_coordinator_lookup();
    auto* next = state_.start<find_coordinator_request>(out, to, state_.request_timeout());
    if (next != nullptr) next->request = state_.lookup.request(next->version);
  }

  detail::member_state state_;
  detail::classic_protocol classic_{state_};
  detail::heartbeat_protocol heartbeats_{state_};
  detail::offset_exchange offsets_{state_};
  detail::reconciler reconciler_{state_};
  bool is_assigned_by_hand_ = false;
  std::optional<error_code> refusal_;  // Of the connections, since the last answer.
  std::optional<turn> last_turn_;
  std::uint64_t revision_ = 0;
  time_point now_ = detail::at_once;
  time_point poll_by_ = never;
  time_point leave_by_ = never;
};

}  // namespace KWIRE_NAMESPACE
