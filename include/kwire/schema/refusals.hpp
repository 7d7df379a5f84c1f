// The errors that the encoder, the decoder and the table-driven code have in common.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/error.hpp>
#include <kwire/core/limits.hpp>
#include <kwire/schema/layout.hpp>

namespace kwire::inline v1::detail {

KWIRE_COLD constexpr error unknown_version(const struct_info& info, api_version version) noexcept {
  const bool too_new = version.value > info.versions.max;
  return error(errc::unsupported_version,
               too_new ? static_text("version {} is above the highest known, {}")
                       : static_text("version {} is below the lowest known, {}"),
               version.value, too_new ? info.versions.max : info.versions.min)
      .in(info.name.data());
}

constexpr error string_too_long(std::uint64_t size) noexcept {
  return {errc::bad_length, "a string of {} bytes is over the limit of {}", size, max_string_size};
}

constexpr error too_much_memory(const limits& bounds) noexcept {
  return {errc::limit_exceeded,
          "the message needs more than the {} bytes of limits::max_message_memory",
          bounds.max_message_memory};
}

}  // namespace kwire::inline v1::detail
