// A double as decimal text. `std::to_chars` would do, but macOS has it only from 13.3 on.
#pragma once

#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Replaces the locale's decimal separator, which may be a comma or several bytes.
inline std::string with_decimal_point(std::string_view number) {
  std::string text;
  for (const char each : number) {
    if (std::string_view("0123456789+-e").find(each) != std::string_view::npos) {
      text += each;
    } else if (!text.ends_with('.')) {
      text += '.';
    }
  }
  return text;
}

/// The fewest rounded digits that read back as `value`, which must be finite. It has an exponent
/// only if that is shorter.
inline std::string shortest_decimal(double value) {
  constexpr int enough_for_any = 16;
  char scientific[40];
  int precision = 0;
  for (;; ++precision) {
    std::snprintf(scientific, sizeof scientific, "%.*e", precision, value);
    const double read = std::strtod(scientific, nullptr);
    const bool is_exact = std::bit_cast<std::uint64_t>(read) == std::bit_cast<std::uint64_t>(value);
    if (is_exact || precision == enough_for_any) break;
  }
  const auto exponent =
      static_cast<int>(std::strtol(std::strchr(scientific, 'e') + 1, nullptr, 10));

  char fixed[40];
  const int decimals = precision > exponent ? precision - exponent : 0;
  const int fixed_size = std::snprintf(fixed, sizeof fixed, "%.*f", decimals, value);
  const bool is_fixed = fixed_size <= static_cast<int>(std::strlen(scientific));
  return with_decimal_point(is_fixed ? fixed : scientific);
}

}  // namespace KWIRE_NAMESPACE::detail
