// What a controller knows of a partition, and the settings that replication follows.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

/// The settings of replication, with the names and defaults of Kafka's broker.
struct replication_settings {
  std::int32_t min_insync_replicas = 1;
  std::chrono::milliseconds replica_lag_time_max_ms{30000};
  bool unclean_leader_election_enable = false;
  /// When no replica is known to be complete, let the last leader lead again although it may have
  /// lost its unflushed records. Kafka does. Without it, such a partition stays offline.
  bool elect_last_known_leader = true;
};

/// What the controller stores of a partition, and tells its replicas. -1 stands for no broker.
struct partition_leadership {
  std::vector<std::int32_t> replicas = {};  ///< The preferred leader is first.
  std::vector<std::int32_t> isr = {};       ///< The replicas that are in sync.
  /// Out of the ISR, but complete: they left while it was too small for anything to be committed.
  std::vector<std::int32_t> eligible_leaders = {};
  std::int32_t leader = -1;
  std::int32_t last_known_leader = -1;  ///< Set while there is no leader.
  std::int32_t leader_epoch = 0;
  std::int32_t partition_epoch = 0;  ///< Rises with every change.
  /// The `min_insync_replicas` under which `eligible_leaders` were gathered; 0 if there are none,
  /// or if that is not known. The controller keeps it to notice a change, and `==` passes over it.
  std::int32_t eligible_min_isr = 0;

  friend constexpr bool operator==(const partition_leadership& left,
                                   const partition_leadership& right) {
    return left.replicas == right.replicas && left.isr == right.isr &&
           left.eligible_leaders == right.eligible_leaders && left.leader == right.leader &&
           left.last_known_leader == right.last_known_leader &&
           left.leader_epoch == right.leader_epoch && left.partition_epoch == right.partition_epoch;
  }
};

/// A leader's request to the controller, as in AlterPartition.
struct isr_proposal {
  std::vector<std::int32_t> isr = {};
  std::int32_t leader_epoch = 0;
  std::int32_t partition_epoch = 0;
};

namespace detail {

inline bool has_broker(std::span<const std::int32_t> brokers, std::int32_t id) {
  return std::find(brokers.begin(), brokers.end(), id) != brokers.end();
}

/// The setting counts only up to the number of replicas.
inline bool meets_min_isr(std::size_t in_sync, const partition_leadership& partition,
                          const replication_settings& settings) {
  const auto wanted = static_cast<std::size_t>((std::max)(settings.min_insync_replicas, 1));
  return in_sync >= (std::min)(wanted, partition.replicas.size());
}

}  // namespace detail

}  // namespace KWIRE_NAMESPACE
