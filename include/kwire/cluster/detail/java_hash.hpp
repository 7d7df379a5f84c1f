// The hash by which Kafka picks a coordinator.
#pragma once

#include <cstdint>
#include <string_view>

#include <kwire/core/detail/unicode.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Java's `String.hashCode`, of UTF-8 text.
constexpr std::int32_t java_string_hash(std::string_view text) noexcept {
  std::uint32_t hash = 0;
  while (!text.empty()) {
    const utf8_character next = first_character(text);
    text.remove_prefix(next.size);
    if (needs_surrogates(next.code)) {
      hash = hash * 31 + high_surrogate(next.code);
      hash = hash * 31 + low_surrogate(next.code);
    } else {
      hash = hash * 31 + next.code;
    }
  }
  return static_cast<std::int32_t>(hash);
}

}  // namespace KWIRE_NAMESPACE::detail
