// Where a produced record has gone.
#pragma once

#include <cstdint>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

/// A record that the broker has acknowledged.
struct stored_record {
  std::int32_t partition = 0;  ///< Of the record's topic.
  /// -1 with acks=0, and for a repeat whose offset the broker has forgotten.
  std::int64_t offset = -1;
  std::int64_t log_append_time = -1;  ///< -1 unless the broker stamps this topic's records.
};

}  // namespace KWIRE_NAMESPACE
