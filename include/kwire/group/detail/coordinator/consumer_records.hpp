// Between a `consumer` group and its records in `__consumer_offsets`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/group/detail/coordinator/consumer_group.hpp>

namespace KWIRE_NAMESPACE::detail {

struct encoded_record {
  byte_buffer key = {};
  std::optional<byte_buffer> value = {};  ///< Nothing for a tombstone.
};

using stored_partitions =
    std::vector<consumer_group_current_member_assignment_value_topic_partitions>;

inline stored_partitions to_stored(const partition_epochs& partitions) {
  stored_partitions topics;
  for (const auto& [partition, epoch] : partitions) {
    list_partition(topics, partition).assignment_epochs->push_back(epoch);
  }
  return topics;
}

/// An older Kafka stores no epoch for each partition.
inline partition_epochs from_stored(const stored_partitions& topics, std::int32_t member_epoch) {
  partition_epochs partitions;
  for (const auto& topic : topics) {
    const auto& epochs = topic.assignment_epochs;
    const bool has_epochs = epochs && epochs->size() == topic.partitions.size();
    for (std::size_t at = 0; at < topic.partitions.size(); ++at) {
      partitions[{topic.topic_id, topic.partitions[at]}] =
          has_epochs ? (*epochs)[at] : (std::max)(member_epoch, 0);
    }
  }
  return partitions;
}

inline current_assignment from_stored(const consumer_group_current_member_assignment_value& value) {
  const bool is_known = value.state >= 0 && value.state <= 2;
  return {value.member_epoch, value.previous_member_epoch,
          is_known ? reconciliation_state{value.state} : reconciliation_state::unknown,
          from_stored(value.assigned_partitions, value.member_epoch),
          from_stored(value.partitions_pending_revocation, value.member_epoch)};
}

/// Kafka refuses a log whose tombstones come in another order than the one that this gives them.
/// Every string must fit a record, as one does that came in a request or from a log.
class consumer_record_writer {
 public:
  explicit consumer_record_writer(std::string group_id) : group_id_(std::move(group_id)) {}

  /// The group's epoch comes first and the assignment's last, so that whoever loads only some of
  /// these records assigns the partitions again.
  [[nodiscard]] std::vector<encoded_record> changes(const consumer_group& group,
                                                    const consumer_changes& changed) && {
    if (changed.ends_classic_group) add(group_metadata_key{.group = group_id_});
    if (changed.group_epoch) {
      add(consumer_group_metadata_key{group_id_},
          consumer_group_metadata_value{group.epoch, group.metadata_hash});
    }
    for (const std::string& id : changed.removals) {
      add(consumer_group_current_member_assignment_key{group_id_, id});
      add(consumer_group_target_assignment_member_key{group_id_, id});
      add(consumer_group_member_metadata_key{group_id_, id});
    }
    for (const std::string& pattern : changed.patterns) add_pattern(group, pattern);
    for (const std::string& id : changed.metadata) {
      const auto found = group.members.find(id);
      if (found == group.members.end()) continue;
      add(consumer_group_member_metadata_key{group_id_, id}, found->second.metadata);
    }
    for (const std::string& id : changed.targets) add_target(group, id);
    if (changed.assignment_epoch) {
      add(consumer_group_target_assignment_metadata_key{group_id_},
          consumer_group_target_assignment_metadata_value{group.assignment_epoch,
                                                          group.assignment_timestamp});
    }
    for (const std::string& id : changed.assignments) add_assignment(group, id);
    return std::move(records_);
  }

  /// For a group of which the log has no members.
  [[nodiscard]] std::vector<encoded_record> tombstones() && {
    add(consumer_group_target_assignment_metadata_key{group_id_});
    add(consumer_group_partition_metadata_key{group_id_});
    add(consumer_group_metadata_key{group_id_});
    return std::move(records_);
  }

 private:
  void add_pattern(const consumer_group& group, const std::string& pattern) {
    const consumer_group_regular_expression_key key{group_id_, pattern};
    const auto found = group.patterns.find(pattern);
    if (found == group.patterns.end()) return add(key);
    // With no version and no time, a Kafka that loads it matches the pattern again.
    add(key, consumer_group_regular_expression_value{.topics = found->second.topics});
  }

  void add_target(const consumer_group& group, const std::string& member_id) {
    const auto found = group.targets.find(member_id);
    if (found == group.targets.end()) return;
    consumer_group_target_assignment_member_value value;
    for (const partition_by_id& one : found->second) list_partition(value.topic_partitions, one);
    add(consumer_group_target_assignment_member_key{group_id_, member_id}, value);
  }

  void add_assignment(const consumer_group& group, const std::string& member_id) {
    const auto found = group.members.find(member_id);
    if (found == group.members.end()) return;
    const current_assignment& current = found->second.current;
    add(consumer_group_current_member_assignment_key{group_id_, member_id},
        consumer_group_current_member_assignment_value{
            current.epoch, current.previous_epoch, static_cast<std::int8_t>(current.state),
            to_stored(current.assigned), to_stored(current.revoking)});
  }

  template <class Key>
  void add(const Key& key) {
    encode_key(records_.emplace_back().key, key).value();
  }

  template <class Key, class Value>
  void add(const Key& key, const Value& value) {
    add(key);
    encode_versioned(records_.back().value.emplace(), value, api_version{0}).value();
  }

  std::string group_id_;
  std::vector<encoded_record> records_;
};

// What each record does to the group that is being loaded. A null value is a tombstone.

inline void replay(consumer_group& group, const consumer_group_metadata_key& /*key*/,
                   const consumer_group_metadata_value* value) {
  if (value == nullptr) return;
  group.epoch = value->epoch;
  group.metadata_hash = value->metadata_hash;
}

inline void replay(consumer_group& group, const consumer_group_member_metadata_key& key,
                   const member_metadata* value) {
  if (value == nullptr) {
    group.members.erase(key.member_id);
    return;
  }
  member_metadata& metadata = group.members[key.member_id].metadata = *value;
  sort_topic_names(metadata.subscribed_topic_names);
}

inline void replay(consumer_group& group,
                   const consumer_group_target_assignment_metadata_key& /*key*/,
                   const consumer_group_target_assignment_metadata_value* value) {
  group.assignment_epoch = value == nullptr ? -1 : value->assignment_epoch;
  group.assignment_timestamp = value == nullptr ? 0 : value->assignment_timestamp;
}

inline void replay(consumer_group& group, const consumer_group_target_assignment_member_key& key,
                   const consumer_group_target_assignment_member_value* value) {
  group.targets.erase(key.member_id);
  if (value != nullptr) group.targets[key.member_id] = listed_partitions(value->topic_partitions);
}

inline void replay(consumer_group& group, const consumer_group_current_member_assignment_key& key,
                   const consumer_group_current_member_assignment_value* value) {
  if (value != nullptr) {
    group.members[key.member_id].current = from_stored(*value);
  } else if (const auto found = group.members.find(key.member_id); found != group.members.end()) {
    found->second.current = {.epoch = leaving_epoch};
  }
}

inline void replay(consumer_group& group, const consumer_group_regular_expression_key& key,
                   const consumer_group_regular_expression_value* value) {
  group.patterns.erase(key.regular_expression);
  if (value == nullptr || key.regular_expression.empty()) return;
  sort_topic_names(group.patterns[key.regular_expression].topics = value->topics);
}

}  // namespace KWIRE_NAMESPACE::detail
