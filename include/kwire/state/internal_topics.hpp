// Any record of any internal topic, taken apart by run-time tables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <kwire/core/detail/reader.hpp>
#include <kwire/core/nullable.hpp>
#include <kwire/state/cluster_metadata.hpp>
#include <kwire/state/consumer_offsets.hpp>
#include <kwire/state/record_type.hpp>
#include <kwire/state/remote_log_metadata.hpp>
#include <kwire/state/share_group_state.hpp>
#include <kwire/state/transaction_state.hpp>

namespace KWIRE_NAMESPACE {

/// A topic that Kafka keeps its own state in, and the types of record that it holds.
struct internal_topic {
  std::string_view name = {};
  std::span<const internal_record_schema> records = {};  ///< By type, with gaps.
};

/// The internal topics that kwire knows. Later releases may add to them.
inline constexpr internal_topic internal_topics[] = {
    {"__consumer_offsets", detail::consumer_offsets_records},
    {"__transaction_state", detail::transaction_state_records},
    {"__share_group_state", detail::share_group_state_records},
    {"__cluster_metadata", detail::cluster_metadata_records},
    {"__remote_log_metadata", detail::remote_log_metadata_records},
};

/// The internal topic of this name, which lives for ever, or null for any other topic.
[[nodiscard]] constexpr const internal_topic* find_internal_topic(std::string_view name) noexcept {
  for (const internal_topic& topic : internal_topics) {
    if (topic.name == name) return &topic;
  }
  return nullptr;
}

/// A record without its prefixes. It borrows the bodies, which are not checked.
struct internal_record {
  std::int16_t type = 0;
  /// Null for a type that kwire does not know, which a reader passes over, as Kafka does.
  const internal_record_schema* schema = nullptr;
  bytes_view key = {};              ///< Always version 0. Empty in a topic that has no keys.
  nullable<bytes_view> value = {};  ///< Null for a tombstone.
  api_version version = {};         ///< Of the value. It may be later than the schema's.
};

/// Takes apart the key and the value of a record that is not in a control batch, and borrows both.
/// Fails if the type or the version before a body cannot be read.
constexpr result<internal_record> read_internal_record(const internal_topic& topic,
                                                       const nullable<bytes_view>& key,
                                                       const nullable<bytes_view>& value) noexcept {
  internal_record record;
  detail::reader key_in(key.value_or({}));
  detail::reader value_in(value.value_or({}));
  if (!topic.records.empty() && topic.records.front().key == nullptr) {
    const detail::metadata_frame frame = detail::read_metadata_frame(value_in);
    record.type = frame.type;
    record.version = frame.version;
  } else {
    record.type = key_in.fixed<std::int16_t>("type");
    record.key = key_in.rest();
    if (value) record.version = api_version{value_in.fixed<std::int16_t>("version")};
  }
  if (key_in.failed()) return key_in.failure().in("key");
  if (value_in.failed()) return value_in.failure().in("value");

  if (value) record.value = value_in.rest();
  for (const internal_record_schema& schema : topic.records) {
    if (schema.type == record.type) record.schema = &schema;
  }
  return record;
}

}  // namespace KWIRE_NAMESPACE
