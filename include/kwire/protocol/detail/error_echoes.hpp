// What an error response repeats from its request. Many responses have no error code of their own,
// only one for each topic, partition or group, and clients wait for an answer about each.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string_view>

#include <kwire/messages/api_key.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The names of nested arrays, from the outside in.
struct array_path {
  static constexpr std::size_t capacity = 3;

  std::string_view names[capacity] = {};
  std::size_t size = 0;

  constexpr array_path() noexcept = default;
  constexpr array_path(std::initializer_list<const char*> list) noexcept {
    for (const char* name : list) names[size++] = name;
  }

  /// The path of an array in this one's elements, or nothing if no row can be so deep.
  [[nodiscard]] constexpr std::optional<array_path> inner(std::string_view name) const noexcept {
    if (size == capacity) return std::nullopt;
    array_path longer = *this;
    longer.names[longer.size++] = name;
    return longer;
  }

  friend constexpr bool operator==(const array_path&, const array_path&) = default;
};

/// A field of the response, and the request's field that it repeats. A name that the source lacks
/// is looked for in the structs around it. A source that is a bare number or string fills the
/// fields of its type.
struct echoed_field {
  std::string_view name = {};
  std::string_view sources[2] = {};  ///< The first that the version has. With none it is -1.
};

constexpr echoed_field copied(std::string_view name) noexcept {
  return {name, {name, {}}};
}

constexpr echoed_field renamed(std::string_view name, std::string_view source,
                               std::string_view other_source = {}) noexcept {
  return {name, {source, other_source}};
}

constexpr echoed_field minus_one(std::string_view name) noexcept {
  return {name};
}

/// Without a row, an array of the response stays empty and a field stays at its default.
struct error_echo {
  api_key key = {};
  array_path array = {};  ///< In the response. It is empty for the response itself.
  /// The array gets an element for each one in these arrays of the request. Their paths start at
  /// the source of the enclosing row.
  array_path sources[3] = {};
  echoed_field fields[3] = {};
  version_range versions = {};
};

