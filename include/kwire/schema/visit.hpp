// Visiting a message's fields without naming them. Members are as const as the message is,
// except that the elements of a view's arrays are copies, and so always const.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <kwire/schema/member_kinds.hpp>
#include <kwire/schema/message_traits.hpp>

namespace kwire::inline v1 {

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
/// passed over, so one that takes `std::string&` sees just the strings and bytes.
template <message_struct Struct, class Visitor>
constexpr void for_each_value(Struct&& value, Visitor&& visit) {
  for_each_field(value, [&](const field_info& field, auto& member) {
    detail::visit_contents(member, [&]<class T>([[maybe_unused]] T& inner) {
      if constexpr (message_struct<T>) {
        for_each_value(inner, visit);
      } else if constexpr (std::is_invocable_v<Visitor&, const field_info&, T&>) {
        visit(field, inner);
      }
    });
  });
}

}  // namespace kwire::inline v1
