// Time as the rules see it. They read no clock: every call that needs the time is given it.
#pragma once

#include <chrono>

namespace kwire::inline v1 {

/// For timeouts. A simulation may count from any point that it likes.
using time_point = std::chrono::steady_clock::time_point;

/// The deadline of a part that has nothing to wait for.
inline constexpr time_point never = (time_point::max)();

}  // namespace kwire::inline v1
