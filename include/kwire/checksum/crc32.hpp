// CRC-32 as zlib computes it, the checksum of a legacy message.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kwire/checksum/detail/dispatch.hpp>
#include <kwire/checksum/detail/portable.hpp>
#include <kwire/core/bytes.hpp>

namespace KWIRE_NAMESPACE {

/// The CRC-32 of `bytes`, as zlib and record formats 0 and 1 have it. To checksum bytes that come
/// in pieces, pass the result so far as `previous`.
[[nodiscard]] constexpr std::uint32_t crc32(any_bytes bytes, std::uint32_t previous = 0) noexcept {
  namespace crc = detail::crc;
  if (std::is_constant_evaluated()) return ~crc::bitwise(~previous, bytes, crc::ieee);
  return ~crc::fastest<crc::ieee>(~previous, bytes.data(), bytes.size());
}

}  // namespace KWIRE_NAMESPACE
