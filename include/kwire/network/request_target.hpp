// Where a request goes, and how it is sent.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <utility>

#include <kwire/schema/api_version.hpp>

namespace KWIRE_NAMESPACE {

/// The broker that a request goes to. Get one from `to_any_broker`, `to_controller`, `to_broker`,
/// `to_leader`, `to_group_coordinator` or `to_transaction_coordinator`.
struct request_target {
  /// The roles that a broker can be found by.
  enum class kind : std::uint8_t {
    any_broker,               ///< Whichever is at hand.
    broker,                   ///< The one whose id is `number`.
    controller,               ///< The controller, or under KRaft a broker that forwards to it.
    leader,                   ///< Of partition `number` of the topic `name`.
    group_coordinator,        ///< Of the group `name`.
    transaction_coordinator,  ///< Of the transactional id `name`.
  };

  kind role = kind::any_broker;  ///< How the broker is found.
  std::string name = {};         ///< What `role` says it is, if anything.
  std::int32_t number = -1;      ///< What `role` says it is, if anything.
};

/// For requests that every broker can answer, such as Metadata, or DescribeConfigs for a topic.
inline const request_target to_any_broker{};

/// For requests that change the cluster, such as CreateTopics.
inline const request_target to_controller{request_target::kind::controller};

/// For requests about one broker, such as DescribeLogDirs or ListGroups.
[[nodiscard]] inline request_target to_broker(std::int32_t id) {
  return {request_target::kind::broker, {}, id};
}

/// For requests about one partition. Looking for it creates no topic.
[[nodiscard]] inline request_target to_leader(std::string topic, std::int32_t partition) {
  return {request_target::kind::leader, std::move(topic), partition};
}

/// For requests about a group, such as OffsetFetch.
[[nodiscard]] inline request_target to_group_coordinator(std::string group_id) {
  return {request_target::kind::group_coordinator, std::move(group_id)};
}

/// For requests about a transactional id, such as DescribeTransactions.
[[nodiscard]] inline request_target to_transaction_coordinator(std::string transactional_id) {
  return {request_target::kind::transaction_coordinator, std::move(transactional_id)};
}

/// The type of `to_leaders`.
struct to_leaders_t {};

/// Splits a request by the leaders of its partitions, and merges the responses. It takes
/// ListOffsets, DeleteRecords, DescribeProducers, OffsetForLeaderEpoch, Fetch and Produce.
inline constexpr to_leaders_t to_leaders{};

/// How one request is sent.
struct request_options {
  /// For all of it: finding the broker, the retries and the answer.
  std::chrono::milliseconds timeout{60'000};
  /// Among these, the request goes at the highest common version that carries all that is set in
  /// it. Name them to keep a later kwire or Kafka from moving the program onto a newer one.
  version_range versions = {};
};

/// Names a request of one `network_client`, to cancel it by.
enum class request_id : std::uint64_t {};

}  // namespace KWIRE_NAMESPACE
