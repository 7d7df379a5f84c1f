// One way to compute a CRC. Each processor family's header lists its own.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/checksum/detail/portable.hpp>

namespace KWIRE_NAMESPACE::detail::crc {

using kernel = std::uint32_t (*)(std::uint32_t state, const char* data, std::size_t size) noexcept;

struct path {
  const char* name;
  bool (*runs_here)() noexcept;
  kernel update;
};

inline bool always() noexcept {
  return true;
}

template <std::uint32_t Polynomial>
inline constexpr path portable_path{"portable", always, by_table<Polynomial>::update};

}  // namespace KWIRE_NAMESPACE::detail::crc
