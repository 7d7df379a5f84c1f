// Builds the three requests of a consumer.
#pragma once

#include <cstdint>
#include <span>
#include <tuple>

#include <kwire/cluster/detail/request_parts.hpp>
#include <kwire/consumer/detail/fetch_session.hpp>
#include <kwire/consumer/detail/partition_state.hpp>
#include <kwire/consumer/settings.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/messages/list_offsets.hpp>
#include <kwire/messages/offset_for_leader_epoch.hpp>

namespace KWIRE_NAMESPACE::detail {

inline constexpr std::int32_t consumer_replica_id = -1;

inline list_offsets_request ask_for_offsets(std::span<partition_state* const> wanted,
                                            const consumer_settings& settings,
                                            api_version version) {
  // Before v2 the end is the high watermark for every reader.
  const isolation_level level =
      version.value < 2 ? isolation_level::read_uncommitted : settings.isolation_level;
  list_offsets_request request{.replica_id = consumer_replica_id,
                               .isolation_level = static_cast<std::int8_t>(level),
                               .timeout_ms = wire_milliseconds(settings.request_timeout_ms)};
  for (const partition_state* state : wanted) {
    topic_entry(request.topics, &list_offsets_request_topic::name, state->name.topic)
        .partitions.push_back({.partition_index = state->name.partition,
                               .current_leader_epoch = state->leader_epoch(),
                               .timestamp = *state->wanted_timestamp});
  }
  return request;
}

inline offset_for_leader_epoch_request ask_for_epoch_ends(
    std::span<partition_state* const> wanted) {
  offset_for_leader_epoch_request request{.replica_id = consumer_replica_id};
  for (const partition_state* state : wanted) {
    topic_entry(request.topics, &offset_for_leader_epoch_request_topic::topic, state->name.topic)
        .partitions.push_back({.partition = state->name.partition,
                               .current_leader_epoch = state->leader_epoch(),
                               .leader_epoch = state->offset_epoch});
  }
  return request;
}

inline fetch_request ask_for_records(std::span<partition_state*> wanted,
                                     const consumer_settings& settings, fetch_session& session) {
  // The broker fills its response in this order, so those that were served last go last.
  sort_by(wanted,
          [](const partition_state* state) { return std::tie(state->served_turn, state->name); });
  fetch_request request{.max_wait_ms = wire_milliseconds(settings.fetch_max_wait_ms),
                        .min_bytes = settings.fetch_min_bytes,
                        .max_bytes = settings.fetch_max_bytes,
                        .isolation_level = static_cast<std::int8_t>(settings.isolation_level),
                        .rack_id = settings.client_rack};
  session.fill(request, wanted, settings.max_partition_fetch_bytes);
  for (partition_state* state : wanted) state->validated_epoch = state->leader_epoch();
  return request;
}

}  // namespace KWIRE_NAMESPACE::detail
