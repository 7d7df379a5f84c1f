// What a read of a partition's log takes and gives, wherever the log is kept.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

/// How much one read of a log gives.
struct log_read_options {
  /// Of all the batches together.
  std::size_t max_bytes = std::size_t{1} << 20;
  /// Only batches that end below it: a high watermark, or a last stable offset.
  std::int64_t end_offset = INT64_MAX;
  /// Whether the first batch is given even if it is larger than `max_bytes`.
  bool at_least_one_batch = true;
};

/// A record that `find_by_time` found, with the epoch of its batch.
struct timestamped_offset {
  std::int64_t offset = -1;
  std::int64_t timestamp = -1;
  std::int32_t leader_epoch = -1;

  friend constexpr bool operator==(const timestamped_offset&, const timestamped_offset&) = default;
};

}  // namespace KWIRE_NAMESPACE
