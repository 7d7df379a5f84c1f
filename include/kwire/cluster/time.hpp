// Time as the rules see it. They read no clock: every call that needs the time is given it.
#pragma once

#include <chrono>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

/// For timeouts. A simulation may count from `time_point{}`, or from any later point.
using time_point = std::chrono::steady_clock::time_point;

/// The deadline of a part that has nothing to wait for.
inline constexpr time_point never = (time_point::max)();

namespace detail {

/// The deadline of a part that has something to do already.
inline constexpr time_point at_once = {};

/// `start + wait`, or `never` if that is out of the clock's range.
constexpr time_point later(time_point start, std::chrono::milliseconds wait) noexcept {
  if (wait <= std::chrono::milliseconds::zero()) return start;
  const auto left = never - (start < at_once ? at_once : start);
  return wait < std::chrono::floor<std::chrono::milliseconds>(left) ? start + wait : never;
}

}  // namespace detail

}  // namespace KWIRE_NAMESPACE
