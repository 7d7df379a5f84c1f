// A message to bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kwire/core/gather_list.hpp>
#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>
#include <kwire/schema/decode.hpp>
#include <kwire/schema/forms.hpp>
#include <kwire/schema/write.hpp>

namespace kwire::inline v1 {

/// For a parameter `Out&& out`: a growable container, a span, or a gather list.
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

/// The size of the message and `prefix_size`. Sets `context.failure` if it cannot be encoded.
template <class Message>
KWIRE_INLINE constexpr std::size_t measure(encode_context& context, std::size_t prefix_size,
                                           const Message& message, api_version version) {
  if (!info_of<Message>.versions.contains(version)) {
    context.failure = unknown_version(info_of<Message>, version);
    return 0;
  }
  const std::uint64_t size = put_message<counting_sink>(prefix_size, context, version, message);
  if (size > INT32_MAX && !context.failure) {
    context.fail(errc::limit_exceeded, "a message must be under 2 GiB, but this has {} bytes",
                 static_cast<std::int64_t>(size));
  }
  return static_cast<std::size_t>(size);
}

template <class Out>
KWIRE_INLINE constexpr auto& bytes_destination(Out& out, [[maybe_unused]] encode_context& context) {
  if constexpr (std::is_same_v<Out, gather_list>) {
    context.gather = &out;
    context.refer = gather_access::refer;
    return gather_access::copied(out);
  } else {
    return out;
  }
}

template <class Out, class Prefix, class Message>
constexpr result<std::size_t> encode_after(Out& out, const Prefix& prefix, const Message& message,
                                           api_version version) {
  encode_context context;
  auto& destination = bytes_destination(out, context);
  const std::size_t size = measure(context, prefix.size(), message, version);
  if (context.failure) return *context.failure;

  const auto room = claim(destination, size - static_cast<std::size_t>(context.referenced));
  if (!room) return room.error();
  put_message<writing_sink>(prefix.write(*room, size), context, version, message);
  return size;
}

}  // namespace detail

/// The exact size of the encoded message, or why this version cannot carry it.
template <message_struct Message>
constexpr result<std::size_t> encoded_size(const Message& message, api_version version) {
  detail::encode_context context{.size_only = true};
  const std::size_t size = detail::measure(context, 0, message, version);
  if (context.failure) return *context.failure;
  return size;
}

/// Encodes a message body and returns its size. After a failure, `out` is unchanged.
template <message_output Out, message_struct Message>
  requires detail::outlives_output<Message, Out>
constexpr result<std::size_t> encode(Out&& out, Message&& message, api_version version) {
  return detail::encode_after(out, detail::no_prefix{}, message, version);
}

}  // namespace kwire::inline v1
