// Decides how many partitions of each kind every member gets from the sticky assignors.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/group/detail/assignor/flow_network.hpp>
#include <kwire/group/detail/assignor/group_index.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Partitions that have the same subscribers and racks, so that only their number matters.
struct partition_pool {
  struct share {
    std::uint32_t member;
    bool is_remote;
    std::uint32_t owned = 0;
    std::uint32_t due = 0;  ///< The answer.
  };

  std::uint32_t size = 0;
  std::vector<share> shares;  ///< By member.
};

/// Finds the most even loads that the subscriptions allow; among those, the fewest partitions in
/// another rack; among those, the fewest moves.
///
/// It tries to give every member the average load, rounded down or up, as a cheapest flow from
/// pools to members. If that cannot be done, the flow shows a set of members that must carry more
/// than the others, and no best answer passes a partition between the two: each is solved alone.
class pool_balancer {
 public:
  pool_balancer(std::vector<partition_pool>& pools, std::uint32_t member_count)
      : pools_(pools), node_of_member_(member_count, no_number) {}

  void run() {
    block everything{index_list(pools_.size()), index_list(node_of_member_.size())};
    std::iota(everything.pools.begin(), everything.pools.end(), 0U);
    std::iota(everything.members.begin(), everything.members.end(), 0U);
    unsolved_.push_back(std::move(everything));
    while (!unsolved_.empty()) {
      const block next = std::move(unsolved_.back());
      unsolved_.pop_back();
      if (!next.pools.empty()) solve(next);
    }
  }

 private:
  struct block {
    index_list pools;
    index_list members;
  };
  struct share_arc {
    partition_pool::share* share;
    std::uint32_t arc;
  };

  void solve(const block& part) {
    const std::uint32_t first_pool = flow_network::first_inner_node;
    const std::uint32_t first_member = first_pool + count_of(part.pools);
    const std::uint32_t node_count = first_member + count_of(part.members);
    // A path has fewer arcs than there are nodes, so each cost outweighs any sum of the lesser.
    const std::int64_t remote_cost = node_count;
    const std::int64_t extra_cost = (remote_cost + 1) * node_count;

    std::uint32_t total = 0;
    for (const std::uint32_t pool : part.pools) total += pools_[pool].size;
    const std::uint32_t average = total / count_of(part.members);

    flow_network network(node_count);
    index_list average_arcs;
    index_list extra_arcs;
    for (std::uint32_t node = first_member; node < node_count; ++node) {
      node_of_member_[part.members[node - first_member]] = node;
      average_arcs.push_back(network.add_arc(node, flow_network::sink, average, 0));
      extra_arcs.push_back(network.add_arc(node, flow_network::sink, 1, extra_cost));
    }
    index_list supply_arcs;
    share_arcs_.clear();
    for (std::uint32_t node = first_pool; node < first_member; ++node) {
      partition_pool& pool = pools_[part.pools[node - first_pool]];
      supply_arcs.push_back(network.add_arc(flow_network::source, node, pool.size, 0));
      connect(network, node, pool, remote_cost);
    }
    for (const std::uint32_t member : part.members) node_of_member_[member] = no_number;
    network.solve(total);

    index_list crowded;
    for (std::uint32_t place = 0; place < part.pools.size(); ++place) {
      const bool has_rest = network.flow(supply_arcs[place]) < pools_[part.pools[place]].size;
      if (has_rest) crowded.push_back(first_pool + place);
    }
    const auto is_short = [&](std::uint32_t arc) { return network.flow(arc) < average; };
    if (crowded.empty() && any_of(average_arcs, is_short)) {
      for (std::uint32_t place = 0; place < part.members.size(); ++place) {
        if (network.flow(extra_arcs[place]) > 0) crowded.push_back(first_member + place);
      }
    }
    if (!crowded.empty()) return split(part, network.reachable(std::move(crowded)));
    for (const auto& [share, arc] : share_arcs_) share->due += network.flow(arc);
  }

  void connect(flow_network& network, std::uint32_t from, partition_pool& pool,
               std::int64_t remote_cost) {
    for (partition_pool::share& share : pool.shares) {
      const std::uint32_t to = node_of_member_[share.member];
      if (to == no_number) continue;
      const std::int64_t cost = share.is_remote ? remote_cost : 0;
      if (share.owned > 0) {
        share_arcs_.push_back({&share, network.add_arc(from, to, share.owned, cost)});
      }
      share_arcs_.push_back({&share, network.add_arc(from, to, UINT32_MAX, cost + 1)});
    }
  }

  void split(const block& part, const std::vector<bool>& is_heavy) {
    block light;
    block heavy;
    std::uint32_t node = flow_network::first_inner_node;
    for (const auto pool : part.pools) (is_heavy[node++] ? heavy : light).pools.push_back(pool);
    for (const auto who : part.members) (is_heavy[node++] ? heavy : light).members.push_back(who);
    unsolved_.push_back(std::move(light));
    unsolved_.push_back(std::move(heavy));
  }

  std::vector<partition_pool>& pools_;
  index_list node_of_member_;
  std::vector<block> unsolved_;
  std::vector<share_arc> share_arcs_;
};

}  // namespace KWIRE_NAMESPACE::detail
