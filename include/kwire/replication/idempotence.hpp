// What a leader checks of a producer's batch before it appends it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>

#include <kwire/log/producer_state.hpp>
#include <kwire/messages/error_code.hpp>
#include <kwire/record/sequence.hpp>
#include <kwire/schema/api_version.hpp>

namespace KWIRE_NAMESPACE {

/// What `check_producer` decides. Append the batch only if `error_code` is none and there is no
/// `duplicate`.
struct producer_verdict {
  kwire::error_code error_code = {};
  /// The batch is in the log already: answer with success and these offsets.
  std::optional<producer_batch> duplicate = std::nullopt;
};

/// Checks the epoch and the sequence of a client's data batch, which may give
/// INVALID_PRODUCER_EPOCH, OUT_OF_ORDER_SEQUENCE_NUMBER or INVALID_TXN_STATE. A producer that the
/// partition does not know may start at any sequence, because its state may have expired.
[[nodiscard]] inline producer_verdict check_producer(const producer_state& producers,
                                                     const batch_header_view& batch) {
  const producer_entry* producer =
      batch.producer_id() < 0 ? nullptr : producers.find(batch.producer_id());
  if (producer == nullptr) return {};
  if (batch.producer_epoch() < producer->epoch()) return {error_code::invalid_producer_epoch};

  std::int32_t expected = 0;
  if (batch.producer_epoch() == producer->epoch()) {
    for (const producer_batch& earlier : producer->batches()) {
      if (earlier.base_sequence == batch.base_sequence() &&
          earlier.last_sequence == batch.last_sequence()) {
        return {.duplicate = earlier};
      }
      expected = advance_sequence(earlier.last_sequence, 1);
    }
  }
  if (batch.base_sequence() != expected) return {error_code::out_of_order_sequence_number};

  const bool has_open_transaction =
      producers.transaction_first_offset(batch.producer_id()).has_value();
  if (has_open_transaction && !batch.is_transactional()) return {error_code::invalid_txn_state};
  return {};
}

/// Checks a marker from a transaction coordinator: append it only if the code is none. An old epoch
/// gives INVALID_PRODUCER_EPOCH or TRANSACTION_COORDINATOR_FENCED. Under `transaction_version` 2 a
/// marker has a higher epoch than the transaction that it ends, so the epoch of the open
/// transaction is old too: that is a late copy of the marker before.
[[nodiscard]] inline error_code check_transaction_marker(const producer_state& producers,
                                                         const transaction_marker& marker,
                                                         std::int16_t transaction_version = 0) {
  const producer_entry* producer = producers.find(marker.producer_id);
  if (producer == nullptr) return error_code::none;
  if (marker.producer_epoch < producer->epoch()) return error_code::invalid_producer_epoch;
  const bool is_late = transaction_version >= 2 && marker.producer_epoch == producer->epoch() &&
                       marker.producer_epoch != INT16_MAX &&
                       producers.transaction_first_offset(marker.producer_id).has_value();
  if (is_late) return error_code::invalid_producer_epoch;
  if (marker.coordinator_epoch < producer->coordinator_epoch())
    return error_code::transaction_coordinator_fenced;
  return error_code::none;
}

/// What a leader does next with a batch that it has shown to `transaction_verifier::begin`.
struct transaction_verification {
  kwire::error_code error_code = {};  ///< If it is not none, refuse the batch.
  /// If it is not zero, ask the coordinator with AddPartitionsToTxn, and keep this for `check`.
  std::uint64_t guard = 0;
};

/// Keeps a batch from opening a transaction that no marker will end. A leader asks the coordinator
/// before the first batch of each transaction. The transaction may end while the answer is on its
/// way: its marker then voids the guard. Keep one for each partition; none of it is stored.
class transaction_verifier {
 public:
  /// For each data batch from a client. `transaction_version` is 2 if the leader adds the partition
  /// to the transaction (Produce from v12, TxnOffsetCommit from v5), and else 0. `now` is the wall
  /// clock, in milliseconds since 1970.
  [[nodiscard]] transaction_verification begin(const producer_state& producers,
                                               const batch_header_view& batch,
                                               std::int16_t transaction_version, std::int64_t now) {
    if (!opens_transaction(producers, batch)) return {};
    if (is_fenced(producers, batch)) return {error_code::invalid_producer_epoch};
    const auto [place, is_new] = asked_.try_emplace(batch.producer_id());
    question& asked = place->second;
    if (is_new) asked = {++last_guard_, now, transaction_version >= 2};
    if (is_new || batch.producer_epoch() > asked.epoch) {
      asked.epoch = batch.producer_epoch();
      asked.lowest_sequence = batch.base_sequence();
    } else if (batch.producer_epoch() == asked.epoch) {
      asked.lowest_sequence = (std::min)(asked.lowest_sequence, batch.base_sequence());
    }
    return {.guard = asked.guard};
  }

