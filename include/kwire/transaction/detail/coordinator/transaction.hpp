// What a coordinator knows of one transactional id.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/cluster/detail/retry_timer.hpp>
#include <kwire/cluster/topic_partition.hpp>

namespace KWIRE_NAMESPACE::detail {

/// With the numbers that `__transaction_state` has for them.
enum class stored_status : std::int8_t {
  empty,
  ongoing,
  prepare_commit,
  prepare_abort,
  complete_commit,
  complete_abort,
};

/// By number. The last two are never stored, but a filter may name them.
inline constexpr std::string_view stored_status_names[] = {
    "Empty",          "Ongoing",       "PrepareCommit", "PrepareAbort",
    "CompleteCommit", "CompleteAbort", "Dead",          "PrepareEpochFence",
};

/// The `transaction.version` from which the end of each transaction raises the epoch.
inline constexpr std::int16_t epoch_per_transaction = 2;

/// No producer gets a higher one, so that there is always an epoch left to fence it with.
inline constexpr std::int16_t last_usable_epoch = INT16_MAX - 1;

/// Each with its place in the order in which they joined the transaction.
using joined_partitions = std::map<topic_partition, std::size_t>;

/// One state of a transactional id. A change is a copy, which takes effect once it is stored.
struct stored_transaction {
  std::int64_t producer_id = -1;
  std::int64_t previous_producer_id = -1;  ///< That of the state before.
  std::int64_t next_producer_id = -1;      ///< Set while the last epoch's transaction ends.
  std::int16_t epoch = -1;
  std::int16_t last_epoch = -1;  ///< Shows an InitProducerId to be a retry. No record has it.
  std::int32_t timeout_ms = 0;
  stored_status status = stored_status::empty;
  joined_partitions partitions = {};
  std::int64_t start_timestamp = -1;
  std::int64_t update_timestamp = -1;
  std::int16_t client_version = 0;

  [[nodiscard]] bool is_prepared() const noexcept {
    return status == stored_status::prepare_commit || status == stored_status::prepare_abort;
  }

  [[nodiscard]] std::string_view status_name() const noexcept {
    return stored_status_names[static_cast<std::size_t>(status)];
  }
};

struct coordinated_transaction {
  std::string_view id = {};  ///< Of its key in `coordinated_transactions`.
  /// While it is prepared, its partitions are those that lack a marker.
  stored_transaction state = {};
  bool is_writing = false;
  /// The epoch was raised to fence a producer, and that is not stored. A retry must not raise it
  /// again, or failures would use up the epochs.
  bool has_unstored_fence = false;

  std::optional<stored_transaction> completion = {};  ///< What follows the markers.
  std::vector<topic_partition> unsent_markers = {};

  retry_timer retries = {};
  bool awaits_retry = false;
  std::optional<std::int64_t> scheduled = {};  ///< Its entry among the timeouts.

  /// Until this is over, a request for a change gets CONCURRENT_TRANSACTIONS.
  [[nodiscard]] bool is_busy() const noexcept { return is_writing || state.is_prepared(); }
};

using coordinated_transactions = std::map<std::string, coordinated_transaction, std::less<>>;

inline coordinated_transaction& find_or_add(coordinated_transactions& all, std::string_view id) {
  auto& [key, transaction] = *all.try_emplace(std::string(id)).first;
  transaction.id = key;
  return transaction;
}

}  // namespace KWIRE_NAMESPACE::detail
