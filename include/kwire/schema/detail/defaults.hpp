// Testing a member against its default, and putting the default back.
#pragma once

#include <kwire/schema/member_kinds.hpp>
#include <kwire/schema/message_traits.hpp>

namespace KWIRE_NAMESPACE::detail {

template <class T, auto... Member, std::size_t... I>
KWIRE_INLINE constexpr bool all_default(const T& value, member_list<Member...> /*members*/,
                                        std::index_sequence<I...> /*indexes*/);

template <class T, auto... Member, std::size_t... I>
KWIRE_INLINE constexpr void reset_all(T& value, member_list<Member...> /*members*/,
                                      std::index_sequence<I...> /*indexes*/);

template <class T>
KWIRE_INLINE constexpr bool is_default(const T& member, const field_info& field) {
  if constexpr (optional_member<T>) {
    if (!member.has_value()) return field.null_by_default;
    return !field.null_by_default && is_default(*member, field);
  } else if constexpr (number_member<T>) {
    return member == static_cast<T>(field.default_value);
  } else if constexpr (std::same_as<T, uuid>) {
    return member.is_zero();
  } else if constexpr (message_struct<T>) {
    return all_default(member, members_of<T>{}, indexes_of<T>{});
  } else {
    return member.empty();
  }
}

template <class Container>
KWIRE_COLD constexpr void give_back_memory(Container& container) {
  [[maybe_unused]] const Container with_the_memory = std::move(container);
  container.clear();  // NOLINT(bugprone-use-after-move): this makes it valid again.
}

/// Empties a string or an array. What tags held is given back: every element of a reused array
/// could otherwise be made to keep a large one that no limit counts.
template <class T>
KWIRE_INLINE constexpr void make_empty(T& member, bool from_tag) {
  if constexpr (borrowed_bytes<T> || lazy_array<T>) {
    member = T();
  } else if (!from_tag) {
    member.clear();
  } else if (!member.empty()) [[unlikely]] {
    give_back_memory(member);
  }
}

template <class T>
KWIRE_INLINE constexpr void reset(T& member, const field_info& field) {
  if constexpr (optional_member<T>) {
    if (field.null_by_default) return member.reset();
    reset(engage(member), field);
  } else if constexpr (number_member<T>) {
    member = static_cast<T>(field.default_value);
  } else if constexpr (std::same_as<T, uuid>) {
    member = uuid{};
  } else if constexpr (message_struct<T>) {
    reset_all(member, members_of<T>{}, indexes_of<T>{});
  } else {
    make_empty(member, field.is_tagged());
  }
}

template <class T, auto... Member, std::size_t... I>
KWIRE_INLINE constexpr bool all_default(const T& value, member_list<Member...> /*members*/,
                                        std::index_sequence<I...> /*indexes*/) {
  return (is_default(value.*Member, schema_of<T>::fields[I]) && ... && value.unknown_tags.empty());
}

template <class T, auto... Member, std::size_t... I>
KWIRE_INLINE constexpr void reset_all(T& value, member_list<Member...> /*members*/,
                                      std::index_sequence<I...> /*indexes*/) {
  (reset(value.*Member, schema_of<T>::fields[I]), ...);
  make_empty(value.unknown_tags, true);
}

}  // namespace KWIRE_NAMESPACE::detail
