// The rules by which members join a group, get their assignments, stay and leave.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/group/detail/coordinator/context.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Lives for one event. `complete_join_if_ready` must follow any call that changes the group.
class membership_rules {
 public:
  membership_rules(coordinator_context& context, coordinated_group& group) noexcept
      : context_(context), group_(group) {}

  void join(const coordinator_caller& caller, const join_group_request_view& request) {
    const std::string member_id(request.member_id);
    if (const error_code code = check_join(request); code != error_code::none) {
      return refuse_join(ticket_of(caller), code, member_id);
    }
    if (!has_room_for(request)) {
      remove(member_id);
      return refuse_join(ticket_of(caller), error_code::group_max_size_reached);
    }
    if (!group_.supports(request)) {
      return refuse_join(ticket_of(caller), error_code::inconsistent_group_protocol, member_id);
    }
    if (group_.consumers) take_from_consumers();
    if (member_id.empty()) return join_without_id(caller, request);
    if (!request.group_instance_id && group_.end_promise(member_id)) {
      return add(member_id, caller, request);
    }
    const error_code code = group_.check_member(member_id, request.group_instance_id);
    if (code != error_code::none) return refuse_join(ticket_of(caller), code, member_id);
    rejoin(member_id, caller, request);
  }

  void sync(std::uint64_t token, const sync_group_request_view& request) {
    if (const error_code code = check_sync(request); code != error_code::none) {
      return context_.respond(token, sync_group_response{.error_code = code});
    }
    coordinated_member& member = group_.members.find(request.member_id)->second;
    answer_sync(member, error_code::rebalance_in_progress);
    member.sync_token = token;
    member.owes_sync = false;
    group_.recount(member);
    if (group_.owing_count == 0) group_.phase_end = never;
    if (group_.phase == group_phase::stable) return answer_sync(member, error_code::none);
    if (request.member_id == group_.leader) store_assignments(request);
  }

  error_code heartbeat(const heartbeat_request_view& request) {
    const error_code code = group_.check_generation(request.member_id, request.group_instance_id,
                                                    request.generation_id);
    if (code != error_code::none) return code;
    renew_session(group_.members.find(request.member_id)->second);
    return is_preparing() ? error_code::rebalance_in_progress : error_code::none;
  }

  /// An administrator may name a static member by its instance alone.
  error_code leave(std::string member_id, nullable<bytes_view> instance_id) {
    if (member_id.empty() && instance_id) member_id = group_.holder_of(*instance_id).value_or("");
    if (group_.end_promise(member_id)) return error_code::none;
    const error_code code = group_.check_member(member_id, instance_id);
    if (code != error_code::none) return code;
    remove(member_id);
    prepare_rebalance();
    return error_code::none;
  }

  void start_after_load() {
    for (auto& entry : group_.members) renew_session(entry.second);
    if (group_.members.size() > context_.settings.group_max_size) prepare_rebalance();
  }

  void run_timeouts() {
    const time_point now = context_.now;
    for (const std::string& member_id : group_.promises.due(now)) group_.end_promise(member_id);
    evict(group_.sessions.due(now));
    if (group_.phase_end > now) return;
    group_.phase_end = never;
    if (!is_preparing()) return evict(members_where(&coordinated_member::owes_sync));
    if (!extend_initial_delay()) complete_join();
  }

  void complete_join_if_ready() {
    if (!is_preparing() || group_.delay || !group_.promised_ids.empty()) return;
    if (group_.joined_count == group_.members.size()) complete_join();
  }

  void finish_assignment(error_code outcome) {
    for (auto& entry : group_.members) answer_sync(entry.second, outcome);
    if (outcome == error_code::none) return enter(group_phase::stable);
    prepare_rebalance();
  }

  /// If a rebalance has begun meanwhile, the member's request is simply a part of it.
  void finish_takeover(const unstored_takeover& takeover, error_code outcome) {
    const auto found = group_.members.find(takeover.new_id);
    if (group_.phase != group_phase::stable || found == group_.members.end()) return;
    coordinated_member& member = found->second;
    if (!member.join_ticket) return;
    if (outcome != error_code::none) {
      refuse_waiting(member, outcome);
      rename(takeover.new_id, takeover.old_id);
      group_.set_terms(member, takeover.old_terms);
      // The others may have come to rely on a protocol that only its new self offered.
      if (!group_.is_common(*group_.protocol)) evict({takeover.old_id});
      return;
    }
    join_group_response response = generation_for(takeover.new_id);
    if (group_.leader == takeover.new_id && takeover.can_skip_assignment) {
      response.skip_assignment = true;
    } else if (group_.leader == takeover.new_id) {
      // An older client would assign partitions if it knew that it leads, and nobody would listen.
      response.leader = takeover.old_id;
      response.members.clear();
    }
    answer_join(member, std::move(response));
  }

