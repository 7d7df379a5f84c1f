// Splits text at separators, piece by piece.
#pragma once

#include <string_view>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Removes from `text` what stands before the first of `separators`, and that separator too.
constexpr std::string_view take_until(std::string_view& text,
                                      std::string_view separators) noexcept {
  const std::string_view piece = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(piece.size() < text.size() ? piece.size() + 1 : piece.size());
  return piece;
}

}  // namespace KWIRE_NAMESPACE::detail
