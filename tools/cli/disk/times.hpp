// Times as people type and read them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <kwire/core/byte_buffer.hpp>

namespace kwire::cli {

/// Milliseconds since 1970, or an ISO 8601 date with an optional time and zone; UTC by default.
/// Throws a `usage_failure`.
std::int64_t parse_time(const std::string& text);

/// A remark on a number that, as milliseconds, is before March 1973 or after the year 5000.
std::optional<std::string> doubt_about_unit(const std::string& text);

/// Such as `2024-05-17T09:30:00.000Z`. Before 1970 or after 9999, the number itself.
void append_time(byte_buffer& out, std::int64_t milliseconds);

}  // namespace kwire::cli
