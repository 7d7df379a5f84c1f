// What the transactions of a coordinator share: settings, clocks, and the queues of what goes out.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/cluster/backoff.hpp>
#include <kwire/cluster/detail/write_queue.hpp>
#include <kwire/cluster/topic_name.hpp>
#include <kwire/core/limits.hpp>
#include <kwire/log/detail/saturating.hpp>
#include <kwire/transaction/detail/coordinator/records.hpp>
#include <kwire/transaction/detail/coordinator/responses.hpp>

namespace KWIRE_NAMESPACE::detail {

/// What waits for a record to be stored. Its transaction stays until then.
struct unstored_change {
  coordinated_transaction* transaction = nullptr;
  std::optional<stored_transaction> next = {};  ///< Nothing for a tombstone.
  change_asker asker = {};
  bool is_fence = false;  ///< The coordinator aborts, and not the producer.
};

/// What waits for a marker to be stored. Its transaction stays until then.
struct unstored_marker {
  coordinated_transaction* transaction = nullptr;
  topic_partition partition = {};
};

struct transaction_context {
  explicit transaction_context(transaction_coordinator_settings chosen)
      : settings(std::move(chosen)),
        // With no wait at all, `advance` would try for ever to get a producer id.
        waits((std::max)(settings.retry_backoff_ms, std::chrono::milliseconds(1)),
              (std::max)(settings.retry_backoff_max_ms, std::chrono::milliseconds(1)),
              settings.seed) {}

  transaction_coordinator_settings settings;
  backoff waits;
  time_point now = {};
  wall_clock clock;
  std::int64_t highest_producer_id = -1;

  std::deque<transaction_coordinator_response> responses;
  write_queue<coordinator_write, unstored_change> writes;
  write_queue<marker_write, unstored_marker> markers;

  /// By transactional id. Timeouts count from stored timestamps, and so go by the wall clock.
  std::set<std::pair<std::int64_t, std::string_view>> timeouts;
  std::set<std::pair<time_point, std::string_view>> retries;

  [[nodiscard]] std::int64_t timestamp() const noexcept { return clock.at(now); }

  void answer(const change_asker& asker, const change_outcome& outcome) {
    if (!asker.response) return;
    asker.response->fill(asker.part, outcome);
    if (asker.response->is_ready()) responses.push_back(asker.response->take());
  }

  [[nodiscard]] std::optional<std::int64_t> new_producer_id() {
    if (settings.new_producer_id) return settings.new_producer_id();
    if (highest_producer_id == INT64_MAX) return std::nullopt;
    return ++highest_producer_id;
  }

  [[nodiscard]] bool partition_exists(std::string_view topic, std::int32_t partition) const {
    if (partition < 0 || !check_topic_name(topic)) return false;
    return !settings.partition_exists || settings.partition_exists(topic, partition);
  }

  /// Gives false, and writes nothing, for a change that no record can hold.
  [[nodiscard]] bool write(unstored_change change) {
    coordinated_transaction& changed = *change.transaction;
    byte_buffer bytes;
    nullable<bytes_view> value = null;
    if (change.next) {
      if (change.next->producer_id < 0 || change.next->epoch < 0) return false;
      if (!encode_transaction(bytes, *change.next, settings.transaction_version)) return false;
      value = bytes.view();
    }
    std::optional<byte_buffer> batch = transaction_batch(changed.id, value, timestamp());
    if (!batch) return false;
    const bool grows = change.next && change.next->status == stored_status::ongoing;
    if (grows && !leaves_room_to_end(*batch)) return false;
    changed.is_writing = true;
    writes.push({.batch = std::move(*batch), .transactional_id = std::string(changed.id)},
                std::move(change));
    return true;
  }

  /// Failures that come during the wait, as those of a transaction's other markers, count as one.
  void retry_later(coordinated_transaction& failed) {
    if (failed.awaits_retry) return;
    failed.awaits_retry = true;
    failed.retries.fail(waits, now);
    retries.emplace(failed.retries.allowed_at(), failed.id);
  }

  void stop_waiting(coordinated_transaction& waiting) {
    waiting.awaits_retry = false;
    retries.erase({waiting.retries.allowed_at(), waiting.id});
  }

  /// Brings its entry among the timeouts up to date.
  void schedule(coordinated_transaction& changed) {
    const std::optional<std::int64_t> due = timeout_of(changed);
    if (due == changed.scheduled) return;
    if (changed.scheduled) timeouts.erase({*changed.scheduled, changed.id});
    if (due) timeouts.emplace(*due, changed.id);
    changed.scheduled = due;
  }

 private:
  /// The record that ends a transaction may have two more tags, and it must fit too.
  [[nodiscard]] bool leaves_room_to_end(const byte_buffer& batch) const noexcept {
    constexpr std::size_t room = 32;
    return batch.size() + room <= (std::min)(settings.message_max_bytes, limits().max_frame_size);
  }

  /// When to abort the open transaction, or else to forget the id.
  [[nodiscard]] std::optional<std::int64_t> timeout_of(const coordinated_transaction& named) const {
    const stored_transaction& state = named.state;
    if (named.is_busy() || named.awaits_retry) return std::nullopt;
    if (state.status != stored_status::ongoing) {
      return saturating_sum(state.update_timestamp,
                            settings.transactional_id_expiration_ms.count());
    }
    // So Kafka marks a two-phase commit, which only its outside coordinator may end.
    if (state.timeout_ms == INT32_MAX) return std::nullopt;
    return saturating_sum(state.start_timestamp, std::int64_t{state.timeout_ms} + 1);
  }
};

}  // namespace KWIRE_NAMESPACE::detail
