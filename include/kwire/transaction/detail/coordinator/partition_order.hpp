// The order of partitions in a record. Kafka writes them as they lie in Java's hash tables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/cluster/detail/java_hash.hpp>
#include <kwire/state/transaction_state.hpp>
#include <kwire/transaction/detail/coordinator/transaction.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The bucket of a hash in a `HashMap` that has grown to hold `size` entries.
constexpr std::size_t java_bucket(std::uint32_t hash, std::size_t size) noexcept {
  std::size_t capacity = 16;
  while (size > capacity / 4 * 3) capacity *= 2;
  return (hash ^ (hash >> 16)) & (capacity - 1);
}

/// As a `HashSet` gives them: by bucket, and within one as they came.
inline std::vector<const topic_partition*> in_java_set_order(const joined_partitions& partitions) {
  std::map<std::pair<std::size_t, std::size_t>, const topic_partition*> places;
  for (const auto& [name, arrival] : partitions) {
    const std::uint32_t hash = 31 * (31 + static_cast<std::uint32_t>(name.partition)) +
                               static_cast<std::uint32_t>(java_string_hash(name.topic));
    places.emplace(std::pair(java_bucket(hash, partitions.size()), arrival), &name);
  }
  std::vector<const topic_partition*> ordered;
  ordered.reserve(places.size());
  for (const auto& place : places) ordered.push_back(place.second);
  return ordered;
}

/// As Java groups that set by topic. A topic goes to the front of its bucket, and the table grows
/// only when the next partition comes.
inline std::vector<transaction_log_value_transaction_partition> grouped_as_in_java(
    const joined_partitions& partitions) {
  using listed_topic = transaction_log_value_transaction_partition;
  std::vector<listed_topic> topics;
  std::map<std::string_view, std::size_t> places;
  std::size_t table_size = 0;
  for (const topic_partition* name : in_java_set_order(partitions)) {
    table_size = topics.size();
    const auto [place, is_new] = places.try_emplace(name->topic, topics.size());
    if (is_new) topics.push_back({.topic = name->topic});
    topics[place->second].partition_ids.push_back(name->partition);
  }
  std::map<std::pair<std::size_t, std::size_t>, listed_topic*> table;
  for (listed_topic& listed : topics) {
    const auto hash = static_cast<std::uint32_t>(java_string_hash(listed.topic));
    table.emplace(std::pair(java_bucket(hash, table_size), topics.size() - table.size()), &listed);
  }
  std::vector<listed_topic> ordered;
  ordered.reserve(table.size());
  for (const auto& place : table) ordered.push_back(std::move(*place.second));
  return ordered;
}

}  // namespace KWIRE_NAMESPACE::detail
