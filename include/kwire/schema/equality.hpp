// Comparing messages, in the same form or across forms.
#pragma once

#include <bit>
#include <cstdint>

#include <kwire/schema/detail/tag_section.hpp>
#include <kwire/schema/member_kinds.hpp>
#include <kwire/schema/message_traits.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

template <class Left, class Right>
constexpr bool equal(const Left& left, const Right& right);

template <class Left, class Right>
constexpr bool equal_tag(const Left& left, const Right& right) {
  return left.tag == right.tag && bytes_of(left.data) == bytes_of(right.data);
}

/// Order does not count, since encoding sorts them. Long lists can only be ascending.
template <class Left, class Right>
constexpr bool equal_tags(const Left& left, const Right& right) {
  if (left.size() != right.size()) return false;
  auto beside = right.begin();
  for (const auto& wanted : left) {
    bool found = equal_tag(wanted, *beside);
    ++beside;
    if (!found && right.size() <= max_unordered_tags) {
      for (const auto& other : right) found = found || equal_tag(wanted, other);
    }
    if (!found) return false;
  }
  return true;
}

template <class Left, class Right, auto... LeftMember, auto... RightMember>
constexpr bool equal_members(const Left& left, const Right& right,
                             member_list<LeftMember...> /*left*/,
                             member_list<RightMember...> /*right*/) {
  return (equal(left.*LeftMember, right.*RightMember) && ... &&
          equal_tags(left.unknown_tags, right.unknown_tags));
}

template <class Left, class Right>
constexpr bool equal(const Left& left, const Right& right) {
  if constexpr (optional_member<Left>) {
    return left.has_value() == right.has_value() && (!left.has_value() || equal(*left, *right));
  } else if constexpr (std::same_as<Left, double>) {
    return std::bit_cast<std::uint64_t>(left) == std::bit_cast<std::uint64_t>(right);
  } else if constexpr (fixed_member<Left>) {
    return left == right;
  } else if constexpr (bytes_member<Left>) {
    return payload_view(left) == payload_view(right);
  } else if constexpr (message_struct<Left>) {
    return equal_members(left, right, members_of<Left>{}, members_of<Right>{});
  } else {
    if (left.size() != right.size()) return false;
    auto other = right.begin();
    for (const auto& element : left) {
      if (!equal(element, *other)) return false;
      ++other;
    }
    return true;
  }
}

}  // namespace detail

/// Compares two messages member by member, in any forms. Doubles are compared by their bits, so
/// that a message always equals itself.
template <class Left, class Right>
  requires detail::same_struct<Left, Right>
constexpr bool operator==(const Left& left, const Right& right) {
  return detail::equal(left, right);
}

}  // namespace KWIRE_NAMESPACE
