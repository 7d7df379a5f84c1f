// Java's strings, doubles and optionals.
#include "dump_log/java_text.hpp"

#include <array>
#include <cmath>

#include <kwire/core/detail/unicode.hpp>

namespace kwire::cli::dump_log {

namespace {

/// It has no early exit, so that the compiler can test many bytes at once.
bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

}  // namespace

void append(byte_buffer& out, std::optional<std::int64_t> number) {
  if (!number) return out.append("OptionalLong.empty");
  print(out, "OptionalLong[", *number, "]");
}

void append(byte_buffer& out, as_string text) {
  const std::string_view bytes = text.bytes;
  if (is_ascii(bytes)) return out.append(bytes);
  std::size_t copied = 0;
  for (std::size_t at = 0; at < bytes.size();) {
    const detail::utf8_character next = detail::first_character(bytes.substr(at));
    if (!next.is_valid) {
      print(out, bytes.substr(copied, at - copied), "\xef\xbf\xbd");
      copied = at + next.size;
    }
    at += next.size;
  }
  out.append(bytes.substr(copied));
}

std::string double_text(double value) {
  const double size = std::abs(value);
  const bool is_fixed = size == 0 || (size >= 1e-3 && size < 1e7);
  const auto format = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> room{};
  const std::string text(room.data(), std::to_chars(room.begin(), room.end(), value, format).ptr);

  const std::size_t exponent = text.find('e');
  std::string digits = text.substr(0, exponent);
  if (digits.find('.') == std::string::npos) digits += ".0";
  if (is_fixed) return digits;
  return joined(digits, "E", std::stoi(text.substr(exponent + 1)));
}

std::uint32_t string_hash(std::string_view text) {
  std::uint32_t hash = 0;
  while (!text.empty()) {
    const detail::utf8_character next = detail::first_character(text);
    if (detail::needs_surrogates(next.code)) {
      hash = 31 * hash + detail::high_surrogate(next.code);
      hash = 31 * hash + detail::low_surrogate(next.code);
    } else {
      hash = 31 * hash + next.code;
    }
    text.remove_prefix(next.size);
  }
  return hash;
}

}  // namespace kwire::cli::dump_log
