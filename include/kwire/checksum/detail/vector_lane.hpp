// What the lanes of GCC and Clang have in common: all but the multiplication.
#pragma once

#if defined(__GNUC__) || defined(__clang__)

#include <cstdint>
#include <cstring>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail::crc {

template <int Width>
struct vector_lane {
  // In an alias, GCC drops a size that depends on `Width`.
  typedef long long vector __attribute__((vector_size(Width)));  // NOLINT(modernize-use-using)
  // Spelt out, because GCC aligns a wide vector to 16 bytes in a file compiled without AVX.
  alignas(Width) vector bits;

  KWIRE_INLINE void load(const char* data) noexcept {
    vector loaded;
    std::memcpy(&loaded, data, sizeof loaded);
    bits = loaded;
  }

  KWIRE_INLINE void keep(const vector_lane& mask) noexcept { bits &= mask.bits; }

  KWIRE_INLINE void add(std::uint64_t state) noexcept {
    bits ^= vector{static_cast<long long>(state)};
  }
};

}  // namespace KWIRE_NAMESPACE::detail::crc

#endif
