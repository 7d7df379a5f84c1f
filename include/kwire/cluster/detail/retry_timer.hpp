// When something that has failed may be tried again.
#pragma once

#include <cstdint>

#include <kwire/cluster/backoff.hpp>
#include <kwire/cluster/time.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Counts failures in a row. Many timers can share one `backoff`, and so one stream of jitter.
class retry_timer {
 public:
  constexpr void fail(backoff& waits, time_point now) noexcept {
    allowed_at_ = waits.after(++failures_, now);
  }

  /// The next failure counts as the first. A wait that has begun goes on.
  constexpr void succeed() noexcept { failures_ = 0; }

  /// Ends the wait, as when there is news that makes it pointless.
  constexpr void allow_now() noexcept { allowed_at_ = at_once; }

  [[nodiscard]] constexpr std::int64_t failures() const noexcept { return failures_; }
  [[nodiscard]] constexpr time_point allowed_at() const noexcept { return allowed_at_; }

 private:
  std::int64_t failures_ = 0;
  time_point allowed_at_ = at_once;
};

}  // namespace KWIRE_NAMESPACE::detail
