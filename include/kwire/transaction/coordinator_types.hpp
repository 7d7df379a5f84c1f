// What goes into a transaction coordinator, and what comes out.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <variant>

#include <kwire/cluster/coordinator_io.hpp>
#include <kwire/cluster/topic_partition.hpp>
#include <kwire/messages/add_offsets_to_txn.hpp>
#include <kwire/messages/add_partitions_to_txn.hpp>
#include <kwire/messages/describe_transactions.hpp>
#include <kwire/messages/end_txn.hpp>
#include <kwire/messages/init_producer_id.hpp>
#include <kwire/messages/list_transactions.hpp>
#include <kwire/record/control.hpp>

namespace KWIRE_NAMESPACE {

/// With the names and defaults of Kafka's broker. The callbacks must not call the coordinator.
struct transaction_coordinator_settings {
  /// The leader epoch of its partition of `__transaction_state`. It goes into each marker, so that
  /// partitions can refuse those of an earlier coordinator.
  std::int32_t coordinator_epoch = 0;
  /// The cluster's `transaction.version`: 0, 1 or 2. It picks the version of the records, and how
  /// the coordinator itself aborts. A client picks its protocol by the version of its EndTxn.
  std::int16_t transaction_version = 2;
  /// Gives an id that the cluster has never given, or nothing if it has none at hand: the client is
  /// then told to try again. Without it, ids count up from above those that were loaded, which
  /// suits only a test.
  std::function<std::optional<std::int64_t>()> new_producer_id = {};
  /// A partition that does not exist cannot join a transaction, and gets no marker. Without it,
  /// every partition with a legal name exists.
  std::function<bool(std::string_view topic, std::int32_t partition)> partition_exists = {};
  /// Of `__consumer_offsets`, for AddOffsetsToTxn. It must be at least 1.
  std::int32_t offsets_topic_num_partitions = 50;
  /// The longest timeout that a producer may ask for.
  std::chrono::milliseconds transaction_max_timeout_ms{900'000};
  /// A transactional id with no open transaction is forgotten so long after its last change.
  std::chrono::milliseconds transactional_id_expiration_ms{604'800'000};
  /// Bounds the record of one transaction, and so its number of partitions. It counts up to the
  /// default `max_frame_size` of `limits`, so that what is written can be read.
  std::size_t message_max_bytes = 1'048'588;
  /// The first wait after a failed marker, or a failed write that no client waits for. At least 1.
  std::chrono::milliseconds retry_backoff_ms{100};
  /// The longest of those waits.
  std::chrono::milliseconds retry_backoff_max_ms{1'000};
  /// Varies those waits.
  std::uint64_t seed = 0;
};

/// Valid at the version of its request.
struct transaction_coordinator_response {
  std::uint64_t token = 0;  ///< That of the caller.
  /// It gains alternatives, at the end, when the coordinator learns an API: visit it with a generic
  /// lambda.
  std::variant<init_producer_id_response, add_partitions_to_txn_response,
               add_offsets_to_txn_response, end_txn_response, describe_transactions_response,
               list_transactions_response>
      message = {};
};

/// One marker for the leader of a partition to check, and to append as with acks=all.
struct marker_write {
  std::uint64_t id = 0;            ///< For `on_marker_stored`.
  topic_partition partition = {};  ///< Where it goes.
  /// Its offset and its partition's leader epoch are left for the leader to set.
  transaction_marker marker = {};
  /// For `check_transaction_marker`: 2 if the end of the transaction raised the epoch, and else 0.
  std::int16_t transaction_version = 0;
};

}  // namespace KWIRE_NAMESPACE
