// Membership by JoinGroup, SyncGroup, Heartbeat and LeaveGroup.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/group/detail/member/bytes.hpp>
#include <kwire/group/detail/member/group_leader.hpp>
#include <kwire/group/detail/member/state.hpp>

namespace KWIRE_NAMESPACE::detail {

class classic_protocol {
 public:
  explicit classic_protocol(member_state& state)
      : state_(&state),
        is_cooperative_(all_of(state.settings.partition_assignment_strategy,
                               &partition_assignor::is_cooperative)) {}

  void update() {
    if (state_->subscription.match_pattern()) state_->needs_rejoin = true;
    if (state_->phase == member_phase::outside) leader_.reset();
    if (state_->phase == member_phase::stable) {
      if (leader_ && leader_->is_out_of_date()) state_->needs_rejoin = true;
      if (state_->needs_rejoin || !state_->wants_membership()) prepare_join();
    }
  }

  [[nodiscard]] time_point due_at() const {
    if (state_->is_ready_to_leave()) return at_once;
    if (is_ready_to_join()) return state_->rebalances.allowed_at();
    if (state_->phase == member_phase::outside) return never;
    return (std::min)(sync_at(), state_->heartbeat_at);
  }

  void next_request(std::optional<member_request>& out, const ready_connection& to) {
    if (state_->is_ready_to_leave()) return leave(out, to);
    if (is_ready_to_join()) return join(out, to);
    if (to.now >= sync_at()) return sync(out, to);
    if (auto* next = state_->start<heartbeat_request>(out, to, state_->request_timeout())) {
      identify(next->request);
      next->request.generation_id = state_->generation;
    }
  }

  template <class Form>
  void on_response(const basic_join_group_response<Form>& response, time_point now) {
    const error_code code = response.error_code;
    if (code == error_code::none || code == error_code::member_id_required) {
      if (std::string_view(response.member_id) != state_->member_id) id_ = id_state::unstored;
      state_->member_id = std::string_view(response.member_id);
    }
    if (state_->phase != member_phase::joining) return;
    if (!is_retriable(code)) state_->note_rebalance_round(now);
    if (code == error_code::member_id_required) return;
    if (code != error_code::none) return on_error(api_key::join_group, code, now);
    if (!has_place_for_us(response)) {
      state_->report(error_code::unknown_member_id,
                     "the answer to JoinGroup leaves this member out", local_error::bad_response);
      return state_->lookup.back_off(now);
    }

    if (!check_protocol_type(response)) return;
    if (!choose_assignor(response.protocol_name ? std::string_view(*response.protocol_name) : "")) {
      return;
    }
    state_->phase = member_phase::syncing;
    state_->generation = response.generation_id;
    renew_session(now, now);
    if (response.leader != response.member_id) return leader_.reset();

    // Made before the old one goes, so that the cache keeps the topics that both need.
    group_leader leader(*state_, response.skip_assignment, now);
    for (const auto& each : response.members) {
      const auto& instance = each.group_instance_id;
      leader.add_member(each.member_id, instance ? std::optional(std::string(*instance)) : null,
                        each.metadata, assignor_->name);
    }
    leader_ = std::move(leader);
  }

  template <class Form>
  void on_response(const basic_sync_group_response<Form>& response, time_point now) {
    if (state_->phase != member_phase::syncing) return;
    if (response.error_code != error_code::none) {
      state_->phase = member_phase::joining;
      return on_error(api_key::sync_group, response.error_code, now);
    }
    if (!check_protocol_type(response)) return;
    if (response.protocol_name && *response.protocol_name != assignor_->name) {
      return state_->fail(error_code::inconsistent_group_protocol,
                          "the coordinator changed the assignor in the middle of a rebalance",
                          local_error::bad_response);
    }
    on_assignment(response.assignment, now);
  }

  void on_heartbeat(error_code code, time_point sent_at, time_point now) {
    if (state_->phase == member_phase::outside) return;
    if (code != error_code::none && code != error_code::rebalance_in_progress) {
      return on_error(api_key::heartbeat, code, now);
    }
    renew_session(sent_at, now);
    if (state_->phase != member_phase::stable) return;
    if (code == error_code::none) return state_->rebalances.on_settled();
    state_->needs_rejoin = true;
  }

