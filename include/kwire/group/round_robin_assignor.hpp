// Kafka's `roundrobin` assignor.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include <kwire/group/assignor.hpp>
#include <kwire/group/detail/assignor/group_index.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

inline group_assignment assign_round_robin(std::span<const assignor_member> members,
                                           std::span<const assignor_topic> topics) {
  const group_index group(members, topics);
  group_assignment assignment(members.size());
  std::uint32_t turn = 0;
  for (const group_index::topic& topic : group.topics) {
    const index_list& subscribers = group.subscribers(topic);
    if (subscribers.empty()) continue;
    auto next = std::ranges::lower_bound(subscribers, turn);
    for (std::uint32_t partition = 0; partition < topic.partition_count; ++partition) {
      if (next == subscribers.end()) next = subscribers.begin();
      group.give(assignment, *next, topic, partition);
      turn = *next++ + 1;
    }
  }
  return assignment;
}

}  // namespace detail

/// Deals all partitions out in turn, passing over members that do not subscribe. Gives the same
/// answer as Java's.
[[nodiscard]] inline partition_assignor round_robin_assignor() {
  return {.name = "roundrobin", .assign = detail::assign_round_robin};
}

}  // namespace KWIRE_NAMESPACE
