// What is known of a broker, a partition and a topic.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kwire/core/uuid.hpp>
#include <kwire/messages/error_code.hpp>

namespace KWIRE_NAMESPACE {

/// A broker, and the address at which it is reached.
struct broker_info {
  std::int32_t id = -1;
  std::string host = {};
  std::int32_t port = 0;
  std::optional<std::string> rack = {};

  friend bool operator==(const broker_info&, const broker_info&) = default;
};

/// Where a partition is, by the ids of brokers.
struct partition_info {
  std::int32_t leader = -1;        ///< One of the cache's brokers, or -1.
  std::int32_t leader_epoch = -1;  ///< -1 from brokers before 2.4, whose epochs may be wrong.
  std::vector<std::int32_t> replicas = {};
  std::vector<std::int32_t> offline_replicas = {};

  friend bool operator==(const partition_info&, const partition_info&) = default;
};

/// A topic, with its partitions in order of number.
struct topic_info {
  std::string name = {};
  uuid id = {};  ///< Zero from brokers before 2.8. It changes if the topic is created anew.
  kwire::error_code error_code = {};            ///< What the last answer said of the topic.
  std::vector<partition_info> partitions = {};  ///< Empty until known, and after an error.

  friend bool operator==(const topic_info&, const topic_info&) = default;
};

}  // namespace KWIRE_NAMESPACE
