// When a member may try again, and when it has tried for long enough to say so.
#pragma once

#include <chrono>
#include <cstdint>

#include <kwire/cluster/backoff.hpp>
#include <kwire/cluster/detail/retry_timer.hpp>
#include <kwire/group/member_settings.hpp>

namespace KWIRE_NAMESPACE::detail {

inline backoff backoff_of(const member_settings& settings) {
  return {settings.retry_backoff_ms, settings.retry_backoff_max_ms, settings.seed};
}

/// Says when something has gone on failing for long enough to be reported, and again after as long.
class stall_timer {
 public:
  explicit stall_timer(std::chrono::milliseconds timeout) : timeout_(timeout) {}

  /// Starts the timer if it is not running.
  bool is_due(time_point now) {
    const bool has_run_out = now >= due_at_;
    if (has_run_out || due_at_ == never) due_at_ = later(now, timeout_);
    return has_run_out;
  }
  void extend(std::chrono::milliseconds pause) { due_at_ = later(due_at_, pause); }
  void stop() { due_at_ = never; }
  [[nodiscard]] time_point due_at() const { return due_at_; }

 private:
  std::chrono::milliseconds timeout_;
  time_point due_at_ = never;
};

/// Each round of a rebalance asks for the next at once, and every answer in it may be a sound one.
/// This slows down rounds that go on and on.
class rebalance_pacer {
 public:
  explicit rebalance_pacer(const member_settings& settings)
      : backoff_(backoff_of(settings)), stall_(settings.default_api_timeout_ms) {}

  /// Returns whether the rounds have gone on for long enough to be reported.
  bool count_round(time_point now) {
    if (++rounds_ <= usual_rounds) return false;
    retry_.fail(backoff_, now);
    return stall_.is_due(now);
  }

  void on_settled() {
    rounds_ = 0;
    retry_.succeed();
    stall_.stop();
  }

  [[nodiscard]] time_point allowed_at() const { return retry_.allowed_at(); }

 private:
  static constexpr std::int64_t usual_rounds = 5;

  backoff backoff_;
  retry_timer retry_;
  stall_timer stall_;
  std::int64_t rounds_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
