// Variable-length integers: unsigned LEB128 in messages, zigzag on top of it in records.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

template <class Integer>
inline constexpr std::size_t max_varint_size = (sizeof(Integer) * 8 + 6) / 7;

template <std::signed_integral Signed>
KWIRE_INLINE constexpr auto zigzag(Signed value) noexcept {
  using bits = std::make_unsigned_t<Signed>;
  return (static_cast<bits>(value) << 1) ^ static_cast<bits>(value >> (sizeof value * 8 - 1));
}

template <std::unsigned_integral Unsigned>
KWIRE_INLINE constexpr auto unzigzag(Unsigned bits) noexcept {
  return static_cast<std::make_signed_t<Unsigned>>((bits >> 1) ^ (0 - (bits & 1)));
}

template <std::unsigned_integral Unsigned>
KWIRE_INLINE constexpr std::size_t varint_size(Unsigned value) noexcept {
  if (value < 0x80) [[likely]] {
    return 1;
  }
  return (static_cast<std::size_t>(std::bit_width(value)) + 6) / 7;
}

/// Returns the byte after the varint. The caller has made room.
template <std::unsigned_integral Unsigned>
KWIRE_INLINE constexpr char* store_varint(char* to, Unsigned value) noexcept {
  while (value >= 0x80) [[unlikely]] {
    *to++ = static_cast<char>(value | 0x80);
    value >>= 7;
  }
  *to++ = static_cast<char>(value);
  return to;
}

template <class Unsigned>
struct loaded_varint {
  const char* next;  ///< Null if the varint is cut off or too long.
  Unsigned value;
};

/// Like Kafka, accepts padding and drops the surplus bits of the last possible byte.
template <std::unsigned_integral Unsigned>
constexpr loaded_varint<Unsigned> load_varint(const char* from, const char* end) noexcept {
  Unsigned value = 0;
  for (unsigned shift = 0; shift < sizeof value * 8 && from != end; shift += 7) {
    const auto byte = static_cast<unsigned char>(*from++);
    value |= static_cast<Unsigned>(byte & 0x7f) << shift;
    if (byte < 0x80) return {from, value};
  }
  return {nullptr, 0};
}

}  // namespace KWIRE_NAMESPACE::detail
