// UTF-8, which Kafka's strings are meant to be, and the UTF-16 that Java holds them in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

inline constexpr std::uint32_t replacement_character = 0xfffd;

constexpr bool is_surrogate(std::uint32_t unit) noexcept {
  return unit >= 0xd800 && unit <= 0xdfff;
}

/// Whether UTF-16 needs two units for this character.
constexpr bool needs_surrogates(std::uint32_t code) noexcept {
  return code >= 0x10000;
}
constexpr std::uint32_t high_surrogate(std::uint32_t code) noexcept {
  return 0xd800 + ((code - 0x10000) >> 10);
}
constexpr std::uint32_t low_surrogate(std::uint32_t code) noexcept {
  return 0xdc00 + (code & 0x3ff);
}
constexpr std::uint32_t join_surrogates(std::uint32_t high, std::uint32_t low) noexcept {
  return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

struct utf8_character {
  std::uint32_t code = replacement_character;
  std::size_t size = 1;
  bool is_valid = false;
};

/// The first character of `text`, which is not empty. Bad bytes give U+FFFD, and are grouped as
/// Java groups them, since that decides Kafka's hashes.
constexpr utf8_character first_character(std::string_view text) noexcept {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1, true};
  if (lead < 0xc2 || lead > 0xf4) return {};

  const std::size_t size = lead < 0xe0 ? 2 : (lead < 0xf0 ? 3 : 4);
  // The second byte rules out padded forms, and numbers past U+10FFFF.
  unsigned least = lead == 0xe0 ? 0xa0 : (lead == 0xf0 ? 0x90 : 0x80);
  unsigned most = lead == 0xf4 ? 0x8f : 0xbf;
  std::uint32_t code = lead & (0x7fU >> size);
  for (std::size_t taken = 1; taken < size; ++taken) {
    if (taken == text.size()) return {.size = taken};
    const auto byte = static_cast<unsigned char>(text[taken]);
    if (byte < least || byte > most) return {.size = taken};
    code = code << 6 | (byte & 0x3fU);
    least = 0x80;
    most = 0xbf;
  }
  if (is_surrogate(code)) return {.size = size};
  return {code, size, true};
}

inline void append_utf8(std::string& text, std::uint32_t code) {
  if (code < 0x80) return text.push_back(static_cast<char>(code));
  const int following = code < 0x800 ? 1 : (needs_surrogates(code) ? 3 : 2);
  const std::uint32_t lead_bits = 0xff80U >> following;
  text += static_cast<char>(lead_bits | code >> (6 * following));
  for (int left = following - 1; left >= 0; --left) {
    text += static_cast<char>(0x80 | ((code >> (6 * left)) & 0x3f));
  }
}

}  // namespace KWIRE_NAMESPACE::detail
