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

/// Static members of the classic protocol, whose processes the test starts and kills.
struct static_pair {
  static_pair() { ok(cluster.create_topic("orders", 4)); }

  void start(std::size_t index) {
    member_settings settings{.group_id = "g", .seed = index};
    settings.group_instance_id = std::to_string(index);
    settings.partition_assignment_strategy = {cooperative_sticky_assignor()};
    members[index].emplace(cluster, "orders", settings);
  }

  bool comes_to(std::size_t first_share, std::size_t second_share) {
    const auto share_of = [](std::optional<cluster_member>& each) -> std::size_t {
      if (!each) return 0;
      each->turn();
      return each->reader.assignment().size();
    };
    return cluster.run_until([&] {
      return std::pair{share_of(members[0]), share_of(members[1])} ==
             std::pair{first_share, second_share};
    });
  }

  test_cluster cluster{{.brokers = 1}};
  std::optional<cluster_member> members[2];
};

TEST_CASE_FIXTURE(static_pair, "a static leader that comes back shares out what it has missed") {
  SUBCASE("when it is told to skip the assignment") {}
  SUBCASE("when it is not told that it leads") {
    cluster.limit_versions(1, api_key::join_group, {0, 8});
  }
  start(0);
  start(1);
  REQUIRE(comes_to(2, 2));
  const std::int32_t generation = members[0]->member.generation();
  start(0);
  start(1);
  REQUIRE(comes_to(2, 2));
  CHECK_FALSE(comes_to(0, 0));
  CHECK(members[0]->member.generation() == generation);

  ok(cluster.add_partitions("orders", 2));
  start(0);
  start(1);
  CHECK(comes_to(3, 3));
}

TEST_CASE_FIXTURE(static_pair, "a static member that dies as it gives up partitions strands none") {
  start(0);
  REQUIRE(comes_to(4, 0));
  start(1);
  REQUIRE(comes_to(2, 0));
  start(0);
  CHECK(comes_to(2, 2));
}

}  // namespace
}  // namespace kwire::test
