// Visiting a message's fields without naming them. Members are as const as the message is,
// except that the elements of a view's arrays are copies, and so always const.
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include <kwire/schema/forms.hpp>
#include <kwire/schema/member_kinds.hpp>
#include <kwire/schema/message_traits.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

template <class T, class Visitor, auto... Member, std::size_t... I>
constexpr void visit_members([[maybe_unused]] T& value, [[maybe_unused]] Visitor& visit,
                             member_list<Member...> /*members*/,
                             std::index_sequence<I...> /*indexes*/) {
  (visit(schema_of<T>::fields[I], value.*Member), ...);
}

/// Calls `visit` with nothing for a null, with each element of an array, or with the member.
template <class T, class Visitor>
constexpr void visit_contents(T& member, const Visitor& visit) {
  using plain = std::remove_const_t<T>;
  if constexpr (optional_member<plain>) {
    if (member.has_value()) visit_contents(*member, visit);
  } else if constexpr (lazy_array<plain>) {
    for (const auto& element : member) visit(element);
  } else if constexpr (array_member<plain>) {
    for (auto& element : member) visit(element);
  } else {
    visit(member);
  }
}

template <class Visitor, class T>
concept takes_value = std::is_invocable_v<Visitor&, const field_info&, T&>;

/// Of a value that `Visitor` cannot take: whether it would, but for the value's const or its form.
template <class Visitor, class T, class Form>
concept meant_to_take = takes_value<Visitor, std::remove_const_t<T>> ||
                        (std::is_same_v<std::remove_const_t<T>, form::string<Form>> &&
                         takes_value<Visitor, std::string>);

template <class Form, class T, class Visitor>
constexpr void visit_value([[maybe_unused]] const field_info& field, [[maybe_unused]] T& value,
                           [[maybe_unused]] Visitor& visit) {
  if constexpr (takes_value<Visitor, T>) {
    visit(field, value);
  } else {
    static_assert(!meant_to_take<Visitor, T, Form>,
                  "the visitor would miss values: to read, take std::string_view or a const "
                  "reference; to change them, visit an owning message that is not const");
    // The records of a view do not convert to std::string_view, since they may be in a file.
    if constexpr (std::is_same_v<const T, const payload_view>) {
      if (value.in_file()) return;
      const bytes_view bytes = value.bytes();
      visit_value<Form>(field, bytes, visit);
    }
  }
}

}  // namespace detail

/// Calls `visit(const field_info&, member)` for each field of this one struct, in Kafka's order,
/// whatever its versions. `unknown_tags` is not a field.
template <message_struct Struct, class Visitor>
constexpr void for_each_field(Struct&& value, Visitor&& visit) {
  detail::visit_members(value, visit, detail::members_of<Struct>{}, detail::indexes_of<Struct>{});
}

/// Calls `visit(struct)` for the message and then for every struct in it, at any depth.
/// With `for_each_field`, this gives fields beside their siblings: a host with its port.
template <message_struct Struct, class Visitor>
constexpr void for_each_struct(Struct&& value, Visitor&& visit) {
  visit(value);
  for_each_field(value, [&](const field_info& /*field*/, auto& member) {
    detail::visit_contents(member, [&]<class T>([[maybe_unused]] T& inner) {
      if constexpr (message_struct<T>) for_each_struct(inner, visit);
    });
  });
}

/// Calls `visit(const field_info&, value)` for every number, id, string and bytes at any depth,
/// the elements of arrays included and nulls left out. A value that `visit` cannot take is
/// passed over, so one that takes `std::string&` sees just the strings and bytes. To pass over a
/// value only because it is const, or is the string of another form, does not compile.
template <message_struct Struct, class Visitor>
constexpr void for_each_value(Struct&& value, Visitor&& visit) {
  for_each_field(value, [&](const field_info& field, auto& member) {
    detail::visit_contents(member, [&]<class T>([[maybe_unused]] T& inner) {
      if constexpr (message_struct<T>) {
        for_each_value(inner, visit);
      } else {
        detail::visit_value<form_of<Struct>>(field, inner, visit);
      }
    });
  });
}

}  // namespace KWIRE_NAMESPACE
