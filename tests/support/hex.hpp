// Bytes written as hex, for expectations that read like a dump.
#pragma once

#include <string>
#include <string_view>

#include <kwire/core/bytes.hpp>
#include <kwire/core/detail/precondition.hpp>

namespace kwire::test {

inline constexpr std::string_view hex_digits = "0123456789abcdef";

/// Lower-case digits; spaces are skipped.
inline std::string from_hex(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ' ') continue;
    const std::size_t high = hex_digits.find(text[i]);
    const std::size_t low = hex_digits.find(text.at(++i));
    detail::precondition(high < 16 && low < 16, "from_hex takes lower-case hex digits");
    bytes += static_cast<char>(high * 16 + low);
  }
  return bytes;
}

inline std::string to_hex(any_bytes bytes, std::string_view separator = " ") {
  std::string text;
  for (const char byte : bytes) {
    if (!text.empty()) text += separator;
    text += hex_digits[static_cast<unsigned char>(byte) / 16];
    text += hex_digits[static_cast<unsigned char>(byte) % 16];
  }
  return text;
}

}  // namespace kwire::test
