// Chooses, on first use, the fastest way to compute CRC-32C on this processor.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/checksum/detail/arm.hpp>
#include <kwire/checksum/detail/path.hpp>
#include <kwire/checksum/detail/x86.hpp>
#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail::crc {

#if !defined(KWIRE_DETAIL_CRC_X86) && !defined(KWIRE_DETAIL_CRC_ARM)
inline constexpr path paths[] = {portable_path};
#endif

/// Every list has the fastest path first, and ends with one that runs anywhere.
KWIRE_COLD inline const path& fastest_path() noexcept {
  const path* candidate = paths;
  while (!candidate->runs_here()) ++candidate;
  return *candidate;
}

KWIRE_INLINE std::uint32_t fastest(std::uint32_t state, const char* data,
                                   std::size_t size) noexcept {
  static const kernel update = fastest_path().update;
  return update(state, data, size);
}

}  // namespace KWIRE_NAMESPACE::detail::crc
