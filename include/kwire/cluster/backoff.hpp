// How long to wait before trying again.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include <kwire/cluster/detail/seeded_random.hpp>
#include <kwire/cluster/time.hpp>

namespace KWIRE_NAMESPACE {

/// Kafka's rule: the wait doubles with each failure, varies by a fifth either way, and never
/// passes `longest`. If `longest` is no more than `first`, every wait is exactly `longest`.
class backoff {
 public:
  /// `first` is the wait after one failure. Equal seeds give equal waits.
  constexpr backoff(std::chrono::milliseconds first, std::chrono::milliseconds longest,
                    std::uint64_t seed) noexcept
      : first_(bounded(first)), longest_(bounded(longest)), random_(seed) {}

  /// When to try again after so many failures in a row, the last of them at `now`.
  [[nodiscard]] constexpr time_point after(std::int64_t failures, time_point now) noexcept {
    return detail::later(now, std::chrono::milliseconds(wait_for(failures)));
  }

 private:
  /// Up to 35 years, which leaves room to double.
  static constexpr std::int64_t bounded(std::chrono::milliseconds wait) noexcept {
    return std::clamp<std::int64_t>(wait.count(), 0, std::int64_t{1} << 40);
  }

  constexpr std::int64_t wait_for(std::int64_t failures) noexcept {
    if (longest_ <= first_) return longest_;
    std::int64_t wait = first_;
    for (; failures > 1 && wait > 0 && wait < longest_; --failures) wait *= 2;
    wait = (std::min)(wait, longest_);
    const std::int64_t spread = wait / 5;
    return (std::min)(wait - spread + random_.below(2 * spread + 1), longest_);
  }

  std::int64_t first_;
  std::int64_t longest_;
  detail::seeded_random random_;
};

}  // namespace KWIRE_NAMESPACE
