// All that a coordinator knows of the members of a group with the `consumer` protocol.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/group/coordinator_types.hpp>
#include <kwire/group/detail/coordinator/timetable.hpp>
#include <kwire/state/consumer_offsets.hpp>

namespace KWIRE_NAMESPACE::detail {

template <class Value>
using map_by_name = std::map<std::string, Value, std::less<>>;

struct partition_by_id {
  uuid topic_id = {};
  std::int32_t index = 0;

  friend bool operator==(const partition_by_id&, const partition_by_id&) = default;
  friend std::strong_ordering operator<=>(const partition_by_id&, const partition_by_id&) = default;
};

using partitions_by_id = std::set<partition_by_id>;
/// Each with the epoch in which its member was given it.
using partition_epochs = std::map<partition_by_id, std::int32_t>;

/// From a message's list of topics, each with a `topic_id` and its `partitions`.
template <class Topics>
partitions_by_id listed_partitions(const Topics& topics) {
  partitions_by_id all;
  for (const auto& topic : topics) {
    for (const std::int32_t index : topic.partitions) all.insert({topic.topic_id, index});
  }
  return all;
}

/// Adds to such a list, and gives the entry. A topic's partitions must come one after another.
template <class Topic>
Topic& list_partition(std::vector<Topic>& topics, const partition_by_id& partition) {
  if (topics.empty() || topics.back().topic_id != partition.topic_id) {
    topics.push_back({.topic_id = partition.topic_id});
  }
  topics.back().partitions.push_back(partition.index);
  return topics.back();
}

inline constexpr std::int32_t joining_epoch = 0;
inline constexpr std::int32_t leaving_epoch = -1;
/// A static member that has left keeps its partitions for its next self, until its session ends.
inline constexpr std::int32_t absent_epoch = -2;

/// With the numbers that Kafka stores.
enum class reconciliation_state : std::int8_t {
  stable = 0,
  unrevoked_partitions = 1,   ///< It has to give some up.
  unreleased_partitions = 2,  ///< It waits for others to give some up.
  unknown = 127,
};

/// How far a member has come towards its target assignment.
struct current_assignment {
  std::int32_t epoch = joining_epoch;
  std::int32_t previous_epoch = -1;
  reconciliation_state state = reconciliation_state::stable;
  partition_epochs assigned = {};
  partition_epochs revoking = {};

  /// Nothing if the member does not hold the partition.
  [[nodiscard]] std::optional<std::int32_t> held_since(const partition_by_id& partition) const {
    for (const partition_epochs* some : {&assigned, &revoking}) {
      if (const auto found = some->find(partition); found != some->end()) return found->second;
    }
    return std::nullopt;
  }

  [[nodiscard]] partitions_by_id held() const {
    partitions_by_id all;
    for (const auto& entry : assigned) all.insert(entry.first);
    for (const auto& entry : revoking) all.insert(entry.first);
    return all;
  }

  [[nodiscard]] bool has_reached(std::int32_t target_epoch) const noexcept {
    return state == reconciliation_state::stable && epoch == target_epoch;
  }

