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
  std::int64_t offset = -1;
  std::int64_t timestamp = -1;
  std::optional<std::string> key = {};
  std::optional<std::string> value = {};
  std::vector<std::pair<std::string, std::optional<std::string>>> headers = {};

  friend bool operator==(const test_record&, const test_record&) = default;
};

}  // namespace KWIRE_NAMESPACE
