// CRC-32C, the checksum of a record batch.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kwire/checksum/detail/dispatch.hpp>
#include <kwire/checksum/detail/portable.hpp>
#include <kwire/core/bytes.hpp>

namespace KWIRE_NAMESPACE {

/// The CRC-32C of `bytes`, as a record batch has it. To checksum bytes that come in pieces, pass
/// the result so far as `previous`.
[[nodiscard]] constexpr std::uint32_t crc32c(any_bytes bytes, std::uint32_t previous = 0) noexcept {
  namespace crc = detail::crc;
  if (std::is_constant_evaluated()) return ~crc::bitwise(~previous, bytes, crc::castagnoli);
  return ~crc::fastest<crc::castagnoli>(~previous, bytes.data(), bytes.size());
}

}  // namespace KWIRE_NAMESPACE