 private:
  using milliseconds = std::chrono::milliseconds;
  static constexpr std::chrono::minutes new_member_timeout{5};

  [[nodiscard]] bool is_preparing() const noexcept {
    return group_.phase == group_phase::preparing_rebalance;
  }

  template <class Test>
  [[nodiscard]] std::vector<std::string> members_where(const Test& test) const {
    std::vector<std::string> ids;
    for (const auto& [member_id, member] : group_.members) {
      if (std::invoke(test, member)) ids.push_back(member_id);
    }
    return ids;
  }

  static request_ticket ticket_of(const coordinator_caller& caller) noexcept {
    return {caller.token, caller.version};
  }

  static join_terms terms_of(const coordinator_caller& caller,
                             const join_group_request_view& request) {
    const bool has_own_timeout = caller.version >= api_version{1};
    join_terms terms{
        .session_timeout = milliseconds(request.session_timeout_ms),
        .rebalance_timeout = milliseconds(has_own_timeout ? request.rebalance_timeout_ms
                                                          : request.session_timeout_ms)};
    std::set<std::string_view> names;
    for (const auto offered : request.protocols) {
      if (!names.insert(offered.name).second) continue;
      terms.protocols.push_back(
          {.name = std::string(offered.name), .metadata = std::string(offered.metadata)});
    }
    return terms;
  }

  [[nodiscard]] error_code check_join(const join_group_request_view& request) const {
    if (group_.id.empty()) return error_code::invalid_group_id;
    const milliseconds timeout(request.session_timeout_ms);
    if (timeout < context_.settings.group_min_session_timeout_ms ||
        timeout > context_.settings.group_max_session_timeout_ms) {
      return error_code::invalid_session_timeout;
    }
    if (!request.member_id.empty() && !group_.exists()) return error_code::unknown_member_id;
    if (!group_.consumers) return error_code::none;
    if (!group_.is_empty()) return error_code::inconsistent_group_protocol;
    if (!request.member_id.empty()) return error_code::unknown_member_id;
    return group_.consumers->is_stored() ? error_code::none
                                         : error_code::coordinator_load_in_progress;
  }

  /// Makes a classic group of an empty `consumer` group. The record keeps its offsets in sight.
  void take_from_consumers() {
    group_batch batch(group_, context_.timestamp(), SIZE_MAX, {});  // They belong together.
    for (const encoded_record& record : consumer_record_writer(group_.id).tombstones()) {
      batch.add_encoded(record);
    }
    group_.consumers.reset();
    group_.has_record = batch.add_group();
    context_.write(group_, std::move(batch).finish());
  }

  /// During a rebalance only those who have joined count, so that a group can shrink to the limit.
  [[nodiscard]] bool has_room_for(const join_group_request_view& request) const {
    auto found = group_.members.find(request.member_id);
    if (request.member_id.empty() && request.group_instance_id) {
      found = group_.members.find(group_.holder_of(*request.group_instance_id).value_or(""));
    }
    const bool is_member = found != group_.members.end();
    const std::size_t most = context_.settings.group_max_size;
    if (!is_preparing()) return is_member || group_.members.size() < most;
    return (is_member && found->second.join_ticket) || group_.joined_count < most;
  }

  [[nodiscard]] error_code check_sync(const sync_group_request_view& request) const {
    const error_code code = group_.check_generation(request.member_id, request.group_instance_id,
                                                    request.generation_id);
    if (code != error_code::none) return code;
    if ((request.protocol_type && *request.protocol_type != group_.protocol_type) ||
        (request.protocol_name && group_.protocol != *request.protocol_name)) {
      return error_code::inconsistent_group_protocol;
    }
    return is_preparing() ? error_code::rebalance_in_progress : error_code::none;
  }

  /// A restart with the same seed and clock draws the ids that were loaded.
  std::string unused_member_id(std::string_view prefix) {
    std::string id = context_.new_member_id(prefix);
    while (group_.members.contains(id) || group_.promised_ids.contains(id)) {
      id = context_.new_member_id(prefix);
    }
    return id;
  }

  void join_without_id(const coordinator_caller& caller, const join_group_request_view& request) {
    const auto& instance_id = request.group_instance_id;
    const std::string new_id = unused_member_id(instance_id.value_or(caller.client_id));
    if (instance_id) {
      const std::optional<std::string> old_id = group_.holder_of(*instance_id);
      return old_id ? take_over(*old_id, new_id, caller, request) : add(new_id, caller, request);
    }
    if (caller.version < api_version{4}) return add(new_id, caller, request);
    group_.promise(new_id, later(context_.now, milliseconds(request.session_timeout_ms)));
    refuse_join(ticket_of(caller), error_code::member_id_required, new_id);
  }

