// Each fault of the test cluster does what it says, as a producer sees it.
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "support/check.hpp"
#include "support/cluster_clients.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

struct one_partition {
  explicit one_partition(test_cluster_settings settings = {}, const topic_configs& configs = {})
      : cluster(std::move(settings)) {
    ok(cluster.create_topic("orders", 1, configs));
    REQUIRE(client.produce(1));
    leader = cluster.leader("orders");
  }

  /// How long it takes to get an outcome for one more record.
  std::chrono::nanoseconds time_to_produce() {
    const time_point start = cluster.now();
    REQUIRE(client.produce(1));
    return cluster.now() - start;
  }

  const partition_leadership& state() { return cluster.find_topic("orders")->partitions[0]; }
  [[nodiscard]] std::int32_t follower() const { return (leader % 3) + 1; }

  void check_each_stored_once() {
    const std::vector<test_record> stored = cluster.records("orders");
    REQUIRE(stored.size() == client.wanted);
    for (std::size_t i = 0; i < stored.size(); ++i) {
      CHECK(stored[i].value == std::to_string(i));
      CHECK(client.outcomes[i].offset == stored[i].offset);
    }
  }

  test_cluster cluster;
  cluster_producer client{cluster, "orders"};
  std::int32_t leader = -1;
};

TEST_CASE("a topic is created on first use, unless that is turned off") {
  test_cluster cluster({.partitions = 4});
  cluster_producer client(cluster, "fresh");
  REQUIRE(client.produce(20));
  CHECK(client.successes() == 20);
  CHECK(cluster.find_topic("fresh")->partitions.size() == 4);

  test_cluster strict({.broker = {.auto_create_topics_enable = false}});
  cluster_producer refused(strict, "fresh");
  refused.wanted = 1;
  strict.run_for(10s, [&] { refused.turn(); });
  CHECK(strict.find_topic("fresh") == nullptr);
}

TEST_CASE_FIXTURE(one_partition, "a stopped broker hands over at once, and rejoins the ISR") {
  cluster.stop(leader);
  CHECK(cluster.leader("orders") != leader);
  CHECK(time_to_produce() < 1s);
  cluster.restart(leader);
  CHECK(cluster.run_until([&] { return state().isr.size() == 3; }, 1s));
  check_each_stored_once();
}

TEST_CASE_FIXTURE(one_partition, "a crashed broker leads until its session has timed out") {
  cluster.crash(leader);
  CHECK(cluster.leader("orders") == leader);
  const auto waited = time_to_produce();
  CHECK(waited >= 9s);
  CHECK(waited < 11s);
  check_each_stored_once();
}

TEST_CASE_FIXTURE(one_partition, "a follower that is cut off holds up acks=all until it lags") {
  cluster.run_for(1h, [&] { client.turn(); });
  cluster.cut_link(leader, follower());
  CHECK(time_to_produce() >= 30s);
  CHECK(state().isr.size() == 2);
  cluster.restore_link(leader, follower());
  CHECK(cluster.run_until([&] { return state().isr.size() == 3; }, 1s));
  check_each_stored_once();
}

TEST_CASE_FIXTURE(one_partition, "a deposed leader gives up what it alone has") {
  cluster_producer careless(cluster, "orders", {.acks = 1, .enable_idempotence = false});
  REQUIRE(careless.produce(1));
  cluster.run_for(1s);
  cluster.drop_link(leader, test_cluster::everyone);
  cluster.restore_link(leader, careless.node);
  REQUIRE(careless.produce(3));
  CHECK(careless.successes() == 4);

  REQUIRE(client.produce(1));
  cluster.heal();
  REQUIRE(cluster.run_until([&] { return state().isr.size() == 3; }));
  CHECK(ok(cluster.move_leader("orders", 0, leader)) == leader);
  cluster.run_for(1s);
  const std::vector<test_record> stored = cluster.records("orders");
  REQUIRE(stored.size() == 3);
  CHECK(stored.back().offset == client.outcomes[1].offset);
}

