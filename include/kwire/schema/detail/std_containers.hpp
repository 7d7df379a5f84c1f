// Gives a std::vector or a std::string new contents in one pass. `resize` would first fill them
// with zeros, by a route that is made for growing.
#pragma once

#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

template <class T>
inline constexpr bool is_std_vector = false;
template <class T, class Allocator>
inline constexpr bool is_std_vector<std::vector<T, Allocator>> = true;

template <class T>
inline constexpr bool is_std_string = false;
template <class Traits, class Allocator>
inline constexpr bool is_std_string<std::basic_string<char, Traits, Allocator>> = true;

/// Gives `source[0]`, `source[1]` and so on. It is only as much of an iterator as a vector needs.
template <class T, class Source>
struct indexing_iterator {
  using iterator_category = std::forward_iterator_tag;
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = decltype(std::declval<Source>()[0]);

  Source source;
  std::size_t index;

  KWIRE_INLINE constexpr reference operator*() const { return source[index]; }
  constexpr indexing_iterator& operator++() noexcept {
    ++index;
    return *this;
  }
  constexpr indexing_iterator operator++(int) noexcept { return {source, index++}; }
  constexpr bool operator==(const indexing_iterator& other) const noexcept {
    return index == other.index;
  }
};

/// Makes `count` elements from `source`, in new memory.
template <class Vector, class Source>
KWIRE_INLINE constexpr void replace_elements(Vector& vector, std::size_t count, Source source) {
  using iterator = indexing_iterator<typename Vector::value_type, Source>;
  Vector made(iterator{source, 0}, iterator{source, count}, vector.get_allocator());
  vector.swap(made);
}

/// Keeps the string's memory if that is enough.
template <class String>
KWIRE_INLINE constexpr void replace_chars(String& string, std::string_view chars) {
  if (chars.size() > string.capacity()) {
    string = String(chars.data(), chars.size(), string.get_allocator());
  } else {
    string.clear();
    string.append(chars.data(), chars.size());
  }
}

}  // namespace KWIRE_NAMESPACE::detail
