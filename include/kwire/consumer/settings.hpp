// The settings of a consumer, with Kafka's names and defaults.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include <kwire/core/limits.hpp>

namespace KWIRE_NAMESPACE {

/// Where to start without an offset, or with one that the partition does not have.
enum class offset_reset : std::uint8_t { latest, earliest, none };

/// Under `read_committed`, records of open and of aborted transactions are not given.
enum class isolation_level : std::uint8_t { read_uncommitted, read_committed };

/// Each means what it does in the Java client, unless it says otherwise.
struct consumer_settings {
  offset_reset auto_offset_reset = offset_reset::latest;
  kwire::isolation_level isolation_level = kwire::isolation_level::read_uncommitted;
  std::int32_t fetch_min_bytes = 1;
  std::int32_t fetch_max_bytes = 50 << 20;
  std::int32_t max_partition_fetch_bytes = 1 << 20;
  std::chrono::milliseconds fetch_max_wait_ms{500};
  /// Lets the leader pass the consumer on to a replica in this rack.
  std::string client_rack = {};
  /// How long such a replica is used before the leader is asked again.
  std::chrono::milliseconds metadata_max_age_ms{300'000};
  std::chrono::milliseconds request_timeout_ms{30'000};
  /// A partition that no broker serves for this long is reported.
  std::chrono::milliseconds default_api_timeout_ms{60'000};
  std::chrono::milliseconds retry_backoff_ms{100};
  std::chrono::milliseconds retry_backoff_max_ms{1000};
  kwire::limits limits = {};  ///< For decompressing a batch.
  std::uint64_t seed = 0;     ///< For the jitter of the backoff.
  /// Each record that the handler takes is in flight until `mark_done`. No commit passes it before,
  /// and a revocation waits for it. Java has no such setting.
  bool enable_mark_done = false;
};

}  // namespace KWIRE_NAMESPACE
