// What a leader checks of a producer's batch before it appends it.
#pragma once

#include <cstdint>
#include <optional>

#include <kwire/log/producer_state.hpp>
#include <kwire/messages/error_code.hpp>
#include <kwire/record/sequence.hpp>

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
/// gives INVALID_PRODUCER_EPOCH or TRANSACTION_COORDINATOR_FENCED.
[[nodiscard]] inline error_code check_transaction_marker(const producer_state& producers,
                                                         const transaction_marker& marker) {
  const producer_entry* producer = producers.find(marker.producer_id);
  if (producer == nullptr) return error_code::none;
  if (marker.producer_epoch < producer->epoch()) return error_code::invalid_producer_epoch;
  if (marker.coordinator_epoch < producer->coordinator_epoch())
    return error_code::transaction_coordinator_fenced;
  return error_code::none;
}

}  // namespace KWIRE_NAMESPACE
