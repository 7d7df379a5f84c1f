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

#include <kwire/core/result.hpp>

namespace kwire::inline v1 {

struct placement_broker {
  std::int32_t id = 0;
  std::optional<std::string> rack = std::nullopt;
};

struct placement_request {
  std::int32_t partitions = 1;
  std::int32_t replication_factor = 1;
  /// For partitions that are added to a topic, the number that it has.
  std::int32_t first_partition = 0;
  /// Where leaders start, and how far followers stand from them. Give each topic random ones.
  std::uint32_t start = 0;
  std::uint32_t shift = 0;
};

namespace detail {

/// The first broker of each rack, then the second of each, and so on.
inline std::vector<placement_broker> alternate_racks(std::span<const placement_broker> brokers) {
  std::map<std::optional<std::string>, std::set<std::int32_t>> racks;
  for (const placement_broker& broker : brokers) racks[broker.rack].insert(broker.id);
  std::vector<placement_broker> ring;
  while (!racks.empty()) {
    for (auto& [rack, ids] : racks) ring.push_back({ids.extract(ids.begin()).value(), rack});
    std::erase_if(racks, [](const auto& rack) { return rack.second.empty(); });
  }
  return ring;
}

/// Walks the ring from the leader, passing over used brokers and, until all are used, used racks.
inline std::vector<std::int32_t> pick_replicas(std::span<const placement_broker> ring,
                                               std::size_t rack_count, std::size_t leader,
                                               std::uint64_t shift, std::size_t count) {
  std::vector<std::int32_t> replicas{ring[leader].id};
  std::set<std::optional<std::string>> racks{ring[leader].rack};
  for (; replicas.size() < count; ++shift) {
    const auto distance = 1 + static_cast<std::size_t>(shift % (ring.size() - 1));
    const placement_broker& broker = ring[(leader + distance) % ring.size()];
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
/// rack.
inline result<std::vector<std::vector<std::int32_t>>> place_replicas(
    std::span<const placement_broker> brokers, const placement_request& request) {
  std::set<std::int32_t> ids;
  std::set<std::optional<std::string>> racks;
  for (const placement_broker& broker : brokers) {
    if (!ids.insert(broker.id).second)
      return error(errc::bad_value, "broker {} is named twice", broker.id);
    racks.insert(broker.rack);
  }
  if (request.partitions < 1 || request.first_partition < 0) {
    return error(errc::bad_value, "cannot place {} partitions from number {}", request.partitions,
                 request.first_partition);
  }
  const auto factor = static_cast<std::size_t>(request.replication_factor);
  if (request.replication_factor < 1 || factor > brokers.size()) {
    return error(errc::bad_value, "a replication factor of {} cannot be met by {} brokers",
                 request.replication_factor, brokers.size());
  }

  const std::vector<placement_broker> ring = detail::alternate_racks(brokers);
  std::vector<std::vector<std::int32_t>> placed;
  std::uint64_t shift = request.shift;
  for (std::int64_t i = 0; i < request.partitions; ++i) {
    const auto partition = static_cast<std::uint64_t>(request.first_partition + i);
    // Each time the leaders have gone round, their followers move on by one.
    if (partition > 0 && partition % ring.size() == 0) ++shift;
    const auto leader = static_cast<std::size_t>((partition + request.start) % ring.size());
    placed.push_back(
        detail::pick_replicas(ring, racks.size(), leader, shift * racks.size(), factor));
  }
  return placed;
}

}  // namespace kwire::inline v1
