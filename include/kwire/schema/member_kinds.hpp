// The kinds of type that a member can have, whatever its form.
#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>

#include <kwire/core/bytes.hpp>
#include <kwire/core/nullable.hpp>
#include <kwire/core/payload_view.hpp>
#include <kwire/core/uuid.hpp>

namespace KWIRE_NAMESPACE {
template <class T>
class array_view;
}

namespace KWIRE_NAMESPACE::detail {

template <class T>
concept number_member = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
concept fixed_member = number_member<T> || std::same_as<T, uuid>;

template <class T>
concept optional_member = requires(const T& member) { member.has_value(); };

template <class T>
concept borrowed_bytes = std::same_as<T, bytes_view> || std::same_as<T, payload_view>;

/// A string, bytes or records.
template <class T>
concept bytes_member = borrowed_bytes<T> || std::same_as<element_of<T>, char>;

template <class T>
concept array_member = !bytes_member<T> && requires(const T& member) { member.begin(); };

/// An `array_view`, which stands above the decoder that it calls.
template <class T>
concept lazy_array = std::same_as<std::remove_const_t<T>, array_view<typename T::value_type>>;

/// The ways to make an `array_view` that only the codec may use.
struct array_access {
  /// Over wire bytes that have been checked.
  template <class Array, class Facts>
  KWIRE_INLINE static constexpr Array lazy(const char* first, std::size_t count,
                                           Facts facts) noexcept {
    return Array(first, count, facts);
  }

  template <class Array, auto Convert, class Other>
  static Array converting(const Other* first, std::size_t count) noexcept {
    return Array::template converting<Convert>(first, count);
  }
};

template <class T>
KWIRE_INLINE constexpr std::string_view bytes_of(const T& member) noexcept {
  if constexpr (std::same_as<T, payload_view>) {
    return member.bytes();
  } else {
    return {member.data(), member.size()};
  }
}

/// The value of a member that is known not to be null.
template <class T>
KWIRE_INLINE constexpr auto& unwrap(T& member) noexcept {
  if constexpr (optional_member<T>) {
    return *member;
  } else {
    return member;
  }
}

template <class T>
using unwrapped = std::remove_reference_t<decltype(unwrap(std::declval<T&>()))>;

/// Like `unwrap`, but first gives a null member an empty value.
template <class T>
KWIRE_INLINE constexpr auto& engage(T& member) {
  if constexpr (optional_member<T>) {
    if (!member.has_value()) member.emplace();
  }
  return unwrap(member);
}

template <class T>
KWIRE_INLINE constexpr bool is_null(const T& member) noexcept {
  if constexpr (optional_member<T>) {
    return !member.has_value();
  } else {
    return false;
  }
}

}  // namespace KWIRE_NAMESPACE::detail
