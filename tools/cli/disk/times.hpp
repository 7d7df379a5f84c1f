// Times as people type them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kwire::cli {

/// Milliseconds since 1970, or an ISO 8601 date with an optional time and zone; UTC by default.
/// Throws a `usage_failure`.
std::int64_t parse_time(const std::string& text);

/// A remark on a number that, as milliseconds, is before March 1973 or after the year 5000.
std::optional<std::string> doubt_about_unit(const std::string& text);

}  // namespace kwire::cli
