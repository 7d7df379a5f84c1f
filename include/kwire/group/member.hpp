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
#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/cluster/topic_name.hpp>
#include <kwire/group/detail/member/checks.hpp>
#include <kwire/group/detail/member/classic_protocol.hpp>
#include <kwire/group/detail/member/heartbeat_protocol.hpp>
#include <kwire/group/detail/member/offset_exchange.hpp>
#include <kwire/group/member_settings.hpp>
#include <kwire/group/rebalance_listener.hpp>

namespace KWIRE_NAMESPACE {

/// Give it connections of its own: the coordinator holds a JoinGroup for as long as a rebalance
/// takes, and a fetch that waits for records would hold up its heartbeats.
class consumer_group_member : public detail::request_sender {
 public:
  static constexpr const auto& apis = detail::member_apis;

  /// A variant of `outgoing` FindCoordinator, JoinGroup, SyncGroup, Heartbeat, LeaveGroup,
  /// ConsumerGroupHeartbeat, OffsetCommit and OffsetFetch requests. It may gain alternatives.
  using request = detail::member_request;

  /// Borrows `cache`, and keeps `listener`. Settings that cannot work show in `fatal_error`.
  consumer_group_member(metadata_cache& cache, member_settings settings,
                        rebalance_listener listener)
      : state_(cache, std::move(settings), std::move(listener)) {
    if (const auto fault = detail::find_fault(state_.settings)) {
      state_.fail(error_code::invalid_config, *fault);
    }
  }

  consumer_group_member(const consumer_group_member&) = delete;
  consumer_group_member& operator=(const consumer_group_member&) = delete;
  ~consumer_group_member() = default;

  /// Joins the group, or changes the subscription. No topics at all is the same as `leave`.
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
    std::ranges::sort(topics);
    topics.erase(std::unique(topics.begin(), topics.end()), topics.end());
    if (!std::exchange(state_.is_leaving, false) && topics == state_.topics) return {};
    std::vector<detail::topic_lease> leases;
    leases.reserve(topics.size());
    for (const std::string& name : topics) leases.emplace_back(*state_.cache, name);
    state_.leases = std::move(leases);
    state_.topics = std::move(topics);
    state_.must_renew = true;
    return {};
  }

  /// Takes exactly these partitions without joining, and uses the group for their offsets alone.
  /// To go from this to `subscribe` or back, `leave` first and wait for `has_left`.
  result<void, client_error> set_assignment(const std::vector<topic_partition>& partitions) {
    detail::precondition(state_.topics.empty(),
                         "a member must leave between subscribe and set_assignment");
    for (const topic_partition& name : partitions) {
      if (auto valid = detail::check_subscribable(name.topic); !valid) return valid;
    }
    is_assigned_by_hand_ = true;
    state_.is_leaving = false;
    state_.held.aim({partitions.begin(), partitions.end()});
    return {};
  }

  /// Revokes, commits and leaves, over the next turns of the event loop.
  void leave() {
    state_.is_leaving = true;
    state_.must_renew = true;
    if (is_assigned_by_hand_) state_.held.aim({});
  }

  /// Whether nothing is left to do, so that the connections can be closed.
  [[nodiscard]] bool has_left() const {
    return state_.fatal ||
           (state_.topics.empty() && !is_assigned_by_hand_ && state_.commits.empty());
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
    enqueue(std::move(offsets), std::move(on_done), now);
    return {};
  }

