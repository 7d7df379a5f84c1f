// One form of a message to another.
#pragma once

#include <kwire/schema/forms.hpp>
#include <kwire/schema/member_kinds.hpp>
#include <kwire/schema/message_traits.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

template <class To, class From>
constexpr void assign(To& to, const From& from);

template <class To, class From>
constexpr To converted(const From& from) {
  To to{};
  assign(to, from);
  return to;
}

template <class To, class From, auto... ToMember, auto... FromMember>
constexpr void assign_members(To& to, const From& from, member_list<ToMember...> /*to*/,
                              member_list<FromMember...> /*from*/) {
  (assign(to.*ToMember, from.*FromMember), ...);
  assign(to.unknown_tags, from.unknown_tags);
}

template <class To, class From>
constexpr void assign_array(To& to, const From& from) {
  using to_element = typename To::value_type;
  using from_element = typename From::value_type;
  if constexpr (!lazy_array<To>) {
    to.resize(from.size());
    auto next = to.begin();
    for (const auto& element : from) assign(*next++, element);
  } else if constexpr (std::same_as<to_element, from_element>) {
    to = from;
  } else {
    to =
        array_access::converting<To, converted<to_element, from_element>>(from.data(), from.size());
  }
}

template <class To, class From>
constexpr void assign(To& to, const From& from) {
  if constexpr (std::same_as<To, From> || borrowed_bytes<To>) {
    to = from;
  } else if constexpr (optional_member<To>) {
    if (!from.has_value()) return to.reset();
    assign(engage(to), *from);
  } else if constexpr (bytes_member<To>) {
    to.resize(from.size());
    copy_bytes(to.data(), bytes_of(from));
  } else if constexpr (message_struct<To>) {
    assign_members(to, from, members_of<To>{}, members_of<From>{});
  } else if constexpr (tag_element<To>) {
    to.tag = from.tag;
    assign(to.data, from.data);
  } else {
    assign_array(to, from);
  }
}

}  // namespace detail

/// A deep copy of a message, in the owning form or in `Form`. Aborts if its records are a range of
/// a file.
template <class Form = owning_form, message_struct Message>
  requires(!detail::borrowing_form<Form>)
constexpr in_form<Message, Form> to_owning(const Message& message) {
  return detail::converted<in_form<Message, Form>>(message);
}

/// A view of `message`, which must outlive it unchanged. It copies and allocates nothing.
template <message_struct Message>
view_of<Message> to_view(const Message& message) noexcept {
  return detail::converted<view_of<Message>>(message);
}

template <message_struct Message>
void to_view(const Message&& temporary_that_would_dangle) = delete;

}  // namespace KWIRE_NAMESPACE
