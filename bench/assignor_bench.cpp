// The assignors on 1,000 members and 100,000 partitions. AssignorPeer.java does the same in Java.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <kwire/group/range_assignor.hpp>
#include <kwire/group/round_robin_assignor.hpp>
#include <kwire/group/sticky_assignor.hpp>

namespace {

struct large_group {
  /// With unequal subscriptions each member has about a tenth of the topics. In a grown group,
  /// 900 members own what round-robin gave them before the other 100 came.
  large_group(bool is_equal, bool has_grown) {
    for (int topic = 0; topic < 500; ++topic) {
      topics.push_back({"topic-" + std::to_string(topic), 200});
    }
    std::uint32_t random = 1;
    for (int member = 0; member < 1000; ++member) {
      members.push_back({.member_id = "member-" + std::to_string(member), .generation = 1});
      for (const kwire::assignor_topic& topic : topics) {
        random = random * 1664525 + 1013904223;
        if (is_equal || (random >> 16) % 10 == 0) members.back().topics.push_back(topic.name);
      }
    }
    if (!has_grown) return;
    const auto before = kwire::round_robin_assignor().assign({members.data(), 900}, topics);
    for (std::size_t who = 0; who < before.size(); ++who)
      members[who].owned_partitions = before[who];
  }

  std::vector<kwire::assignor_topic> topics;
  std::vector<kwire::assignor_member> members;
};

void count_quality(benchmark::State& state, const large_group& group,
                   const kwire::group_assignment& shares) {
  std::vector<double> loads;
  double moved = 0;
  for (std::size_t who = 0; who < shares.size(); ++who) {
    const std::set<kwire::topic_partition> share(shares[who].begin(), shares[who].end());
    loads.push_back(static_cast<double>(share.size()));
    for (const auto& name : group.members[who].owned_partitions)
      moved += share.contains(name) ? 0 : 1;
  }
  state.counters["least"] = std::ranges::min(loads);
  state.counters["most"] = std::ranges::max(loads);
  state.counters["moved"] = moved;
}

void add_assignor_row(const kwire::partition_assignor& assignor, bool is_equal, bool has_grown) {
  const std::string work =
      "assign-" + assignor.name + (is_equal ? "-equal" : "-unequal") + (has_grown ? "-grown" : "");
  benchmark::RegisterBenchmark((work + "/kwire").c_str(), [=](benchmark::State& state) {
    const large_group group(is_equal, has_grown);
    count_quality(state, group, assignor.assign(group.members, group.topics));
    for ([[maybe_unused]] auto round : state) {
      kwire::group_assignment shares = assignor.assign(group.members, group.topics);
      benchmark::DoNotOptimize(shares);
    }
  });
}

[[maybe_unused]] const bool has_assignor_rows = [] {
  for (const bool is_equal : {true, false}) {
    add_assignor_row(kwire::range_assignor(), is_equal, false);
    add_assignor_row(kwire::round_robin_assignor(), is_equal, false);
    add_assignor_row(kwire::sticky_assignor(), is_equal, false);
    add_assignor_row(kwire::sticky_assignor(), is_equal, true);
    add_assignor_row(kwire::cooperative_sticky_assignor(), is_equal, true);
  }
  return true;
}();

}  // namespace
