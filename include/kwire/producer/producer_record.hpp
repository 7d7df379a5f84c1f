// What goes into a producer, and what comes out.
#pragma once

#include <cstdint>
#include <string_view>

#include <kwire/cluster/client_error.hpp>
#include <kwire/producer/partitioners.hpp>
#include <kwire/record/batch_builder.hpp>

namespace KWIRE_NAMESPACE {

/// A record to send. It borrows its bytes, which are copied when it is accepted.
struct producer_record {
  bytes_view topic = {};
  std::int32_t partition = any_partition;
  /// Milliseconds since 1970, or -1 for none. Without a recent one, the broker may forget the
  /// producer at any moment, and then cannot tell a retry from a new batch.
  std::int64_t timestamp = -1;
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

}  // namespace KWIRE_NAMESPACE
