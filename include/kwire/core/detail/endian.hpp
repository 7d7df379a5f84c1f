// Big-endian integers at any alignment. Nothing here checks bounds.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Swaps between this machine's byte order and big-endian, in either direction.
template <class Unsigned>
KWIRE_INLINE constexpr Unsigned big_endian(Unsigned bits) noexcept {
  if constexpr (sizeof bits == 1 || std::endian::native == std::endian::big) {
    return bits;
#if defined(__GNUC__)
  } else if constexpr (sizeof bits == 2) {
    return __builtin_bswap16(bits);
  } else if constexpr (sizeof bits == 4) {
    return __builtin_bswap32(bits);
  } else if constexpr (sizeof bits == 8) {
    return __builtin_bswap64(bits);
#endif
  } else {
    Unsigned swapped = 0;
    for (std::size_t i = 0; i < sizeof bits; ++i) {
      swapped = static_cast<Unsigned>((swapped << 8) | ((bits >> (8 * i)) & 0xff));
    }
    return swapped;
  }
}

/// Reads an integer, or an enum over one.
template <class Integer>
KWIRE_INLINE constexpr Integer load(const char* from) noexcept {
  std::make_unsigned_t<Integer> bits = 0;
  if (std::is_constant_evaluated()) {
    std::uint64_t wide = 0;
    for (std::size_t i = 0; i < sizeof bits; ++i) {
      wide = (wide << 8) | static_cast<unsigned char>(from[i]);
    }
    return static_cast<Integer>(static_cast<decltype(bits)>(wide));
  }
  std::memcpy(&bits, from, sizeof bits);
  return static_cast<Integer>(big_endian(bits));
}

/// Writes an integer, or an enum over one, and returns the byte after it.
template <class Integer>
KWIRE_INLINE constexpr char* store(char* to, Integer value) noexcept {
  auto bits = static_cast<std::make_unsigned_t<Integer>>(value);
  if (std::is_constant_evaluated()) {
    for (std::size_t i = sizeof bits; i-- > 0;) *to++ = static_cast<char>(bits >> (8 * i));
    return to;
  }
  bits = big_endian(bits);
  // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a sink has made room before this.
  std::memcpy(to, &bits, sizeof bits);
  return to + sizeof bits;
}

}  // namespace KWIRE_NAMESPACE::detail
