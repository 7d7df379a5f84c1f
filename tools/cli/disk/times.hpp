// Times as people type them.
#pragma once

#include <cstdint>
#include <string>

namespace kwire::cli {

/// Milliseconds since 1970, or an ISO 8601 date with an optional time and zone; UTC by default.
/// Throws a `usage_failure`.
std::int64_t parse_time(const std::string& text);

}  // namespace kwire::cli
