// Which API a message belongs to, and which response answers a request.
#pragma once

#include <kwire/messages/api_key.hpp>
#include <kwire/schema/message_traits.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

template <class T>
concept api_message = message_struct<T> && requires { schema_of<T>::key; };

}  // namespace detail

/// The body of a request, in any form.
template <class T>
concept request_message = detail::api_message<T> && requires {
  typename detail::schema_of<T>::template response<form_of<T>>;
};

/// The body of a response, in any form.
template <class T>
concept response_message = detail::api_message<T> && !request_message<T>;

/// The API that a request or a response belongs to.
template <detail::api_message Message>
inline constexpr api_key key_of = detail::schema_of<Message>::key;

/// The response that answers `Request`, in the same form.
template <request_message Request>
using response_to = typename detail::schema_of<Request>::template response<form_of<Request>>;

}  // namespace KWIRE_NAMESPACE
