// Subscriptions and assignments, to and from the bytes inside JoinGroup and SyncGroup.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/cluster/detail/request_parts.hpp>
#include <kwire/cluster/topic_name.hpp>
#include <kwire/group/assignor.hpp>
#include <kwire/group/detail/member/assignment.hpp>
#include <kwire/state/consumer_protocol.hpp>

namespace KWIRE_NAMESPACE::detail {

inline constexpr api_version consumer_protocol_version{3};

/// An eager member owns nothing when it joins, so `sticky` passes this in its user data.
struct past_assignment {
  partition_set partitions;
  std::int32_t generation = -1;
};

template <class Topic, class Partitions>
void group_by_topic(std::vector<Topic>& topics, const Partitions& partitions) {
  for (const topic_partition& name : partitions) {
    topic_entry(topics, &Topic::topic, name.topic).partitions.push_back(name.partition);
  }
}

/// Skips what cannot be a topic, since a long name would be copied for each of its partitions.
template <class Topics>
std::vector<topic_partition> list_partitions(const Topics& topics) {
  std::vector<topic_partition> all;
  for (const auto& each : topics) {
    if (!check_topic_name(each.topic)) continue;
    for (const std::int32_t partition : each.partitions) all.push_back({each.topic, partition});
  }
  return all;
}

inline std::string subscription_bytes(const assignor_member& self, std::string_view assignor,
                                      const past_assignment& past) {
  consumer_protocol_subscription subscription{.topics = self.topics,
                                              .generation_id = self.generation};
  group_by_topic(subscription.owned_partitions, self.owned_partitions);
  if (!self.rack.empty()) subscription.rack_id = self.rack;
  if (assignor == "sticky" && past.generation >= 0) {
    sticky_user_data data{.generation = past.generation};
    group_by_topic(data.previous_assignment, past.partitions);
    encode(subscription.user_data.emplace(), data, api_version{1}).value();
  } else if (assignor == "cooperative-sticky") {
    const cooperative_sticky_user_data data{.generation = past.generation};
    encode(subscription.user_data.emplace(), data, api_version{0}).value();
  }
  std::string bytes;
  encode_versioned(bytes, subscription, consumer_protocol_version).value();
  return bytes;
}

inline result<assignor_member> member_from(std::string_view bytes, std::string_view assignor) {
  auto read = decode_versioned<consumer_protocol_subscription>(bytes);
  if (!read) return read.error();
  assignor_member member{.topics = std::move(read->topics),
                         .owned_partitions = list_partitions(read->owned_partitions),
                         .generation = read->generation_id,
                         .rack = read->rack_id.value_or("")};
  std::erase_if(member.topics, [](const std::string& name) { return !check_topic_name(name); });
  if (!read->user_data) return member;
  if (assignor == "sticky") {
    const sticky_user_data data = decode_sticky_user_data(*read->user_data);
    member.owned_partitions = list_partitions(data.previous_assignment);
    member.generation = data.generation;
  } else if (assignor == "cooperative-sticky" && member.generation < 0) {
    // Java writes the generation alone. librdkafka writes what `sticky` does, which is longer.
    const auto data = decode<cooperative_sticky_user_data>(*read->user_data, api_version{0});
    const bool is_javas = data && data.spare_bytes() == 0;
    member.generation =
        is_javas ? data->generation : decode_sticky_user_data(*read->user_data).generation;
  }
  return member;
}

inline std::string assignment_bytes(const std::vector<topic_partition>& partitions) {
  consumer_protocol_assignment assignment;
  group_by_topic(assignment.assigned_partitions,
                 partition_set(partitions.begin(), partitions.end()));
  std::string bytes;
  encode_versioned(bytes, assignment, consumer_protocol_version).value();
  return bytes;
}

inline result<partition_set> assignment_from(std::string_view bytes) {
  const auto read = decode_versioned<consumer_protocol_assignment>(bytes);
  if (!read) return read.error();
  const std::vector<topic_partition> all = list_partitions(read->assigned_partitions);
  return partition_set(all.begin(), all.end());
}

}  // namespace KWIRE_NAMESPACE::detail
