// The error codes in Kafka's responses. kwire's own errors are `error` and `errc`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include <kwire/core/detail/decimal.hpp>
#include <kwire/core/detail/text_stream.hpp>
#include <kwire/messages/error_code_list.hpp>

namespace KWIRE_NAMESPACE {

/// What Kafka says of an error code, which lives for ever. Null for a code that this release does
/// not know.
constexpr const error_code_info* find_error_code(error_code code) noexcept {
  const auto index = static_cast<std::uint16_t>(static_cast<int>(code) + 1);
  return index < std::size(known_error_codes) ? &known_error_codes[index] : nullptr;
}

/// Whether the same request may succeed later. As in Kafka, an unknown code is not retriable.
constexpr bool is_retriable(error_code code) noexcept {
  const error_code_info* known = find_error_code(code);
  return known != nullptr && known->retriable;
}

/// Kafka's name for an error code, or the number of an unknown one.
inline std::string to_string(error_code code) {
  if (const error_code_info* known = find_error_code(code)) return std::string(known->name);
  return std::string(detail::decimal(static_cast<std::int16_t>(code)).text());
}

/// Prints Kafka's name for an error code, or the number of an unknown one.
template <detail::text_stream Stream>
Stream& operator<<(Stream& stream, error_code code) {
  return detail::print_to(stream, to_string(code));
}

}  // namespace KWIRE_NAMESPACE
