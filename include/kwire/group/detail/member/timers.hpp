// When a member may try again, and when it has tried for long enough to say so.
#pragma once

#include <chrono>
#include <cstdint>

#include <kwire/cluster/backoff.hpp>
#include <kwire/group/member_settings.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Counts failures in a row, and says when the next try is allowed.
class member_retry {
 public:
  explicit member_retry(const member_settings& settings)
      : backoff_(settings.retry_backoff_ms, settings.retry_backoff_max_ms, settings.seed) {}

  void fail(time_point now) { allowed_at_ = backoff_.after(++failures_, now); }
  void succeed() { failures_ = 0; }
  [[nodiscard]] time_point allowed_at() const { return allowed_at_; }

 private:
  backoff backoff_;
  std::int64_t failures_ = 0;
  time_point allowed_at_ = at_once;
};

/// Says when something has gone on failing for long enough to be reported, and again after as long.
class stall_timer {
 public:
  explicit stall_timer(std::chrono::milliseconds patience) : patience_(patience) {}

  /// Starts the timer if it is not running.
  bool is_due(time_point now) {
    const bool has_run_out = now >= due_at_;
    if (has_run_out || due_at_ == never) due_at_ = later(now, patience_);
    return has_run_out;
  }
  void stop() { due_at_ = never; }
  [[nodiscard]] time_point due_at() const { return due_at_; }

 private:
  std::chrono::milliseconds patience_;
  time_point due_at_ = never;
};

/// Each round of a rebalance asks for the next at once, and every answer in it may be a sound one.
/// This slows down rounds that go on and on.
class rebalance_pacer {
 public:
  explicit rebalance_pacer(const member_settings& settings)
      : retry_(settings), stall_(settings.default_api_timeout_ms) {}

  /// Returns whether the rounds have gone on for long enough to be reported.
  bool count_round(time_point now) {
    if (++rounds_ <= usual_rounds) return false;
    retry_.fail(now);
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

  member_retry retry_;
  stall_timer stall_;
  std::int64_t rounds_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
