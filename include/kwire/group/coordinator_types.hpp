// What goes into a group coordinator, and what comes out.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <kwire/cluster/coordinator_io.hpp>
#include <kwire/core/uuid.hpp>
#include <kwire/messages/consumer_group_describe.hpp>
#include <kwire/messages/consumer_group_heartbeat.hpp>
#include <kwire/messages/delete_groups.hpp>
#include <kwire/messages/describe_groups.hpp>
#include <kwire/messages/heartbeat.hpp>
#include <kwire/messages/join_group.hpp>
#include <kwire/messages/leave_group.hpp>
#include <kwire/messages/list_groups.hpp>
#include <kwire/messages/offset_commit.hpp>
#include <kwire/messages/offset_delete.hpp>
#include <kwire/messages/offset_fetch.hpp>
#include <kwire/messages/sync_group.hpp>
#include <kwire/messages/txn_offset_commit.hpp>

namespace KWIRE_NAMESPACE {

/// What a coordinator needs to know of a topic.
struct known_topic {
  std::string name = {};
  uuid id = {};
  std::int32_t partition_count = 0;
};

/// How a `group_coordinator` behaves, with the names and defaults of Kafka's broker.
struct coordinator_settings {
  std::chrono::milliseconds group_min_session_timeout_ms{6'000};
  std::chrono::milliseconds group_max_session_timeout_ms{1'800'000};
  std::chrono::milliseconds group_initial_rebalance_delay_ms{3'000};
  std::size_t group_max_size = INT32_MAX;
  std::size_t offset_metadata_max_bytes = 4096;
  std::chrono::minutes offsets_retention_minutes{10'080};
  std::chrono::milliseconds offsets_retention_check_interval_ms{600'000};
  /// Bounds one commit, and the state of one group. It counts up to the default `max_frame_size` of
  /// `limits`, so that what is written can be read.
  std::size_t message_max_bytes = 1'048'588;
  /// Finds a topic by its id, or by its name if the id is zero. Without it, every name is taken to
  /// exist, and no id. A topic that it does not find, or finds with another id, counts as deleted.
  std::function<std::optional<known_topic>(std::string_view name, uuid id)> find_topic = {};
  /// Member ids are drawn from this and from the time of the start.
  std::uint64_t seed = 0;
  /// Promises that `on_transaction_ended` is called for every marker. Without it, TxnOffsetCommit
  /// gets UNSUPPORTED_VERSION, and a transaction that was loaded open holds up no fetch.
  bool has_transactions = false;
  std::chrono::milliseconds group_consumer_session_timeout_ms{45'000};
  std::chrono::milliseconds group_consumer_heartbeat_interval_ms{5'000};
  /// The least time between two runs of a `consumer` group's assignor.
  std::chrono::milliseconds group_consumer_assignment_interval_ms{1'000};
  std::size_t group_consumer_max_size = INT32_MAX;
  /// Gives the topics whose whole names match a pattern in RE2's syntax, or nothing if the pattern
  /// is not valid. Without it, a subscription by pattern gets INVALID_REGULAR_EXPRESSION.
  std::function<std::optional<std::vector<std::string>>(std::string_view pattern)> match_topics =
      {};
};

/// A `group_coordinator`'s answer, valid at the version of its request. `message` gains
/// alternatives, at the end, when the coordinator learns an API: visit it with a generic lambda.
struct coordinator_response {
  std::uint64_t token = 0;
  std::variant<join_group_response, sync_group_response, heartbeat_response, leave_group_response,
               offset_commit_response, offset_fetch_response, describe_groups_response,
               list_groups_response, delete_groups_response, offset_delete_response,
               txn_offset_commit_response, consumer_group_heartbeat_response,
               consumer_group_describe_response>
      message = {};
};

}  // namespace KWIRE_NAMESPACE
