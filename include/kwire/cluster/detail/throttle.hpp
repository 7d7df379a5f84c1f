// A broker over its quota answers at once, and then reads nothing for as long as it has said.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include <kwire/cluster/time.hpp>

namespace KWIRE_NAMESPACE::detail {

template <class Response>
constexpr std::chrono::milliseconds throttle_of(const Response& response) noexcept {
  if constexpr (requires { response.throttle_time_ms; }) {
    return std::chrono::milliseconds((std::max)(response.throttle_time_ms, std::int32_t{0}));
  } else {
    return std::chrono::milliseconds(0);
  }
}

/// The pause that one broker has asked for. Keep it when the connection is lost.
class throttle {
 public:
  constexpr void extend(std::chrono::milliseconds pause, time_point now) noexcept {
    if (pause.count() > 0) until_ = (std::max)(until_, later(now, pause));
  }

  [[nodiscard]] constexpr time_point until() const noexcept { return until_; }
  [[nodiscard]] constexpr bool holds(time_point now) const noexcept { return now < until_; }

 private:
  time_point until_ = at_once;
};

}  // namespace KWIRE_NAMESPACE::detail
