// The requests of a transactional producer, and what their errors mean.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <variant>

#include <kwire/cluster/detail/request_parts.hpp>
#include <kwire/cluster/group_metadata.hpp>
#include <kwire/cluster/outgoing.hpp>
#include <kwire/cluster/partition_offset.hpp>
#include <kwire/cluster/time.hpp>
#include <kwire/cluster/topic_name.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/messages/add_offsets_to_txn.hpp>
#include <kwire/messages/add_partitions_to_txn.hpp>
#include <kwire/messages/end_txn.hpp>
#include <kwire/messages/find_coordinator.hpp>
#include <kwire/messages/produce.hpp>
#include <kwire/messages/txn_offset_commit.hpp>
#include <kwire/producer/detail/producer_id_manager.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Before v3, InitProducerId cannot raise an epoch without fencing a successor, and TxnOffsetCommit
/// cannot name a member. Both came with Kafka 2.5.
inline constexpr api_range transaction_apis[] = {
    {api_key::produce, 3, 13},
    {api_key::init_producer_id, 3, 5},
    {api_key::find_coordinator, 1, 6},
    {api_key::add_partitions_to_txn, 0, 3},
    {api_key::add_offsets_to_txn, 0, 4},
    {api_key::txn_offset_commit, 3, 5},
    {api_key::end_txn, 0, 5},
};

using transaction_request =
    std::variant<outgoing<produce_request_view>, outgoing<init_producer_id_request_view>,
                 outgoing<find_coordinator_request>, outgoing<add_partitions_to_txn_request>,
                 outgoing<add_offsets_to_txn_request>, outgoing<txn_offset_commit_request>,
                 outgoing<end_txn_request>>;

/// A broker tells the two protocols apart by the version of a request.
inline api_range transaction_versions(api_key key, bool is_version_2) noexcept {
  api_range range{key, versions_of(transaction_apis, key)};
  if (key != api_key::end_txn && key != api_key::txn_offset_commit) return range;
  if (is_version_2) {
    range.versions.min = 5;
  } else {
    range.versions.max = 4;
  }
  return range;
}

/// What one call has given of a group's offsets, less those that are stored.
struct unsent_offsets {
  group_metadata group;
  std::map<topic_partition, partition_offset> offsets;
  time_point expires_at;
  bool is_group_added = false;
};

inline client_error bad_offsets(const std::string& cause) {
  return {error_code::invalid_request, "a transaction cannot take offsets " + cause,
          local_error::bad_argument};
}

inline result<void, client_error> check_group(const group_metadata& group) {
  if (group.group_id.empty()) return bad_offsets("without a group id");
  const std::size_t longest = (std::max)(
      {group.group_id.size(), group.member_id.size(), text_of(group.group_instance_id).size()});
  if (longest > max_string_size) return bad_offsets("of a group or a member with so long an id");
  return {};
}

inline result<void, client_error> check_offset(const partition_offset& place) {
  if (const result<> valid = check_topic_name(place.partition.topic); !valid) {
    return bad_offsets("of this topic: " + valid.error().message());
  }
  if (place.partition.partition < 0 || place.offset < 0) {
    return bad_offsets("with a negative number, as for " + to_string(place.partition));
  }
  if (place.metadata.size() > max_string_size) {
    return bad_offsets("with metadata as long as that for " + to_string(place.partition));
  }
  return {};
}

inline add_partitions_to_txn_request add_partitions_request(
    const std::string& id, producer_id_and_epoch producer, const std::set<topic_partition>& names) {
  add_partitions_to_txn_request request{.v3_and_below_transactional_id = id,
                                        .v3_and_below_producer_id = producer.id,
                                        .v3_and_below_producer_epoch = producer.epoch};
  for (const auto& [topic, partition] : names) {
    topic_entry(request.v3_and_below_topics, &add_partitions_to_txn_request_topic::name, topic)
        .partitions.push_back(partition);
  }
  return request;
}

inline txn_offset_commit_request commit_offsets_request(const std::string& id,
                                                        producer_id_and_epoch producer,
                                                        const unsent_offsets& unsent) {
  txn_offset_commit_request request{.transactional_id = id,
                                    .group_id = unsent.group.group_id,
                                    .producer_id = producer.id,
                                    .producer_epoch = producer.epoch,
                                    .generation_id_or_member_epoch = unsent.group.generation_id,
                                    .member_id = unsent.group.member_id,
                                    .group_instance_id = unsent.group.group_instance_id};
  for (const auto& [name, place] : unsent.offsets) {
    topic_entry(request.topics, &txn_offset_commit_request_topic::name, name.topic)
        .partitions.push_back({name.partition, place.offset, place.leader_epoch, place.metadata});
  }
  return request;
}

/// Of the errors that a response gives its partitions, the one that says most.
struct worst_error {
  error_code code = error_code::none;
  std::string subject = {};

  void note(error_code next, const topic_partition& name) {
    if (weight(next) > weight(code)) *this = {next, to_string(name)};
  }

  static int weight(error_code code) noexcept {
    if (code == error_code::none) return 0;
    if (code == error_code::operation_not_attempted) return 1;
    return is_retriable(code) ? 2 : 3;
  }
};

inline bool is_one_of(error_code code, std::initializer_list<error_code> codes) noexcept {
  return has_element(codes, code);
}

inline bool means_fenced(error_code code) noexcept {
  return code == error_code::producer_fenced || code == error_code::invalid_producer_epoch;
}

/// Whether a producer can go on after an error that is not retriable, by aborting its transaction.
inline bool is_abortable(api_key key, error_code code) noexcept {
  using enum error_code;
  switch (key) {
    case api_key::add_partitions_to_txn:
      return !means_fenced(code) &&
             !is_one_of(code, {transactional_id_authorization_failed, invalid_txn_state,
                               invalid_producer_id_mapping});
    case api_key::add_offsets_to_txn:
      return is_one_of(code,
                       {transaction_abortable, unknown_producer_id, group_authorization_failed});
    case api_key::txn_offset_commit:
      return is_one_of(
          code, {transaction_abortable, group_authorization_failed, fenced_instance_id,
                 unknown_member_id, illegal_generation, group_id_not_found, stale_member_epoch});
    case api_key::end_txn:
      return is_one_of(code, {transaction_abortable, unknown_producer_id});
    case api_key::find_coordinator:
      return is_one_of(code, {transaction_abortable, group_authorization_failed});
    default:
      return false;
  }
}

/// Whether an EndTxn that got this error is sure to have changed nothing. Even NOT_COORDINATOR may
/// come after the decision has reached the coordinator's log.
inline bool is_sure_refusal(error_code code) noexcept {
  using enum error_code;
  return means_fenced(code) ||
         is_one_of(code, {concurrent_transactions, transaction_abortable, unknown_producer_id,
                          transactional_id_authorization_failed, invalid_txn_state,
                          invalid_producer_id_mapping});
}

}  // namespace KWIRE_NAMESPACE::detail
