// Which brokers get the replicas of new partitions.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <kwire/cluster/cluster_info.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE {

/// The partitions to place.
struct placement_input {
  std::int32_t partition_count = 1;
  std::int32_t replication_factor = 1;
  /// For partitions that are added to a topic, the number that it has.
  std::int32_t first_partition = 0;
  /// Where leaders start, and how far followers stand from them. Give each topic random ones.
  std::uint32_t start = 0;
  std::uint32_t shift = 0;
};

namespace detail {

/// The first broker of each rack, then the second of each, and so on.
inline std::vector<broker_info> alternate_racks(std::span<const broker_info> brokers) {
  std::map<std::optional<std::string>, std::set<std::int32_t>> racks;
  for (const broker_info& broker : brokers) racks[broker.rack].insert(broker.id);
  std::vector<broker_info> ring;
  while (!racks.empty()) {
    for (auto& [rack, ids] : racks) {
      ring.push_back({.id = ids.extract(ids.begin()).value(), .rack = rack});
    }
    std::erase_if(racks, [](const auto& rack) { return rack.second.empty(); });
  }
  return ring;
}

/// Walks the ring from the leader, passing over used brokers and, until all are used, used racks.
inline std::vector<std::int32_t> pick_replicas(std::span<const broker_info> ring,
                                               std::size_t rack_count, std::size_t leader,
                                               std::uint64_t shift, std::size_t count) {
  std::vector<std::int32_t> replicas{ring[leader].id};
  std::set<std::optional<std::string>> racks{ring[leader].rack};
  for (; replicas.size() < count; ++shift) {
    const auto distance = 1 + static_cast<std::size_t>(shift % (ring.size() - 1));
    const broker_info& broker = ring[(leader + distance) % ring.size()];
    if (racks.size() < rack_count && racks.contains(broker.rack)) continue;
    if (std::find(replicas.begin(), replicas.end(), broker.id) != replicas.end()) continue;
    replicas.push_back(broker.id);
    racks.insert(broker.rack);
  }
  return replicas;
}

}  // namespace detail

/// The replicas of each partition, its preferred leader first. Leaders take turns, and a
/// partition's replicas are on as many racks as they can be. Brokers with no rack count as one
/// rack, and addresses play no part. Fails with errc::bad_value if a broker is named twice, there
/// are fewer brokers than replicas, or a count is out of range.
inline result<std::vector<std::vector<std::int32_t>>> place_replicas(
    std::span<const broker_info> brokers, const placement_input& input) {
  std::set<std::int32_t> ids;
  std::set<std::optional<std::string>> racks;
  for (const broker_info& broker : brokers) {
    if (!ids.insert(broker.id).second)
      return error(errc::bad_value, "broker {} is named twice", broker.id);
    racks.insert(broker.rack);
  }
  if (input.partition_count < 1 || input.first_partition < 0) {
    return error(errc::bad_value, "cannot place {} partitions from number {}",
                 input.partition_count, input.first_partition);
  }
  const auto factor = static_cast<std::size_t>(input.replication_factor);
  if (input.replication_factor < 1 || factor > brokers.size()) {
    return error(errc::bad_value, "a replication factor of {} cannot be met by {} brokers",
                 input.replication_factor, brokers.size());
  }

  const std::vector<broker_info> ring = detail::alternate_racks(brokers);
  std::vector<std::vector<std::int32_t>> placed;
  std::uint64_t shift = input.shift;
  for (std::int64_t i = 0; i < input.partition_count; ++i) {
    const auto partition = static_cast<std::uint64_t>(input.first_partition + i);
    // Each time the leaders have gone round, their followers move on by one.
    if (partition > 0 && partition % ring.size() == 0) ++shift;
    const auto leader = static_cast<std::size_t>((partition + input.start) % ring.size());
    placed.push_back(
        detail::pick_replicas(ring, racks.size(), leader, shift * racks.size(), factor));
  }
  return placed;
}

}  // namespace KWIRE_NAMESPACE
