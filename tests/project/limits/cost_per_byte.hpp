// The most memory that one byte can make an owning message take, from its tables and sizeof.
#pragma once

#include <algorithm>

#include <kwire/schema/codec.hpp>

namespace kwire::test {

template <class T, bool Flexible>
consteval std::size_t cost_per_byte();

template <class T, bool Flexible, auto... Member>
consteval std::size_t cost_of_members(detail::member_list<Member...> /*members*/) {
  // A tag takes two bytes or more.
  constexpr std::size_t tags = sizeof(unknown_tag) / 2 + cost_per_byte<std::string, Flexible>();
  return std::max(
      {tags,
       cost_per_byte<std::remove_cvref_t<decltype(std::declval<T>().*Member)>, Flexible>()...});
}

/// The bytes that the decoder demands for each element before it believes a count.
template <class Element, bool Flexible>
consteval std::size_t least_bytes() {
  if constexpr (message_struct<Element>) {
    return std::max<std::size_t>(1, detail::layout_of<&info_of<Element>, Flexible>.least_from[0]);
  } else {
    return detail::fixed_member<Element> ? sizeof(Element) : 1;
  }
}

/// Arrays inside each other add up, because false counts can all claim the same bytes.
template <class T, bool Flexible>
consteval std::size_t cost_per_byte() {
  if constexpr (detail::optional_member<T>) {
    return cost_per_byte<typename T::value_type, Flexible>();
  } else if constexpr (message_struct<T>) {
    return cost_of_members<T, Flexible>(detail::members_of<T>{});
  } else if constexpr (detail::fixed_member<T>) {
    return 0;
  } else if constexpr (detail::bytes_member<T>) {
    return 3;  // A string may round its capacity up.
  } else {
    using element = typename T::value_type;
    constexpr std::size_t least = least_bytes<element, Flexible>();
    return (sizeof(element) + least - 1) / least + cost_per_byte<element, Flexible>();
  }
}

/// In any version.
template <class Message>
inline constexpr std::size_t cost_of =
    std::max(cost_per_byte<Message, detail::nearest_encoding(info_of<Message>, true)>(),
             cost_per_byte<Message, detail::nearest_encoding(info_of<Message>, false)>());

}  // namespace kwire::test