// clang-format off
inline constexpr error_echo error_echoes[] = {
    {api_key::produce, {"responses"}, {{"topic_data"}}, {copied("name"), copied("topic_id")}},
    {api_key::produce, {"responses", "partition_responses"}, {{"partition_data"}},
     {copied("index"), minus_one("base_offset")}},
    {api_key::fetch, {}, {}, {copied("session_id")}},
    {api_key::fetch, {"responses"}, {{"topics"}}, {copied("topic")}, {0, 12}},
    {api_key::fetch, {"responses", "partitions"}, {{"partitions"}},
     {renamed("partition_index", "partition"), minus_one("high_watermark")}},
    {api_key::list_offsets, {"topics"}, {{"topics"}}, {copied("name")}},
    {api_key::list_offsets, {"topics", "partitions"}, {{"partitions"}},
     {copied("partition_index")}},
    {api_key::metadata, {"topics"}, {{"topics"}}, {copied("name"), copied("topic_id")}},
    {api_key::leader_and_isr, {"partition_errors"},
     {{"ungrouped_partition_states"}, {"topic_states", "partition_states"}},
     {copied("topic_name"), copied("partition_index")}},
    {api_key::leader_and_isr, {"topics"}, {{"topic_states"}}, {copied("topic_id")}},
    {api_key::leader_and_isr, {"topics", "partition_errors"}, {{"partition_states"}},
     {copied("partition_index")}},
    {api_key::stop_replica, {"partition_errors"},
     {{"ungrouped_partitions"}, {"topics", "partition_indexes"}, {"topic_states", "partition_states"}},
     {renamed("topic_name", "topic_name", "name"), copied("partition_index")}},
    {api_key::offset_commit, {"topics"}, {{"topics"}}, {copied("name"), copied("topic_id")}},
    {api_key::offset_commit, {"topics", "partitions"}, {{"partitions"}},
     {copied("partition_index")}},
    {api_key::offset_fetch, {"topics"}, {{"topics"}}, {copied("name")}, {0, 1}},
    {api_key::offset_fetch, {"topics", "partitions"}, {{"partition_indexes"}},
     {copied("partition_index"), minus_one("committed_offset")}},
    {api_key::offset_fetch, {"groups"}, {{"groups"}}, {copied("group_id")}},
    {api_key::find_coordinator, {}, {}, {minus_one("node_id"), minus_one("port")}},
    {api_key::find_coordinator, {"coordinators"}, {{"coordinator_keys"}},
     {copied("key"), minus_one("node_id"), minus_one("port")}},
    {api_key::describe_groups, {"groups"}, {{"groups"}}, {copied("group_id")}},
    {api_key::create_topics, {"topics"}, {{"topics"}}, {copied("name")}},
    {api_key::delete_topics, {"responses"}, {{"topics"}, {"topic_names"}},
     {copied("name"), copied("topic_id")}},
    {api_key::delete_records, {"topics"}, {{"topics"}}, {copied("name")}},
    {api_key::delete_records, {"topics", "partitions"}, {{"partitions"}},
     {copied("partition_index"), minus_one("low_watermark")}},
    {api_key::init_producer_id, {}, {}, {minus_one("producer_epoch")}},
    {api_key::offset_for_leader_epoch, {"topics"}, {{"topics"}}, {copied("topic")}},
    {api_key::offset_for_leader_epoch, {"topics", "partitions"}, {{"partitions"}},
     {copied("partition")}},
    {api_key::add_partitions_to_txn, {"results_by_topic_v3_and_below"}, {{"v3_and_below_topics"}},
     {copied("name")}},
    {api_key::add_partitions_to_txn, {"results_by_topic_v3_and_below", "results_by_partition"},
     {{"partitions"}},
     {copied("partition_index")}},
    {api_key::write_txn_markers, {"markers"}, {{"markers"}}, {copied("producer_id")}},
    {api_key::write_txn_markers, {"markers", "topics"}, {{"topics"}}, {copied("name")}},
    {api_key::write_txn_markers, {"markers", "topics", "partitions"}, {{"partition_indexes"}},
     {copied("partition_index")}},
    {api_key::txn_offset_commit, {"topics"}, {{"topics"}}, {copied("name"), copied("topic_id")}},
    {api_key::txn_offset_commit, {"topics", "partitions"}, {{"partitions"}},
     {copied("partition_index")}},
    {api_key::create_acls, {"results"}, {{"creations"}}},
    {api_key::delete_acls, {"filter_results"}, {{"filters"}}},
    {api_key::describe_configs, {"results"}, {{"resources"}},
     {copied("resource_type"), copied("resource_name")}},
    {api_key::alter_configs, {"responses"}, {{"resources"}},
     {copied("resource_type"), copied("resource_name")}},
    {api_key::alter_replica_log_dirs, {"results"}, {{"dirs", "topics"}},
     {renamed("topic_name", "name")}},
    {api_key::alter_replica_log_dirs, {"results", "partitions"}, {{"partitions"}},
     {copied("partition_index")}},
    {api_key::create_partitions, {"results"}, {{"topics"}}, {copied("name")}},
    {api_key::create_delegation_token, {}, {},
     {minus_one("issue_timestamp_ms"), minus_one("expiry_timestamp_ms"), minus_one("max_timestamp_ms")}},
    {api_key::delete_groups, {"results"}, {{"groups_names"}}, {copied("group_id")}},
    {api_key::elect_leaders, {"replica_election_results"}, {{"topic_partitions"}},
     {copied("topic")}},
    {api_key::elect_leaders, {"replica_election_results", "partition_result"}, {{"partitions"}},
     {copied("partition_id")}},
    {api_key::incremental_alter_configs, {"responses"}, {{"resources"}},
     {copied("resource_type"), copied("resource_name")}},
    {api_key::alter_partition_reassignments, {"responses"}, {{"topics"}}, {copied("name")}},
    {api_key::alter_partition_reassignments, {"responses", "partitions"}, {{"partitions"}},
     {copied("partition_index")}},
    {api_key::list_partition_reassignments, {"topics"}, {{"topics"}}, {copied("name")}},
    {api_key::list_partition_reassignments, {"topics", "partitions"}, {{"partition_indexes"}},
     {copied("partition_index")}},
    {api_key::alter_client_quotas, {"entries"}, {{"entries"}}},
    {api_key::alter_client_quotas, {"entries", "entity"}, {{"entity"}},
     {copied("entity_type"), copied("entity_name")}},
    {api_key::describe_user_scram_credentials, {"results"}, {{"users"}}},
    {api_key::alter_user_scram_credentials, {"results"}, {{"deletions"}, {"upsertions"}},
     {renamed("user", "name")}},
    {api_key::describe_producers, {"topics"}, {{"topics"}}, {copied("name")}},
    {api_key::describe_producers, {"topics", "partitions"}, {{"partition_indexes"}},
     {copied("partition_index")}},
    {api_key::describe_transactions, {"transaction_states"}, {{"transactional_ids"}},
     {copied("transactional_id")}},
    {api_key::consumer_group_describe, {"groups"}, {{"group_ids"}}, {copied("group_id")}},
    {api_key::describe_topic_partitions, {"topics"}, {{"topics"}}, {copied("name")}},
    {api_key::share_group_describe, {"groups"}, {{"group_ids"}}, {copied("group_id")}},
    {api_key::initialize_share_group_state, {"results"}, {{"topics"}}, {copied("topic_id")}},
    {api_key::initialize_share_group_state, {"results", "partitions"}, {{"partitions"}},
     {copied("partition")}},
    {api_key::read_share_group_state, {"results"}, {{"topics"}}, {copied("topic_id")}},
    {api_key::read_share_group_state, {"results", "partitions"}, {{"partitions"}},
     {copied("partition")}},
    {api_key::write_share_group_state, {"results"}, {{"topics"}}, {copied("topic_id")}},
    {api_key::write_share_group_state, {"results", "partitions"}, {{"partitions"}},
     {copied("partition")}},
    {api_key::delete_share_group_state, {"results"}, {{"topics"}}, {copied("topic_id")}},
    {api_key::delete_share_group_state, {"results", "partitions"}, {{"partitions"}},
     {copied("partition")}},
    {api_key::read_share_group_state_summary, {"results"}, {{"topics"}}, {copied("topic_id")}},
    {api_key::read_share_group_state_summary, {"results", "partitions"}, {{"partitions"}},
     {copied("partition")}},
    {api_key::streams_group_describe, {"groups"}, {{"group_ids"}}, {copied("group_id")}},
    {api_key::describe_share_group_offsets, {"groups"}, {{"groups"}}, {copied("group_id")}},
};
// clang-format on

}  // namespace KWIRE_NAMESPACE::detail
