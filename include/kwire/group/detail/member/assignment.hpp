// The partitions that a member holds, those that it should hold, and where each starts.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <kwire/cluster/partition_offset.hpp>

namespace KWIRE_NAMESPACE::detail {

using partition_set = std::set<topic_partition>;

class member_assignment {
 public:
  /// The application knows of a partition in the last two stages.
  enum class stage : std::uint8_t { needs_offset, asked, has_offset, started, revoking };

  /// Takes effect at the next `reconcile`.
  void set_target(partition_set target) {
    is_target_new_ |= target_ != target;
    target_ = std::move(target);
  }

  [[nodiscard]] bool has_target() const { return target_.has_value(); }

  /// What will be held once it is reconciled.
  [[nodiscard]] partition_set target() const {
    if (target_) return *target_;
    partition_set all;
    for (const auto& [name, each] : held_) all.insert(all.end(), name);
    return all;
  }

  [[nodiscard]] bool empty() const { return held_.empty(); }
  [[nodiscard]] bool holds(const topic_partition& name) const { return held_.contains(name); }
  [[nodiscard]] bool has(stage wanted) const { return counts_[index_of(wanted)] > 0; }

  [[nodiscard]] std::vector<topic_partition> at(stage wanted) const {
    return has(wanted) ? between(wanted, wanted) : std::vector<topic_partition>();
  }

  /// Those that the application has been given, and has not given up.
  [[nodiscard]] std::vector<topic_partition> owned() const {
    return between(stage::started, stage::revoking);
  }

  /// Those whose revocation has begun.
  [[nodiscard]] const std::vector<topic_partition>& revoking() const { return revoking_; }

  /// Begins to revoke the started partitions that the target lacks. That is never called off: if a
  /// later target has one of them again, it is revoked and then assigned anew.
  void begin_revocation() {
    if (!std::exchange(is_target_new_, false)) return;
    for (auto& [name, each] : held_) {
      if (each.at == stage::started && !target_->contains(name)) move(each, stage::revoking);
    }
    revoking_ = at(stage::revoking);
  }

  /// Whether a target has been set since `begin_revocation`.
  [[nodiscard]] bool is_target_new() const { return is_target_new_; }

  /// Follows `begin_revocation`. Calls `revoke` with the partitions that have to go, while they are
  /// still held.
  template <class Revoke>
  void reconcile(const Revoke& revoke) {
    const partition_set target = *std::exchange(target_, std::nullopt);
    revoke(std::exchange(revoking_, {}));
    std::erase_if(held_, [&](const auto& each) {
      return each.second.at == stage::revoking || !target.contains(each.first);
    });
    for (const topic_partition& name : target) held_.try_emplace(name);
    counts_ = {};
    for (const auto& [name, each] : held_) ++counts_[index_of(each.at)];
  }

  /// Returns those that were `owned`.
  std::vector<topic_partition> drop_all() { return std::exchange(*this, {}).owned(); }

  void move_all(stage from, stage to) {
    for (auto& [name, each] : held_) {
      if (each.at == from) move(each, to);
    }
  }

  /// Ignored if the partition has left since it was asked for, even if it has come back.
  void on_offset(partition_offset start) {
    const auto found = held_.find(start.partition);
    if (found == held_.end() || found->second.at != stage::asked) return;
    move(found->second, stage::has_offset);
    found->second.start = std::move(start);
  }

  std::vector<partition_offset> start_ready() {
    std::vector<partition_offset> starts;
    if (!has(stage::has_offset)) return starts;
    for (auto& [name, each] : held_) {
      if (each.at != stage::has_offset) continue;
      move(each, stage::started);
      starts.push_back(std::move(each.start));
    }
    return starts;
  }

 private:
  struct held_partition {
    stage at = stage::needs_offset;
    partition_offset start;
  };

  static constexpr std::size_t index_of(stage at) { return static_cast<std::size_t>(at); }

  void move(held_partition& partition, stage to) {
    --counts_[index_of(std::exchange(partition.at, to))];
    ++counts_[index_of(to)];
  }

  [[nodiscard]] std::vector<topic_partition> between(stage first, stage last) const {
    std::vector<topic_partition> names;
    for (const auto& [name, each] : held_) {
      if (each.at >= first && each.at <= last) names.push_back(name);
    }
    return names;
  }

  std::map<topic_partition, held_partition> held_;
  std::array<std::size_t, 5> counts_ = {};  // Of the partitions at each stage.
  std::vector<topic_partition> revoking_;
  std::optional<partition_set> target_;
  bool is_target_new_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