  template <class Form>
  void on_response(const basic_leave_group_response<Form>& response, time_point now) {
    error_code code = response.error_code;
    for (const auto& each : response.members) {
      const bool is_ours = std::string_view(each.member_id) == state_->member_id;
      if (is_ours && code == error_code::none) code = each.error_code;
    }
    if (is_retriable(code)) return state_->on_error(api_key::leave_group, code, now);
    state_->on_left();
  }

  /// The coordinator that is found may have loaded the group anew.
  void on_coordinator_lookup() {
    if (id_ == id_state::unstored) id_ = id_state::maybe_lost;
  }

  void on_lost_request(api_key key) {
    const bool was_sync = key == api_key::sync_group && state_->phase == member_phase::syncing;
    if (was_sync) state_->phase = member_phase::joining;
  }

 private:
  static constexpr std::string_view protocol_type = "consumer";

  /// A coordinator stores a new member id only with the assignments of its generation.
  enum class id_state : std::uint8_t { stored, unstored, maybe_lost };

  /// Before it joins again, an eager member gives up everything. A cooperative one keeps what it
  /// still subscribes to.
  void prepare_join() {
    const bool keeps_some = is_cooperative_ && state_->wants_membership();
    partition_set kept = state_->assignment.target();
    const auto dropped = keeps_some ? drop_unsubscribed(kept) : std::exchange(kept, {}).size();
    if (dropped > 0 || !is_join_prepared_) state_->assignment.set_target(std::move(kept));
    is_join_prepared_ = true;
  }

  std::size_t drop_unsubscribed(partition_set& partitions) const {
    return std::erase_if(partitions, [&](const topic_partition& name) {
      return !sorted_contains(state_->subscription.topics(), name.topic);
    });
  }

  /// A member that is leaving finishes a rebalance first, so that it can commit what it holds.
  [[nodiscard]] bool is_ready_to_join() const {
    if (state_->phase == member_phase::joining) return true;
    if (!state_->wants_membership() || state_->subscription.awaits_listing()) return false;
    if (state_->phase == member_phase::stable) return is_join_prepared_ && state_->is_settled();
    return state_->phase == member_phase::outside;
  }

  [[nodiscard]] time_point sync_at() const {
    if (state_->phase != member_phase::syncing) return never;
    return leader_ ? leader_->assign_at() : at_once;
  }

  /// A leader that is not among its own members would give itself nothing.
  template <class Form>
  static bool has_place_for_us(const basic_join_group_response<Form>& response) {
    if (response.member_id.empty()) return false;
    if (response.leader != response.member_id || response.skip_assignment) return true;
    const auto is_us = [&](const auto& each) { return each.member_id == response.member_id; };
    return any_of(response.members, is_us);
  }

  template <class Response>
  bool check_protocol_type(const Response& response) {
    const auto& stated = response.protocol_type;
    if (!stated || stated->empty() || std::string_view(*stated) == protocol_type) return true;
    state_->fail(error_code::inconsistent_group_protocol,
                 "the group's protocol type is '" + std::string(*stated) + "', not 'consumer'",
                 local_error::bad_response);
    return false;
  }

  /// The coordinator holds JoinGroup and SyncGroup until the slowest member has come.
  [[nodiscard]] std::chrono::milliseconds join_timeout() const {
    using namespace std::chrono_literals;
    const std::chrono::milliseconds longest(
        wire_milliseconds(state_->settings.max_poll_interval_ms));
    return (std::max)(state_->settings.request_timeout_ms, longest + 5s);
  }

  template <class Request>
  void identify(Request& request) const {
    request.group_id = state_->settings.group_id;
    request.member_id = state_->member_id;
    request.group_instance_id = state_->settings.group_instance_id;
  }

