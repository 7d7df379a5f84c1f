// Request and response headers, and which of their layouts a message has.
#pragma once

#include <cstdint>
#include <optional>

#include <kwire/messages/api_key.hpp>
#include <kwire/protocol/detail/sender_id.hpp>
#include <kwire/schema/codec.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

/// Not zero, which is Produce.
inline constexpr api_key unset_key{INT16_MIN};

}  // namespace detail

/// What stands in front of a request's body. It borrows `client_id` and the tags. To encode a typed
/// message, `key` can be left out. If it is set, it must be the message's.
struct request_header {
  api_key key = detail::unset_key;
  api_version version = {};
  std::int32_t correlation_id = 0;
  nullable<bytes_view> client_id = {};
  array_view<unknown_tag_view> unknown_tags = {};
};

/// What stands in front of a response's body. The key and the version are not on the wire: they are
/// those of the request.
struct response_header {
  api_key key = detail::unset_key;
  api_version version = {};
  std::int32_t correlation_id = 0;
  array_view<unknown_tag_view> unknown_tags = {};
  /// Not on the wire either. A `client_connection` sets it, for `is_response_for`.
  detail::sender_id sender = {};
};

/// The header of the response to a request.
constexpr response_header reply_to(const request_header& request) noexcept {
  return {.key = request.key, .version = request.version, .correlation_id = request.correlation_id};
}

/// Whether this release of kwire can decode that version of that API.
constexpr bool is_known(api_key key, api_version version) noexcept {
  const api_info* api = find_api(key);
  return api != nullptr && api->versions.contains(version);
}

/// The layout of a request's header: 0 has no client id, 1 has one, and 2 has tags too. Nothing for
/// a message that is not known.
constexpr std::optional<int> request_header_version(api_key key, api_version version) noexcept {
  if (!is_known(key, version)) return std::nullopt;
  if (key == api_key::controlled_shutdown && version.value == 0) return 0;
  return find_api(key)->flexible_versions.contains(version) ? 2 : 1;
}

/// The layout of a response's header: 1 has tags, and 0 has none. ApiVersions never has them, so
/// that a client can read a reply in any version. Nothing for a message that is not known.
constexpr std::optional<int> response_header_version(api_key key, api_version version) noexcept {
  if (!is_known(key, version)) return std::nullopt;
  if (key == api_key::api_versions) return 0;
  return find_api(key)->flexible_versions.contains(version) ? 1 : 0;
}

}  // namespace KWIRE_NAMESPACE
