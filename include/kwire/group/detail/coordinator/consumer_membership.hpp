// The rules by which members join a `consumer` group, get their partitions, stay and leave.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/group/detail/coordinator/consumer_checks.hpp>
#include <kwire/group/detail/coordinator/consumer_store.hpp>
#include <kwire/group/detail/coordinator/consumer_targets.hpp>
#include <kwire/group/detail/coordinator/reconciliation.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Lives for one event. A heartbeat that is refused changes nothing.
class consumer_membership_rules {
 public:
  consumer_membership_rules(coordinator_context& context, consumer_group& group) noexcept
      : context_(context), group_(group), targets_(context, group) {}

  heartbeat_verdict heartbeat(const coordinator_caller& caller,
                              const consumer_group_heartbeat_request_view& request,
                              consumer_group_heartbeat_response& response) {
    heartbeat_plan plan{.member_id = std::string(request.member_id)};
    if (request.topic_partitions) plan.owned = listed_partitions(*request.topic_partitions);
    if (const auto refusal = find_member(request, plan)) return refusal;
    if (request.member_epoch < 0) {
      leave(plan.member_id, request.member_epoch);
      response = {.member_id = plan.member_id, .member_epoch = request.member_epoch};
      return {};
    }
    if (const auto refusal = read_metadata(caller, request, plan)) return refusal;
    response = carry_out(std::move(plan), wants_assignment(request));
    return {};
  }

  /// Works out the sums, and lets go of records that belong to no member.
  void start_after_load() {
    for (auto& [member_id, member] : group_.members) {
      targets_.count(member_id, member.metadata);
      for (const partition_by_id& partition : member.current.held()) ++group_.claims[partition];
      time_revocation(member);
      renew_session(member_id, member);
    }
    std::erase_if(group_.patterns, [&](const auto& entry) {
      if (entry.second.uses == 0) group_.unwritten.patterns.insert(entry.first);
      return entry.second.uses == 0;
    });
    std::erase_if(group_.targets, [&](const auto& entry) {
      const bool is_stray = !group_.members.contains(entry.first);
      if (is_stray) group_.unwritten.removals.insert(entry.first);
      return is_stray;
    });
  }

  void run_timeouts() {
    for (const std::string& id : group_.deadlines.due(context_.now)) leave(id, leaving_epoch);
  }

 private:
  /// What a heartbeat will do, worked out before any of it is done.
  struct heartbeat_plan {
    std::string member_id;
    std::optional<partitions_by_id> owned = {};
    /// The member as it is, or the static member whose place it takes. Null if it is new.
    const consumer_member* known = nullptr;
    std::optional<std::string> replaced_id = {};
    member_metadata metadata = {};
    std::optional<std::vector<std::string>> matches = {};
  };

  /// A member sends all of its fields after an error, when it may have missed a response.
  static bool wants_assignment(const consumer_group_heartbeat_request_view& request) noexcept {
    return request.rebalance_timeout_ms != -1 && request.topic_partitions &&
           (request.subscribed_topic_names || request.subscribed_topic_regex);
  }

  heartbeat_verdict find_member(const consumer_group_heartbeat_request_view& request,
                                heartbeat_plan& plan) {
    const std::int32_t epoch = request.member_epoch;
    const auto holder = request.instance_id
                            ? group_.instances.find(std::string_view(*request.instance_id))
                            : group_.instances.end();
    const bool is_static = holder != group_.instances.end();
    const auto found = group_.members.find(is_static ? holder->second : plan.member_id);
    if (found != group_.members.end()) plan.known = &found->second;
    const bool is_full = group_.members.size() >= context_.settings.group_consumer_max_size;
    if (epoch >= 0 && plan.known == nullptr && is_full) {
      return {{error_code::group_max_size_reached, "the group is full"}};
    }
    const bool is_other = is_static && holder->second != plan.member_id;
    if (epoch == joining_epoch) {
      if (plan.member_id.empty()) plan.member_id = unused_member_id();
      if (is_static && plan.known->current.epoch == absent_epoch) plan.replaced_id = holder->second;
      if (!is_other || plan.replaced_id) return {};
      return {{error_code::unreleased_instance_id, "another member has this instance id"}};
    }
    if (plan.known == nullptr || (request.instance_id && !is_static)) {
      return {{error_code::unknown_member_id, "the group has no such member"}};
    }
    if (is_other) return {{error_code::fenced_instance_id, "another member has this instance id"}};
    return epoch < 0 ? std::nullopt : check_epoch(plan.known->current, epoch, plan.owned);
  }

