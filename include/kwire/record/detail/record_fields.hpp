// The varints and byte strings that a magic 2 record is made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <kwire/core/bytes.hpp>
#include <kwire/core/detail/copy_short.hpp>
#include <kwire/core/detail/varint.hpp>
#include <kwire/core/nullable.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Moves `next` past a varint, or returns false and leaves it. `bits` are still in zigzag form.
template <class Unsigned>
constexpr bool take_zigzag(const char*& next, const char* end, Unsigned& bits) noexcept {
  const loaded_varint<Unsigned> loaded = load_varint<Unsigned>(next, end);
  if (loaded.next == nullptr) return false;
  bits = loaded.value;
  next = loaded.next;
  return true;
}

/// A varint under this is short: it has one or two bytes.
inline constexpr std::uint32_t least_long_bits = 0x4000;

// Sizes are summed in 64 bits, so that no sum wraps before it is checked.

KWIRE_INLINE constexpr std::uint64_t short_size(std::uint64_t bits) noexcept {
  return bits < 0x80 ? 1 : 2;
}

KWIRE_INLINE constexpr std::uint64_t zigzag_size(std::uint64_t bits) noexcept {
  if (bits >= least_long_bits) [[unlikely]] {
    return varint_size(bits);
  }
  return short_size(bits);
}

KWIRE_INLINE constexpr std::uint64_t sized_size(const nullable<bytes_view>& bytes) noexcept {
  const std::uint64_t size = bytes.value_or({}).size();
  return zigzag_size(size * 2) + size;  // Null takes one byte, as empty does.
}

/// `bits` have one byte or two.
KWIRE_INLINE constexpr char* put_short(char* to, std::uint64_t bits) noexcept {
  if (bits < 0x80) {
    to[0] = static_cast<char>(bits);
    return to + 1;
  }
  // Doubling the upper seven bits moves them into the second byte, so one store writes both.
  const auto both = static_cast<std::uint16_t>(bits + (bits & 0x3f80) + 0x80);
  to[0] = static_cast<char>(both);
  to[1] = static_cast<char>(both >> 8);
  return to + 2;
}

KWIRE_INLINE constexpr char* put_zigzag(char* to, std::uint64_t bits) noexcept {
  if (bits >= least_long_bits) [[unlikely]] {
    return store_varint(to, bits);
  }
  return put_short(to, bits);
}

KWIRE_INLINE constexpr char* put_sized(char* to, const nullable<bytes_view>& bytes) noexcept {
  if (!bytes) return put_short(to, zigzag(-1));
  std::string_view from = *bytes;
  if (!std::is_constant_evaluated()) from = of_unknown_origin(from);
  const std::uint64_t size = from.size();
  // One test tells both that the length has one byte and that the copy needs no call.
  if (size <= max_short_copy) return copy_short(put_short(to, size * 2), from);
  return copy_bytes(put_zigzag(to, size * 2), from);
}

}  // namespace KWIRE_NAMESPACE::detail
