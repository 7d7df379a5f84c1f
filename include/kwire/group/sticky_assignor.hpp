// Kafka's `sticky` and `cooperative-sticky` assignors.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/group/assignor.hpp>
#include <kwire/group/detail/assignor/balance.hpp>
#include <kwire/group/detail/assignor/group_index.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

class sticky_plan {
 public:
  sticky_plan(std::span<const assignor_member> members, std::span<const assignor_topic> topics)
      : group_(members, topics), slots_(group_.topics.size()) {
    form_pools();
    for (std::uint32_t who = 0; who < group_.members.size(); ++who) note_claims(who);
    count_claims();
    pool_balancer(pools_, count_of(group_.members)).run();
    keep_owned();
    deal_the_rest();
  }

  /// In a cooperative round, a partition that has to move goes to nobody. Its owner then gives it
  /// up and starts another round.
  [[nodiscard]] group_assignment assignment(bool is_cooperative) const {
    group_assignment all(group_.members.size());
    for (std::uint32_t topic = 0; topic < slots_.size(); ++topic) {
      for (std::uint32_t partition = 0; partition < slots_[topic].size(); ++partition) {
        const slot& one = slots_[topic][partition];
        const bool moves = one.claimant != no_number && (one.is_tied || one.claimant != one.owner);
        if (!is_cooperative || !moves) group_.give(all, one.owner, group_.topics[topic], partition);
      }
    }
    return all;
  }

 private:
  struct slot {
    std::uint32_t pool;
    std::uint32_t claimant = no_number;
    std::uint32_t owner = no_number;
    bool is_tied = false;
    partition_pool::share* claimed_share = nullptr;
  };

  void form_pools() {
    const bool uses_racks = any_of(
        group_.members, [](const group_index::member& one) { return one.rack != no_number; });
    std::map<std::uint32_t, std::map<index_list, std::uint32_t, index_list_less>> numbers;
    for (std::uint32_t number = 0; number < slots_.size(); ++number) {
      const group_index::topic& topic = group_.topics[number];
      if (group_.subscribers(topic).empty()) continue;
      slots_[number].reserve(topic.partition_count);
      std::uint32_t pool = no_number;
      for (std::uint32_t partition = 0; partition < topic.partition_count; ++partition) {
        if (uses_racks || partition == 0) {
          const auto racks = uses_racks ? group_.replica_racks(topic, partition) : index_list();
          pool = numbers[topic.audience].try_emplace(racks, count_of(pools_)).first->second;
          if (pool == pools_.size()) add_pool(topic, racks);
        }
        ++pools_[pool].size;
        slots_[number].push_back({pool});
      }
    }
  }

  void add_pool(const group_index::topic& topic, const index_list& racks) {
    partition_pool& pool = pools_.emplace_back();
    pool.shares.reserve(group_.subscribers(topic).size());
    for (const std::uint32_t who : group_.subscribers(topic)) {
      pool.shares.push_back({who, !racks.empty() && !group_.is_near(who, racks)});
    }
  }

  void note_claims(std::uint32_t who) {
    const assignor_member& member = *group_.members[who].given;
    for (const topic_partition& owned : member.owned_partitions) {
      const std::uint32_t topic = group_.find_topic(owned.topic);
      const auto partition = static_cast<std::uint32_t>(owned.partition);
      if (topic == no_number || partition >= slots_[topic].size()) continue;
      slot& claimed = slots_[topic][partition];
      if (claimed.claimant == who) continue;
      if (claimed.claimant != no_number) {
        const std::int32_t rival = group_.members[claimed.claimant].given->generation;
        if (rival == member.generation) claimed.is_tied = true;
        if (rival >= member.generation) continue;
      }
      claimed.claimant = who;
      claimed.is_tied = false;
    }
  }

  void count_claims() {
    for (std::vector<slot>& topic : slots_) {
      for (slot& one : topic) {
        if (one.claimant == no_number || one.is_tied) continue;
        auto& shares = pools_[one.pool].shares;
        const auto found = lower_bound_by(shares, one.claimant, &partition_pool::share::member);
        if (found == shares.end() || found->member != one.claimant) continue;
        one.claimed_share = &*found;
        ++found->owned;
      }
    }
  }

  /// Goes across the topics, so that what a member gives up does not all come from one of them.
  void keep_owned() {
    std::vector<std::vector<slot>*> topics;
    topics.reserve(slots_.size());
    for (std::vector<slot>& topic : slots_) topics.push_back(&topic);
    for (std::uint32_t partition = 0; !topics.empty(); ++partition) {
      std::erase_if(topics, [&](const auto* topic) { return topic->size() == partition; });
      for (std::vector<slot>* topic : topics) {
        slot& one = (*topic)[partition];
        if (one.claimed_share == nullptr || one.claimed_share->due == 0) continue;
        --one.claimed_share->due;
        one.owner = one.claimant;
      }
    }
  }

  void deal_the_rest() {
    std::vector<std::size_t> turns(pools_.size(), SIZE_MAX);
    for (std::vector<slot>& topic : slots_) {
      for (slot& one : topic) {
        if (one.owner != no_number) continue;
        auto& shares = pools_[one.pool].shares;
        std::size_t& turn = turns[one.pool];
        if (turn >= shares.size()) {
          std::erase_if(shares, [](const partition_pool::share& each) { return each.due == 0; });
          turn = 0;
        }
        --shares[turn].due;
        one.owner = shares[turn++].member;
      }
    }
  }

  group_index group_;
  std::vector<std::vector<slot>> slots_;  // By topic, then by partition.
  std::vector<partition_pool> pools_;
};

inline partition_assignor make_sticky_assignor(const char* name, bool is_cooperative) {
  const auto assign = [is_cooperative](std::span<const assignor_member> members,
                                       std::span<const assignor_topic> topics) {
    return sticky_plan(members, topics).assignment(is_cooperative);
  };
  return {name, assign, is_cooperative};
}

}  // namespace detail

/// The most even assignment that the subscriptions allow. Of those, it picks one with the fewest
/// partitions outside their member's rack, and then with the fewest changes of owner.
[[nodiscard]] inline partition_assignor sticky_assignor() {
  return detail::make_sticky_assignor("sticky", false);
}

/// The assignment of `sticky_assignor`, reached in two rounds so that members keep consuming what
/// does not move.
[[nodiscard]] inline partition_assignor cooperative_sticky_assignor() {
  return detail::make_sticky_assignor("cooperative-sticky", true);
}

}  // namespace KWIRE_NAMESPACE
