// What a coordinator writes to its internal topic, and what waits until that is stored.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include <kwire/cluster/time.hpp>
#include <kwire/core/detail/precondition.hpp>
#include <kwire/messages/error_code.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Timestamps for records, worked out from the last time that the caller read the wall clock.
class wall_clock {
 public:
  /// `timestamp` is the wall clock at `now`, in milliseconds since 1970.
  constexpr void set(std::int64_t timestamp, time_point now) noexcept {
    reading_ = timestamp;
    read_at_ = now;
  }

  [[nodiscard]] constexpr std::int64_t at(time_point now) const noexcept {
    return reading_ + std::chrono::floor<std::chrono::milliseconds>(now - read_at_).count();
  }

 private:
  std::int64_t reading_ = 0;
  time_point read_at_ = {};
};

template <class Item>
std::optional<Item> take_first(std::deque<Item>& queue) {
  if (queue.empty()) return std::nullopt;
  Item first = std::move(queue.front());
  queue.pop_front();
  return first;
}

/// Numbers each `Write`, which needs a member `id`, and keeps its `Waiter` until the caller reports
/// the outcome. Ids rise from 1, in the order of the log.
template <class Write, class Waiter>
class write_queue {
 public:
  /// Gives the write's id.
  std::uint64_t push(Write write, Waiter waiter) {
    write.id = ++last_id_;
    untaken_.push_back(std::move(write));
    waiters_.emplace(last_id_, std::move(waiter));
    return last_id_;
  }

  /// The oldest write that the caller has not been given.
  [[nodiscard]] std::optional<Write> next() { return take_first(untaken_); }

  /// The write must be under way.
  [[nodiscard]] Waiter& waiter_of(std::uint64_t id) { return find(id)->second; }

  /// Forgets a write, which must be under way, and hands over what waited for it.
  [[nodiscard]] Waiter finish(std::uint64_t id) {
    return std::move(waiters_.extract(find(id)).mapped());
  }

  /// Zero before the first write.
  [[nodiscard]] std::uint64_t last_id() const noexcept { return last_id_; }

 private:
  auto find(std::uint64_t id) {
    const auto found = waiters_.find(id);
    precondition(found != waiters_.end(), "a write was reported that is not under way");
    return found;
  }

  std::deque<Write> untaken_;
  std::map<std::uint64_t, Waiter> waiters_;
  std::uint64_t last_id_ = 0;
};

/// The code for a client whose request could not be stored. `cause` is what a produce would get.
constexpr error_code code_after_failed_write(
    error_code cause, error_code if_too_large = error_code::unknown_server_error) noexcept {
  switch (cause) {
    case error_code::unknown_topic_or_partition:
    case error_code::not_enough_replicas:
    case error_code::not_enough_replicas_after_append:
    case error_code::request_timed_out:
      return error_code::coordinator_not_available;
    case error_code::not_leader_or_follower:
    case error_code::kafka_storage_error:
      return error_code::not_coordinator;
    case error_code::message_too_large:
    case error_code::record_list_too_large:
      return if_too_large;
    default:
      return cause;
  }
}

}  // namespace KWIRE_NAMESPACE::detail
