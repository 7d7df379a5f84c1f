// UTF-8 text as Java's strings hold it, which decides Kafka's hashes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kwire::inline v1::detail {

/// Takes one character off text that is not empty. Bad bytes give U+FFFD, grouped as in Java.
constexpr std::uint32_t take_code_point(std::string_view& text) noexcept {
  constexpr std::uint32_t replacement = 0xfffd;
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xc2 || lead > 0xf4) return replacement;

  const int following = lead < 0xe0 ? 1 : (lead < 0xf0 ? 2 : 3);
  // The second byte rules out padded forms, and numbers past U+10FFFF.
  unsigned least = lead == 0xe0 ? 0xa0 : (lead == 0xf0 ? 0x90 : 0x80);
  unsigned most = lead == 0xf4 ? 0x8f : 0xbf;
  std::uint32_t point = lead & (0x3fU >> following);
  for (int taken = 0; taken < following; ++taken) {
    if (text.empty()) return replacement;
    const auto byte = static_cast<unsigned char>(text.front());
    if (byte < least || byte > most) return replacement;
    text.remove_prefix(1);
    point = point << 6 | (byte & 0x3fU);
    least = 0x80;
    most = 0xbf;
  }
  const bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
  return is_surrogate ? replacement : point;
}

/// Java's `String.hashCode`.
constexpr std::int32_t java_string_hash(std::string_view text) noexcept {
  std::uint32_t hash = 0;
  while (!text.empty()) {
    const std::uint32_t point = take_code_point(text);
    if (point < 0x10000) {
      hash = hash * 31 + point;
    } else {
      hash = hash * 31 + 0xd800 + ((point - 0x10000) >> 10);
      hash = hash * 31 + 0xdc00 + (point & 0x3ff);
    }
  }
  return static_cast<std::int32_t>(hash);
}

}  // namespace kwire::inline v1::detail
