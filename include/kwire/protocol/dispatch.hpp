// From a frame to the caller's handler for its API.
#pragma once

#include <cstddef>
#include <type_traits>

#include <kwire/protocol/parse.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

template <class Message, class Frame, class Handler>
constexpr decoded<> decode_and_handle(const Frame& frame, Handler& handle, const limits& bounds) {
  auto message = decode<Message>(frame.body, frame.header.version, bounds);
  if (!message) return message.error();
  if constexpr (std::is_void_v<decltype(handle(frame.header, *message))>) {
    handle(frame.header, *message);
  } else {
    if (const auto handled = handle(frame.header, *message); !handled) return handled.error();
  }
  decoded<> outcome;
  decoded_access::spare_bytes(outcome) = message.spare_bytes();
  return outcome;
}

template <class Message, class Frame, class Handler>
constexpr bool handle_if_its_key(decoded<>& outcome, const Frame& frame, Handler& handle,
                                 const limits& bounds) {
  if (frame.header.key != key_of<Message>) return false;
  outcome = decode_and_handle<Message>(frame, handle, bounds);
  return true;
}

}  // namespace detail

/// Decodes the body as the one of `Messages` that has its key, and calls `handle(header, message)`,
/// which returns nothing or a `result` whose error is passed on. The message lasts for that call. A
/// bad body fails as in `decode`, and any other key gives `errc::unsupported_api`. Only the listed
/// messages are compiled.
template <message_struct... Messages, class Frame, class Handler>
  requires(detail::body_of<Messages, Frame> && ...)
constexpr decoded<> dispatch(const Frame& frame, Handler&& handle, const limits& bounds = {}) {
  decoded<> outcome =
      error(errc::unsupported_api, "API {} is not among those handled", frame.header.key);
  static_cast<void>((detail::handle_if_its_key<Messages>(outcome, frame, handle, bounds) || ...));
  return outcome;
}

}  // namespace KWIRE_NAMESPACE
