// Producer sequence numbers, which wrap from 2^31 - 1 to 0.
#pragma once

#include <cstdint>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

/// The sequence `count` records after `sequence`; before it, if `count` is negative.
[[nodiscard]] constexpr std::int32_t advance_sequence(std::int32_t sequence,
                                                      std::int64_t count) noexcept {
  const auto sum = static_cast<std::uint64_t>(sequence) + static_cast<std::uint64_t>(count);
  return static_cast<std::int32_t>(sum & INT32_MAX);
}

}  // namespace KWIRE_NAMESPACE
