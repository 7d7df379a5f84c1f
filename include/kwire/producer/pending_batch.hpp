// What passes between the parts of a producer: records, batches of them, and their results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/time.hpp>
#include <kwire/cluster/topic_partition.hpp>
#include <kwire/producer/partitioners.hpp>
#include <kwire/record/batch_builder.hpp>

namespace kwire::inline v1 {

/// Borrows its bytes. They are copied when it is accepted.
struct producer_record {
  bytes_view topic = {};
  std::int32_t partition = any_partition;
  std::int64_t timestamp = -1;  ///< Milliseconds since 1970, or -1 for none.
  nullable<bytes_view> key = {};
  nullable<bytes_view> value = {};
  record_header_range headers = {};
  std::uint64_t token = 0;  ///< Any number of the caller's. It comes back in the result.
};

/// What became of one record. It borrows, and is valid during the call that it is passed to.
struct record_result {
  std::uint64_t token = 0;
  std::string_view topic = {};
  std::int32_t partition = 0;
  /// -1 after a failure, with acks=0, and for a repeat whose offset the broker has forgotten.
  std::int64_t offset = -1;
  std::int64_t log_append_time = -1;    ///< -1 unless the broker stamps this topic's records.
  const client_error* error = nullptr;  ///< Null on success.
  /// Beside an error: an attempt may have reached the log, so sending again may make a duplicate.
  bool may_be_written = false;
};

struct pending_batch {
  topic_partition destination = {};
  batch_builder records{};
  std::vector<std::uint64_t> tokens = {};  ///< One for each record.
  time_point created_at = {};              ///< `delivery_timeout_ms` counts from here.
  std::size_t reserved = 0;                ///< Its share of `buffer_memory`.
};

/// What became of one batch. The members mean what they do in `record_result`.
struct batch_result {
  pending_batch batch = {};
  std::int64_t base_offset = -1;
  std::int64_t log_append_time = -1;
  std::optional<client_error> error = {};
  /// By index, the records that the broker blames for `error`.
  std::map<std::size_t, client_error> record_errors = {};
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

}  // namespace kwire::inline v1
