// The version of a message, and ranges of versions.
#pragma once

#include <compare>
#include <cstdint>

#include <kwire/core/detail/text_stream.hpp>

namespace KWIRE_NAMESPACE {

/// The version of a message. It is a type of its own, so that it is never swapped with a key or a
/// correlation id.
struct api_version {
  std::int16_t value = 0;

  constexpr api_version() noexcept = default;
  /// Takes any number. Calls that use the version refuse one that they do not know.
  constexpr explicit api_version(std::int16_t number) noexcept : value(number) {}

  friend constexpr bool operator==(api_version, api_version) = default;
  friend constexpr std::strong_ordering operator<=>(api_version, api_version) = default;
};

/// Prints the version's number.
template <detail::text_stream Stream>
Stream& operator<<(Stream& stream, api_version version) {
  return detail::print_to(stream, version.value);
}

/// The versions from `min` to `max`, both included. Left out, `max` has no bound.
struct version_range {
  std::int16_t min = 0;
  std::int16_t max = INT16_MAX;

  [[nodiscard]] constexpr bool empty() const noexcept { return min > max; }
  /// Whether `version` is in the range.
  [[nodiscard]] constexpr bool contains(api_version version) const noexcept {
    return min <= version.value && version.value <= max;
  }

  friend constexpr bool operator==(version_range, version_range) = default;
};

/// The empty range.
inline constexpr version_range no_versions{0, -1};

/// The versions that are in both ranges.
constexpr version_range intersect(version_range left, version_range right) noexcept {
  const version_range both{left.min > right.min ? left.min : right.min,
                           left.max < right.max ? left.max : right.max};
  return both.empty() ? no_versions : both;
}

}  // namespace KWIRE_NAMESPACE
