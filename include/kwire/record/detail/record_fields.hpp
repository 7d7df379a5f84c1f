// The varints and byte strings that a magic 2 record is made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <kwire/core/bytes.hpp>
#include <kwire/core/detail/varint.hpp>
#include <kwire/core/nullable.hpp>

namespace KWIRE_NAMESPACE::detail {

template <class Unsigned>
KWIRE_NOINLINE constexpr loaded_varint<Unsigned> load_long_varint(const char* from,
                                                                  const char* end) noexcept {
  return load_varint<Unsigned>(from, end);
}

// Each take_ function moves `next` past what it read, or returns false and leaves it.

/// The value is still in zigzag form. Nearly all varints of a record have one or two bytes.
template <class Unsigned>
KWIRE_INLINE constexpr bool take_zigzag(const char*& next, const char* end,
                                        Unsigned& bits) noexcept {
  if (next == end) [[unlikely]] {
    return false;
  }
  const Unsigned first = static_cast<unsigned char>(next[0]);
  if (first < 0x80) {
    bits = first;
    next += 1;
    return true;
  }
  if (next + 1 != end && static_cast<unsigned char>(next[1]) < 0x80) [[likely]] {
    bits = first - 0x80 + (Unsigned{static_cast<unsigned char>(next[1])} << 7);
    next += 2;
    return true;
  }
  const loaded_varint<Unsigned> loaded = load_long_varint<Unsigned>(next, end);
  if (loaded.next == nullptr) return false;
  bits = loaded.value;
  next = loaded.next;
  return true;
}

/// A length and that many bytes. Like Kafka, reads any negative length as null.
KWIRE_INLINE constexpr bool take_sized(const char*& next, const char* end,
                                       nullable<bytes_view>& bytes) noexcept {
  const char* first = next;
  std::uint32_t bits = 0;
  if (!take_zigzag(first, end, bits)) return false;
  if ((bits & 1) != 0) {
    bytes = null;
    next = first;
    return true;
  }
  const std::size_t size = bits >> 1;
  if (size > static_cast<std::size_t>(end - first)) [[unlikely]] {
    return false;
  }
  bytes = bytes_view(first, size);
  next = first + size;
  return true;
}

/// A varint under this is short: it has one or two bytes.
inline constexpr std::uint32_t least_long_bits = 0x4000;

// Sizes are summed in 64 bits, so that no sum wraps before it is checked.

KWIRE_INLINE constexpr std::uint64_t short_size(std::uint64_t bits) noexcept {
  return bits < 0x80 ? 1 : 2;
}

KWIRE_INLINE constexpr std::uint64_t zigzag_size(std::uint64_t bits) noexcept {
  return bits < least_long_bits ? short_size(bits) : varint_size(bits);
}

KWIRE_INLINE constexpr std::uint64_t length_bits(const nullable<bytes_view>& bytes) noexcept {
  return bytes ? std::uint64_t{bytes->size()} * 2 : 1;
}

KWIRE_INLINE constexpr std::uint64_t sized_size(const nullable<bytes_view>& bytes) noexcept {
  const std::uint64_t bits = length_bits(bytes);
  return zigzag_size(bits) + bits / 2;
}

KWIRE_INLINE constexpr char* put_short(char* to, std::uint64_t bits) noexcept {
  if (bits < 0x80) {
    to[0] = static_cast<char>(bits);
    return to + 1;
  }
  to[0] = static_cast<char>(bits | 0x80);
  to[1] = static_cast<char>(bits >> 7);
  return to + 2;
}

KWIRE_INLINE constexpr char* put_zigzag(char* to, std::uint64_t bits) noexcept {
  return bits < least_long_bits ? put_short(to, bits) : store_varint(to, bits);
}

KWIRE_INLINE constexpr char* put_sized(char* to, const nullable<bytes_view>& bytes) noexcept {
  to = put_zigzag(to, length_bits(bytes));
  return bytes ? copy_bytes(to, *bytes) : to;
}

}  // namespace KWIRE_NAMESPACE::detail