  std::string unused_member_id() {
    const auto draw = [&] { return static_cast<std::int64_t>(context_.random.next()); };
    std::string id;
    while (id.empty() || group_.members.contains(id)) id = to_string(uuid{draw(), draw()});
    return id;
  }

  /// A field that is null has not changed.
  heartbeat_verdict read_metadata(const coordinator_caller& caller,
                                  const consumer_group_heartbeat_request_view& request,
                                  heartbeat_plan& plan) const {
    member_metadata& metadata = plan.metadata;
    metadata = plan.known != nullptr ? plan.known->metadata : consumer_member().metadata;
    metadata.client_id = caller.client_id;
    metadata.client_host = caller.client_host;
    metadata.classic_member_metadata.reset();
    if (request.instance_id) metadata.instance_id.emplace(*request.instance_id);
    if (request.rack_id) metadata.rack_id.emplace(*request.rack_id);
    if (request.server_assignor) metadata.server_assignor.emplace(*request.server_assignor);
    if (request.rebalance_timeout_ms != -1) {
      metadata.rebalance_timeout_ms = request.rebalance_timeout_ms;
    }
    if (request.subscribed_topic_regex) {
      metadata.subscribed_topic_regex.emplace(*request.subscribed_topic_regex);
    }
    if (request.subscribed_topic_names) {
      auto& names = metadata.subscribed_topic_names;
      names.clear();
      for (const bytes_view name : *request.subscribed_topic_names) names.emplace_back(name);
      sort_topic_names(names);
    }
    if (plan.known != nullptr && metadata == plan.known->metadata) return {};
    byte_buffer bytes;
    if (!encode_versioned(bytes, metadata, api_version{0}) ||
        bytes.size() > context_.settings.message_max_bytes) {
      return {{error_code::unknown_server_error, "the subscription is too large to store"}};
    }
    return match_pattern(plan);
  }

  heartbeat_verdict match_pattern(heartbeat_plan& plan) const {
    const std::string_view pattern = pattern_of(plan.metadata);
    if (pattern.empty() || group_.patterns.contains(pattern)) return {};
    plan.matches = targets_.match(pattern);
    if (plan.matches) return {};
    return {{error_code::invalid_regular_expression,
             context_.settings.match_topics ? "subscribed_topic_regex is not a valid pattern"
                                            : "this broker takes no subscriptions by pattern"}};
  }

  consumer_group_heartbeat_response carry_out(heartbeat_plan plan, bool sends_assignment) {
    // The tombstones of a deletion may be under way.
    if (group_.members.empty())
      group_.unwritten.group_epoch = group_.unwritten.assignment_epoch = true;
    const std::string& id = plan.member_id;
    const std::string_view old_assignor = group_.assignor();
    bool needs_epoch = targets_.refresh();
    if (plan.replaced_id) needs_epoch |= replace(*plan.replaced_id, id);
    consumer_member& member = group_.members[id];
    const bool has_new_subscription =
        plan.metadata.subscribed_topic_names != member.metadata.subscribed_topic_names ||
        pattern_of(plan.metadata) != pattern_of(member.metadata);
    if (plan.metadata != member.metadata) {
      targets_.count(id, plan.metadata, std::move(plan.matches));
      if (plan.metadata.instance_id != member.metadata.instance_id) free_instance(id, member);
      targets_.discount(std::exchange(member.metadata, std::move(plan.metadata)));
      group_.unwritten.metadata.insert(id);
    }
    if (needs_epoch || has_new_subscription || old_assignor != group_.assignor()) {
      targets_.begin_epoch();
    }
    targets_.assign_if_due();
    sends_assignment |= reconcile(id, member, plan.owned, has_new_subscription);
    renew_session(id, member);
    return response_for(id, member, sends_assignment);
  }

  /// True if it changed what the member is assigned.
  bool reconcile(const std::string& member_id, consumer_member& member,
                 const std::optional<partitions_by_id>& owned, bool has_new_subscription) {
    if (!has_new_subscription && member.current.has_reached(group_.assignment_epoch)) return false;
    current_assignment next =
        reconciliation(group_, member_id, member, owned).next(has_new_subscription);
    if (next == member.current) return false;
    const bool has_other_partitions = next.assigned != member.current.assigned;
    group_.set_current(member_id, member, std::move(next));
    time_revocation(member);
    return has_other_partitions;
  }

