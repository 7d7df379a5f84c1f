// Arithmetic on timestamps, which come from producers and so can be anything.
#pragma once

#include <cstdint>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

constexpr std::int64_t saturating_sum(std::int64_t left, std::int64_t right) noexcept {
  if (right > 0 && left > INT64_MAX - right) return INT64_MAX;
  if (right < 0 && left < INT64_MIN - right) return INT64_MIN;
  return left + right;
}

constexpr std::int64_t saturating_difference(std::int64_t left, std::int64_t right) noexcept {
  if (right < 0 && left > INT64_MAX + right) return INT64_MAX;
  if (right > 0 && left < INT64_MIN + right) return INT64_MIN;
  return left - right;
}

}  // namespace KWIRE_NAMESPACE::detail
