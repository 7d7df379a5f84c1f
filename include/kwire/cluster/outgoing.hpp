// A request that a part of a client wants sent.
#pragma once

#include <cstdint>
#include <optional>

#include <kwire/protocol/negotiation.hpp>

namespace KWIRE_NAMESPACE {

/// A part's `request` is a `std::variant` of these. When a part learns another API, its `apis` and
/// that variant grow at the end. So leave the variant to `send_requests` and `receive_response`, or
/// visit it with a generic lambda, or pick from it with `std::get_if`.
template <class Request>
struct outgoing {
  std::int32_t broker = -1;  ///< The one that `next_request` was asked about.
  api_version version = {};  ///< The request is valid at this version, and the broker speaks it.
  Request request = {};
};

namespace detail {

/// The highest version that a part speaks too: the connection may have agreed on more.
inline std::optional<api_version> choose_version(const negotiated_versions& versions,
                                                 api_range spoken) noexcept {
  const version_range all = intersect(versions.common(spoken.key), spoken.versions);
  if (all.empty()) return std::nullopt;
  return api_version{all.max};
}

}  // namespace detail

}  // namespace KWIRE_NAMESPACE
