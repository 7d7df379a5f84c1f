// The topic settings that shape a log on disk.
#pragma once

#include <cstdint>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

/// Each member is the Kafka setting of that name, with Kafka's default. Times are in milliseconds,
/// like the timestamps of records.
struct log_settings {
  std::int32_t segment_bytes = 1 << 30;
  std::int64_t segment_ms = 604'800'000;  ///< For jitter, give each log a slightly lower value.
  std::int32_t segment_index_bytes = 10 << 20;
  std::int32_t index_interval_bytes = 4096;
  std::int64_t retention_ms = 604'800'000;  ///< -1 for no limit.
  std::int64_t retention_bytes = -1;        ///< -1 for no limit.
  std::int64_t delete_retention_ms = 86'400'000;
  std::int64_t min_compaction_lag_ms = 0;
  std::int64_t producer_id_expiration_ms = 86'400'000;
};

}  // namespace KWIRE_NAMESPACE
