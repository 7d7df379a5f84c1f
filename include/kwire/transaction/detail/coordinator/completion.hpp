// What follows a stored change: the answer, the markers, and the record that completes them.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <kwire/transaction/detail/coordinator/context.hpp>

namespace KWIRE_NAMESPACE::detail {

enum class marker_fate : std::uint8_t { done, retry, give_up };

constexpr marker_fate fate_of_marker(error_code outcome) noexcept {
  switch (outcome) {
    case error_code::none:
    // A partition that cannot hold a marker holds nothing of the transaction either.
    case error_code::unsupported_for_message_format:
    case error_code::unsupported_version:
      return marker_fate::done;
    case error_code::unknown_topic_or_partition:
    case error_code::not_leader_or_follower:
    case error_code::not_enough_replicas:
    case error_code::not_enough_replicas_after_append:
    case error_code::request_timed_out:
    case error_code::kafka_storage_error:
    // The leader was not reached.
    case error_code::leader_not_available:
    case error_code::network_exception:
    // From a group coordinator. Kafka's leader passes these on as NOT_LEADER_OR_FOLLOWER.
    case error_code::coordinator_not_available:
    case error_code::coordinator_load_in_progress:
    case error_code::not_coordinator:
      return marker_fate::retry;
    default:
      return marker_fate::give_up;
  }
}

class completion_rules {
 public:
  completion_rules(transaction_context& context, coordinated_transaction& named) noexcept
      : context_(context), named_(named), state_(named.state) {}

  /// For any write but a stored tombstone. One that failed changes nothing.
  void finish_write(unstored_change change, error_code outcome) {
    named_.is_writing = false;
    if (outcome != error_code::none) {
      if (!change.asker.response) context_.retry_later(named_);
      return context_.answer(change.asker, {code_after_failed_write(outcome)});
    }
    state_ = std::move(*change.next);
    named_.completion.reset();
    named_.retries.succeed();
    context_.stop_waiting(named_);
    if (state_.is_prepared()) begin_markers();
    context_.answer(change.asker, success(change.is_fence));
  }

  /// For a transaction that is stored as prepared. Its outcome can no longer change.
  void begin_markers() {
    named_.has_unstored_fence = false;
    named_.completion = completed();
    for (const auto& joined : state_.partitions) named_.unsent_markers.push_back(joined.first);
    resume();
  }

  void finish_marker(topic_partition partition, error_code outcome) {
    switch (fate_of_marker(outcome)) {
      case marker_fate::done:
        state_.partitions.erase(partition);
        return complete_if_marked();
      case marker_fate::retry:
        named_.unsent_markers.push_back(std::move(partition));
        return context_.retry_later(named_);
      case marker_fate::give_up:
        return;  // The partition stays, and so the transaction stays prepared.
    }
  }

  /// Sends whatever a prepared transaction lacks.
  void resume() {
    for (topic_partition& partition : std::exchange(named_.unsent_markers, {})) {
      if (context_.partition_exists(partition.topic, partition.partition)) {
        send_marker(std::move(partition));
      } else {
        state_.partitions.erase(partition);
      }
    }
    complete_if_marked();
  }

 private:
  [[nodiscard]] change_outcome success(bool is_fence) const noexcept {
    // The next producer asks again, once the markers are written.
    if (is_fence) return {error_code::concurrent_transactions};
    if (!named_.completion) return {error_code::none, state_.producer_id, state_.epoch};
    if (state_.client_version < epoch_per_transaction) return {};
    return {error_code::none, named_.completion->producer_id, named_.completion->epoch};
  }

  [[nodiscard]] bool commits() const noexcept {
    return state_.status == stored_status::prepare_commit;
  }

  [[nodiscard]] stored_transaction completed() const {
    const bool changes_id =
        state_.client_version >= epoch_per_transaction && state_.next_producer_id >= 0;
    return {.producer_id = changes_id ? state_.next_producer_id : state_.producer_id,
            .previous_producer_id = state_.producer_id,
            .epoch = changes_id ? std::int16_t{0} : state_.epoch,
            .last_epoch = state_.last_epoch,
            .timeout_ms = state_.timeout_ms,
            .status = commits() ? stored_status::complete_commit : stored_status::complete_abort,
            .start_timestamp = state_.start_timestamp,
            .update_timestamp = context_.timestamp(),
            .client_version = state_.client_version};
  }

  void send_marker(topic_partition partition) {
    marker_write write{.partition = partition,
                       .marker = {.timestamp = context_.timestamp(),
                                  .producer_id = state_.producer_id,
                                  .producer_epoch = state_.epoch,
                                  .is_commit = commits(),
                                  .coordinator_epoch = context_.settings.coordinator_epoch},
                       .transaction_version = state_.client_version};
    context_.markers.push(std::move(write), {&named_, std::move(partition)});
  }

  void complete_if_marked() {
    if (!state_.partitions.empty()) return;
    if (!context_.write({&named_, named_.completion})) context_.retry_later(named_);
  }

  transaction_context& context_;
  coordinated_transaction& named_;
  stored_transaction& state_;
};

}  // namespace KWIRE_NAMESPACE::detail
