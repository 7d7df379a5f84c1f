// The settings of a group's member, with Kafka's names and defaults.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kwire/group/range_assignor.hpp>
#include <kwire/group/sticky_assignor.hpp>

namespace KWIRE_NAMESPACE {

/// How the members of a group come by their partitions.
enum class group_protocol : std::uint8_t {
  classic,   ///< JoinGroup, SyncGroup and Heartbeat. One of the members assigns.
  consumer,  ///< ConsumerGroupHeartbeat, from Kafka 4.0. The broker assigns.
};

/// Each means what it does in the Java client, unless it says otherwise. `group_id` is required.
struct member_settings {
  std::string group_id = {};
  kwire::group_protocol group_protocol = kwire::group_protocol::classic;
  /// Makes the member static: it can restart within its session and keep its partitions.
  std::optional<std::string> group_instance_id = {};
  /// Classic only, best first. Rebalances are cooperative if all of these are.
  std::vector<partition_assignor> partition_assignment_strategy = {range_assignor(),
                                                                   cooperative_sticky_assignor()};
  /// For the `consumer` protocol only: the name of one of the broker's assignors.
  std::optional<std::string> group_remote_assignor = {};
  std::string client_rack = {};
  /// Partitions are lost after this long without word from the coordinator. The `consumer`
  /// protocol does not send it: match the broker's `group.consumer.session.timeout.ms`.
  std::chrono::milliseconds session_timeout_ms{45'000};
  /// The `consumer` protocol uses it only if the broker states no interval.
  std::chrono::milliseconds heartbeat_interval_ms{3000};
  std::chrono::milliseconds max_poll_interval_ms{300'000};
  bool enable_auto_commit = true;
  std::chrono::milliseconds auto_commit_interval_ms{5000};
  std::chrono::milliseconds request_timeout_ms{30'000};
  /// A commit fails after this long, and a coordinator that does not answer is reported.
  std::chrono::milliseconds default_api_timeout_ms{60'000};
  std::chrono::milliseconds retry_backoff_ms{100};
  std::chrono::milliseconds retry_backoff_max_ms{1000};
  /// Give each member its own: the `consumer` protocol draws the member's id from it.
  std::uint64_t seed = 0;
};

}  // namespace KWIRE_NAMESPACE