TEST_CASE("too few replicas in sync refuse acks=all") {
  one_partition run({}, {{"min.insync.replicas", "3"}});
  run.cluster.stop(run.follower());
  REQUIRE(run.client.produce(1));
  CHECK(run.client.successes() == 1);
  CHECK(run.cluster.records("orders").size() == 1);
}

TEST_CASE_FIXTURE(one_partition, "a delay counts each way, and a throttle once for each request") {
  cluster.delay_link(test_cluster::clients, leader, 200ms);
  const auto delayed = time_to_produce();
  CHECK(delayed >= 400ms);
  CHECK(delayed < 450ms);
  cluster.heal();
  cluster.throttle(leader, 2s);
  CHECK(time_to_produce() < 50ms);
  CHECK(time_to_produce() >= 1900ms);
}

TEST_CASE_FIXTURE(one_partition, "an answer that is lost or refused is made good, once") {
  using fate = request_fault::fate;
  cluster.inject({.error = error_code::not_enough_replicas});
  cluster.inject({.error = error_code::request_timed_out, .is_carried_out = true});
  cluster.inject({.response = fate::disconnected, .is_carried_out = true});
  cluster.inject({.response = fate::lost});
  CHECK(time_to_produce() >= 30s);
  CHECK(cluster.pending_faults() == 0);
  check_each_stored_once();
}

TEST_CASE_FIXTURE(one_partition, "a response can be edited") {
  cluster.inject({.edit = edit_response<produce_response>([](produce_response& response) {
                    response.responses[0].partition_responses[0].base_offset = 77;
                  })});
  REQUIRE(client.produce(1));
  CHECK(client.outcomes[1].offset == 77);
}

TEST_CASE("a limit on versions holds across a restart") {
  std::int16_t version = -1;
  const auto note = [&](std::int32_t /*broker*/, const request_frame& request) {
    if (request.header.key == api_key::produce) version = request.header.version.value;
  };
  one_partition run({.brokers = 1, .on_request = note});
  CHECK(version > 7);
  run.cluster.limit_versions(1, api_key::produce, {3, 7});
  run.cluster.restart(1);
  REQUIRE(run.client.produce(1));
  CHECK(version == 7);
  run.check_each_stored_once();
}

TEST_CASE("what cannot be done says why") {
  test_cluster cluster;
  CHECK(failure(cluster.create_topic("a b")).code == error_code::invalid_topic_exception);
  CHECK(failure(cluster.create_topic("a", 0)).code == error_code::invalid_partitions);
  CHECK(failure(cluster.create_topic("a", 1, {{"colour", "red"}})).message() ==
        "INVALID_CONFIG: a topic has no setting colour");
  CHECK(failure(cluster.move_leader("a")).code == error_code::unknown_topic_or_partition);
  ok(cluster.create_topic("a"));
  cluster.stop(2);
  CHECK(failure(cluster.move_leader("a", 0, 2)).cause == "broker 2 is not in the ISR of a-0");
  CHECK(failure(cluster.create_topic("b")).code == error_code::invalid_replication_factor);
}

TEST_CASE("a seed replays a run exactly, and another gives another") {
  const auto trace = [](std::uint64_t seed) {
    std::string seen;
    const auto note = [&seen](std::int32_t broker, const request_frame& request) {
      seen += std::to_string(broker) + std::string(request.body);
    };
    one_partition run({.seed = seed, .on_request = note});
    run.cluster.crash(run.leader);
    return seen + std::to_string(run.time_to_produce().count());
  };
  const std::string first = trace(1);
  CHECK(first == trace(1));
  CHECK(first != trace(2));
}

TEST_CASE_FIXTURE(one_partition, "results that nobody takes do not stop the clock") {
  ok(client.sender.send({.topic = "orders", .value = "v"}, cluster.now()));
  int turns = 0;
  cluster.run_for(1s, [&] { ++turns; });
  CHECK(turns < 1200);
}

}  // namespace
}  // namespace kwire::test
