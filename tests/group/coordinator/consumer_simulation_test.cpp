// Members of a `consumer` group that act at random, over a log that is slow, fails and restarts.
#include <cstdlib>
#include <fstream>

#include <kwire/cluster/detail/seeded_random.hpp>

#include "consumer_rig.hpp"

namespace kwire::test {
namespace {

class consumer_simulation {
 public:
  /// With an odd seed, most changes take several batches.
  explicit consumer_simulation(std::uint64_t seed)
      : random_(seed),
        group_({.message_max_bytes = seed % 2 == 0 ? 100'000U : 200U,
                .group_consumer_assignment_interval_ms = seed % 3 * 100ms}) {
    group_.stores_at_once = false;
    group_.set_topic("u", 2, 3);
    for (client& each : clients_) renew(each);
  }

  void step() {
    const int choice = random_.below(100);
    if (choice < 45) speak(clients_[random_.below(std::size(clients_))]);
    if (choice >= 45 && choice < 90) report_write(random_.below(8));
    if (choice >= 90 && choice < 96) group_.wait(100ms);
    if (choice == 96) group_.set_topic("u", 2 + random_.below(2), 3);
    if (choice == 97) restart();
    if (choice == 98) empty_the_group();
    listen();
    std::set<detail::partition_by_id> owned;
    for (const client& each : clients_) {
      for (const auto& partition : each.self.owned) REQUIRE(owned.insert(partition).second);
    }
  }

  /// The faults end, and every member wants everything.
  void finish() {
    restart();
    group_.stores_at_once = true;
    for (client& each : clients_) renew(each);
    group_.wait(1min);
    std::set<detail::partition_by_id> owned;
    for (int round = 0; round < 5; ++round) {
      owned.clear();
      for (client& each : clients_) {
        each.self.topics = {"t", "u"};
        REQUIRE(group_.beat(each.self) == error_code::none);
        owned.insert(each.self.owned.begin(), each.self.owned.end());
      }
      group_.wait(1s);
    }
    CHECK(owned.size() == 7);
    CHECK(group_.describe_consumers().group_state == "Stable");
    restart();
  }

  std::string transcript = "start\n";  ///< For ConsumerJudge.java to load.

 private:
  struct client {
    beater self;
    std::uint64_t awaited = 0;
  };

  void renew(client& one) {
    one = {{.id = "m" + std::to_string(++last_number_)}};
    if (&one < &clients_[2]) one.self.instance = std::to_string(&one - clients_);
    subscribe(one.self);
  }

  void subscribe(beater& who) {
    const std::vector<std::string> choices[] = {{"t"}, {"t", "u"}, {"u"}, {}};
    who.topics = choices[random_.below(4)];
    who.pattern = random_.below(4) == 0 ? "u.*" : "";
    who.assignor = random_.below(3) == 0 ? "range" : "uniform";
  }

  void speak(client& one) {
    if (one.awaited != 0) return;
    if (random_.below(10) == 0) subscribe(one.self);
    if (one.self.epoch > 0 && random_.below(12) == 0) {
      one.self.epoch = one.self.instance && random_.below(3) > 0 ? -2 : -1;
      one.self.owned.clear();
    }
    one.awaited = group_.send_beat(one.self);
  }

  void listen() {
    for (client& one : clients_) {
      if (!group_.answered.contains(one.awaited)) continue;
      const error_code code = group_.obey(one.self, std::exchange(one.awaited, 0));
      if (code == error_code::coordinator_not_available) continue;
      if (one.self.epoch < 0) renew(one);
      if (code == error_code::none) continue;
      one.self.epoch = 0;
      one.self.owned.clear();
    }
  }

  /// A write that times out may be in the log all the same.
  void report_write(int fate) {
    if (group_.writes.empty()) return;
    if (fate == 0) group_.log.append(group_.writes.front().batch);
    group_.store(fate < 2 ? error_code::request_timed_out : error_code::none);
  }

  /// Every session ends. Then the group may be deleted, or be a classic one for a while.
  void empty_the_group() {
    restart();
    for (client& each : clients_) renew(each);
    group_.stores_at_once = true;
    group_.wait(50s);
    joiner classic;
    if (random_.below(2) == 0) group_.send_delete();
    if (random_.below(2) == 0 && group_.join(classic).error_code == error_code::none) {
      group_.leave(classic);
    }
    group_.stores_at_once = false;
  }

  void restart() {
    group_.restart();
    for (client& each : clients_) each.awaited = 0;
    std::set<detail::partition_by_id> held;
    for (const auto& member : group_.describe_consumers().members) {
      for (const auto& partition : detail::listed_partitions(member.assignment.topic_partitions)) {
        REQUIRE(held.insert(partition).second);
      }
    }
    transcribe();
  }

  void transcribe() {
    for (const auto& [name, topic] : group_.topics) {
      transcript += "topic " + name + ' ' + std::to_string(topic.id.low) + ' ' +
                    std::to_string(topic.partition_count) + '\n';
    }
    for (const batch_view& batch : batch_reader(group_.log.view().substr(transcribed_))) {
      const record_range records = ok(batch.records());
      for (const record_view record : records) {
        const std::string value = record.value ? to_hex(*record.value, "") : "-";
        transcript += "record " + to_hex(*record.key, "") + ' ' + value + '\n';
      }
    }
    transcribed_ = group_.log.size();
    transcript += "loaded " + group_.description() + '\n';
  }

  detail::seeded_random random_;
  consumer_rig group_;
  client clients_[4];
  int last_number_ = 0;
  std::size_t transcribed_ = 0;
};

TEST_CASE("no partition of a consumer group has two owners, and all have one when faults end") {
  const char* const path = std::getenv("KWIRE_CONSUMER_LOGS");
  std::ofstream logs;
  if (path != nullptr) logs.open(path);
  for (std::uint64_t seed = 0; seed < (path != nullptr ? 150U : 12U); ++seed) {
    CAPTURE(seed);
    consumer_simulation run(seed);
    for (int step = 0; step < 300; ++step) run.step();
    run.finish();
    logs << run.transcript;
  }
}

}  // namespace
}  // namespace kwire::test
