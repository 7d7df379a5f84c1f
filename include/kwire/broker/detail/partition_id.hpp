// How a broker names its partitions, and which topics are its coordinators'.
#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

#include <kwire/broker/broker_host.hpp>
#include <kwire/cluster/coordinator_partition.hpp>
#include <kwire/cluster/detail/internal_topic_names.hpp>

namespace KWIRE_NAMESPACE::detail {

constexpr bool is_coordinator_topic(std::string_view name) noexcept {
  return name == offsets_topic_name || name == transaction_topic_name;
}

/// The partition of a coordinators' topic that holds this group or transactional id.
inline std::int32_t home_partition(const hosted_topic& topic, std::string_view key) noexcept {
  return coordinator_partition(key, static_cast<std::int32_t>(topic.partitions.size()));
}

/// Unlike a name, it never passes to a topic that is created anew.
struct partition_id {
  uuid topic;
  std::int32_t index = 0;

  friend std::strong_ordering operator<=>(const partition_id&, const partition_id&) = default;
};

/// Null if there is no such topic or partition.
inline const partition_leadership* find_partition(const hosted_topic* topic,
                                                  std::int32_t index) noexcept {
  const auto place = static_cast<std::size_t>(index);
  if (topic == nullptr || index < 0 || place >= topic->partitions.size()) return nullptr;
  return &topic->partitions[place];
}

}  // namespace KWIRE_NAMESPACE::detail
