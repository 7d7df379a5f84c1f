// What a ListOffsets request takes in place of a time.
#pragma once

#include <cstdint>

namespace kwire::inline v1 {

/// Asks for the end of a partition.
inline constexpr std::int64_t latest_timestamp = -1;
/// Asks for its start.
inline constexpr std::int64_t earliest_timestamp = -2;

}  // namespace kwire::inline v1