  /// In place of `check_producer`, just before the append, with the guard from `begin`. A void
  /// guard gets INVALID_TXN_STATE. A batch that would overtake one that was shown to `begin` gets
  /// OUT_OF_ORDER_SEQUENCE_NUMBER, as does a producer's first under version 2 if it does not start
  /// at 0.
  [[nodiscard]] producer_verdict check(const producer_state& producers,
                                       const batch_header_view& batch, std::uint64_t guard) const {
    const producer_verdict verdict = check_producer(producers, batch);
    if (verdict.duplicate || is_fenced(producers, batch)) return verdict;
    const auto found = asked_.find(batch.producer_id());
    const bool is_guarded = found != asked_.end() && found->second.guard == guard;
    if (opens_transaction(producers, batch) && !is_guarded) return {error_code::invalid_txn_state};
    if (found == asked_.end()) return verdict;

    const question& asked = found->second;
    const producer_entry* producer = producers.find(batch.producer_id());
    const bool must_start = asked.is_version_2 && (!producer || producer->batches().empty());
    if ((must_start && batch.base_sequence() != 0) ||
        batch.base_sequence() > asked.lowest_sequence) {
      return {error_code::out_of_order_sequence_number};
    }
    return verdict;
  }

  /// For each batch that is appended, markers above all.
  void on_appended(const batch_header_view& batch) {
    const auto found = asked_.find(batch.producer_id());
    if (!batch.is_transactional() || found == asked_.end()) return;
    // Under version 2, a marker shares its epoch with the next transaction, whose guard stays.
    const question& asked = found->second;
    if (asked.is_version_2 && batch.is_control() && batch.producer_epoch() == asked.epoch) return;
    asked_.erase(found);
  }

  /// Forgets the guards that nothing has followed. Call it with `producer_state::expire`.
  void expire(std::int64_t now, const log_settings& settings = {}) {
    std::erase_if(asked_, [&](const auto& asked) {
      const std::int64_t age = detail::saturating_difference(now, asked.second.timestamp);
      return age >= settings.producer_id_expiration_ms;
    });
  }

 private:
  struct question {
    std::uint64_t guard = 0;
    std::int64_t timestamp = 0;
    bool is_version_2 = false;
    std::int16_t epoch = -1;
    std::int32_t lowest_sequence = -1;
  };

  static bool is_fenced(const producer_state& producers, const batch_header_view& batch) {
    const producer_entry* producer = producers.find(batch.producer_id());
    return producer != nullptr && batch.producer_epoch() < producer->epoch();
  }

  static bool opens_transaction(const producer_state& producers, const batch_header_view& batch) {
    if (!batch.is_transactional()) return false;
    const producer_entry* producer = producers.find(batch.producer_id());
    return producer == nullptr || producer->epoch() != batch.producer_epoch() ||
           !producers.transaction_first_offset(batch.producer_id());
  }

  std::map<std::int64_t, question> asked_;  // By producer id.
  std::uint64_t last_guard_ = 0;
};

/// The code for a Produce of that version, given the coordinator's answer for the partition, or
/// NETWORK_EXCEPTION if there was none. A client tries again after NOT_ENOUGH_REPLICAS.
[[nodiscard]] constexpr error_code produce_error_of_verification(error_code answer,
                                                                 api_version version) noexcept {
  switch (answer) {
    case error_code::producer_fenced:
      return error_code::invalid_producer_epoch;
    case error_code::transaction_abortable:
      return version < api_version{11} ? error_code::invalid_txn_state : answer;
    case error_code::concurrent_transactions:
      return version < api_version{12} ? error_code::not_enough_replicas : answer;
    case error_code::network_exception:
    case error_code::coordinator_load_in_progress:
    case error_code::coordinator_not_available:
    case error_code::not_coordinator:
      return error_code::not_enough_replicas;
    default:
      return answer;
  }
}

}  // namespace KWIRE_NAMESPACE
