// Groups of both protocols live on a test cluster, through the loss of members and coordinators.
#include <chrono>
#include <optional>

#include "support/check.hpp"
#include "support/cluster_clients.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

struct pair_of_members {
  explicit pair_of_members(group_protocol protocol) {
    ok(cluster.create_topic("orders", 4));
    for (std::uint64_t seed = 0; auto& each : members) {
      each.emplace(cluster, "orders",
                   member_settings{.group_id = "g", .group_protocol = protocol, .seed = ++seed});
    }
    REQUIRE(run_until([&] { return owned(0) == 2 && owned(1) == 2; }));
  }

  template <class Condition>
  bool run_until(const Condition& holds, std::chrono::milliseconds limit = 5min) {
    const auto turn = [&] {
      source.turn();
      for (auto& each : members) {
        if (each) each->turn();
      }
      return holds();
    };
    return cluster.run_until(turn, limit);
  }

  void pass(std::chrono::milliseconds time) {
    run_until([] { return false; }, time);
  }

  std::size_t owned(std::size_t index) { return members[index]->reader.positions().size(); }

  test_cluster cluster;
  cluster_producer source{cluster, "orders"};
  std::optional<cluster_member> members[2];
};

TEST_CASE("a group outlives its coordinator, and a member's offsets outlive the member") {
  for (const group_protocol protocol : {group_protocol::classic, group_protocol::consumer}) {
    CAPTURE(static_cast<int>(protocol));
    pair_of_members group(protocol);
    cluster_member& survivor = *group.members[0];
    const std::int32_t generation = survivor.member.generation();
    group.source.wanted = 100;
    REQUIRE(group.run_until([&] { return survivor.count + group.members[1]->count == 100; }));
    group.pass(10s);

    ok(group.cluster.move_coordinator("g"));
    group.pass(10s);
    group.cluster.crash(group.cluster.coordinator("g"));
    group.pass(60s);
    CHECK(survivor.member.generation() == generation);

    const std::size_t read_by_other = group.members[1]->count;
    group.members[1].reset();
    REQUIRE(group.run_until([&] { return group.owned(0) == 4; }));
    group.source.wanted = 200;
    group.pass(10s);
    CHECK(survivor.count + read_by_other == 200);
  }
}

TEST_CASE("a frozen member loses its partitions, and comes back for them") {
  pair_of_members group(group_protocol::classic);
  group.cluster.freeze(group.members[1]->node, 100s);
  const auto first_has_all = [&] {
    group.members[0]->turn();
    return group.owned(0) == 4;
  };
  CHECK(group.cluster.run_until(first_has_all, 60s));
  CHECK(group.run_until([&] { return group.owned(0) == 2 && group.owned(1) == 2; }));
}

}  // namespace
}  // namespace kwire::test
