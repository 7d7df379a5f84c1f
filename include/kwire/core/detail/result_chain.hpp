// The bodies of `and_then`, `transform` and `or_else`, once for every kind of result and reference.
#pragma once

#include <type_traits>
#include <utility>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

template <class T, class Error>
class result;

namespace detail {

/// std::invoke for one argument, since <functional> is slow to compile.
template <class Step, class Argument>
constexpr decltype(auto) invoke_step(Step&& step, Argument&& argument) {
  // With Microsoft's extensions, `.*` takes a member function too, without a call.
  constexpr bool is_field = std::is_member_object_pointer_v<std::remove_cvref_t<Step>>;
  if constexpr (!std::is_member_pointer_v<std::remove_cvref_t<Step>>) {
    return std::forward<Step>(step)(std::forward<Argument>(argument));
  } else if constexpr (is_field && requires { std::forward<Argument>(argument).*step; }) {
    return std::forward<Argument>(argument).*step;
  } else if constexpr (requires { (std::forward<Argument>(argument).*step)(); }) {
    return (std::forward<Argument>(argument).*step)();
  } else {
    return detail::invoke_step(step, *std::forward<Argument>(argument));  // Through a pointer.
  }
}

/// Each `Self` is a result, of any constness and value category.
struct result_chain {
  template <class Self>
  using value_of = typename std::remove_cvref_t<Self>::value_type;
  template <class Self>
  using error_of = typename std::remove_cvref_t<Self>::error_type;

  /// A part of a temporary may be moved from.
  template <class Self, class Part>
  static constexpr auto&& forward_part(Part& part) noexcept {
    if constexpr (std::is_lvalue_reference_v<Self>) {
      return part;
    } else {
      return static_cast<Part&&>(part);
    }
  }

  /// Unchecked, so the result must hold a value.
  template <class Self>
  static constexpr auto&& value_in(Self&& self) noexcept {
    return forward_part<Self>(*self.value_);
  }

  template <class Self>
  static constexpr auto&& error_in(Self&& self) noexcept {
    if constexpr (std::is_void_v<value_of<Self>>) {
      return forward_part<Self>(*self.error_);
    } else {
      return forward_part<Self>(*self.status_.error_);
    }
  }

  template <class Self, class Step>
  static constexpr decltype(auto) on_value([[maybe_unused]] Self&& self, Step&& step) {
    if constexpr (std::is_void_v<value_of<Self>>) {
      return std::forward<Step>(step)();
    } else {
      return detail::invoke_step(std::forward<Step>(step), value_in(std::forward<Self>(self)));
    }
  }

  template <class Self, class Step>
  using given_by =
      std::remove_cvref_t<decltype(on_value(std::declval<Self>(), std::declval<Step>()))>;

  template <class Self, class Step>
  static constexpr auto and_then(Self&& self, Step&& step) {
    using next = given_by<Self, Step>;
    static_assert(std::is_same_v<error_of<next>, error_of<Self>>,
                  "and_then needs a function that returns a result with the same error type");
    if (!self.has_value()) return next(self.error());
    return next(on_value(std::forward<Self>(self), std::forward<Step>(step)));
  }

  template <class Self, class Step>
  static constexpr auto transform(Self&& self, Step&& step) {
    using next = result<given_by<Self, Step>, error_of<Self>>;
    if (!self.has_value()) return next(self.error());
    if constexpr (std::is_void_v<value_of<next>>) {
      on_value(std::forward<Self>(self), std::forward<Step>(step));
      return next();
    } else {
      return next(std::in_place, on_value(std::forward<Self>(self), std::forward<Step>(step)));
    }
  }

  template <class Self, class Step>
  static constexpr auto or_else(Self&& self, Step&& step) {
    const auto recover = [&]() -> decltype(auto) {
      return detail::invoke_step(std::forward<Step>(step), error_in(std::forward<Self>(self)));
    };
    using next = std::remove_cvref_t<decltype(recover())>;
    static_assert(std::is_same_v<value_of<next>, value_of<Self>>,
                  "or_else needs a function that returns a result with the same value type");
    if (!self.has_value()) return next(recover());
    if constexpr (std::is_void_v<value_of<Self>>) {
      return next();
    } else {
      return next(std::in_place, value_in(std::forward<Self>(self)));
    }
  }
};

}  // namespace detail

}  // namespace KWIRE_NAMESPACE
