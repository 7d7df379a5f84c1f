// Numbered tasks that run on several threads, and give their outcomes in order.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <sched.h>

namespace kwire::cli {

/// What `--jobs` says, or else the number of cores that this process may use.
inline std::size_t job_count(std::optional<int> flag) {
  if (flag) return static_cast<std::size_t>(*flag);
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) {
    return static_cast<std::size_t>(CPU_COUNT(&cores));
  }
  return std::max(1U, std::thread::hardware_concurrency());
}

/// The caller's thread is one of the `jobs`, so one job starts no thread. At most `most_ahead`
/// tasks are running, or done and not yet taken. Dropping it waits for those that are running.
template <class Outcome>
class ordered_work {
 public:
  ordered_work(std::size_t task_count, std::function<Outcome(std::size_t)> task, std::size_t jobs,
               std::size_t most_ahead)
      : task_(std::move(task)), task_count_(task_count), slots_(std::min(most_ahead, task_count)) {
    const std::size_t thread_count = std::min(jobs, slots_.size());
    try {
      while (helpers_.size() + 1 < thread_count) helpers_.emplace_back([this] { help(); });
    } catch (const std::exception&) {
      return;  // The system allows no more threads, and fewer do the same work.
    }
  }
  ordered_work(const ordered_work&) = delete;
  ordered_work& operator=(const ordered_work&) = delete;

  ~ordered_work() {
    std::unique_lock lock(mutex_);
    task_count_ = started_;
    lock.unlock();
    has_room_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
  }

  /// Call it once for each task at most. It throws what that task threw.
  Outcome next() {
    std::unique_lock lock(mutex_);
    slot& first = slots_[taken_ % slots_.size()];
    while (!first.outcome && !first.failure) {
      if (can_start()) {
        run_one(lock);
      } else {
        has_outcome_.wait(lock);
      }
    }
    slot done = std::exchange(first, slot());
    ++taken_;
    lock.unlock();
    has_room_.notify_one();
    if (!done.outcome) std::rethrow_exception(done.failure);
    return std::move(*done.outcome);
  }

 private:
  struct slot {
    std::optional<Outcome> outcome;
    std::exception_ptr failure;
  };

  [[nodiscard]] bool can_start() const {
    return started_ < task_count_ && started_ - taken_ < slots_.size();
  }

  void help() {
    std::unique_lock lock(mutex_);
    while (started_ < task_count_) {
      if (can_start()) {
        run_one(lock);
      } else {
        has_room_.wait(lock);
      }
    }
  }

  void run_one(std::unique_lock<std::mutex>& lock) {
    const std::size_t number = started_++;
    lock.unlock();
    slot done;
    try {
      done.outcome = task_(number);
    } catch (...) {
      done.failure = std::current_exception();
    }
    lock.lock();
    slots_[number % slots_.size()] = std::move(done);
    if (number == taken_) has_outcome_.notify_one();
  }

  std::function<Outcome(std::size_t)> task_;
  std::vector<std::thread> helpers_;
  std::mutex mutex_;  // Guards what follows.
  std::condition_variable has_room_;
  std::condition_variable has_outcome_;
  std::size_t task_count_;
  std::size_t started_ = 0;
  std::size_t taken_ = 0;
  std::vector<slot> slots_;  // A ring.
};

}  // namespace kwire::cli
