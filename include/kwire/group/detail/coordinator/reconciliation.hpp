// The steps by which a member of a `consumer` group comes to hold its target assignment.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/group/detail/coordinator/consumer_group.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Lives for one heartbeat. A member first gives up what is not its own, in its old epoch. Then it
/// enters the target's epoch, and gets each new partition once nobody else claims it.
class reconciliation {
 public:
  /// `owned` is what the member says that it has, if it says so.
  reconciliation(const consumer_group& group, std::string_view member_id,
                 const consumer_member& member, const std::optional<partitions_by_id>& owned)
      : group_(group), member_id_(member_id), current_(member.current), owned_(owned) {
    for (const std::string& name : group.topics_of(member)) {
      const uuid id = group.topics.find(name)->second.id;
      if (!id.is_zero()) subscribed_.insert(id);
    }
  }

  [[nodiscard]] current_assignment next(bool has_new_subscription) const {
    const bool is_revoking = current_.state == reconciliation_state::unrevoked_partitions &&
                             may_own_any(current_.revoking);
    if (!is_revoking && !current_.has_reached(group_.assignment_epoch)) return approach_target();
    return has_new_subscription ? drop_unsubscribed() : current_;
  }

 private:
  [[nodiscard]] bool may_own_any(const partition_epochs& partitions) const {
    return !owned_ ||
           any_of(partitions, [&](const auto& entry) { return owned_->contains(entry.first); });
  }

  [[nodiscard]] current_assignment approach_target() const {
    partitions_by_id target = group_.target_of(member_id_);
    std::erase_if(target, [&](const auto& one) { return !subscribed_.contains(one.topic_id); });
    current_assignment next{.epoch = current_.epoch, .previous_epoch = current_.epoch};
    for (const auto& entry : current_.assigned) {
      (target.contains(entry.first) ? next.assigned : next.revoking).insert(entry);
    }
    if (!next.revoking.empty() && may_own_any(next.revoking)) {
      next.state = reconciliation_state::unrevoked_partitions;
      return next;
    }
    next.revoking.clear();
    next.epoch = group_.assignment_epoch;
    for (const partition_by_id& partition : target) {
      if (current_.held_since(partition) || !group_.claims.contains(partition)) {
        next.assigned.emplace(partition, next.epoch);
      } else {
        next.state = reconciliation_state::unreleased_partitions;
      }
    }
    return next;
  }

  /// A topic that the member no longer wants goes at once, without waiting for the next target.
  [[nodiscard]] current_assignment drop_unsubscribed() const {
    current_assignment next = current_;
    partition_epochs revoking = current_.revoking;
    for (const auto& entry : current_.assigned) {
      if (subscribed_.contains(entry.first.topic_id)) continue;
      next.assigned.erase(entry.first);
      revoking.insert(entry);
    }
    const bool has_nothing_left = subscribed_.empty() && current_.revoking.empty();
    if (next.assigned.size() == current_.assigned.size() && !has_nothing_left) return current_;
    next.previous_epoch = current_.epoch;
    if (!revoking.empty() && may_own_any(revoking)) {
      next.state = reconciliation_state::unrevoked_partitions;
      next.revoking = std::move(revoking);
    }
    return next;
  }

  const consumer_group& group_;
  std::string_view member_id_;
  const current_assignment& current_;
  const std::optional<partitions_by_id>& owned_;
  std::set<uuid> subscribed_;
};

}  // namespace KWIRE_NAMESPACE::detail
