// Between transactions and the records of `__transaction_state`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/cluster/topic_name.hpp>
#include <kwire/record/batch_builder.hpp>
#include <kwire/state/transaction_state.hpp>
#include <kwire/transaction/detail/coordinator/partition_order.hpp>
#include <kwire/transaction/detail/coordinator/transaction.hpp>

namespace KWIRE_NAMESPACE::detail {

inline constexpr api_version newest_transaction_value{1};

inline result<std::size_t> encode_transaction(byte_buffer& out, const stored_transaction& state,
                                              std::int16_t transaction_version) {
  transaction_log_value value{.producer_id = state.producer_id,
                              .producer_epoch = state.epoch,
                              .transaction_timeout_ms = state.timeout_ms,
                              .transaction_status = static_cast<std::int8_t>(state.status),
                              .transaction_partitions = null,
                              .transaction_last_update_timestamp_ms = state.update_timestamp,
                              .transaction_start_timestamp_ms = state.start_timestamp,
                              .client_transaction_version = state.client_version};
  if (state.status != stored_status::empty) {
    value.transaction_partitions = grouped_as_in_java(state.partitions);
  }
  // Version 0 cannot hold a transaction of the newer protocol.
  if (transaction_version < 1 && state.client_version == 0) {
    return encode_versioned(out, value, api_version{0});
  }
  value.previous_producer_id = state.previous_producer_id;
  value.next_producer_id = state.next_producer_id;
  return encode_versioned(out, value, newest_transaction_value);
}

/// A batch of one record, which with no value is a tombstone. Nothing if the id is too long.
inline std::optional<byte_buffer> transaction_batch(std::string_view id, nullable<bytes_view> value,
                                                    std::int64_t timestamp) {
  byte_buffer key;
  if (!encode_key(key, transaction_log_key_view{.transactional_id = id})) return std::nullopt;
  batch_builder builder;
  builder.append({.timestamp = timestamp, .key = key, .value = value});
  if (!builder.finish()) return std::nullopt;
  return std::move(builder).release();
}

inline result<stored_transaction> restore_transaction(const transaction_log_value_view& value) {
  const auto status = static_cast<stored_status>(value.transaction_status);
  if (status < stored_status::empty || status > stored_status::complete_abort) {
    return error(errc::bad_value, "{} is no state that is stored", int{value.transaction_status})
        .in("transaction_status");
  }
  if (value.producer_id < 0 || value.producer_epoch < 0) {
    return error(errc::bad_value, "no producer has the id {} with the epoch {}", value.producer_id,
                 value.producer_epoch);
  }
  stored_transaction state{.producer_id = value.producer_id,
                           .previous_producer_id = value.previous_producer_id,
                           .next_producer_id = value.next_producer_id,
                           .epoch = value.producer_epoch,
                           .timeout_ms = value.transaction_timeout_ms,
                           .status = status,
                           .start_timestamp = value.transaction_start_timestamp_ms,
                           .update_timestamp = value.transaction_last_update_timestamp_ms,
                           .client_version = value.client_transaction_version};
  if (status == stored_status::empty || !value.transaction_partitions) return state;
  for (const auto listed : *value.transaction_partitions) {
    // Each partition holds a copy of the name, so a long one would multiply.
    if (const result<> legal = check_topic_name(listed.topic); !legal) {
      return legal.error().in("transaction_partitions");
    }
    for (const std::int32_t partition : listed.partition_ids) {
      state.partitions.try_emplace({std::string(listed.topic), partition}, state.partitions.size());
    }
  }
  return state;
}

/// Passes over a key or a value of a later version, as Kafka does.
inline result<> load_transaction(coordinated_transactions& all, const record_view& record,
                                 const limits& bounds) {
  const result<std::int16_t> type = read_key_type(record.key.value_or({}));
  if (!type) return type.error().in("key");
  if (*type != record_type_of<transaction_log_key>) return {};
  const auto key = decode_key<transaction_log_key_view>(*record.key, bounds);
  if (!key) return key.error().in("key");
  if (!record.value) {
    all.erase(std::string(key->transactional_id));
    return {};
  }

  reader prefix(*record.value);
  const auto version = prefix.fixed<std::int16_t>("version");
  if (!prefix.failed() && version > newest_transaction_value.value) return {};
  const auto value = decode_versioned<transaction_log_value_view>(*record.value, bounds);
  if (!value) return value.error().in("value");
  result<stored_transaction> state = restore_transaction(*value);
  if (!state) return state.error().in("value");
  find_or_add(all, key->transactional_id).state = std::move(*state);
  return {};
}

}  // namespace KWIRE_NAMESPACE::detail
