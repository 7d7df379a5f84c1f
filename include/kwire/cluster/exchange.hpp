// Carries the requests of any client part to a connection, and the responses back.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <variant>

#include <kwire/cluster/detail/request_sender.hpp>
#include <kwire/cluster/outgoing.hpp>
#include <kwire/cluster/time.hpp>
#include <kwire/protocol/client_connection.hpp>
#include <kwire/protocol/dispatch.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

template <class... Requests, class Handler>
result<> dispatch_response(std::type_identity<std::variant<outgoing<Requests>...>> /*requests*/,
                           const response_frame& frame, const Handler& handle,
                           const limits& bounds = {}) {
  const auto handled = dispatch<view_of<response_to<Requests>>...>(frame, handle, bounds);
  if (!handled) return handled.error();
  return {};
}

}  // namespace detail

/// Queues on `connection`, which leads to `broker`, all that `part` has to send there now, and
/// returns how many requests that was: none until the connection is `ready()`. After an error,
/// close the connection and call the part's `on_disconnect`.
template <class Part>
result<std::size_t> send_requests(Part& part, std::int32_t broker, client_connection& connection,
                                  time_point now) {
  const detail::sender_id sender = detail::response_routing::enrol(part);
  const auto send = [&](const auto& next) {
    return connection.send(next.request, next.version, sender);
  };
  std::size_t count = 0;
  for (; connection.ready(); ++count) {
    const auto next = part.next_request(broker, connection.versions(), now);
    if (!next) break;
    if (const auto sent = std::visit(send, *next); !sent) return sent.error();
  }
  return count;
}

/// Whether `frame` answers a request that `send_requests` sent for this part, so that any number of
/// parts can share a connection. For a part whose requests you send yourself, only the API is
/// compared. A part of your own is known by its address.
template <class Part>
[[nodiscard]] constexpr bool is_response_for(const Part& part,
                                             const response_frame& frame) noexcept {
  const bool speaks_api = !versions_of(Part::apis, frame.header.key).empty();
  return speaks_api && detail::response_routing::may_be_for(part, frame.header.sender);
}

/// Decodes a response of `broker`, with no copy, and gives it to the part's `on_response`. A part
/// of the library ignores the answer to another's request, such as that of the part it replaced.
/// After an error, close the connection and call the part's `on_disconnect`.
template <class Part>
result<> receive_response(Part& part, std::int32_t broker, const response_frame& frame,
                          time_point now) {
  const auto handle = [&](const response_header& /*header*/, const auto& response) {
    // A user's own part may have moved since it asked.
    const bool is_checked = std::derived_from<Part, detail::request_sender>;
    if (!is_checked || is_response_for(part, frame)) part.on_response(broker, response, now);
  };
  return detail::dispatch_response(std::type_identity<typename Part::request>(), frame, handle);
}

}  // namespace KWIRE_NAMESPACE
