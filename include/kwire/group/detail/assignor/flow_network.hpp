// Minimum-cost maximum flow, by the primal-dual method.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <kwire/group/detail/assignor/group_index.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Sends one unit at a time and lets the arcs of a node take turns, so that of all the cheapest
/// flows it finds one that is spread out.
class flow_network {
 public:
  static constexpr std::uint32_t source = 0;
  static constexpr std::uint32_t sink = 1;
  static constexpr std::uint32_t first_inner_node = 2;

  explicit flow_network(std::uint32_t node_count) : nodes_(node_count) {}

  /// Returns the arc's number. No cost may be negative.
  std::uint32_t add_arc(std::uint32_t from, std::uint32_t to, std::uint32_t capacity,
                        std::int64_t cost) {
    const std::uint32_t number = count_of(arcs_);
    arcs_.push_back({cost, to, capacity});
    arcs_.push_back({-cost, from, 0});
    nodes_[from].arcs.push_back(number);
    nodes_[to].arcs.push_back(number + 1);
    return number;
  }

  [[nodiscard]] std::uint32_t flow(std::uint32_t number) const { return arcs_[number + 1].room; }

  /// Stops early once `most` units have arrived.
  void solve(std::uint64_t most) {
    for (std::uint64_t sent = 0; sent < most;) {
      if (find_levels()) {
        while (sent < most && send_unit()) ++sent;
      } else if (!lower_prices()) {
        return;
      }
    }
  }

  /// The inner nodes to which flow could be moved from those in `queue`.
  [[nodiscard]] std::vector<bool> reachable(index_list queue) const {
    std::vector<bool> seen(nodes_.size());
    for (const std::uint32_t start : queue) seen[start] = true;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      for (const std::uint32_t number : nodes_[queue[next]].arcs) {
        const arc& out = arcs_[number];
        if (out.room == 0 || out.to < first_inner_node || seen[out.to]) continue;
        seen[out.to] = true;
        queue.push_back(out.to);
      }
    }
    return seen;
  }

 private:
  struct arc {
    std::int64_t cost;
    std::uint32_t to;
    std::uint32_t room;
  };
  struct node {
    std::int64_t price = 0;
    std::uint32_t level = no_number;
    std::uint32_t turn = 0;
    index_list arcs;
    index_list onward;  // The free arcs to the next level that may still lead to the sink.
  };

  [[nodiscard]] std::int64_t net_cost(const node& from, const arc& out) const {
    return out.cost + from.price - nodes_[out.to].price;
  }

  /// Searches breadth first along arcs whose net cost is zero. True if it reaches the sink.
  bool find_levels() {
    for (node& each : nodes_) {
      each.level = no_number;
      each.onward.clear();
    }
    nodes_[source].level = 0;
    index_list queue{source};
    for (std::size_t next = 0; next < queue.size() && queue[next] != sink; ++next) {
      node& from = nodes_[queue[next]];
      for (const std::uint32_t number : from.arcs) {
        const arc& out = arcs_[number];
        if (out.room == 0 || net_cost(from, out) != 0) continue;
        node& to = nodes_[out.to];
        if (to.level == no_number) {
          to.level = from.level + 1;
          queue.push_back(out.to);
        }
        if (to.level == from.level + 1) from.onward.push_back(number);
      }
    }
    return nodes_[sink].level != no_number;
  }

  /// Makes the cheapest arc out of the searched nodes free. False if there is none.
  bool lower_prices() {
    std::int64_t step = INT64_MAX;
    for (const node& from : nodes_) {
      if (from.level == no_number) continue;
      for (const std::uint32_t number : from.arcs) {
        const arc& out = arcs_[number];
        if (out.room == 0 || nodes_[out.to].level != no_number) continue;
        step = (std::min)(step, net_cost(from, out));
      }
    }
    if (step == INT64_MAX) return false;
    for (node& each : nodes_) {
      if (each.level != no_number) each.price -= step;
    }
    return true;
  }

  /// The arc whose turn it is, after dropping those that are full or lead nowhere.
  std::uint32_t next_arc(node& from) {
    while (!from.onward.empty()) {
      if (from.turn >= from.onward.size()) from.turn = 0;
      const arc& out = arcs_[from.onward[from.turn]];
      if (out.room > 0 && (out.to == sink || !nodes_[out.to].onward.empty())) {
        return from.onward[from.turn++];
      }
      from.onward[from.turn] = from.onward.back();
      from.onward.pop_back();
    }
    return no_number;
  }

  bool send_unit() {
    path_.clear();
    for (std::uint32_t at = source; at != sink;) {
      if (const std::uint32_t number = next_arc(nodes_[at]); number != no_number) {
        path_.push_back(number);
      } else if (path_.empty()) {
        return false;
      } else {
        path_.pop_back();
      }
      at = path_.empty() ? source : arcs_[path_.back()].to;
    }
    for (const std::uint32_t number : path_) {
      --arcs_[number].room;
      ++arcs_[number ^ 1U].room;
    }
    return true;
  }

  std::vector<node> nodes_;
  std::vector<arc> arcs_;  // Each is followed by its reverse.
  index_list path_;
};

}  // namespace KWIRE_NAMESPACE::detail
