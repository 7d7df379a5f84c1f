// The samples of docs/testing.md.
#include <deque>

#include <kwire/consumer/consumer.hpp>
#include <kwire/group/member.hpp>
#include <kwire/testing/test_cluster.hpp>

#include "support/check.hpp"
#include "support/cluster_clients.hpp"

namespace {

struct worker {
  kwire::network_client network;
  kwire::consumer reader{network.metadata(), {}, [](kwire::fetched_records& /*records*/) {}};
  kwire::consumer_group_member member{network.metadata(), {"billing"}, kwire::listener_for(reader)};

  explicit worker(kwire::test_cluster& cluster) : network({cluster.bootstrap_servers()}) {
    network.attach(reader);
    network.attach(member);
    cluster.attach(network);
    member.subscribe({"orders"}).value();
  }
};

TEST_CASE("a worker takes over from one that is killed") {
  kwire::test_cluster cluster;
  REQUIRE(cluster.create_topic("orders", 4));
  std::deque<worker> workers;
  const auto each_has = [&](std::size_t share) {
    return cluster.run_until([&] {
      for (worker& each : workers) each.member.poll(cluster.now());
      return std::ranges::all_of(
          workers, [&](worker& each) { return each.member.assignment().size() == share; });
    });
  };

  workers.emplace_back(cluster);
  REQUIRE(each_has(4));
  workers.emplace_back(cluster);
  REQUIRE(each_has(2));
  cluster.crash(cluster.coordinator("billing"));
  workers.pop_front();
  REQUIRE(each_has(4));
}

TEST_CASE("a record whose answer is lost is stored once") {
  kwire::test_cluster cluster;
  cluster.inject({.api = kwire::api_key::produce,
                  .response = kwire::request_fault::fate::disconnected,
                  .is_carried_out = true});

  kwire::test::cluster_producer source(cluster, "orders");
  REQUIRE(source.produce(1));
  CHECK(cluster.pending_faults() == 0);
  CHECK(cluster.records("orders").size() == 1);
}

}  // namespace