  [[nodiscard]] consumer_group_heartbeat_response response_for(const std::string& member_id,
                                                               const consumer_member& member,
                                                               bool has_assignment) const {
    const std::int64_t interval = context_.settings.group_consumer_heartbeat_interval_ms.count();
    consumer_group_heartbeat_response response{
        .member_id = member_id,
        .member_epoch = member.current.epoch,
        .heartbeat_interval_ms =
            static_cast<std::int32_t>(std::clamp<std::int64_t>(interval, 0, INT32_MAX))};
    if (!has_assignment) return response;
    auto& topics = response.assignment.emplace().topic_partitions;
    for (const auto& entry : member.current.assigned) list_partition(topics, entry.first);
    return response;
  }

  /// A static member takes over from its former self. True if that ends a third member, which had
  /// the id that it comes with.
  bool replace(const std::string& old_id, const std::string& new_id) {
    const bool ends_another = new_id != old_id && group_.members.contains(new_id);
    if (ends_another) remove(new_id);
    consumer_member old = group_.members.find(old_id)->second;
    partitions_by_id target = group_.target_of(old_id);
    targets_.count(old_id, old.metadata);  // So that its pattern outlives the removal.
    remove(old_id);
    consumer_member& member = group_.members[new_id];
    member.metadata = std::move(old.metadata);
    group_.instances[*member.metadata.instance_id] = new_id;
    old.current.epoch = old.current.previous_epoch = joining_epoch;
    group_.set_current(new_id, member, std::move(old.current));
    group_.targets[new_id] = std::move(target);
    group_.unwritten.metadata.insert(new_id);
    group_.unwritten.targets.insert(new_id);
    return ends_another;
  }

  void leave(const std::string& member_id, std::int32_t epoch) {
    if (epoch == leaving_epoch) {
      targets_.refresh();
      remove(member_id);
      return targets_.begin_epoch();
    }
    consumer_member& member = group_.members.find(member_id)->second;
    current_assignment kept = member.current;
    kept.epoch = absent_epoch;
    kept.revoking.clear();
    for (auto& entry : kept.assigned) entry.second = joining_epoch;
    group_.set_current(member_id, member, std::move(kept));
    member.revocation_end = never;
    group_.deadlines.move(member_id, member.scheduled, member.session_end);
  }

  void remove(const std::string& member_id) {
    consumer_member& member = group_.members.find(member_id)->second;
    group_.set_current(member_id, member, {});
    group_.deadlines.move(member_id, member.scheduled, never);
    free_instance(member_id, member);
    targets_.discount(member.metadata);
    group_.unwritten.removals.insert(member_id);
    group_.targets.erase(member_id);
    group_.members.erase(member_id);
  }

  void free_instance(const std::string& member_id, const consumer_member& member) {
    if (!member.metadata.instance_id) return;
    const auto found = group_.instances.find(*member.metadata.instance_id);
    if (found != group_.instances.end() && found->second == member_id)
      group_.instances.erase(found);
  }

  void time_revocation(consumer_member& member) const noexcept {
    const std::chrono::milliseconds timeout(member.metadata.rebalance_timeout_ms);
    const bool is_revoking = member.current.state == reconciliation_state::unrevoked_partitions;
    member.revocation_end = is_revoking ? later(context_.now, timeout) : never;
  }

  void renew_session(const std::string& member_id, consumer_member& member) {
    member.session_end = later(context_.now, context_.settings.group_consumer_session_timeout_ms);
    group_.deadlines.move(member_id, member.scheduled,
                          (std::min)(member.session_end, member.revocation_end));
  }

  coordinator_context& context_;
  consumer_group& group_;
  consumer_target_rules targets_;
};

/// Answers a heartbeat. A join that is accepted turns a group without members into a `consumer`
/// one.
inline void answer_heartbeat(coordinator_context& context, coordinated_group& named,
                             const coordinator_caller& caller,
                             const consumer_group_heartbeat_request_view& request) {
  heartbeat_verdict refusal = check_heartbeat(context, request, caller.version);
  if (!refusal) refusal = check_group_type(named, request.member_epoch);
  std::unique_ptr<consumer_group> fresh;
  consumer_group_heartbeat_response response;
  if (!refusal) {
    if (!named.consumers) fresh = std::make_unique<consumer_group>();
    consumer_membership_rules rules(context, fresh ? *fresh : *named.consumers);
    refusal = rules.heartbeat(caller, request, response);
  }
  if (refusal) {
    response = {.error_code = refusal->code, .error_message = std::string(refusal->reason)};
    return context.respond(caller.token, std::move(response));
  }
  if (fresh) {
    fresh->unwritten.ends_classic_group = named.exists();
    named.end_promises();
    named.end_classic_group();
    named.consumers = std::move(fresh);
  }
  consumer_store_rules(context, named).respond_once_stored(caller.token, std::move(response));
}

}  // namespace KWIRE_NAMESPACE::detail
