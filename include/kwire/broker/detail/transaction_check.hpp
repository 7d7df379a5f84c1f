// Asks a transaction's coordinator whether partitions belong to it, before anything is appended.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include <kwire/broker/detail/context.hpp>
#include <kwire/broker/detail/peer_calls.hpp>
#include <kwire/cluster/topic_partition.hpp>
#include <kwire/messages/add_partitions_to_txn.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A producer's word that partitions are in its transaction.
struct transaction_claim {
  std::string transactional_id;
  std::int64_t producer_id = -1;
  std::int16_t producer_epoch = -1;
  bool adds_partitions = false;  ///< As in Kafka 4's protocol, where the broker adds them.
  std::map<topic_partition, error_code> partitions = {};  ///< With the verdict on each.
};

/// Records that no marker will ever end would hold up every read_committed consumer for good.
class transaction_check {
 public:
  using on_done = std::function<void(const transaction_claim&)>;

  transaction_check(broker_context& context, peer_calls& calls) noexcept
      : context_(context), calls_(calls) {}

  /// Whether the log shows that the claim holds, so that nobody need be asked.
  static bool is_under_way(const producer_state& producers, const transaction_claim& claim) {
    const producer_entry* producer = producers.find(claim.producer_id);
    return producer != nullptr && producer->epoch() == claim.producer_epoch &&
           producers.transaction_first_offset(claim.producer_id).has_value();
  }

  static constexpr bool is_coordinator_trouble(error_code code) noexcept {
    return code == error_code::coordinator_load_in_progress ||
           code == error_code::not_coordinator || code == error_code::coordinator_not_available ||
           code == error_code::network_exception;
  }

  /// Calls `done` once, at once or later. Append within that call, or a marker may come between.
  void run(transaction_claim claim, on_done done) {
    const auto check = std::make_shared<pending_check>(
        pending_check{std::move(claim), std::move(done), later(context_.now, most_retry_time)});
    ask(check);
  }

  /// An answer that is on its way may be about the transaction that this marker ends.
  void on_marker(std::int64_t producer_id) {
    const auto [first, last] = asked_.equal_range(producer_id);
    for (auto each = first; each != last; ++each) each->second->is_outdated = true;
  }

 private:
  // Kafka's `add.partitions.to.txn.retry.backoff.ms`, and its `.max.ms`.
  static constexpr std::chrono::milliseconds retry_backoff{20};
  static constexpr std::chrono::milliseconds most_retry_time{100};

  struct pending_check {
    transaction_claim claim;
    on_done done;
    time_point retries_end;
    bool is_outdated = false;
  };
  using check_pointer = std::shared_ptr<pending_check>;

  static void judge_all(transaction_claim& claim, error_code code) {
    for (auto& partition : claim.partitions) partition.second = code;
  }

  static add_partitions_to_txn_request request_for(const transaction_claim& claim) {
    add_partitions_to_txn_request request;
    auto& asked = request.transactions.emplace_back();
    asked = {claim.transactional_id, claim.producer_id, claim.producer_epoch,
             !claim.adds_partitions};
    for (const auto& [partition, verdict] : claim.partitions) {
      if (asked.topics.empty() || asked.topics.back().name != partition.topic) {
        asked.topics.push_back({.name = partition.topic});
      }
      asked.topics.back().partitions.push_back(partition.partition);
    }
    return request;
  }

  static void read_verdicts(transaction_claim& claim,
                            const add_partitions_to_txn_response_view& response) {
    for (const auto transaction : response.results_by_transaction) {
      for (const auto topic : transaction.topic_results) {
        for (const auto one : topic.results_by_partition) {
          const auto found = claim.partitions.find({std::string(topic.name), one.partition_index});
          if (found == claim.partitions.end()) continue;
          // Producers expect PRODUCER_FENCED from a coordinator only.
          const bool is_fenced = one.partition_error_code == error_code::producer_fenced;
          found->second = is_fenced ? error_code::invalid_producer_epoch : one.partition_error_code;
        }
      }
    }
  }

  void ask(const check_pointer& check) {
    transaction_claim& claim = check->claim;
    judge_all(claim, error_code::coordinator_not_available);
    const hosted_topic* topic = context_.find_topic(transaction_topic_name);
    if (topic == nullptr) return check->done(claim);
    const std::int32_t coordinator =
        find_partition(topic, home_partition(*topic, claim.transactional_id))->leader;
    if (context_.find_broker(coordinator) == nullptr) return check->done(claim);

    check->is_outdated = false;
    const auto place = asked_.emplace(claim.producer_id, check);
    calls_.send(coordinator, api_version{5}, request_for(claim),
                [this, check, place](const add_partitions_to_txn_response_view* response) {
                  asked_.erase(place);
                  if (response != nullptr) read_verdicts(check->claim, *response);
                  conclude(check);
                });
  }

  void conclude(const check_pointer& check) {
    if (check->is_outdated) return ask(check);
    const error_code first = check->claim.partitions.begin()->second;
    const bool is_still_ending =
        check->claim.adds_partitions && first == error_code::concurrent_transactions;
    if (!is_still_ending || context_.now >= check->retries_end) return check->done(check->claim);
    context_.timers.schedule(later(context_.now, retry_backoff), [this, check] { ask(check); });
  }

  broker_context& context_;
  peer_calls& calls_;
  std::multimap<std::int64_t, check_pointer> asked_;  ///< By producer id.
};

}  // namespace KWIRE_NAMESPACE::detail
