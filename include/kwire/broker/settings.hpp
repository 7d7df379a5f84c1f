// The settings of a broker's request handler.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include <kwire/group/coordinator_types.hpp>

namespace KWIRE_NAMESPACE {

/// With the names and defaults of Kafka's broker, where it has them.
struct broker_settings {
  std::int32_t node_id = 1;               ///< This broker's id among `broker_host::live_brokers`.
  std::string cluster_id = {};            ///< For Metadata and DescribeCluster.
  bool auto_create_topics_enable = true;  ///< Whether Metadata may create the topics that it names.
  std::int32_t num_partitions = 1;        ///< Of a topic that does not say.
  std::int32_t default_replication_factor = 1;  ///< Of a topic that does not say.
  /// What holds for a topic that does not say otherwise, by the names of a topic's settings.
  std::map<std::string, std::string, std::less<>> topic_defaults = {};

  /// Of `__consumer_offsets`, which is created when a client first looks for a group's coordinator.
  std::int32_t offsets_topic_num_partitions = 50;
  /// No group has a coordinator until so many brokers are live. A broker that is alone needs 1.
  std::int32_t offsets_topic_replication_factor = 3;
  /// Of `__transaction_state`, which is created when a client first looks for its coordinator.
  std::int32_t transaction_state_log_num_partitions = 50;
  /// No transaction has a coordinator until so many brokers are live.
  std::int32_t transaction_state_log_replication_factor = 3;
  /// How long a coordinator's write may wait for the followers.
  std::chrono::milliseconds offsets_commit_timeout_ms{5'000};
  /// How long a request to another broker may wait for its answer.
  std::chrono::milliseconds request_timeout_ms{30'000};
  /// For each group coordinator. The handler fills in what concerns topics and transactions.
  coordinator_settings groups = {};
  /// Turns a subscription's pattern into a test of whole topic names, or into an empty function if
  /// it is not valid. Without it, the `consumer` group protocol refuses patterns.
  std::function<std::function<bool(std::string_view)>(std::string_view pattern)> compile_pattern =
      {};
  /// The feature `transaction.version`. From 2, a producer gets an epoch for each transaction.
  std::int16_t transaction_version = 2;
  /// The longest timeout that a producer may ask for its transactions.
  std::chrono::milliseconds transaction_max_timeout_ms{900'000};

  /// The most records in one response, in bytes, though a first batch that is larger is given.
  std::size_t fetch_max_bytes = std::size_t{55} << 20;
  /// How many fetch sessions are kept. Further clients fetch without one.
  std::size_t max_incremental_fetch_session_cache_slots = 1'000;
  /// The most values, at any depth, that one request or all fetch sessions may hold. A value may
  /// take one byte of a request and a hundred of its answer, so size alone bounds no memory.
  /// A request with a name of over 255 bytes may hold fewer, in proportion.
  std::size_t max_request_values = 1'000'000;
  /// Session ids, member ids and the places of replicas are drawn from this.
  std::uint64_t seed = 0;
};

}  // namespace KWIRE_NAMESPACE