  /// Says that the application has dealt with the records that it was given. Partitions are revoked
  /// and assigned, and automatic commits are made, only here. Call it on every turn of the event
  /// loop unless records are still being worked on; `max_poll_interval_ms` limits that time.
  void poll(time_point now) {
    advance(now);
    if (state_.fatal) return;
    state_.is_stuck = false;
    poll_by_ = detail::later(now, state_.settings.max_poll_interval_ms);
    while (state_.held.has_target()) {
      state_.held.reach_target([&](const auto& leaving) { release(leaving, now); });
      advance(now);
    }
    if (const auto starts = state_.held.start_ready(); !starts.empty()) {
      auto_commit_at_ = (std::min)(auto_commit_at_, next_auto_commit(now));
      if (state_.listener.on_assigned) state_.listener.on_assigned(starts);
    }
    if (now >= auto_commit_at_) {
      auto_commit_at_ = state_.held.empty() ? never : next_auto_commit(now);
      if (offsets_.may_commit() && state_.commits.ended() >= auto_commits_end_) auto_commit(now);
    }
    advance(now);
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

  /// What a transactional producer has to name when it commits offsets for this member. The
  /// generation, or the member's epoch, is -1 outside the group.
  [[nodiscard]] const std::string& member_id() const noexcept { return state_.member_id; }
  [[nodiscard]] std::int32_t generation() const noexcept { return state_.generation; }

  /// Whether there should be a connection to this broker.
  [[nodiscard]] bool wants(std::int32_t broker) const {
    return !has_left() && state_.route.target() == broker;
  }

  /// What to send to this broker now. There is one request at a time, and any broker may be asked
  /// where the coordinator is.
  [[nodiscard]] std::optional<request> next_request(std::int32_t broker,
                                                    const negotiated_versions& versions,
                                                    time_point now) {
    advance(now);
    std::optional<request> next;
    if (now < request_at()) return next;
    const detail::member_turn turn{broker, &versions, now};
    if (const auto coordinator = state_.route.coordinator(); !coordinator) {
      find_coordinator(next, turn);
    } else if (broker != *coordinator) {
      return next;
    } else if (now < membership_at()) {
      offsets_.next_request(next, turn);
    } else if (is_classic()) {
      classic_.next_request(next, turn);
    } else {
      heartbeats_.next_request(next, turn);
    }
    return next;
  }

  /// Takes the response to any of its requests, in any form. One that is not awaited is ignored.
  template <message_struct Response>
    requires(!versions_of(detail::member_apis, key_of<Response>).empty())
  void on_response(std::int32_t broker, const Response& response, time_point now) {
    constexpr api_key key = key_of<Response>;
    const auto exchange = state_.route.accept(broker, key);
    if (!exchange || state_.fatal) return;
    if constexpr (key == api_key::find_coordinator) {
      on_coordinators(response, exchange->version, now);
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

  /// Call it for each of this member's connections that is lost or cannot be made.
  void on_disconnect(std::int32_t broker, time_point now) {
    if (state_.route.target() != broker && state_.route.coordinator() != broker) return;
    if (const auto lost = std::exchange(state_.route.in_flight, std::nullopt)) {
      classic_.on_lost_request(lost->key);
      offsets_.fetch_again(now);
    }
    state_.route.look_again(now);
    advance(now);
  }

  /// Whether a request has waited so long that its connection should be closed.
  [[nodiscard]] bool is_overdue(std::int32_t broker, time_point now) const {
    const auto& sent = state_.route.in_flight;
    return sent && sent->broker == broker && now >= sent->overdue_at;
  }

  /// When the event loop should take another turn, if nothing happens before. What waits only for
  /// a connection or for `poll` sets no deadline.
  [[nodiscard]] time_point next_deadline() const {
    if (!state_.errors.empty()) return detail::at_once;
    if (state_.fatal) return never;
    const auto& sent = state_.route.in_flight;
    time_point first = (std::min)(sent ? sent->overdue_at : never, state_.commits.next_deadline());
    for (const time_point due : {request_at(), auto_commit_at_, state_.session_ends_at, poll_by_,
                                 leave_by_, state_.silence.due_at()}) {
      if (due > now_) first = (std::min)(first, due);
    }
    return first;
  }

 private:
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
    if (state_.fatal || state_.route.in_flight) return never;
    return (std::max)(work_at(), state_.route.retry.allowed_at());
  }

  /// The coordinator does not expire a member whose JoinGroup or SyncGroup it is holding.
  [[nodiscard]] bool is_held_by_coordinator() const {
    const auto& sent = state_.route.in_flight;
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
    report_silence(now);
    if (has_new_metadata) report_refused_topics();
  }

  void check_timers(time_point now) {
    if (!state_.wants_membership() && state_.held.empty()) poll_by_ = never;
    if (state_.wants_membership() && poll_by_ == never) {
      poll_by_ = detail::later(now, state_.settings.max_poll_interval_ms);
    }
    if (!state_.topics.empty() && now >= poll_by_) {
      poll_by_ = never;
      state_.is_stuck = true;
      give_up("poll was not called within max_poll_interval_ms");
    }
    if (now >= state_.session_ends_at && !is_held_by_coordinator()) {
      give_up("the coordinator has not answered within session_timeout_ms");
    }
  }

  void give_up(const std::string& why) {
    state_.report(error_code::request_timed_out, "the member has lost its place, because " + why);
    state_.lose(error_code::request_timed_out, why);
  }

  /// After one session the coordinator has dropped us, whether it heard us leave or not.
  void finish_leaving(time_point now) {
    const auto session_end = detail::later(now, state_.settings.session_timeout_ms);
    leave_by_ = state_.is_ready_to_leave() ? (std::min)(leave_by_, session_end) : never;
    // A static classic member says nothing, so that its partitions wait for it to come back.
    const bool is_silent =
        state_.member_id.empty() || (is_classic() && state_.settings.group_instance_id);
    if (now >= leave_by_ || (is_silent && leave_by_ != never && !state_.route.in_flight)) {
      leave_by_ = never;
      state_.on_left();
    }
    if (!state_.is_leaving || state_.is_known_to_group) return;
    if (!state_.held.empty() || !state_.is_settled()) return;
    state_.topics.clear();
    state_.leases.clear();
    is_assigned_by_hand_ = false;
  }

  void report_silence(time_point now) {
    if (is_held_by_coordinator()) return;
    if (now < work_at()) {
      state_.silence.stop();
    } else if (state_.silence.is_due(now)) {
      state_.report(error_code::coordinator_not_available,
                    "no coordinator has served this member within default_api_timeout_ms");
    }
  }

  void report_refused_topics() {
    for (const detail::topic_lease& topic : state_.leases) {
      if (topic->error_code == error_code::none || is_retriable(topic->error_code)) continue;
      state_.add_error(topic.failure());
    }
  }

  void find_coordinator(std::optional<request>& out, const detail::member_turn& turn) {
    auto* next = state_.start<find_coordinator_request>(out, turn, state_.brief_patience());
    if (next == nullptr) return;
    if (next->version.value >= 4) {
      next->request.coordinator_keys = {state_.settings.group_id};
    } else {
      next->request.key = state_.settings.group_id;
    }
  }

  template <class Form>
  void on_coordinators(const basic_find_coordinator_response<Form>& response, api_version version,
                       time_point now) {
    for (const auto& each : response.coordinators) {
      if (state_.is_our_group(each.key)) return on_coordinator(each, now);
    }
    // From v4 the single answer is not sent, and its defaults would name broker 0.
    const bool is_left_out = version.value >= 4 && response.error_code == error_code::none &&
                             response.node_id == 0 && response.host.empty();
    if (is_left_out) return state_.route.look_again(now);
    on_coordinator(response, now);
  }

  template <class Answer>
  void on_coordinator(const Answer& answer, time_point now) {
    if (answer.error_code != error_code::none) {
      state_.on_refusal(answer.error_code, "to make itself known", now);
    } else {
      state_.route.on_found(answer.node_id, std::string(answer.host), answer.port);
      if (!state_.route.coordinator()) state_.route.look_again(now);
    }
  }

  void release(const std::vector<topic_partition>& leaving, time_point now) {
    auto_commit(now);
    if (!leaving.empty() && state_.listener.on_revoked) state_.listener.on_revoked(leaving);
    state_.commits_before_release = state_.commits.added();
  }

  [[nodiscard]] time_point next_auto_commit(time_point now) const {
    if (!state_.settings.enable_auto_commit) return never;
    using namespace std::chrono_literals;
    return detail::later(now, (std::max)(state_.settings.auto_commit_interval_ms, 1ms));
  }

  void auto_commit(time_point now) {
    if (!state_.settings.enable_auto_commit || !state_.listener.positions) return;
    std::vector<partition_offset> offsets = state_.listener.positions();
    std::erase_if(offsets, [&](const partition_offset& place) {
      return !state_.held.holds(place.partition) || !detail::check_commit(place, state_);
    });
    if (offsets.empty()) return;
    enqueue(std::move(offsets), {}, now);
    auto_commits_end_ = state_.commits.added();
  }

  void enqueue(std::vector<partition_offset> offsets, detail::commit_callback on_done,
               time_point now) {
    if (!on_done) {
      on_done = [this](const result<void, client_error>& outcome) {
        if (!outcome) state_.add_error(outcome.error());
      };
    }
    state_.commits.add(std::move(offsets), *state_.cache, std::move(on_done),
                       detail::later(now, state_.settings.default_api_timeout_ms));
  }

  detail::member_state state_;
  detail::classic_protocol classic_{state_};
  detail::heartbeat_protocol heartbeats_{state_};
  detail::offset_exchange offsets_{state_};
  bool is_assigned_by_hand_ = false;
  std::uint64_t auto_commits_end_ = 0;
  std::uint64_t revision_ = 0;
  time_point now_ = detail::at_once;
  time_point poll_by_ = never;
  time_point leave_by_ = never;
  time_point auto_commit_at_ = never;
};

}  // namespace KWIRE_NAMESPACE