  void add(const std::string& member_id, const coordinator_caller& caller,
           const join_group_request_view& request) {
    if (group_.members.empty()) {
      group_.protocol_type = request.protocol_type;
      group_.leader = member_id;
    }
    if (group_.delay && group_.generation == 0) group_.delay->has_newcomer = true;
    coordinated_member& member = group_.members[member_id];
    member = {.id = member_id,
              .client_id = std::string(caller.client_id),
              .client_host = std::string(caller.client_host),
              .join_ticket = ticket_of(caller),
              .session_end = later(context_.now, new_member_timeout),
              .is_new = true};
    group_.set_terms(member, terms_of(caller, request));
    group_.recount(member);
    if (request.group_instance_id) {
      group_.instances[member.instance_id.emplace(*request.group_instance_id)] = member_id;
    }
    prepare_rebalance();
  }

  /// A member that only missed its response gets it again. The leader of a stable group joins
  /// because it has seen the topics change.
  void rejoin(const std::string& member_id, const coordinator_caller& caller,
              const join_group_request_view& request) {
    coordinated_member& member = group_.members.find(member_id)->second;
    join_terms terms = terms_of(caller, request);
    const bool leads_stable = group_.phase == group_phase::stable && member_id == group_.leader;
    if (!is_preparing() && !leads_stable && terms.protocols == member.terms.protocols) {
      return context_.respond(caller.token, generation_for(member_id));
    }
    refuse_waiting(member, error_code::rebalance_in_progress, member_id);
    group_.set_terms(member, std::move(terms));
    member.join_ticket = ticket_of(caller);
    group_.recount(member);
    prepare_rebalance();
  }

  void take_over(const std::string& old_id, const std::string& new_id,
                 const coordinator_caller& caller, const join_group_request_view& request) {
    coordinated_member& member = group_.members.find(old_id)->second;
    refuse_waiting(member, error_code::fenced_instance_id, old_id);
    rename(old_id, new_id);
    const unstored_takeover takeover{old_id, new_id,
                                     group_.set_terms(member, terms_of(caller, request)),
                                     caller.version >= api_version{9}};
    member.join_ticket = ticket_of(caller);
    renew_session(member);
    // While the leader is assigning, it knows only the old id.
    if (group_.phase != group_phase::stable || group_.protocol != group_.choose_protocol()) {
      return prepare_rebalance();
    }
    if (!store(takeover)) finish_takeover(takeover, error_code::unknown_server_error);
  }

  void rename(const std::string& from, const std::string& to) {
    auto node = group_.members.extract(from);
    coordinated_member& member = node.mapped();
    group_.sessions.move(from, member.scheduled, never);
    node.key() = member.id = to;
    group_.recount(member);
    if (member.instance_id) group_.instances[*member.instance_id] = to;
    group_.members.insert(std::move(node));
    if (group_.leader == from) group_.leader = to;
  }

  void remove(const std::string& member_id) {
    group_.end_promise(member_id);
    const auto found = group_.members.find(member_id);
    if (found == group_.members.end()) return;
    coordinated_member& member = found->second;
    refuse_waiting(member, error_code::unknown_member_id);
    member.owes_sync = false;
    member.session_end = never;
    group_.recount(member);
    group_.set_terms(member, {});
    if (member.instance_id) group_.instances.erase(*member.instance_id);
    group_.members.erase(found);
    if (group_.leader != member_id) return;
    group_.leader = group_.members.empty() ? "" : group_.members.begin()->first;
  }

  void evict(const std::vector<std::string>& member_ids) {
    for (const std::string& member_id : member_ids) remove(member_id);
    if (!member_ids.empty()) prepare_rebalance();
  }

  void enter(group_phase phase) noexcept {
    group_.phase = phase;
    group_.phase_timestamp = context_.timestamp();
    group_.assignment_write = 0;
  }

  void prepare_rebalance() {
    if (is_preparing()) return;
    for (auto& entry : group_.members) {
      answer_sync(entry.second, error_code::rebalance_in_progress);
      // A generation that is given up has assigned nothing, and has voided what the last one did.
      if (group_.phase == group_phase::completing_rebalance) entry.second.assignment.clear();
      entry.second.owes_sync = false;
      group_.recount(entry.second);
    }
    milliseconds wait = group_.rebalance_timeout();
    const milliseconds delay = context_.settings.group_initial_rebalance_delay_ms;
    if (group_.phase == group_phase::empty && delay > milliseconds::zero()) {
      group_.delay = {.remaining = wait - delay};
      wait = delay;
    }
    group_.phase_end = later(context_.now, wait);
    enter(group_phase::preparing_rebalance);
  }

