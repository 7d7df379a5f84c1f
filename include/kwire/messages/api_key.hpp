// Looking up an API by its key or its name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <kwire/core/detail/decimal.hpp>
#include <kwire/core/detail/text_stream.hpp>
#include <kwire/messages/api_key_list.hpp>

namespace KWIRE_NAMESPACE {

/// An API's name and versions, which live for ever. Null for a key that this release does not know.
constexpr const api_info* find_api(api_key key) noexcept {
  const auto index = static_cast<std::uint16_t>(key);
  return index < std::size(known_apis) ? &known_apis[index] : nullptr;
}

/// Finds an API by Kafka's name for it, such as `ListOffsets`. The answer lives for ever, and is
/// null if there is none.
constexpr const api_info* find_api(std::string_view name) noexcept {
  for (const api_info& api : known_apis) {
    if (api.name == name) return &api;
  }
  return nullptr;
}

/// Kafka's name for an API, or the number of an unknown key.
inline std::string to_string(api_key key) {
  if (const api_info* api = find_api(key)) return std::string(api->name);
  return std::string(detail::decimal(static_cast<std::int16_t>(key)).text());
}

/// Prints Kafka's name for an API, or the number of an unknown key.
template <detail::text_stream Stream>
Stream& operator<<(Stream& stream, api_key key) {
  return detail::print_to(stream, to_string(key));
}

}  // namespace KWIRE_NAMESPACE
