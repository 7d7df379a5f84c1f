// What the two gzip codecs know of the format.
#pragma once

#include <cstddef>
#include <string_view>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

inline constexpr std::size_t gzip_header_size = 10;

/// Whether Java would read on into these bytes after a member, rather than ignore them.
constexpr bool starts_gzip_member(std::string_view bytes) noexcept {
  return bytes.size() >= gzip_header_size && bytes.starts_with("\x1f\x8b\x08");
}

}  // namespace KWIRE_NAMESPACE::detail
