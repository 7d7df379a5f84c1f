// The requests that a broker passes to its transaction coordinators, and the markers they cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/broker/detail/coordinator_routing.hpp>
#include <kwire/broker/detail/hosted_coordinators.hpp>
#include <kwire/broker/detail/peer_calls.hpp>
#include <kwire/messages/write_txn_markers.hpp>
#include <kwire/transaction/coordinator.hpp>

namespace KWIRE_NAMESPACE::detail {

class transaction_requests {
 public:
  transaction_requests(broker_context& context, appender& writer, peer_calls& calls)
      : hosted(context, writer, transaction_topic_name),
        context_(context),
        routing_(context, hosted),
        calls_(calls) {
    hosted.make = [this](std::int32_t epoch) { return transaction_coordinator(settings(epoch)); };
    hosted.drain_more = [this](const shard_pointer& one) { return send_next_marker(one); };
  }

  hosted_coordinators<transaction_coordinator> hosted;

  template <class Request>
  void answer(const incoming_request& in, const Request& request) {
    routing_.to_one(in, request, request.transactional_id);
  }

  /// A producer that is only idempotent may ask any broker.
  void answer(const incoming_request& in, const init_producer_id_request_view& request) {
    if (request.transactional_id && !request.transactional_id->empty()) {
      return routing_.to_one(in, request, *request.transactional_id);
    }
    if (request.transactional_id || (request.producer_id == -1) != (request.producer_epoch == -1)) {
      return context_.refuse(in.reply, in.body, error_code::invalid_request);
    }
    const auto id = context_.host.new_producer_id();
    if (!id) return context_.refuse(in.reply, in.body, id.error().code);
    context_.respond(in.reply, init_producer_id_response{.producer_id = *id});
  }

  void answer(const incoming_request& in, const add_partitions_to_txn_request_view& request) {
    if (!in.reply.is_at_least(4)) {
      return routing_.to_one(in, request, request.v3_and_below_transactional_id);
    }
    routing_.to_each(
        in, request, &add_partitions_to_txn_request_view::transactions,
        &add_partitions_to_txn_response::results_by_transaction,
        [](const auto& asked) { return asked.transactional_id; },
        [](const auto& asked) { return refused_additions(asked); });
  }

  void answer(const incoming_request& in, const describe_transactions_request_view& request) {
    using state = describe_transactions_response_transaction_state;
    routing_.to_each(
        in, request, &describe_transactions_request_view::transactional_ids,
        &describe_transactions_response::transaction_states, [](bytes_view id) { return id; },
        [](bytes_view id) {
          return [kept = std::string(id)](error_code code) { return state{code, kept}; };
        });
  }

  void answer(const incoming_request& in, const list_transactions_request_view& request) {
    using response = list_transactions_response;
    routing_.to_all(in, request, [](response& whole, response& part) {
      whole.unknown_state_filters = std::move(part.unknown_state_filters);
      move_to_end(whole.transaction_states, part.transaction_states);
    });
  }

 private:
  using shard_pointer = hosted_coordinators<transaction_coordinator>::shard_pointer;

  /// Gives one code for each partition of a transaction.
  struct refused_additions {
    explicit refused_additions(const add_partitions_to_txn_request_transaction_view& asked) {
      blank.transactional_id = asked.transactional_id;
      for (const auto topic : asked.topics) {
        auto& answers = blank.topic_results.emplace_back();
        answers.name = topic.name;
        for (const std::int32_t index : topic.partitions) {
          answers.results_by_partition.push_back({index});
        }
      }
    }

    add_partitions_to_txn_response_transaction operator()(error_code code) const {
      add_partitions_to_txn_response_transaction refused = blank;
      for (auto& topic : refused.topic_results) {
        for (auto& partition : topic.results_by_partition) partition.partition_error_code = code;
      }
      return refused;
    }

    add_partitions_to_txn_response_transaction blank;
  };

  transaction_coordinator_settings settings(std::int32_t leader_epoch) {
    const auto new_producer_id = [this]() -> std::optional<std::int64_t> {
      const auto id = context_.host.new_producer_id();
      return id ? std::optional(*id) : std::nullopt;
    };
    const auto partition_exists = [this](std::string_view topic, std::int32_t index) {
      return find_partition(context_.find_topic(topic), index) != nullptr;
    };
    std::int32_t offsets_partitions = context_.settings.offsets_topic_num_partitions;
    if (const hosted_topic* offsets = context_.find_topic(offsets_topic_name)) {
      offsets_partitions = static_cast<std::int32_t>(offsets->partitions.size());
    }
    return {.coordinator_epoch = leader_epoch,
            .transaction_version = context_.settings.transaction_version,
            .new_producer_id = new_producer_id,
            .partition_exists = partition_exists,
            .offsets_topic_num_partitions = offsets_partitions,
            .transaction_max_timeout_ms = context_.settings.transaction_max_timeout_ms,
            .seed = context_.random.next()};
  }

  static error_code outcome_in(const write_txn_markers_response_view* response) {
    if (response == nullptr) return error_code::network_exception;
    for (const auto marker : response->markers) {
      for (const auto topic : marker.topics) {
        if (!topic.partitions.empty()) return topic.partitions.front().error_code;
      }
    }
    return error_code::network_exception;
  }

  bool send_next_marker(const shard_pointer& one) {
    const std::optional<marker_write> write = one->coordinator->next_marker();
    if (!write) return false;
    const auto report = [this, target = std::weak_ptr(one), id = write->id](error_code outcome) {
      hosted.update(target, [&](transaction_coordinator& coordinator) {
        coordinator.on_marker_stored(id, outcome, context_.now);
      });
    };
    const auto* partition =
        find_partition(context_.find_topic(write->partition.topic), write->partition.partition);
    if (partition == nullptr || context_.find_broker(partition->leader) == nullptr) {
      report(error_code::not_leader_or_follower);
      return true;
    }
    const transaction_marker& marker = write->marker;
    write_txn_markers_request request;
    request.markers.push_back(
        {.producer_id = marker.producer_id,
         .producer_epoch = marker.producer_epoch,
         .transaction_result = marker.is_commit,
         .topics = {{write->partition.topic, {write->partition.partition}}},
         .coordinator_epoch = marker.coordinator_epoch,
         .transaction_version = static_cast<std::int8_t>(write->transaction_version)});
    calls_.send(partition->leader, api_version{2}, request,
                [report](const auto* response) { report(outcome_in(response)); });
    return true;
  }

  broker_context& context_;
  coordinator_routing<transaction_coordinator> routing_;
  peer_calls& calls_;
};

}  // namespace KWIRE_NAMESPACE::detail
