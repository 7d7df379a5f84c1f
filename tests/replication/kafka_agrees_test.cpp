// Replays the cases that Judge.java printed.
#include <fstream>
#include <string>
#include <vector>

#include <kwire/record/batch_builder.hpp>
#include <kwire/replication/election.hpp>
#include <kwire/replication/idempotence.hpp>
#include <kwire/replication/placement.hpp>

#include "support/check.hpp"

namespace {

using namespace kwire;
using namespace kwire::test;

class replay {
 public:
  int run() {
    int cases = 0;
    for (std::string kind; in_ >> kind; ++cases) {
      INFO("line ", cases + 1);
      if (kind == "place") place();
      if (kind == "partition") start_partition();
      if (kind == "alter") alter();
      if (kind == "elect") elect();
      if (kind == "expect") expect();
      if (kind == "batch") batch();
    }
    return cases;
  }

 private:
  std::int32_t number() {
    std::int32_t value = 0;
    in_ >> value;
    return value;
  }

  std::vector<std::int32_t> list() {
    std::vector<std::int32_t> values(static_cast<std::size_t>(number()));
    for (std::int32_t& value : values) value = number();
    return values;
  }

  void place() {
    std::vector<broker_info> brokers;
    for (const std::int32_t rack : list()) {
      brokers.push_back({.id = static_cast<std::int32_t>(brokers.size())});
      if (rack >= 0) brokers.back().rack = std::to_string(rack);
    }
    placement_input request{number(), number(), number(), static_cast<std::uint32_t>(number())};
    request.shift = request.start;
    std::vector<std::int32_t> flat;
    for (const auto& replicas : ok(place_replicas(brokers, request)))
      flat.insert(flat.end(), replicas.begin(), replicas.end());
    CHECK(flat == list());
  }

  void start_partition() {
    const std::vector<std::int32_t> replicas = list();
    partition_ = {.replicas = replicas, .isr = replicas, .leader = replicas.front()};
    settings_ = {.min_insync_replicas = number(),
                 .unclean_leader_election_enable = number() == 1,
                 .elect_last_known_leader = false};
  }

  void alter() {
    const std::vector<std::int32_t> isr = list();
    CHECK(alter_isr(partition_, {isr, partition_.leader_epoch, partition_.partition_epoch}, isr,
                    settings_) == error_code::none);
  }

  void elect() { elect_leader(partition_, {list(), list(), number() == 1}, settings_); }

  void expect() {
    CHECK(partition_.leader == number());
    CHECK(partition_.leader_epoch == number());
    CHECK(partition_.isr == list());
    CHECK(partition_.eligible_leaders == list());
  }

  void batch() {
    byte_buffer bytes;
    batch_builder builder(bytes, {.base_offset = number(),
                                  .producer_id = number(),
                                  .producer_epoch = static_cast<std::int16_t>(number()),
                                  .base_sequence = number()});
    builder.append({.timestamp = 0});
    builder.append({.timestamp = 0});
    const batch_view built = ok(builder.finish());
    const producer_verdict verdict = check_producer(producers_, built);
    CHECK(static_cast<int>(verdict.error_code) == number());
    CHECK((verdict.duplicate ? verdict.duplicate->base_offset : -1) == number());
    if (verdict.error_code == error_code::none && !verdict.duplicate) ok(producers_.add(built));
  }

  std::ifstream in_{KWIRE_SOURCE_DIR "/tests/replication/cases.txt"};
  partition_leadership partition_;
  replication_settings settings_;
  producer_state producers_;
};

TEST_CASE("placement, election and idempotence give Kafka's answers") {
  CHECK(replay().run() == 2010);
}

}  // namespace
