// The extra work of the classic member that leads its group.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/group/detail/member/bytes.hpp>
#include <kwire/group/detail/member/state.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Follows every topic of every member, assigns them, and notices when that has to be done again.
class group_leader {
 public:
  /// A static leader that has only restarted must not assign, but still watches the topics.
  group_leader(member_state& state, bool skips_assignment, time_point now)
      : state_(&state),
        waits_until_(later(
            now, (std::min)(state.request_timeout(), state.settings.max_poll_interval_ms) / 2)),
        skips_assignment_(skips_assignment) {}

  /// A repeat is passed over: the coordinator would keep one of its two shares, and lose the other.
  void add_member(std::string_view id, std::optional<std::string> instance, std::string_view bytes,
                  std::string_view assignor) {
    if (!member_ids_.emplace(id).second) return;
    result<assignor_member> read = member_from(bytes, assignor);
    if (!read) {
      state_->report(error_code::corrupt_message,
                     "member " + std::string(id) + " gets no partitions, because its " +
                         "subscription is malformed: " + read.error().message(),
                     local_error::bad_response);
    }
    assignor_member& member = members_.emplace_back(read ? *std::move(read) : assignor_member());
    member.member_id = id;
    member.group_instance_id = std::move(instance);
    uses_racks_ |= !member.rack.empty();
    for (const std::string& name : member.topics) {
      topics_.try_emplace(name, *state_->cache, name);
    }
  }

  /// The whole group waits for its leader, so a topic that stays undescribed is given up on. It
  /// is shared out by another rebalance, if it comes.
  [[nodiscard]] time_point assign_at() const {
    const auto is_known = [](const auto& each) { return is_described(*each.second); };
    return all_of(topics_, is_known) ? at_once : waits_until_;
  }

  std::vector<sync_group_request_assignment> assign(const partition_assignor& assignor) {
    assigned_topics_.clear();
    for (const auto& [name, topic] : topics_) {
      assigned_topics_.push_back(describe(*topic));
      if (is_described(*topic)) continue;
      state_->report_timeout("no member reads topic " + name +
                             ", because no broker has described it");
    }
    revision_ = state_->cache->revision();
    if (skips_assignment_) return {};

    const group_assignment shares = assignor.assign(members_, assigned_topics_);
    precondition(shares.size() == members_.size(), "an assignor must answer for every member");
    std::vector<sync_group_request_assignment> all;
    all.reserve(shares.size());
    for (std::size_t index = 0; index < shares.size(); ++index) {
      all.push_back({members_[index].member_id, assignment_bytes(shares[index])});
    }
    return all;
  }

  /// Whether partitions have come or gone since the assignment, or have moved to other racks.
  bool is_out_of_date() {
    if (std::exchange(revision_, state_->cache->revision()) == state_->cache->revision()) {
      return false;
    }
    return any_of(assigned_topics_, [&](const assignor_topic& before) {
      const topic_info& topic = *topics_.find(before.name)->second;
      // An error that will pass says nothing of the partitions.
      const bool is_gone = topic.error_code == error_code::unknown_topic_or_partition;
      if (is_retriable(topic.error_code) && !is_gone) return false;
      const assignor_topic now = describe(topic);
      if (now.partition_count != before.partition_count) return true;
      return now.replica_racks != before.replica_racks && has_all_replicas(topic);
    });
  }

 private:
  static bool is_described(const topic_info& topic) {
    return topic.error_code != error_code::none || !topic.partitions.empty();
  }

  [[nodiscard]] assignor_topic describe(const topic_info& topic) const {
    assignor_topic described{topic.name, static_cast<std::int32_t>(topic.partitions.size())};
    if (!uses_racks_) return described;
    for (const partition_info& partition : topic.partitions) {
      std::vector<std::string>& racks = described.replica_racks.emplace_back();
      for (const std::int32_t replica : partition.replicas) {
        const broker_info* broker = state_->cache->find_broker(replica);
        if (broker != nullptr && broker->rack) racks.push_back(*broker->rack);
      }
      sort_all(racks);
    }
    return described;
  }

  /// The rack of a broker that is down is unknown, which is no reason to rebalance.
  [[nodiscard]] bool has_all_replicas(const topic_info& topic) const {
    const auto is_up = [&](std::int32_t id) { return state_->cache->find_broker(id) != nullptr; };
    return all_of(topic.partitions, [&](const partition_info& partition) {
      return all_of(partition.replicas, is_up);
    });
  }

  member_state* state_;
  time_point waits_until_;
  std::set<std::string> member_ids_;
  std::vector<assignor_member> members_;
  std::map<std::string, topic_lease> topics_;
  std::vector<assignor_topic> assigned_topics_;
  std::uint64_t revision_ = 0;
  bool skips_assignment_;
  bool uses_racks_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
