// The versions that a program speaks.
#pragma once

#include <span>

#include <kwire/core/result.hpp>
#include <kwire/messages/api_key.hpp>
#include <kwire/schema/api_version.hpp>

namespace KWIRE_NAMESPACE {

/// The versions of one API that a program speaks. A program names its own ranges, and never "all
/// that kwire knows": a new version can change what a message means, and upgrading kwire must not
/// move a program onto one.
struct api_range {
  /// The versions of `api` from `min` to `max`, both included.
  constexpr api_range(api_key api, std::int16_t min, std::int16_t max) noexcept
      : key(api), versions{min, max} {}
  /// The versions of `api` that are in `range`.
  constexpr api_range(api_key api, version_range range) noexcept : key(api), versions(range) {}

  api_key key;
  version_range versions;

  friend constexpr bool operator==(const api_range&, const api_range&) = default;
};

/// The versions that `ranges` name for `key`: the first entry's, or none.
constexpr version_range versions_of(std::span<const api_range> ranges, api_key key) noexcept {
  for (const api_range& range : ranges) {
    if (range.key == key) return range.versions;
  }
  return no_versions;
}

}  // namespace KWIRE_NAMESPACE
