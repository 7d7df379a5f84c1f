// Things to do at given times.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include <kwire/cluster/time.hpp>

namespace KWIRE_NAMESPACE::detail {

/// What is due at the same time runs in the order in which it was scheduled.
class timer_queue {
 public:
  /// The default names no timer.
  using handle = std::pair<time_point, std::uint64_t>;

  handle schedule(time_point due, std::function<void()> action) {
    const handle timer{due, ++last_number_};
    if (due != never) actions_.emplace(timer, std::move(action));
    return timer;
  }

  /// Does nothing if the timer has run.
  void cancel(const handle& timer) { actions_.erase(timer); }

  [[nodiscard]] time_point next_deadline() const noexcept {
    return actions_.empty() ? never : actions_.begin()->first.first;
  }

  /// False if nothing is due.
  bool run_one(time_point now) {
    if (actions_.empty() || next_deadline() > now) return false;
    actions_.extract(actions_.begin()).mapped()();
    return true;
  }

 private:
  std::map<handle, std::function<void()>> actions_;
  std::uint64_t last_number_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
