// How Kafka trims the value of a setting, or a word of a filter.
#pragma once

#include <string_view>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

/// As Java's `String.trim`, it takes control characters for spaces too.
constexpr std::string_view trimmed(std::string_view text) noexcept {
  const auto is_space = [](char symbol) { return static_cast<unsigned char>(symbol) <= ' '; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace KWIRE_NAMESPACE::detail
