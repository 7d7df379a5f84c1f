// The errors that the encoder, the decoder and the table-driven code have in common.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/error.hpp>
#include <kwire/core/limits.hpp>
#include <kwire/schema/detail/layout.hpp>

namespace KWIRE_NAMESPACE::detail {

KWIRE_COLD constexpr error unknown_version(const struct_info& info, api_version version) noexcept {
  const bool too_new = version.value > info.versions.max;
  return error(errc::unsupported_version,
               too_new ? static_text("version {} is above the highest known, {}")
                       : static_text("version {} is below the lowest known, {}"),
               version.value, too_new ? info.versions.max : info.versions.min)
      .in(info.name.data());
}

constexpr error null_in_version(std::int64_t version) noexcept {
  return {errc::unexpected_null, "cannot be null in version {}", version};
}

constexpr error field_not_in_version(std::int64_t version) noexcept {
  return {errc::not_in_version, "is set, but version {} cannot carry it", version};
}

/// Kafka would drop the topic's name in silence, and the request would then name no topic at all.
constexpr error topic_id_missing(std::int64_t version) noexcept {
  return {errc::not_in_version, "version {} names topics by id, and the id is zero", version};
}

constexpr error tag_of_member(std::int64_t tag) noexcept {
  return {errc::bad_tag, "tag {} belongs to a member of its own", tag};
}

constexpr error repeated_tag(std::int64_t tag) noexcept {
  return {errc::bad_tag, "tag {} is repeated", tag};
}

constexpr error string_too_long(std::int64_t size) noexcept {
  return {errc::bad_length, "a string of {} bytes is over the limit of {}", size, max_string_size};
}

constexpr error too_much_memory(const limits& bounds) noexcept {
  return {errc::limit_exceeded,
          "the message needs more than the {} bytes of limits::max_message_memory",
          bounds.max_message_memory};
}

}  // namespace KWIRE_NAMESPACE::detail
