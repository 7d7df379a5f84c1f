// The partitions that a member holds, those that it should hold, and where each starts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <kwire/cluster/partition_offset.hpp>

namespace KWIRE_NAMESPACE::detail {

using partition_set = std::set<topic_partition>;

class holdings {
 public:
  /// The application hears of a partition only at the last stage.
  enum class stage : std::uint8_t { needs_offset, asked, has_offset, started };

  /// Takes effect at the next `reach_target`.
  void aim(partition_set target) { target_ = std::move(target); }
  [[nodiscard]] bool has_target() const { return target_.has_value(); }

  /// What will be held once the target is reached.
  [[nodiscard]] partition_set intended() const {
    if (target_) return *target_;
    partition_set all;
    for (const auto& [name, each] : held_) all.insert(all.end(), name);
    return all;
  }

  [[nodiscard]] bool empty() const { return held_.empty(); }
  [[nodiscard]] bool holds(const topic_partition& name) const { return held_.contains(name); }

  [[nodiscard]] bool has(stage wanted) const {
    return std::ranges::any_of(held_, [&](const auto& each) { return each.second.at == wanted; });
  }

  [[nodiscard]] std::vector<topic_partition> at(stage wanted) const {
    std::vector<topic_partition> names;
    for (const auto& [name, each] : held_) {
      if (each.at == wanted) names.push_back(name);
    }
    return names;
  }

  /// Calls `revoke` with the started partitions that have to go, while they are still held.
  template <class Revoke>
  void reach_target(const Revoke& revoke) {
    const partition_set target = *std::exchange(target_, std::nullopt);
    std::vector<topic_partition> leaving = at(stage::started);
    std::erase_if(leaving, [&](const topic_partition& name) { return target.contains(name); });
    revoke(leaving);
    std::erase_if(held_, [&](const auto& each) { return !target.contains(each.first); });
    for (const topic_partition& name : target) held_.try_emplace(name);
  }

  /// Returns those that had started.
  std::vector<topic_partition> drop_all() {
    std::vector<topic_partition> started = at(stage::started);
    held_.clear();
    target_.reset();
    return started;
  }

  void move_all(stage from, stage to) {
    for (auto& [name, each] : held_) {
      if (each.at == from) each.at = to;
    }
  }

  /// Ignored if the partition has left since it was asked for, even if it has come back.
  void on_offset(partition_offset start) {
    const auto found = held_.find(start.partition);
    if (found == held_.end() || found->second.at != stage::asked) return;
    found->second = {stage::has_offset, std::move(start)};
  }

  std::vector<partition_offset> start_ready() {
    std::vector<partition_offset> starts;
    for (auto& [name, each] : held_) {
      if (each.at != stage::has_offset) continue;
      each.at = stage::started;
      starts.push_back(std::move(each.start));
    }
    return starts;
  }

 private:
  struct holding {
    stage at = stage::needs_offset;
    partition_offset start;
  };

  std::map<topic_partition, holding> held_;
  std::optional<partition_set> target_;
};

}  // namespace KWIRE_NAMESPACE::detail
