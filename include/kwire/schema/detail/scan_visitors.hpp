// Which visitors of a scan take which struct, and calling them.
//
// A path is a struct with all those that enclose it, outermost first. A visitor may take any tail
// of it, with or without a `scan_extent` after.
#pragma once

#include <type_traits>

#include <kwire/schema/member_kinds.hpp>
#include <kwire/schema/scan_types.hpp>

namespace KWIRE_NAMESPACE::detail {

template <class Visitor, class First, class... Rest>
constexpr bool takes_tail() noexcept {
  if constexpr (std::is_invocable_v<Visitor&, const First&, const Rest&...> ||
                std::is_invocable_v<Visitor&, const First&, const Rest&..., scan_extent>) {
    return true;
  } else if constexpr (sizeof...(Rest) > 0) {
    return takes_tail<Visitor, Rest...>();
  } else {
    return false;
  }
}

/// Whether `Visitor` takes a struct that is in a member of type `T`, at any depth.
template <class Visitor, class T, class... Outer>
constexpr bool takes_any_in() noexcept {
  if constexpr (optional_member<T>) {
    return takes_any_in<Visitor, unwrapped<T>, Outer...>();
  } else if constexpr (lazy_array<T>) {
    return takes_any_in<Visitor, typename T::value_type, Outer...>();
  } else if constexpr (message_struct<T>) {
    const auto takes_inner = []<auto... Member>(member_list<Member...> /*members*/) {
      return (takes_any_in<Visitor, std::remove_cvref_t<decltype(std::declval<T&>().*Member)>,
                           Outer..., T>() ||
              ...);
    };
    return takes_tail<Visitor, Outer..., T>() || takes_inner(members_of<T>{});
  } else {
    return false;
  }
}

/// A visitor that is not inlined needs its struct in memory, which triples the time of a scan.
template <class Visitor, class... Arguments>
KWIRE_FLATTEN KWIRE_INLINE constexpr scan_step step_after(Visitor& visit,
                                                          const Arguments&... arguments) {
  using answer = std::invoke_result_t<Visitor&, const Arguments&...>;
  static_assert(std::is_void_v<answer> || std::is_same_v<answer, scan_step>,
                "a visitor returns nothing or a scan_step; any other answer would be lost");
  if constexpr (std::is_void_v<answer>) {
    visit(arguments...);
    return scan_step::next;
  } else {
    return visit(arguments...);
  }
}

template <class Visitor, class First, class... Rest>
KWIRE_INLINE constexpr scan_step visit_tail([[maybe_unused]] Visitor& visit,
                                            [[maybe_unused]] scan_extent extent,
                                            [[maybe_unused]] const First& first,
                                            const Rest&... rest) {
  if constexpr (std::is_invocable_v<Visitor&, const First&, const Rest&...>) {
    return extent.is_whole() ? step_after(visit, first, rest...) : scan_step::next;
  } else if constexpr (std::is_invocable_v<Visitor&, const First&, const Rest&..., scan_extent>) {
    return step_after(visit, first, rest..., extent);
  } else if constexpr (sizeof...(Rest) > 0) {
    return visit_tail(visit, extent, rest...);
  } else {
    return scan_step::next;
  }
}

/// The visitors of one scan, in the caller's order.
template <class... Visitors>
struct visitor_list {
  template <class T, class... Outer>
  static constexpr bool looks_into = false;

  KWIRE_INLINE constexpr scan_step visit(scan_extent /*extent*/, const auto&... /*path*/) const {
    return scan_step::next;
  }
};

template <class First, class... Rest>
struct visitor_list<First, Rest...> {
  template <class T, class... Outer>
  static constexpr bool looks_into =
      takes_any_in<First, T, Outer...>() || visitor_list<Rest...>::template looks_into<T, Outer...>;

  KWIRE_INLINE constexpr explicit visitor_list(First& head, Rest&... tail) noexcept
      : first(head), rest(tail...) {}

  /// Gives the strongest answer. Nobody is called after a `stop`.
  KWIRE_INLINE constexpr scan_step visit(scan_extent extent, const auto&... path) const {
    const scan_step step = visit_tail(first, extent, path...);
    if (step == scan_step::stop) return step;
    const scan_step later = rest.visit(extent, path...);
    return later == scan_step::next ? step : later;
  }

  First& first;
  visitor_list<Rest...> rest;
};

}  // namespace KWIRE_NAMESPACE::detail
