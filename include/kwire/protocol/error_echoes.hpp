// What an error response repeats from its request. Many responses have no error code of their own,
// only one for each topic, partition or group, and clients wait for an answer about each.
#pragma once

#include <string_view>

#include <kwire/messages/api_key.hpp>

namespace kwire::inline v1::detail {

/// Without a row, an array of the response stays empty and a field stays at its default.
struct error_echo {
  api_key key;
  /// The path of an array in the response, or nothing for the response itself.
  std::string_view array;
  /// It gets an element for each one at this path of the request, which starts where the path of
  /// the enclosing row ended. `a|b` is those of both.
  std::string_view source;
  /// The fields to fill: `a` from the source's `a`, `a=b` from its `b`, `a=-1` with that number.
  /// A source that is a bare number or string fills the fields of its type. A name that the source
  /// lacks is looked for in the structs around it.
  std::string_view fields = {};
  version_range versions = {};
};

inline constexpr error_echo error_echoes[] = {
    {api_key::produce, "responses", "topic_data", "name topic_id"},
    {api_key::produce, "responses.partition_responses", "partition_data", "index base_offset=-1"},
    {api_key::fetch, "", "", "session_id"},
    {api_key::fetch, "responses", "topics", "topic", {0, 12}},
    {api_key::fetch, "responses.partitions", "partitions",
     "partition_index=partition high_watermark=-1"},
    {api_key::list_offsets, "topics", "topics", "name"},
    {api_key::list_offsets, "topics.partitions", "partitions", "partition_index"},
    {api_key::metadata, "topics", "topics", "name topic_id"},
    {api_key::leader_and_isr, "partition_errors",
     "ungrouped_partition_states|topic_states.partition_states", "topic_name partition_index"},
    {api_key::leader_and_isr, "topics", "topic_states", "topic_id"},
    {api_key::leader_and_isr, "topics.partition_errors", "partition_states", "partition_index"},
    {api_key::stop_replica, "partition_errors",
     "ungrouped_partitions|topics.partition_indexes|topic_states.partition_states",
     "topic_name=topic_name|name partition_index"},
    {api_key::offset_commit, "topics", "topics", "name topic_id"},
    {api_key::offset_commit, "topics.partitions", "partitions", "partition_index"},
    {api_key::offset_fetch, "topics", "topics", "name", {0, 1}},
    {api_key::offset_fetch, "topics.partitions", "partition_indexes",
     "partition_index committed_offset=-1"},
    {api_key::offset_fetch, "groups", "groups", "group_id"},
    {api_key::find_coordinator, "", "", "node_id=-1 port=-1"},
    {api_key::find_coordinator, "coordinators", "coordinator_keys", "key node_id=-1 port=-1"},
    {api_key::describe_groups, "groups", "groups", "group_id"},
    {api_key::create_topics, "topics", "topics", "name"},
    {api_key::delete_topics, "responses", "topics|topic_names", "name topic_id"},
    {api_key::delete_records, "topics", "topics", "name"},
    {api_key::delete_records, "topics.partitions", "partitions",
     "partition_index low_watermark=-1"},
    {api_key::init_producer_id, "", "", "producer_epoch=-1"},
    {api_key::offset_for_leader_epoch, "topics", "topics", "topic"},
    {api_key::offset_for_leader_epoch, "topics.partitions", "partitions", "partition"},
    {api_key::add_partitions_to_txn, "results_by_topic_v3_and_below", "v3_and_below_topics",
     "name"},
    {api_key::add_partitions_to_txn, "results_by_topic_v3_and_below.results_by_partition",
     "partitions", "partition_index"},
    {api_key::write_txn_markers, "markers", "markers", "producer_id"},
    {api_key::write_txn_markers, "markers.topics", "topics", "name"},
    {api_key::write_txn_markers, "markers.topics.partitions", "partition_indexes",
     "partition_index"},
    {api_key::txn_offset_commit, "topics", "topics", "name topic_id"},
    {api_key::txn_offset_commit, "topics.partitions", "partitions", "partition_index"},
    {api_key::create_acls, "results", "creations"},
    {api_key::delete_acls, "filter_results", "filters"},
    {api_key::describe_configs, "results", "resources", "resource_type resource_name"},
    {api_key::alter_configs, "responses", "resources", "resource_type resource_name"},
    {api_key::alter_replica_log_dirs, "results", "dirs.topics", "topic_name=name"},
    {api_key::alter_replica_log_dirs, "results.partitions", "partitions", "partition_index"},
    {api_key::create_partitions, "results", "topics", "name"},
    {api_key::create_delegation_token, "", "",
     "issue_timestamp_ms=-1 expiry_timestamp_ms=-1 max_timestamp_ms=-1"},
    {api_key::delete_groups, "results", "groups_names", "group_id"},
    {api_key::elect_leaders, "replica_election_results", "topic_partitions", "topic"},
    {api_key::elect_leaders, "replica_election_results.partition_result", "partitions",
     "partition_id"},
    {api_key::incremental_alter_configs, "responses", "resources", "resource_type resource_name"},
    {api_key::alter_partition_reassignments, "responses", "topics", "name"},
    {api_key::alter_partition_reassignments, "responses.partitions", "partitions",
     "partition_index"},
    {api_key::list_partition_reassignments, "topics", "topics", "name"},
    {api_key::list_partition_reassignments, "topics.partitions", "partition_indexes",
     "partition_index"},
    {api_key::alter_client_quotas, "entries", "entries"},
    {api_key::alter_client_quotas, "entries.entity", "entity", "entity_type entity_name"},
    {api_key::describe_user_scram_credentials, "results", "users"},
    {api_key::alter_user_scram_credentials, "results", "deletions|upsertions", "user=name"},
    {api_key::describe_producers, "topics", "topics", "name"},
    {api_key::describe_producers, "topics.partitions", "partition_indexes", "partition_index"},
    {api_key::describe_transactions, "transaction_states", "transactional_ids", "transactional_id"},
    {api_key::consumer_group_describe, "groups", "group_ids", "group_id"},
    {api_key::describe_topic_partitions, "topics", "topics", "name"},
    {api_key::share_group_describe, "groups", "group_ids", "group_id"},
    {api_key::initialize_share_group_state, "results", "topics", "topic_id"},
    {api_key::initialize_share_group_state, "results.partitions", "partitions", "partition"},
    {api_key::read_share_group_state, "results", "topics", "topic_id"},
    {api_key::read_share_group_state, "results.partitions", "partitions", "partition"},
    {api_key::write_share_group_state, "results", "topics", "topic_id"},
    {api_key::write_share_group_state, "results.partitions", "partitions", "partition"},
    {api_key::delete_share_group_state, "results", "topics", "topic_id"},
    {api_key::delete_share_group_state, "results.partitions", "partitions", "partition"},
    {api_key::read_share_group_state_summary, "results", "topics", "topic_id"},
    {api_key::read_share_group_state_summary, "results.partitions", "partitions", "partition"},
    {api_key::streams_group_describe, "groups", "group_ids", "group_id"},
    {api_key::describe_share_group_offsets, "groups", "groups", "group_id"},
};

}  // namespace kwire::inline v1::detail
