// A message to bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kwire/core/gather_list.hpp>
#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>
#include <kwire/schema/detail/encode_context.hpp>
#include <kwire/schema/detail/write.hpp>
#include <kwire/schema/forms.hpp>

namespace KWIRE_NAMESPACE {

/// Where a message can be encoded to, for a parameter `Out&& out`: a growable container, a span, or
/// a gather list.
template <class Out>
concept message_output = byte_output<Out> || std::is_same_v<Out&&, gather_list&>;

namespace detail {

/// A gather list refers to a message's records, so it takes no temporary that owns them.
template <class Message, class Out>
concept outlives_output =
    !std::is_same_v<Out&&, gather_list&> || std::is_lvalue_reference_v<Message> ||
    borrowed_bytes<form::records<form_of<Message>>>;

/// What goes before a bare message. The protocol layer has prefixes of the same shape.
struct no_prefix {
  static constexpr std::size_t size() noexcept { return 0; }
  static constexpr char* write(char* to, std::size_t /*total*/) noexcept { return to; }
};

template <class Message>
constexpr result<std::size_t> measure(std::size_t prefix_size, const Message& message,
                                      api_version version) {
  encode_context context;
  const std::uint64_t size = put_message<counting_sink>(prefix_size, context, version, message);
  if (context.failure || !context.admits(size)) return *context.failure;
  return static_cast<std::size_t>(size);
}

/// The prefix is written last, since it may hold the total size.
template <class Out, class Prefix, class Message>
constexpr result<std::size_t> encode_after(Out& out, const Prefix& prefix, const Message& message,
                                           api_version version) {
  room_in<Out> room(out);
  writing_sink sink{room.first, &room, 0};
  if (sink.reserve(prefix.size())) {
    sink.position =
        put_message<writing_sink>(sink.position + prefix.size(), room, version, message);
  }
  if constexpr (fixed_output<Out&>) {
    if (room.failure && room.failure->code() == errc::output_too_small) {
      const result<std::size_t> size = measure(prefix.size(), message, version);
      return size ? too_small(*size, std::size(out)) : size.error();
    }
  }
  if (room.failure) return *room.failure;

  const auto written = static_cast<std::size_t>(sink.position - room.first);
  const std::uint64_t size = written + room.referenced;
  if (!room.admits(size)) return *room.failure;
  prefix.write(room.first, static_cast<std::size_t>(size));
  room.keep(written);
  return static_cast<std::size_t>(size);
}

}  // namespace detail

/// The exact size of the encoded message, or why this version cannot carry it.
template <message_struct Message>
constexpr result<std::size_t> encoded_size(const Message& message, api_version version) {
  return detail::measure(0, message, version);
}

/// Encodes a message body and returns its size. It fails if `version` is unknown or cannot carry
/// the message, or with errc::output_too_small for a span. After a failure a growable `out` holds
/// what it did, though perhaps at another address; the bytes of a span are not specified.
template <message_output Out, message_struct Message>
  requires detail::outlives_output<Message, Out>
constexpr result<std::size_t> encode(Out&& out, Message&& message, api_version version) {
  return detail::encode_after(out, detail::no_prefix{}, message, version);
}

}  // namespace KWIRE_NAMESPACE
