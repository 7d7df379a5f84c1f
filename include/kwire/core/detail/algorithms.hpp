// Stand-ins for the commonest algorithms of std::ranges. Those check their concepts anew for each
// range and each lambda, at a cost to every file that includes a caller, used or not.
#pragma once

#include <algorithm>
#include <type_traits>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Each `key` and `test` below is a function of an element, or a pointer to a data member of one.
template <class Element, class Key>
constexpr decltype(auto) project(const Element& element, const Key& key) {
  if constexpr (std::is_member_object_pointer_v<Key>) {
    return element.*key;
  } else {
    return key(element);
  }
}

template <class Range, class Test>
constexpr bool any_of(const Range& range, const Test& test) {
  for (const auto& element : range) {
    if (project(element, test)) return true;
  }
  return false;
}

template <class Range, class Test>
constexpr bool all_of(const Range& range, const Test& test) {
  for (const auto& element : range) {
    if (!project(element, test)) return false;
  }
  return true;
}

/// An iterator, which is the range's end if no element passes.
template <class Range, class Test>
constexpr auto first_where(Range& range, const Test& test) {
  auto at = range.begin();
  while (at != range.end() && !project(*at, test)) ++at;
  return at;
}

template <class Range, class Value>
constexpr bool has_element(const Range& range, const Value& value) {
  return any_of(range, [&](const auto& element) { return element == value; });
}

// The rest take contiguous ranges, since pointers compile faster than a container's iterators.

template <class Range, class Value>
constexpr bool sorted_contains(const Range& range, const Value& value) {
  return std::binary_search(range.data(), range.data() + range.size(), value);
}

/// By `<`, or by one `less`.
template <class Range, class... Less>
constexpr void sort_all(Range& range, Less... less) {
  std::sort(range.data(), range.data() + range.size(), less...);
}

template <class Range, class Key>
constexpr void sort_by(Range& range, const Key& key) {
  const auto is_before = [&](const auto& left, const auto& right) {
    return project(left, key) < project(right, key);
  };
  sort_all(range, is_before);
}

/// In a range that is sorted by `key`, an iterator to the first element whose key is not below
/// `value`.
template <class Range, class Value, class Key>
constexpr auto lower_bound_by(Range& range, const Value& value, const Key& key) {
  const auto is_below = [&](const auto& element) { return project(element, key) < value; };
  const auto* first = range.data();
  return range.begin() + (std::partition_point(first, first + range.size(), is_below) - first);
}

}  // namespace KWIRE_NAMESPACE::detail
