// What the records about a group and its members do, for each type of group.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/state/consumer_offsets.hpp>
#include <kwire/state/consumer_protocol.hpp>
#include <kwire/state/group_image.hpp>

namespace KWIRE_NAMESPACE::detail {

/// All of a group but its offsets. Compaction leaves its records in any order, so none of them
/// counts on another having come first.
class group_membership {
 public:
  explicit group_membership(std::string_view type = "classic") : image_{.type = type} {
    if (type != "classic") image_.protocol_type = type;
  }

  [[nodiscard]] std::string_view type() const noexcept { return image_.type; }

  [[nodiscard]] group_image image() const {
    group_image image = image_;
    image.state = state();
    for (const auto& [id, member] : members_) image.members.push_back(member.image);
    return image;
  }

  void apply(const group_metadata_value_view& value, const limits& bounds) {
    image_.protocol_type = value.protocol_type;
    image_.protocol = value.protocol.value_or({});
    image_.epoch = value.generation;
    members_.clear();
    for (const auto stored : value.members) {
      member_image& member = find_or_add(stored.member_id).image;
      identify(member, stored);
      member.instance_id = stored.group_instance_id;
      member.epoch = value.generation;
      if (value.protocol_type == "consumer") read_consumer_bytes(member, stored, bounds);
    }
  }

  /// For the record that holds the epoch of a consumer, share or streams group.
  template <class Value>
  void apply_epoch(const Value& value) {
    image_.epoch = value.epoch;
    if constexpr (requires { value.validated_topology_epoch; }) {
      validated_topology_epoch_ = value.validated_topology_epoch;
    }
  }

  void set_assignment_epoch(std::int32_t epoch) noexcept { assignment_epoch_ = epoch; }
  void set_topology_epoch(std::optional<std::int32_t> epoch) noexcept { topology_epoch_ = epoch; }

  template <class Value>
  void apply_member(std::string_view id, const Value& value) {
    member_image& member = find_or_add(id).image;
    identify(member, value);
    if constexpr (requires { value.instance_id; }) member.instance_id = value.instance_id;
    if constexpr (requires { value.subscribed_topic_names; }) {
      member.subscribed_topics = names(value.subscribed_topic_names);
    }
    if constexpr (requires { value.subscribed_topic_regex; }) {
      member.subscribed_regex = value.subscribed_topic_regex.value_or({});
    }
  }

  template <class Value>
  void apply_assignment(std::string_view id, const Value& value) {
    replayed_member& member = find_or_add(id);
    clear_assignment(id);
    member.image.epoch = value.member_epoch;
    const int stable = type() == "streams" ? 1 : 0;  // Streams groups number their states from 1.
    member.is_stable = value.state == stable;
    if constexpr (requires { value.active_tasks; }) {
      for (const auto tasks : value.active_tasks) {
        member.image.active_tasks[std::string(tasks.subtopology_id)] = sorted(tasks.partitions);
      }
    } else {
      for (const auto topic : value.assigned_partitions) {
        member.image.assignment.push_back(
            {.topic_id = topic.topic_id, .partitions = sorted(topic.partitions)});
      }
    }
  }

  void clear_assignment(std::string_view id) {
    const auto found = members_.find(id);
    if (found == members_.end()) return;
    member_image& member = found->second.image;
    member.epoch = -1;
    member.assignment.clear();
    member.active_tasks.clear();
  }

  void remove_member(std::string_view id) { members_.erase(std::string(id)); }

 private:
  struct replayed_member {
    member_image image;
    bool is_stable = true;  // It waits for no partition, and has none to give up.
  };

  replayed_member& find_or_add(std::string_view id) {
    replayed_member& member = members_[std::string(id)];
    member.image.member_id = id;
    return member;
  }

  [[nodiscard]] std::string_view state() const {
    if (members_.empty()) return "Empty";
    if (type() == "classic" || type() == "share") return "Stable";
    if (type() == "streams" && topology_epoch_ != validated_topology_epoch_) return "NotReady";
    if (image_.epoch > assignment_epoch_) return "Assigning";
    for (const auto& [id, member] : members_) {
      if (!member.is_stable || member.image.epoch != assignment_epoch_) return "Reconciling";
    }
    return "Stable";
  }

  template <class Value>
  static void identify(member_image& member, const Value& value) {
    member.client_id = value.client_id;
    member.client_host = value.client_host;
  }

  static std::vector<std::string> names(const array_view<bytes_view>& stored) {
    std::vector<std::string> copies;
    for (const bytes_view name : stored) copies.emplace_back(name);
    sort_all(copies);
    return copies;
  }

  static std::vector<std::int32_t> sorted(const array_view<std::int32_t>& stored) {
    std::vector<std::int32_t> copies(stored.begin(), stored.end());
    sort_all(copies);
    return copies;
  }

  /// A broker stores these bytes unread, so those that do not parse are no fault of the log.
  static void read_consumer_bytes(member_image& member,
                                  const group_metadata_value_member_view& stored,
                                  const limits& bounds) {
    const auto subscription =
        decode_versioned<consumer_protocol_subscription_view>(stored.subscription, bounds);
    if (subscription) member.subscribed_topics = names(subscription->topics);
    const auto assignment =
        decode_versioned<consumer_protocol_assignment_view>(stored.assignment, bounds);
    if (!assignment) return;
    for (const auto topic : assignment->assigned_partitions) {
      member.assignment.push_back(
          {.topic = std::string(topic.topic), .partitions = sorted(topic.partitions)});
    }
  }

  group_image image_;
  std::map<std::string, replayed_member, std::less<>> members_;
  std::int32_t assignment_epoch_ = 0;
  std::optional<std::int32_t> topology_epoch_;
  std::int32_t validated_topology_epoch_ = -1;
};

}  // namespace KWIRE_NAMESPACE::detail
