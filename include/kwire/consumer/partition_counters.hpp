// What a consumer has done with one partition.
#pragma once

#include <cstdint>
#include <optional>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

/// The counts start when the partition is assigned. Later releases may add members.
struct partition_counters {
  std::uint64_t records = 0;        ///< Taken by the handler.
  std::uint64_t bytes = 0;          ///< Of the batches that were fetched, as they were sent.
  std::uint64_t retries = 0;        ///< Requests for it that failed, and were made again.
  std::uint64_t errors = 0;         ///< Those for `take_errors`.
  std::uint64_t offset_resets = 0;  ///< How often `auto_offset_reset` has chosen its position.
  std::uint64_t in_flight = 0;      ///< Records that wait for `mark_done`.
  /// How many offsets `position` is short of `end_offset`, once both are known.
  std::optional<std::int64_t> lag = {};
};

}  // namespace KWIRE_NAMESPACE
