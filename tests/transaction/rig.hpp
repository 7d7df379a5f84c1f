// A transaction coordinator with a clock that is set by hand, and short ways to ask it things.
#pragma once

#include <string>
#include <vector>

#include <kwire/record/batch_reader.hpp>
#include <kwire/transaction/coordinator.hpp>

#include "support/check.hpp"

namespace kwire::test {

/// Who a request is from.
struct transactional_producer {
  std::string transactional_id = "a";
  std::int64_t id = -1;
  std::int16_t epoch = -1;
};

struct transaction_rig {
  explicit transaction_rig(const transaction_coordinator_settings& settings = {}) {
    restart(settings);
  }

  void restart(const transaction_coordinator_settings& settings = {}) {
    coordinator = transaction_coordinator(settings);
    for (const batch_view& batch : batch_reader(log)) ok(coordinator.load(batch));
    coordinator.start(timestamp, now);
  }

  void wait(std::chrono::milliseconds time) {
    timestamp += time.count();
    now += time;
    coordinator.advance(timestamp, now);
  }

  template <class Request>
  void send(const Request& request, std::int16_t version) {
    coordinator.on_request({.token = token, .version = api_version{version}}, request, now);
  }

  void send_init(const transactional_producer& from, std::int32_t timeout_ms = 60'000) {
    send(init_producer_id_request_view{.transactional_id = from.transactional_id,
                                       .transaction_timeout_ms = timeout_ms,
                                       .producer_id = from.id,
                                       .producer_epoch = from.epoch},
         5);
  }

  /// Each partition is an entry of its own.
  void send_add(const transactional_producer& from, const std::vector<topic_partition>& partitions,
                std::int16_t version = 5, bool verify_only = false) {
    std::vector<add_partitions_to_txn_request_topic_view> topics;
    topics.reserve(partitions.size());
    for (const topic_partition& name : partitions) {
      const std::span<const std::int32_t> index(&name.partition, 1);
      topics.push_back({.name = name.topic, .partitions = index});
    }
    const add_partitions_to_txn_request_transaction_view transactions[] = {
        {from.transactional_id, from.id, from.epoch, verify_only, topics}};
    if (version >= 4) return send(add_partitions_to_txn_request_view{transactions}, version);
    send(add_partitions_to_txn_request_view{{}, from.transactional_id, from.id, from.epoch, topics},
         version);
  }

  void send_end(const transactional_producer& from, bool commits, std::int16_t version = 5) {
    send(end_txn_request_view{from.transactional_id, from.id, from.epoch, commits}, version);
  }

  /// Stores every write and marker, and those that follow from them.
  void store_all() {
    for (bool is_busy = true; is_busy;) {
      is_busy = false;
      while (const auto write = coordinator.next_write()) {
        log += write->batch.view();
        coordinator.on_stored(write->id, error_code::none, now);
      }
      while (const auto write = coordinator.next_marker()) {
        markers.push_back(*write);
        coordinator.on_marker_stored(write->id, error_code::none, now);
        is_busy = true;
      }
    }
  }

  template <class Response>
  Response response() {
    const auto next = coordinator.next_response();
    REQUIRE(next.has_value());
    return std::get<Response>(next->message);
  }

  /// A producer with an open transaction in those partitions, or with none.
  transactional_producer open(const std::string& id,
                              const std::vector<topic_partition>& partitions = {}) {
    send_init({id});
    store_all();
    const auto given = response<init_producer_id_response>();
    REQUIRE(given.error_code == error_code::none);
    transactional_producer producer{id, given.producer_id, given.producer_epoch};
    if (partitions.empty()) return producer;
    send_add(producer, partitions);
    store_all();
    REQUIRE(first_code(response<add_partitions_to_txn_response>()) == error_code::none);
    return producer;
  }

  describe_transactions_response_transaction_state describe(bytes_view id) {
    const bytes_view ids[] = {id};
    send(describe_transactions_request_view{ids}, 0);
    return response<describe_transactions_response>().transaction_states.at(0);
  }

  static error_code first_code(const add_partitions_to_txn_response& added) {
    const auto& topics = added.results_by_transaction.empty()
                             ? added.results_by_topic_v3_and_below
                             : added.results_by_transaction[0].topic_results;
    return topics.at(0).results_by_partition.at(0).partition_error_code;
  }

  transaction_coordinator coordinator;
  std::string log;
  std::vector<marker_write> markers;
  std::int64_t timestamp = 1'000'000;
  time_point now = {};
  std::uint64_t token = 0;
};

}  // namespace kwire::test
