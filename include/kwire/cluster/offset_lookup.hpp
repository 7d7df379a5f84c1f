// What a ListOffsets request takes in place of a time.
#pragma once

#include <cstdint>

#include <kwire/messages/constants.hpp>

namespace KWIRE_NAMESPACE {

/// Asks for the end of a partition.
inline constexpr std::int64_t latest_timestamp = offset_spec::latest;
/// Asks for the start of a partition.
inline constexpr std::int64_t earliest_timestamp = offset_spec::earliest;

}  // namespace KWIRE_NAMESPACE
