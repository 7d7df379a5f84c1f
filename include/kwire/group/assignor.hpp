// What a group's leader knows when it shares out partitions, and the shape of an assignor.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <kwire/cluster/topic_partition.hpp>

namespace KWIRE_NAMESPACE {

/// A member, and the topics that it subscribes to.
struct assignor_member {
  std::string member_id = {};
  std::optional<std::string> group_instance_id = {};
  std::vector<std::string> topics = {};
  /// What it had in `generation`. Of two claims the later wins, and a tie voids both.
  std::vector<topic_partition> owned_partitions = {};
  std::int32_t generation = -1;
  std::string rack = {};
};

/// A topic whose partitions are to be shared out.
struct assignor_topic {
  std::string name = {};
  std::int32_t partition_count = 0;
  /// For each partition, the racks of its replicas. May be left empty.
  std::vector<std::vector<std::string>> replica_racks = {};
};

/// The partitions of each member, in the order in which the members were given.
using group_assignment = std::vector<std::vector<topic_partition>>;

/// A way to share out partitions, for `member_settings::partition_assignment_strategy`.
struct partition_assignor {
  /// Members agree on an assignor by this name.
  std::string name = {};
  std::function<group_assignment(std::span<const assignor_member>, std::span<const assignor_topic>)>
      assign = {};
  /// Promises to give nobody a partition that another member still owns, so that members may go
  /// on consuming while they rebalance.
  bool is_cooperative = false;
};

}  // namespace KWIRE_NAMESPACE
