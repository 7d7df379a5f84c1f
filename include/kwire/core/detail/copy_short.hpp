// Copies a few bytes without a call, and with few branches for uneven sizes to mispredict.
#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>
#include <type_traits>

#include <kwire/core/bytes.hpp>

namespace KWIRE_NAMESPACE::detail {

inline constexpr std::size_t max_short_copy = 63;

/// The same bytes. Where a copy is chosen by size and GCC sees that the source is a small array, it
/// warns of the wide copies that are never taken. This keeps it from seeing that.
KWIRE_INLINE std::string_view of_unknown_origin(std::string_view bytes) noexcept {
  const char* first = bytes.data();
#if defined(__GNUC__) && !defined(__clang__)
  __asm__("" : "+r"(first));
#endif
  return {first, bytes.size()};
}

/// Four moves that overlap cover any size from `Width` to just under four times that.
template <std::size_t Width>
KWIRE_INLINE void copy_in_four_moves(char* to, const char* from, std::size_t size) noexcept {
  const std::size_t second = (size / 2) & Width;
  const std::size_t last = size - Width;
  std::memcpy(to, from, Width);
  std::memcpy(to + second, from + second, Width);
  std::memcpy(to + last - second, from + last - second, Width);
  std::memcpy(to + last, from + last, Width);
}

/// Like `copy_bytes`, for at most `max_short_copy` bytes. It touches no byte outside the ranges.
KWIRE_INLINE constexpr char* copy_short(char* to, std::string_view from) noexcept {
  if (std::is_constant_evaluated()) return copy_bytes(to, from);
  const std::size_t size = from.size();
  if (size >= 16) [[likely]] {
    copy_in_four_moves<16>(to, from.data(), size);
  } else if (size >= 4) {
    copy_in_four_moves<4>(to, from.data(), size);
  } else if (size >= 1) {
    copy_in_four_moves<1>(to, from.data(), size);
  }
  return to + size;
}

}  // namespace KWIRE_NAMESPACE::detail
