// A record as a test reads it from a test cluster.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

/// A copy of a stored record.
struct test_record {
  std::int64_t offset = -1;               ///< Its place in the partition.
  std::int64_t timestamp = -1;            ///< In milliseconds since 1970.
  std::optional<std::string> key = {};    ///< Nothing if it is null.
  std::optional<std::string> value = {};  ///< Nothing for a tombstone.
  /// Each key with its value, in order.
  std::vector<std::pair<std::string, std::optional<std::string>>> headers = {};

  friend bool operator==(const test_record&, const test_record&) = default;
};

}  // namespace KWIRE_NAMESPACE
