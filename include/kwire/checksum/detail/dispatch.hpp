// Chooses, on first use, the fastest way to compute a CRC on this processor.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/checksum/detail/arm.hpp>
#include <kwire/checksum/detail/path.hpp>
#include <kwire/checksum/detail/portable.hpp>
#include <kwire/checksum/detail/x86.hpp>
#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail::crc {

#if !defined(KWIRE_DETAIL_CRC_X86) && !defined(KWIRE_DETAIL_CRC_ARM)
template <std::uint32_t Polynomial>
inline constexpr path paths_for[] = {portable_path<Polynomial>};
#endif

/// The paths of CRC-32C.
inline constexpr const auto& paths = paths_for<castagnoli>;

/// Every list has the fastest path first, and ends with one that runs anywhere.
KWIRE_COLD inline const path& fastest_path(const path* candidate = paths) noexcept {
  while (!candidate->runs_here()) ++candidate;
  return *candidate;
}

template <std::uint32_t Polynomial>
KWIRE_INLINE std::uint32_t fastest(std::uint32_t state, const char* data,
                                   std::size_t size) noexcept {
  static const kernel update = fastest_path(paths_for<Polynomial>).update;
  return update(state, data, size);
}

}  // namespace KWIRE_NAMESPACE::detail::crc
