// What passes between an accumulator and a sender: batches, and their results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/time.hpp>
#include <kwire/cluster/topic_partition.hpp>
#include <kwire/producer/producer_record.hpp>
#include <kwire/record/batch_builder.hpp>

namespace KWIRE_NAMESPACE {

/// Records for one partition, on their way.
struct pending_batch {
  topic_partition destination = {};
  batch_builder records{};
  std::vector<std::uint64_t> tokens = {};  ///< One for each record.
  time_point created_at = {};              ///< `delivery_timeout_ms` counts from here.
  std::size_t reserved = 0;                ///< Its share of the accumulator's `buffer_memory`.
};

/// What became of one batch.
struct batch_result {
  pending_batch batch = {};  ///< Give it to the accumulator's `recycle`.
  /// -1 after a failure, with acks=0, and for a repeat whose offset the broker has forgotten.
  std::int64_t base_offset = -1;
  std::int64_t log_append_time = -1;       ///< -1 unless the broker stamps this topic's records.
  std::optional<client_error> error = {};  ///< Nothing on success.
  /// By index, the records that the broker blames for `error`.
  std::map<std::size_t, client_error> record_errors = {};
  /// Beside an error: an attempt may have reached the log, so sending again may make duplicates.
  bool may_be_written = false;

  /// Calls `on_result` with the `record_result` of each record, in order.
  template <class OnResult>
  void for_each_record(OnResult&& on_result) const {
    record_result each{.topic = batch.destination.topic,
                       .partition = batch.destination.partition,
                       .log_append_time = log_append_time,
                       .may_be_written = may_be_written};
    for (std::size_t index = 0; index < batch.tokens.size(); ++index) {
      each.token = batch.tokens[index];
      if (error) {
        const auto blamed = record_errors.find(index);
        each.error = blamed == record_errors.end() ? &*error : &blamed->second;
      } else if (base_offset >= 0) {
        each.offset = detail::wrapping_sum(base_offset, static_cast<std::int64_t>(index));
      }
      on_result(static_cast<const record_result&>(each));
    }
  }
};

}  // namespace KWIRE_NAMESPACE
