// Control records: the markers that end transactions, and KRaft's own records.
#pragma once

#include <cstdint>
#include <optional>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/detail/reader.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/batch.hpp>
#include <kwire/record/batch_builder.hpp>

namespace KWIRE_NAMESPACE {

/// What a control record is. Other numbers may occur, and a reader skips them. From `leader_change`
/// on, the record's value is a message with no prefix, whose first field is its own version.
enum class control_type : std::int16_t {
  abort = 0,
  commit = 1,
  leader_change = 2,
  snapshot_header = 3,
  snapshot_footer = 4,
  kraft_version = 5,
  kraft_voters = 6,
};

/// The end of one producer's transaction, which has a control batch to itself.
struct transaction_marker {
  std::int64_t offset = 0;
  std::int64_t timestamp = -1;
  std::int32_t partition_leader_epoch = -1;
  std::int64_t producer_id = -1;
  std::int16_t producer_epoch = -1;
  bool is_commit = false;  ///< False for a marker that aborts.
  std::int32_t coordinator_epoch = 0;

  friend constexpr bool operator==(const transaction_marker&, const transaction_marker&) = default;
};

namespace detail {

/// A control key and a marker's value are both a version and one number. A later version may add
/// to them, so the rest is ignored.
template <class Number>
constexpr result<Number> read_versioned_number(const nullable<bytes_view>& bytes,
                                               const char* field) noexcept {
  reader in(bytes.value_or({}));
  const auto version = in.fixed<std::int16_t>(field);
  const auto number = in.fixed<Number>(field);
  if (in.failed()) return in.failure();
  if (version < 0) return error(errc::bad_value, "version {} is negative", version).at(0).in(field);
  return number;
}

}  // namespace detail

/// The type in the key of a record, for a batch that `is_control()`. It fails if the key is null or
/// too short, or has a negative version.
constexpr result<control_type> read_control_type(const record_view& record) noexcept {
  return detail::read_versioned_number<control_type>(record.key, "key");
}

/// Appends a record with the key for `type`, to a builder whose options have `is_control`. If it
/// cannot be appended, the builder's `finish` returns the error.
constexpr void append_control_record(batch_builder& builder, control_type type, any_bytes value,
                                     std::int64_t timestamp) {
  char key[4] = {};
  detail::store(key + 2, type);
  builder.append({.timestamp = timestamp,
                  .key = bytes_view(key, sizeof key),
                  .value = bytes_view(value.data(), value.size())});
}

/// The commit or abort marker in a batch. Nothing for a data batch, another type of control batch,
/// or a marker that compaction emptied. It fails on a control batch that cannot be read. Kafka does
/// not compress markers, but would read one that is.
constexpr result<std::optional<transaction_marker>> read_transaction_marker(
    const batch_view& batch, codec_ref codecs = {}, const limits& bounds = {}) {
  if (!batch.is_control()) return std::nullopt;
  byte_buffer scratch;
  const result<record_range> records = batch.records(codecs, scratch, bounds);
  if (!records) return records.error();
  if (records->empty()) return std::nullopt;

  const record_view record = *records->begin();
  const result<control_type> type = read_control_type(record);
  if (!type) return type.error().at(batch_header_size).in("records", 0);
  if (*type != control_type::abort && *type != control_type::commit) return std::nullopt;
  const auto epoch = detail::read_versioned_number<std::int32_t>(record.value, "value");
  if (!epoch) return epoch.error().at(batch_header_size).in("records", 0);
  return transaction_marker{.offset = batch.base_offset(),
                            .timestamp = record.timestamp,
                            .partition_leader_epoch = batch.partition_leader_epoch(),
                            .producer_id = batch.producer_id(),
                            .producer_epoch = batch.producer_epoch(),
                            .is_commit = *type == control_type::commit,
                            .coordinator_epoch = *epoch};
}

/// Adds the marker's batch to the end of `out`. The view lasts until `out` changes. It fails, and
/// adds nothing, for an offset that no batch can have.
constexpr result<batch_view> write_transaction_marker(byte_buffer& out,
                                                      const transaction_marker& marker) {
  batch_builder builder(out, {.base_offset = marker.offset,
                              .partition_leader_epoch = marker.partition_leader_epoch,
                              .producer_id = marker.producer_id,
                              .producer_epoch = marker.producer_epoch,
                              .is_transactional = true,
                              .is_control = true});
  char value[6] = {};
  detail::store(value + 2, marker.coordinator_epoch);
  append_control_record(builder, marker.is_commit ? control_type::commit : control_type::abort,
                        {value, sizeof value}, marker.timestamp);
  return builder.finish();
}

}  // namespace KWIRE_NAMESPACE