  /// As long as members keep coming, but not beyond the rebalance timeout.
  bool extend_initial_delay() {
    const std::optional<initial_delay> ended = std::exchange(group_.delay, std::nullopt);
    if (!ended || !ended->has_newcomer || ended->remaining <= milliseconds::zero()) return false;
    const milliseconds wait =
        (std::min)(context_.settings.group_initial_rebalance_delay_ms, ended->remaining);
    group_.delay = {.remaining = ended->remaining - wait};
    group_.phase_end = later(context_.now, wait);
    return true;
  }

  /// Static members stay until their sessions end, even if they have not joined.
  void complete_join() {
    evict(members_where([](const auto& one) { return !one.join_ticket && !one.instance_id; }));
    const std::vector<std::string> joined = members_where(&coordinated_member::join_ticket);
    const bool must_retry = joined.empty() && !group_.members.empty();
    const milliseconds least_wait(must_retry ? 1000 : 1);
    group_.phase_end = later(context_.now, (std::max)(group_.rebalance_timeout(), least_wait));
    if (must_retry) return;

    group_.generation = group_.generation == INT32_MAX ? 1 : group_.generation + 1;
    if (group_.members.empty()) {
      group_.protocol.reset();
      group_.phase_end = never;
      enter(group_phase::empty);
      store({});
      return;
    }
    if (!group_.members.find(group_.leader)->second.join_ticket) group_.leader = joined.front();
    group_.protocol = group_.choose_protocol();
    enter(group_phase::completing_rebalance);
    for (auto& [member_id, member] : group_.members) {
      answer_join(member, generation_for(member_id));
      member.is_new = false;
      member.owes_sync = true;
      group_.recount(member);
    }
  }

  void store_assignments(const sync_group_request_view& request) {
    for (auto& entry : group_.members) entry.second.assignment.clear();
    for (const auto given : request.assignments) {
      const auto found = group_.members.find(given.member_id);
      if (found != group_.members.end()) found->second.assignment = given.assignment;
    }
    if (!store({})) return finish_assignment(error_code::unknown_server_error);
    group_.assignment_write = context_.writes.last_id();
  }

  /// False if the group is too large for a batch.
  bool store(unstored_write::sequel then) {
    group_batch batch = context_.batch_for(group_);
    if (!batch.add_group()) return false;
    context_.write(group_, std::move(batch).finish(), std::move(then));
    return true;
  }

  [[nodiscard]] join_group_response generation_for(const std::string& member_id) const {
    join_group_response response{.generation_id = group_.generation,
                                 .protocol_type = group_.protocol_type,
                                 .protocol_name = group_.protocol,
                                 .leader = group_.leader,
                                 .member_id = member_id};
    if (member_id != group_.leader) return response;
    for (const auto& [id, member] : group_.members) {
      response.members.push_back({.member_id = id,
                                  .group_instance_id = member.instance_id,
                                  .metadata = std::string(member.metadata_for(group_.protocol))});
    }
    return response;
  }

  void renew_session(coordinated_member& member) {
    member.session_end = later(context_.now, member.terms.session_timeout);
    group_.recount(member);
  }

  void answer_join(coordinated_member& member, join_group_response response) {
    if (member.join_ticket) context_.respond(member.join_ticket->token, std::move(response));
    member.join_ticket.reset();
    renew_session(member);
  }

  void answer_sync(coordinated_member& member, error_code code) {
    if (!member.sync_token) return;
    sync_group_response response{.error_code = code};
    if (code == error_code::none) {
      response.protocol_type = group_.protocol_type;
      response.protocol_name = group_.protocol;
      response.assignment = member.assignment;
    }
    context_.respond(*std::exchange(member.sync_token, std::nullopt), std::move(response));
    renew_session(member);
  }

  void refuse_join(request_ticket ticket, error_code code, const std::string& member_id = {}) {
    join_group_response response{.error_code = code, .member_id = member_id};
    if (ticket.version >= api_version{7}) response.protocol_name = null;
    context_.respond(ticket.token, std::move(response));
  }

  void refuse_waiting(coordinated_member& member, error_code code, const std::string& id = {}) {
    answer_sync(member, code);
    if (!member.join_ticket) return;
    refuse_join(*std::exchange(member.join_ticket, std::nullopt), code, id);
    if (!member.is_new) renew_session(member);
    group_.recount(member);
  }

  coordinator_context& context_;
  coordinated_group& group_;
};

}  // namespace KWIRE_NAMESPACE::detail
