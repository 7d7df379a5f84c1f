// A group at one moment: its members and its offsets. `group_replayer` makes it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/core/uuid.hpp>

namespace KWIRE_NAMESPACE {

/// What a group has committed for one partition.
struct offset_image {
  std::string topic = {};              ///< By name.
  std::int32_t partition = 0;          ///< The index in that topic.
  std::int64_t offset = -1;            ///< Of the next record to read.
  std::int32_t leader_epoch = -1;      ///< Of the last record read, or -1.
  std::string metadata = {};           ///< The consumer's own note.
  std::int64_t commit_timestamp = -1;  ///< In milliseconds since 1970.
  uuid topic_id = {};                  ///< Zero if the broker stored none.
  std::int64_t producer_id = -1;       ///< Of the transaction, if the offset is pending.
};

/// The partitions of one topic that a member holds.
struct assignment_image {
  std::string topic = {};  ///< Empty if the record has only an id, and no metadata names it.
  uuid topic_id = {};      ///< Zero in a classic group.
  std::vector<std::int32_t> partitions = {};  ///< In ascending order.
};

/// A member of a group of any type.
struct member_image {
  std::string member_id = {};                       ///< Unique in its group.
  std::optional<std::string> instance_id = {};      ///< Of a static member.
  std::string client_id = {};                       ///< Its `client.id`.
  std::string client_host = {};                     ///< Where the coordinator saw it connect from.
  std::int32_t epoch = -1;                          ///< In a classic group, the generation.
  std::vector<std::string> subscribed_topics = {};  ///< Those that it asked for by name.
  std::string subscribed_regex = {};                ///< Empty if it has none.
  std::vector<assignment_image> assignment = {};    ///< What it holds, and is not giving up.
  /// In a streams group, the partitions of each subtopology.
  std::map<std::string, std::vector<std::int32_t>> active_tasks = {};
};

/// A group of any type. Its two views are of literals, and last for ever.
struct group_image {
  std::string id = {};                ///< Its `group.id`.
  std::string_view type = "classic";  ///< Or `consumer`, `share` or `streams`.
  /// Or `Stable`, `Assigning`, `Reconciling` or `NotReady`. A classic group stores no rebalance
  /// until it is over, so it is only ever `Empty` or `Stable`.
  std::string_view state = "Empty";
  std::string protocol_type = {};          ///< Empty for a group that has only ever kept offsets.
  std::string protocol = {};               ///< A classic group's assignor.
  std::int32_t epoch = 0;                  ///< In a classic group, the generation.
  std::vector<member_image> members = {};  ///< By id.
  std::vector<offset_image> offsets = {};  ///< By topic and partition.
  std::vector<offset_image> pending_offsets = {};  ///< Those of transactions that have not ended.
};

}  // namespace KWIRE_NAMESPACE