  friend bool operator==(const current_assignment&, const current_assignment&) = default;
};

/// What a member has said of itself. Its topics are sorted, and none is there twice.
using member_metadata = consumer_group_member_metadata_value;

inline void sort_topic_names(std::vector<std::string>& names) {
  sort_all(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
}

/// Empty if it has none.
inline std::string_view pattern_of(const member_metadata& metadata) noexcept {
  return metadata.subscribed_topic_regex ? *metadata.subscribed_topic_regex : std::string_view();
}

struct consumer_member {
  member_metadata metadata = {.instance_id = null,
                              .rack_id = null,
                              .server_assignor = null,
                              .classic_member_metadata = null};
  current_assignment current = {};
  time_point session_end = never;
  time_point revocation_end = never;
  time_point scheduled = never;  ///< Its place in the group's timetable.
};

struct subscribed_topic {
  std::size_t uses = 0;  ///< By members and by patterns.
  uuid id = {};          ///< Zero if there is no such topic.
  std::int32_t partition_count = 0;
};

struct subscribed_pattern {
  std::size_t uses = 0;
  std::vector<std::string> topics = {};
};

struct awaited_heartbeat {
  std::uint64_t token = 0;
  consumer_group_heartbeat_response response = {};
};

/// Which of a group's records the log may have wrong, and what waits until it has them right.
struct consumer_changes {
  bool ends_classic_group = false;
  bool group_epoch = false;
  bool assignment_epoch = false;
  std::set<std::string> patterns = {};
  // By member id.
  std::set<std::string> removals = {};
  std::set<std::string> metadata = {};
  std::set<std::string> targets = {};
  std::set<std::string> assignments = {};

  std::vector<partition_by_id> released = {};
  std::vector<awaited_heartbeat> heartbeats = {};

  [[nodiscard]] bool empty() const noexcept {
    return !ends_classic_group && !group_epoch && !assignment_epoch && patterns.empty() &&
           removals.empty() && metadata.empty() && targets.empty() && assignments.empty();
  }
};

struct consumer_group {
  std::int32_t epoch = 1;
  std::int64_t metadata_hash = 0;  ///< What `topics_hash` was when the epoch began.
  std::int32_t assignment_epoch = 1;
  std::int64_t assignment_timestamp = 0;
  map_by_name<consumer_member> members = {};
  map_by_name<partitions_by_id> targets = {};
  map_by_name<subscribed_pattern> patterns = {};

  // Sums over the members, so that no heartbeat has to look at all of them.
  map_by_name<std::string> instances = {};  ///< The member id of each static member.
  map_by_name<subscribed_topic> topics = {};
  std::uint64_t topics_hash = 0;
  std::uint64_t topics_version = 0;  ///< The coordinator's, when the topics were looked up.
  std::int64_t lead_of_range = 0;    ///< Members that ask for `range`, less those for `uniform`.
  /// How many members hold each partition, here or in the log.
  std::map<partition_by_id, std::size_t> claims = {};
  timetable deadlines = {};

  consumer_changes unwritten = {};
  consumer_changes being_written = {};
  std::deque<byte_buffer> batches = {};  ///< Those of `being_written` that wait for their turn.
  time_point retry_at = never;           ///< After a write has failed.

  [[nodiscard]] bool is_stored() const noexcept {
    return unwritten.empty() && being_written.empty();
  }

  [[nodiscard]] std::string_view assignor() const noexcept {
    return lead_of_range > 0 ? "range" : "uniform";
  }

  [[nodiscard]] std::string_view state_name() const {
    if (members.empty()) return "Empty";
    if (epoch != assignment_epoch) return "Assigning";
    const bool is_stable =
        all_of(members, [&](const auto& entry) { return entry.second.current.has_reached(epoch); });
    return is_stable ? "Stable" : "Reconciling";
  }

  [[nodiscard]] partitions_by_id target_of(std::string_view member_id) const {
    const auto found = targets.find(member_id);
    return found == targets.end() ? partitions_by_id() : found->second;
  }

  /// By name and by pattern. One may be there twice.
  [[nodiscard]] std::vector<std::string> topics_of(const consumer_member& member) const {
    std::vector<std::string> names = member.metadata.subscribed_topic_names;
    if (const auto found = patterns.find(pattern_of(member.metadata)); found != patterns.end()) {
      names.insert(names.end(), found->second.topics.begin(), found->second.topics.end());
    }
    return names;
  }

  /// What the member lets go stays claimed until that is stored. So whichever writes fail, the log
  /// never gives a partition to two members.
  void set_current(const std::string& member_id, consumer_member& member, current_assignment next) {
    for (const partition_by_id& partition : next.held()) {
      if (!member.current.held_since(partition)) ++claims[partition];
    }
    for (const partition_by_id& partition : member.current.held()) {
      if (!next.held_since(partition)) unwritten.released.push_back(partition);
    }
    member.current = std::move(next);
    unwritten.assignments.insert(member_id);
  }
};

}  // namespace KWIRE_NAMESPACE::detail
