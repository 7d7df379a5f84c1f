// WriteTxnMarkers: ends transactions in the partitions that this broker leads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/broker/detail/appender.hpp>
#include <kwire/broker/detail/coordinator_routing.hpp>
#include <kwire/broker/detail/transaction_check.hpp>
#include <kwire/group/coordinator.hpp>
#include <kwire/messages/write_txn_markers.hpp>
#include <kwire/record/control.hpp>
#include <kwire/replication/idempotence.hpp>

namespace KWIRE_NAMESPACE::detail {

class marker_requests {
 public:
  marker_requests(broker_context& context, appender& writer, transaction_check& check,
                  hosted_coordinators<group_coordinator>& groups) noexcept
      : context_(context), appender_(writer), check_(check), groups_(groups) {}

  void answer(const reply_address& reply, const write_txn_markers_request_view& request) {
    const auto whole = gather_for<write_txn_markers_response>(context_, reply);
    whole->message = blank_response(request);
    // The response has its final shape, so the places of its codes stay.
    auto marker_answer = whole->message.markers.begin();
    for (const auto marker : request.markers) {
      auto topic_answer = (marker_answer++)->topics.begin();
      for (const auto topic : marker.topics) {
        for (auto& answer : (topic_answer++)->partitions) {
          ++whole->missing_parts;
          write(marker, topic.name, answer.partition_index, [whole, &answer](error_code code) {
            answer.error_code = code;
            whole->finish_part();
          });
        }
      }
    }
    whole->finish_part();
  }

 private:
  static write_txn_markers_response blank_response(const write_txn_markers_request_view& request) {
    write_txn_markers_response response;
    for (const auto marker : request.markers) {
      auto& topics = response.markers.emplace_back().topics;
      response.markers.back().producer_id = marker.producer_id;
      for (const auto topic : marker.topics) {
        topics.push_back({.name = std::string(topic.name)});
        for (const std::int32_t index : topic.partition_indexes) {
          topics.back().partitions.push_back({.partition_index = index});
        }
      }
    }
    return response;
  }

  void write(const write_txn_markers_request_marker_view& asked, std::string_view topic,
             std::int32_t index, appender::on_done done) {
    const auto target = context_.lead(context_.find_topic(topic), index);
    if (!target) return done(target.error().code);
    if (asked.producer_id < 0 || asked.producer_epoch < 0) return done(error_code::invalid_request);
    const transaction_marker marker{.timestamp = context_.timestamp,
                                    .producer_id = asked.producer_id,
                                    .producer_epoch = asked.producer_epoch,
                                    .is_commit = asked.transaction_result,
                                    .coordinator_epoch = asked.coordinator_epoch};
    const error_code code =
        check_transaction_marker(target->log->producers(), marker, asked.transaction_version);
    if (code != error_code::none) return done(code);

    if (topic == offsets_topic_name) {
      const auto shard = groups_.find(index);
      // It is still loading, and would miss the marker.
      if (!shard || !shard->coordinator) return done(error_code::not_leader_or_follower);
      done = [this, marker, home = std::weak_ptr(shard),
              then = std::move(done)](error_code stored) {
        groups_.update(home, [&](group_coordinator& coordinator) {
          if (stored != error_code::none) return;
          coordinator.on_transaction_ended(marker.producer_id, marker.is_commit, context_.now);
        });
        then(stored);
      };
    }
    byte_buffer batch;
    write_transaction_marker(batch, marker).value();
    check_.on_marker(marker.producer_id);
    appender_.replicate(*target, std::move(batch), std::move(done));
  }

  broker_context& context_;
  appender& appender_;
  transaction_check& check_;
  hosted_coordinators<group_coordinator>& groups_;
};

}  // namespace KWIRE_NAMESPACE::detail
