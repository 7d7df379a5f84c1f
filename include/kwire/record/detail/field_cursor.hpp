// Reads the varints and byte strings of a magic 2 record with as few checks as keep it in bounds.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <kwire/core/bytes.hpp>
#include <kwire/core/detail/endian.hpp>
#include <kwire/core/detail/varint.hpp>
#include <kwire/core/nullable.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Nearly all varints of a record have one or two bytes, and other fields behind them. So each call
/// is given two bytes that it may look at unchecked, or one if `after` is 0. Whatever goes past
/// those checks that `after` bytes are still left. After a failure the place is not specified.
struct field_cursor {
  const char* at;
  const char* end;

  [[nodiscard]] KWIRE_INLINE constexpr bool has(std::size_t count) const noexcept {
    return count <= static_cast<std::size_t>(end - at);
  }

  /// A varlong that may well be negative or long, as a timestamp's delta is.
  KWIRE_INLINE constexpr bool take_varlong(std::int64_t& number, std::size_t after) noexcept {
    std::uint64_t bits = peek(0);
    if (bits < 0x80) {
      at += 1;
    } else if (peek(1) < 0x80) [[likely]] {
      bits = bits - 0x80 + (peek(1) << 7);
      at += 2;
    } else {
      auto [next, long_bits] = load_varint<std::uint64_t>(at, end);
      if (!move_to(next, after)) return false;
      bits = long_bits;
    }
    number = unzigzag(bits);
    return true;
  }

  /// A varint that is seldom negative.
  KWIRE_INLINE constexpr bool take_varint(std::int64_t& number, std::size_t after) noexcept {
    if (take_small(number, after)) [[likely]] {
      return true;
    }
    return take_any(number, after);
  }

  /// A length or a count, which may be neither negative nor more than the bytes left.
  KWIRE_INLINE constexpr bool take_size(std::size_t& size, std::size_t after) noexcept {
    std::int64_t number = 0;
    if (!take_small(number, after)) [[unlikely]] {
      if (!take_any(number, after) || number < 0) return false;
    }
    size = static_cast<std::size_t>(number);
    return has(size);
  }

  /// A length and that many bytes. It needs `after + 1` bytes, and leaves at least `after`. Like
  /// Kafka, it reads any negative length as null.
  KWIRE_INLINE constexpr bool take_bytes(nullable<bytes_view>& bytes, std::size_t after) noexcept {
    std::int64_t length = -1;
    if (!take_small(length, after)) {
      if (peek(0) == zigzag(-1)) [[likely]] {
        at += 1;
      } else if (!take_any(length, after)) {
        return false;
      }
    }
    if (length < 0) {
      bytes = null;
      return true;
    }
    const auto size = static_cast<std::size_t>(length);
    if (!has(size + after)) [[unlikely]] {
      return false;
    }
    bytes = bytes_view(at, size);
    at += size;
    return true;
  }

  /// It needs no byte to be known, and refuses a null key.
  KWIRE_INLINE constexpr bool take_header(bytes_view& key, nullable<bytes_view>& value) noexcept {
    nullable<bytes_view> any_key;
    if (!has(2) || !take_bytes(any_key, 1) || !any_key) [[unlikely]] {
      return false;
    }
    key = bytes_view(any_key->data(), any_key->size());
    return take_bytes(value, 0);
  }

 private:
  [[nodiscard]] KWIRE_INLINE constexpr std::size_t peek(std::size_t ahead) const noexcept {
    return static_cast<unsigned char>(at[ahead]);
  }

  /// The first byte is the low one. Clang would not make one load of two calls to `peek`.
  [[nodiscard]] KWIRE_INLINE constexpr std::size_t peek_two() const noexcept {
    return std::rotl(load<std::uint16_t>(at), 8);
  }

  /// Takes a varint only if it has one or two bytes and is not negative. One test sees both the
  /// sign, in the lowest bit, and whether a byte is the last.
  KWIRE_INLINE constexpr bool take_small(std::int64_t& number, std::size_t after) noexcept {
    const std::size_t first = peek(0);
    if ((first & 0x81) == 0) {
      number = static_cast<std::int64_t>(first / 2);
      at += 1;
      return true;
    }
    if (after == 0 && !has(2)) return false;
    const std::size_t both = peek_two();
    if ((both & 0x8001) != 0) [[unlikely]] {
      return false;
    }
    // Doubling the first byte's seven bits closes the gap between them and the second's.
    number = static_cast<std::int64_t>((both + first - 0x100) / 4);
    at += 2;
    return true;
  }

  KWIRE_INLINE constexpr bool take_any(std::int64_t& number, std::size_t after) noexcept {
    auto [next, bits] = load_apart(at, end);
    number = unzigzag(bits);
    return move_to(next, after);
  }

  /// `next` is the end of a varint, or null if that was malformed.
  KWIRE_INLINE constexpr bool move_to(const char* next, std::size_t after) noexcept {
    if (next == nullptr) return false;
    at = next;
    return has(after);
  }

  KWIRE_NOINLINE static constexpr loaded_varint<std::uint32_t> load_apart(
      const char* from, const char* last) noexcept {
    return load_varint<std::uint32_t>(from, last);
  }
};

}  // namespace KWIRE_NAMESPACE::detail
