// What all of a test cluster shares: the clock, what is due, and the links between its nodes.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include <kwire/broker/detail/partition_id.hpp>
#include <kwire/broker/detail/timer_queue.hpp>
#include <kwire/cluster/detail/seeded_random.hpp>
#include <kwire/testing/settings.hpp>

namespace KWIRE_NAMESPACE::detail {

// Brokers are the nodes above zero, and single clients those from `first_client_node` down.
inline constexpr std::int32_t controller_node = 0;
inline constexpr std::int32_t every_client = -1;
inline constexpr std::int32_t every_node = -2;
inline constexpr std::int32_t first_client_node = -3;

struct link_rule {
  enum class mode : std::uint8_t { open, dropping, cut };

  std::int32_t one = every_node;
  std::int32_t other = every_node;
  mode state = mode::open;
  std::chrono::milliseconds delay{0};

  [[nodiscard]] bool covers(std::int32_t from, std::int32_t to) const noexcept {
    return (includes(one, from) && includes(other, to)) ||
           (includes(one, to) && includes(other, from));
  }

 private:
  static bool includes(std::int32_t group, std::int32_t node) noexcept {
    return group == node || group == every_node ||
           (group == every_client && node <= first_client_node);
  }
};

class simulation {
 public:
  explicit simulation(test_cluster_settings chosen)
      : settings(std::move(chosen)), random(settings.seed) {}

  test_cluster_settings settings;
  seeded_random random;
  time_point now = start;
  timer_queue timers;
  std::set<std::int32_t> running;  ///< The brokers that are up.
  /// By broker, the replicas whose log or role has changed, so that somebody may have to fetch.
  std::set<std::pair<std::int32_t, partition_id>> stirred;

  [[nodiscard]] std::int64_t timestamp() const noexcept {
    return settings.start_timestamp +
           std::chrono::floor<std::chrono::milliseconds>(now - start).count();
  }

  /// The last rule that covers a link holds.
  void set_link(const link_rule& rule) {
    std::erase_if(rules_, [&](const link_rule& old) { return rule.covers(old.one, old.other); });
    rules_.push_back(rule);
  }

  [[nodiscard]] link_rule link(std::int32_t from, std::int32_t to) const noexcept {
    const auto covers = [&](const link_rule& rule) { return rule.covers(from, to); };
    const auto last = std::find_if(rules_.rbegin(), rules_.rend(), covers);
    return last == rules_.rend() ? link_rule() : *last;
  }

  [[nodiscard]] bool is_open(std::int32_t from, std::int32_t to) const noexcept {
    return link(from, to).state == link_rule::mode::open;
  }

  [[nodiscard]] bool can_talk(std::int32_t broker, std::int32_t other) const {
    return running.contains(broker) && running.contains(other) && is_open(broker, other);
  }

  /// When something that is sent now gets there.
  time_point arrival(std::int32_t from, std::int32_t to) {
    const std::chrono::microseconds least = (std::max)(settings.latency, {});
    const std::chrono::microseconds jitter(random.below(least.count() + 1));
    return later(now + least + jitter, link(from, to).delay);
  }

  uuid new_id() {
    const auto high = static_cast<std::int64_t>(random.next() >> 1);
    return {high, static_cast<std::int64_t>(random.next() | 2)};
  }

 private:
  /// Later than `at_once`, as on a real clock.
  static constexpr time_point start = time_point(std::chrono::hours(1));

  std::vector<link_rule> rules_;
};

}  // namespace KWIRE_NAMESPACE::detail