  void join(std::optional<member_request>& out, const ready_connection& to) {
    auto* next = state_->start<join_group_request>(out, to, join_timeout());
    if (next == nullptr) return;
    const member_settings& settings = state_->settings;
    state_->phase = member_phase::joining;
    state_->is_known_to_group = true;
    state_->needs_rejoin = false;
    is_join_prepared_ = false;

    identify(next->request);
    next->request.session_timeout_ms = wire_milliseconds(settings.session_timeout_ms);
    next->request.rebalance_timeout_ms = wire_milliseconds(settings.max_poll_interval_ms);
    next->request.protocol_type = protocol_type;
    const partition_set owned = state_->assignment.target();
    const assignor_member self{.topics = state_->subscription.topics(),
                               .owned_partitions = {owned.begin(), owned.end()},
                               .generation = state_->generation,
                               .rack = settings.client_rack};
    for (const partition_assignor& assignor : settings.partition_assignment_strategy) {
      next->request.protocols.push_back(
          {assignor.name, subscription_bytes(self, assignor.name, last_assignment_)});
    }
  }

  void sync(std::optional<member_request>& out, const ready_connection& to) {
    std::vector<sync_group_request_assignment> assignments;
    if (leader_) assignments = leader_->assign(*assignor_);
    if (state_->fatal) return;
    auto* next = state_->start<sync_group_request>(out, to, join_timeout());
    if (next == nullptr) return;
    identify(next->request);
    next->request.generation_id = state_->generation;
    next->request.protocol_type = protocol_type;
    next->request.protocol_name = assignor_->name;
    next->request.assignments = std::move(assignments);
  }

  void leave(std::optional<member_request>& out, const ready_connection& to) {
    auto* next = state_->start<leave_group_request>(out, to, state_->request_timeout());
    if (next == nullptr) return;
    state_->on_leave_sent();
    next->request.group_id = state_->settings.group_id;
    if (next->version.value < 3) {
      next->request.member_id = state_->member_id;
      return;
    }
    const char* reason =
        state_->has_poll_expired ? "max.poll.interval.ms has passed" : "it was told to";
    next->request.members.push_back({.member_id = state_->member_id, .reason = reason});
  }

  bool choose_assignor(std::string_view name) {
    const auto& offered = state_->settings.partition_assignment_strategy;
    const auto found = first_where(offered, [&](const auto& each) { return each.name == name; });
    if (found == offered.end()) {
      state_->fail(error_code::inconsistent_group_protocol,
                   "the coordinator chose the assignor '" + std::string(name) +
                       "', which this member did not offer",
                   local_error::bad_response);
      return false;
    }
    assignor_ = &*found;
    return true;
  }

  void on_assignment(std::string_view bytes, time_point now) {
    result<partition_set> assigned = assignment_from(bytes);
    if (!assigned) {
      return state_->fail(error_code::corrupt_message,
                          "the leader's assignment is malformed: " + assigned.error().message(),
                          local_error::bad_response);
    }
    state_->phase = member_phase::stable;
    id_ = id_state::stored;
    renew_session(now, now);
    last_assignment_ = {*assigned, state_->generation};
    // The second round of a cooperative rebalance hands on what the first has taken away.
    const partition_set before = state_->assignment.target();
    const bool gives_up_some =
        !std::includes(assigned->begin(), assigned->end(), before.begin(), before.end());
    if (drop_unsubscribed(*assigned) > 0 || gives_up_some) state_->needs_rejoin = true;
    state_->assignment.set_target(*std::move(assigned));
  }

  void renew_session(time_point since, time_point now) {
    state_->renew_session(since, now, state_->settings.heartbeat_interval_ms);
  }

  void on_error(api_key key, error_code code, time_point now) {
    // A new coordinator that never heard of our id takes our earlier one for a rival's.
    if (code == error_code::fenced_instance_id && id_ == id_state::maybe_lost) {
      id_ = id_state::stored;
      state_->member_id.clear();
      return state_->on_fenced(key, code);
    }
    if (code == error_code::unknown_member_id || code == error_code::illegal_generation) {
      if (state_->member_id.empty()) state_->lookup.back_off(now);
      state_->on_fenced(key, code);
    } else if (code == error_code::rebalance_in_progress) {
      if (state_->generation >= 0) renew_session(now, now);
    } else {
      state_->on_error(key, code, now);
    }
  }

  member_state* state_;
  bool is_cooperative_;
  bool is_join_prepared_ = false;
  id_state id_ = id_state::stored;
  const partition_assignor* assignor_ = nullptr;
  std::optional<group_leader> leader_;
  past_assignment last_assignment_;
};

}  // namespace KWIRE_NAMESPACE::detail
