// A step of the consumer costs what it touches, however many other partitions there are.
#include <map>

#include "consumer/scripted.hpp"
#include "support/steps.hpp"

namespace kwire::test {
namespace {

constexpr std::int32_t broker_count = 10;

/// Every partition is at its end, and every broker holds a Fetch.
struct idle_consumer {
  explicit idle_consumer(std::int32_t count) {
    metadata_response cluster{.topics = {{.name = "t", .topic_id = topic_id}}};
    std::map<std::int32_t, std::vector<fetch_response_partition>> ends;
    for (std::int32_t index = 0; index < count; ++index) {
      reader.assign({{{"t", index}, 0}});
      cluster.topics[0].partitions.push_back(
          {.partition_index = index, .leader_id = index % broker_count});
      ends[index % broker_count].push_back({.partition_index = index});
    }
    for (const auto& each : ends) cluster.brokers.push_back({.node_id = each.first});
    REQUIRE(cache.next_request(0, versions, now));
    cache.on_response(0, cluster, now);
    turn();
    for (const auto& [broker, partitions] : ends) answer(broker, partitions);
    REQUIRE(turn() == broker_count);
  }

  /// Returns how many requests there were.
  int turn() {
    int requests = 0;
    reader.take_errors(now, [&](const consumer_error& /*each*/) { ++errors; });
    for (std::int32_t broker = 0; broker < broker_count && is_connected; ++broker) {
      if (reader.wants(broker) && reader.next_request(broker, versions, now)) ++requests;
    }
    static_cast<void>(reader.next_deadline());
    return requests;
  }

  void answer(std::int32_t broker, const std::vector<fetch_response_partition>& partitions) {
    reader.on_response(
        broker, fetch_response{.session_id = 1, .responses = {{"", topic_id, partitions}}}, now);
  }

  time_point now = time_point() + 1h;
  negotiated_versions versions = versions_with(release::v4_4);
  uuid topic_id{1, 1};
  bool is_connected = true;
  std::int32_t errors = 0;
  metadata_cache cache;
  consumer reader{cache, {}, [](fetched_records& records) { REQUIRE(records.next()); }};
};

std::map<std::string, std::uint64_t> costs_at(std::int32_t partitions) {
  idle_consumer rig(partitions);
  std::map<std::string, std::uint64_t> costs;
  costs["an idle turn"] = steps_of([&] { CHECK(rig.turn() == 0); });
  costs["an empty answer"] = steps_of([&] {
    rig.answer(1, {});
    CHECK(rig.turn() == 1);
  });
  const std::string batch = batch_of(0, 1);
  costs["one record"] = steps_of([&] {
    rig.answer(0, {{.high_watermark = 1, .records = batch}});
    CHECK(rig.turn() == 1);
  });
  CHECK(rig.reader.position(t0) == 1);

  rig.is_connected = false;
  for (std::int32_t broker = 0; broker < broker_count; ++broker)
    rig.reader.on_disconnect(broker, rig.now);
  rig.turn();
  rig.now += 61s;
  costs["each error after an outage"] =
      steps_of([&] { rig.turn(); }) / static_cast<std::uint64_t>(partitions);
  CHECK(rig.errors == partitions);
  costs["a turn during an outage"] = steps_of([&] { rig.turn(); });
  return costs;
}

TEST_CASE("ten times the partitions make no step twice as costly") {
  const auto small = costs_at(200);
  const auto large = costs_at(2000);
  for (const auto& each : small) {
    CAPTURE(each.first);
    CHECK(each.second > 0);
    CHECK(large.at(each.first) < 2 * each.second);
  }
}

}  // namespace
}  // namespace kwire::test
