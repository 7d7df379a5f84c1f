// Makes a struct for the decoder to fill, at the least cost.
//
// `T()` would clear all of it before setting its defaults, and each std::pmr container in it would
// call into the standard library for the default resource.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <kwire/schema/member_kinds.hpp>
#include <kwire/schema/message_traits.hpp>

namespace KWIRE_NAMESPACE::detail {

template <class Container, class Arena>
concept allocates_from =
    !std::is_void_v<Arena> && std::is_convertible_v<Arena*, typename Container::allocator_type>;

/// A valid value, but not the default one. Its containers use `arena`, unless `Arena` is void.
template <class T, class Arena>
KWIRE_INLINE constexpr T blank_value(Arena* arena);

template <class T, class Arena, auto... Member>
KWIRE_INLINE constexpr T blank_struct(Arena* arena, member_list<Member...> /*members*/) {
  return T{blank_value<std::remove_reference_t<decltype(std::declval<T&>().*Member)>>(arena)...,
           blank_value<decltype(T::unknown_tags)>(arena)};
}

template <class T, class Arena>
KWIRE_INLINE constexpr T blank_value([[maybe_unused]] Arena* arena) {
  if constexpr (message_struct<T>) {
    return blank_struct<T>(arena, members_of<T>{});
  } else if constexpr (allocates_from<T, Arena>) {
    return T(typename T::allocator_type(arena));
  } else if constexpr (allocates_from<unwrapped<T>, Arena>) {
    return T(std::in_place, typename unwrapped<T>::allocator_type(arena));
  } else {
    return T();
  }
}

/// Stands for a blank `T`, which is made where it is to live and so is never moved. It is also the
/// source of as many as a vector needs.
template <class T, class Arena>
struct blank_of {
  Arena* arena;

  KWIRE_INLINE constexpr operator T() const { return blank_value<T>(arena); }
  constexpr blank_of operator[](std::size_t /*index*/) const noexcept { return *this; }
};

}  // namespace KWIRE_NAMESPACE::detail
