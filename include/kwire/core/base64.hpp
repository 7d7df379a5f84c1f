// Base64: the standard alphabet for bytes in JSON, and the URL-safe one for uuids.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

inline constexpr std::string_view base64_standard =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
inline constexpr std::string_view base64_url =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

constexpr std::size_t unpadded_base64_size(std::size_t bytes) noexcept {
  return bytes / 3 * 4 + (bytes % 3 * 4 + 2) / 3;
}

/// Writes no padding. Returns the end of the text.
constexpr char* store_base64(char* to, std::string_view bytes, std::string_view alphabet) noexcept {
  const auto byte_at = [&](std::size_t i) -> std::uint32_t {
    return static_cast<unsigned char>(bytes[i]);
  };
  for (; bytes.size() >= 3; bytes.remove_prefix(3)) {
    const std::uint32_t group = (byte_at(0) << 16) | (byte_at(1) << 8) | byte_at(2);
    *to++ = alphabet[group >> 18];
    *to++ = alphabet[(group >> 12) & 63];
    *to++ = alphabet[(group >> 6) & 63];
    *to++ = alphabet[group & 63];
  }
  if (bytes.empty()) return to;
  const std::uint32_t group = (byte_at(0) << 16) | (bytes.size() == 2 ? byte_at(1) << 8 : 0);
  *to++ = alphabet[group >> 18];
  *to++ = alphabet[(group >> 12) & 63];
  if (bytes.size() == 2) *to++ = alphabet[(group >> 6) & 63];
  return to;
}

/// The value of a digit in either alphabet, or -1.
constexpr int base64_digit(char symbol) noexcept {
  if (symbol >= 'A' && symbol <= 'Z') return symbol - 'A';
  if (symbol >= 'a' && symbol <= 'z') return symbol - 'a' + 26;
  if (symbol >= '0' && symbol <= '9') return symbol - '0' + 52;
  if (symbol == '+' || symbol == '-') return 62;
  if (symbol == '/' || symbol == '_') return 63;
  return -1;
}

/// Branches on random digits would be mispredicted, so decoding looks them up.
struct base64_table {
  std::int8_t digits[256] = {};

  constexpr base64_table() noexcept {
    for (int byte = 0; byte < 256; ++byte)
      digits[byte] = static_cast<std::int8_t>(base64_digit(static_cast<char>(byte)));
  }
};
inline constexpr base64_table base64_digits{};

/// Reads either alphabet, padded or not. `to` has room for `text.size() * 3 / 4` bytes.
/// Returns how many it wrote.
constexpr result<std::size_t> load_base64(char* to, std::string_view text) noexcept {
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  std::size_t written = 0;
  std::uint32_t bits = 0;
  int held = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::int8_t digit = base64_digits.digits[static_cast<unsigned char>(text[i])];
    if (digit < 0) return error(errc::bad_syntax, "not a base64 digit").at(i);
    bits = (bits << 6) | static_cast<std::uint32_t>(digit);
    held += 6;
    if (held < 8) continue;
    held -= 8;
    to[written++] = static_cast<char>(bits >> held);
  }
  if (held == 6) return error(errc::bad_syntax, "base64 ends inside a byte").at(text.size());
  return written;
}

}  // namespace detail

/// Appends the bytes that `text` stands for, in either alphabet, padded or not. Other text gives
/// errc::bad_syntax, and leaves `out` unchanged.
constexpr result<> decode_base64(byte_buffer& out, std::string_view text) {
  const std::size_t start = out.size();
  out.resize(start + text.size() / 4 * 3 + 2);
  const result<std::size_t> written = detail::load_base64(out.data() + start, text);
  out.resize(start + written.value_or(0));
  if (!written) return written.error();
  return {};
}

}  // namespace KWIRE_NAMESPACE
