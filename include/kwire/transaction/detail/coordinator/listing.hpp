// The answers to DescribeTransactions and ListTransactions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <set>
#include <string>
#include <string_view>

#include <kwire/log/detail/saturating.hpp>
#include <kwire/messages/describe_transactions.hpp>
#include <kwire/messages/list_transactions.hpp>
#include <kwire/transaction/detail/coordinator/transaction.hpp>

namespace KWIRE_NAMESPACE::detail {

inline describe_transactions_response_transaction_state describe_transaction(
    const coordinated_transactions& all, std::string_view id) {
  describe_transactions_response_transaction_state answer{.transactional_id = std::string(id)};
  const auto found = all.find(id);
  if (id.empty() || found == all.end()) {
    answer.error_code =
        id.empty() ? error_code::invalid_request : error_code::transactional_id_not_found;
    return answer;
  }
  const stored_transaction& state = found->second.state;
  answer.transaction_state = state.status_name();
  answer.transaction_timeout_ms = state.timeout_ms;
  answer.transaction_start_time_ms = state.start_timestamp;
  answer.producer_id = state.producer_id;
  answer.producer_epoch = state.epoch;
  for (const auto& joined : state.partitions) {
    const topic_partition& name = joined.first;
    if (answer.topics.empty() || answer.topics.back().topic != name.topic) {
      answer.topics.push_back({.topic = name.topic});
    }
    answer.topics.back().partitions.push_back(name.partition);
  }
  return answer;
}

inline list_transactions_response list_transactions(const coordinated_transactions& all,
                                                    const list_transactions_request_view& request,
                                                    std::int64_t timestamp) {
  if (!request.transactional_id_pattern.value_or({}).empty()) {
    return {.error_code = error_code::unsupported_version};
  }
  list_transactions_response response;
  std::set<std::string_view> states;
  for (const std::string_view name : request.state_filters) {
    const auto* const end = std::end(stored_status_names);
    const bool is_known = std::find(std::begin(stored_status_names), end, name) != end;
    if (states.insert(name).second && !is_known) response.unknown_state_filters.emplace_back(name);
  }
  std::set<std::int64_t> producers;
  for (const std::int64_t id : request.producer_id_filters) producers.insert(id);

  for (const auto& [id, listed] : all) {
    const stored_transaction& state = listed.state;
    const std::int64_t age = saturating_difference(timestamp, state.start_timestamp);
    if (!states.empty() && !states.contains(state.status_name())) continue;
    if (!producers.empty() && !producers.contains(state.producer_id)) continue;
    if (request.duration_filter >= 0 && age <= request.duration_filter) continue;
    response.transaction_states.push_back({.transactional_id = id,
                                           .producer_id = state.producer_id,
                                           .transaction_state = std::string(state.status_name())});
  }
  return response;
}

}  // namespace KWIRE_NAMESPACE::detail
