// Kafka's `range` assignor.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/group/assignor.hpp>
#include <kwire/group/detail/assignor/group_index.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

/// Shares out one topic. A seat is a place in the list of its subscribers.
class topic_ranges {
 public:
  topic_ranges(group_index& group, const group_index::topic& topic)
      : group_(&group),
        topic_(&topic),
        subscribers_(&group.subscribers(topic)),
        owners_(topic.partition_count, no_number),
        loads_(subscribers_->size()),
        share_(topic.partition_count / seat_count()),
        extras_(topic.partition_count % seat_count()) {
    if (!any_of(*subscribers_, [&](auto who) { return group.has_rack(who); })) return;
    for (std::uint32_t partition = 0; partition < topic.partition_count; ++partition) {
      racks_.push_back(group.replica_racks(topic, partition));
    }
  }

  [[nodiscard]] std::uint32_t seat_count() const { return count_of(*subscribers_); }
  [[nodiscard]] bool knows_racks() const { return !racks_.empty(); }

  /// Topics for which this is equal are co-partitioned.
  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> shape() const {
    return {topic_->audience, topic_->partition_count};
  }

  /// Whether partitions differ in their racks, and some subscriber is in one of them.
  [[nodiscard]] bool racks_matter() const {
    const auto is_like_first = [&](const index_list& racks) { return racks == racks_.front(); };
    if (all_of(racks_, is_like_first)) return false;
    return any_of(*subscribers_, [&](std::uint32_t who) {
      const auto is_near = [&](const index_list& racks) { return group_->is_near(who, racks); };
      return group_->has_rack(who) && any_of(racks_, is_near);
    });
  }

  [[nodiscard]] bool suits(std::uint32_t seat, std::uint32_t partition) const {
    return room(seat) > 0 && group_->is_near((*subscribers_)[seat], racks_[partition]);
  }

  void take(std::uint32_t seat, std::uint32_t partition) {
    owners_[partition] = seat;
    if (++loads_[seat] > share_) --extras_;
  }

  void fill_from_own_racks() {
    for (std::uint32_t seat = 0; seat < seat_count(); ++seat) {
      for (std::uint32_t partition = 0; partition < owners_.size() && room(seat) > 0; ++partition) {
        if (owners_[partition] == no_number && suits(seat, partition)) take(seat, partition);
      }
    }
  }

  void finish(group_assignment& assignment) {
    std::uint32_t seat = 0;
    for (std::uint32_t partition = 0; partition < owners_.size(); ++partition) {
      if (owners_[partition] == no_number) {
        while (room(seat) == 0) ++seat;
        take(seat, partition);
      }
      group_->give(assignment, (*subscribers_)[owners_[partition]], *topic_, partition);
    }
  }

 private:
  [[nodiscard]] std::uint32_t room(std::uint32_t seat) const {
    const std::uint32_t most = share_ + (extras_ > 0 ? 1 : 0);
    return most > loads_[seat] ? most - loads_[seat] : 0;
  }

  const group_index* group_;
  const group_index::topic* topic_;
  const index_list* subscribers_;
  std::vector<index_list> racks_;
  index_list owners_;
  index_list loads_;
  std::uint32_t share_;
  std::uint32_t extras_;  // How many more seats get one above the share.
};

/// Keeps partition n of every topic with one member, as a join of the topics needs.
inline void match_racks_together(const std::vector<topic_ranges*>& topics) {
  const std::uint32_t partition_count = topics.front()->shape().second;
  for (std::uint32_t partition = 0; partition < partition_count; ++partition) {
    for (std::uint32_t seat = 0; seat < topics.front()->seat_count(); ++seat) {
      const auto suits = [&](const topic_ranges* topic) { return topic->suits(seat, partition); };
      if (!all_of(topics, suits)) continue;
      for (topic_ranges* topic : topics) topic->take(seat, partition);
      break;
    }
  }
}

inline void match_racks(std::vector<topic_ranges>& topics) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<topic_ranges*>> by_shape;
  for (topic_ranges& topic : topics) {
    if (topic.knows_racks()) by_shape[topic.shape()].push_back(&topic);
  }
  for (const auto& [shape, alike] : by_shape) {
    if (alike.size() > 1) {
      match_racks_together(alike);
    } else if (alike.front()->racks_matter()) {
      alike.front()->fill_from_own_racks();
    }
  }
}

inline group_assignment assign_ranges(std::span<const assignor_member> members,
                                      std::span<const assignor_topic> topics) {
  group_index group(members, topics);
  std::vector<topic_ranges> ranges;
  for (const group_index::topic& topic : group.topics) {
    if (!group.subscribers(topic).empty()) ranges.emplace_back(group, topic);
  }
  const auto racks_matter = [](const topic_ranges& topic) { return topic.racks_matter(); };
  if (any_of(ranges, racks_matter)) match_racks(ranges);
  group_assignment assignment(members.size());
  for (topic_ranges& topic : ranges) topic.finish(assignment);
  return assignment;
}

}  // namespace detail

/// Cuts each topic into one run of partitions for each subscriber, preferring replicas in the
/// member's rack. Gives the same answer as Java's.
[[nodiscard]] inline partition_assignor range_assignor() {
  return {.name = "range", .assign = detail::assign_ranges};
}

}  // namespace KWIRE_NAMESPACE
