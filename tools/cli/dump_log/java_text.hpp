// Values as Java spells them.
#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <kwire/core/byte_buffer.hpp>

namespace kwire::cli::dump_log {

/// Bytes that Java reads as UTF-8, with U+FFFD for each bad sequence.
struct as_string {
  std::string_view bytes;
};

inline void append(byte_buffer& out, std::string_view text) {
  out.append(text);
}

template <std::integral Number>
void append(byte_buffer& out, Number number) {
  if constexpr (std::same_as<Number, bool>) {
    out.append(number ? std::string_view("true") : std::string_view("false"));
  } else {
    constexpr std::size_t most_digits = 20;
    out.resize(out.size() + most_digits);
    const char* end = std::to_chars(out.end() - most_digits, out.end(), number).ptr;
    out.resize(static_cast<std::size_t>(end - out.data()));
  }
}

/// As an `OptionalLong`.
void append(byte_buffer& out, std::optional<std::int64_t> number);
void append(byte_buffer& out, as_string text);

template <class... Parts>
void print(byte_buffer& out, const Parts&... parts) {
  (append(out, parts), ...);
}

template <class... Parts>
std::string joined(const Parts&... parts) {
  byte_buffer text;
  print(text, parts...);
  return std::string(text.view());
}

/// As `Double.toString`, for a finite number.
std::string double_text(double value);

/// As `String.hashCode`.
std::uint32_t string_hash(std::string_view text);

/// As `Long.parseLong` or `Integer.parseInt`.
template <std::integral Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace kwire::cli::dump_log
