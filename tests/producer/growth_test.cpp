// A step of the producer costs what it touches, however many other partitions there are.
#include <map>

#include <kwire/producer/producer.hpp>

#include "producer/handmade_answers.hpp"
#include "support/steps.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

/// Every partition has been written to. Broker 2 leads the last, and broker 1 all the others.
struct busy_producer : handmade_answers {
  explicit busy_producer(std::int32_t count) : last(count - 1) {
    cache.add_topic("t");
    describe(count);
    cache.on_leader_hint("t", last, 2, 1);
    for (std::int32_t partition = 0; partition < count; ++partition) send_to(partition);
    subject.flush();
    turn();
    turn();
    REQUIRE(subject.pending() == 0);
  }

  void send_to(std::int32_t partition) {
    if (!subject.send({.topic = "t", .partition = partition, .value = "v"}, now)) FAIL("refused");
  }

  void turn() {
    subject.take_results(now, [](const record_result& /*result*/) {});
    for (const std::int32_t broker : {1, 2}) {
      if (!subject.wants(broker) || broker == unreachable) continue;
      while (subject.next_request(broker, versions, now)) continue;
    }
    static_cast<void>(subject.next_deadline());
  }

  std::int32_t last;
  std::int32_t unreachable = -1;
  producer subject{cache, {.acks = 0, .batch_size = 200}};
};

std::map<std::string, std::uint64_t> costs_at(std::int32_t partitions) {
  busy_producer rig(partitions);
  const auto lone_record = [&] {
    rig.send_to(rig.last);
    rig.now += 5ms;
    rig.turn();
    rig.turn();
  };
  std::map<std::string, std::uint64_t> costs;
  costs["an idle turn"] = steps_of([&] { rig.turn(); });
  costs["a lone record"] = steps_of(lone_record);
  costs["records with no key"] = steps_of([&] {
    for (int count = 0; count < 200; ++count) rig.send_to(any_partition);
  });

  rig.unreachable = 1;
  for (std::int32_t partition = 0; partition < rig.last; ++partition) rig.send_to(partition);
  lone_record();
  costs["a lone record while a broker is out of reach"] = steps_of(lone_record);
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
