// Members that act at random, over a log that is slow, fails and restarts the coordinator.
#include <kwire/cluster/detail/seeded_random.hpp>

#include "rig.hpp"

namespace kwire::test {
namespace {

struct simulation {
  explicit simulation(std::uint64_t seed)
      : random(seed),
        group({.group_initial_rebalance_delay_ms = seed % 2 * 3s, .group_max_size = 4}) {
    group.stores_at_once = false;
  }

  detail::seeded_random random;
  rig group;
  joiner members[5];
  std::map<std::uint64_t, joiner*> joins;
  std::map<std::uint64_t, std::int64_t> commits;
  std::int64_t acknowledged = -1;
  int generations = 0;

  void renew(joiner& who) {
    who = {.version = random.below(std::int16_t{10})};
    if (who.version >= 5 && random.below(2) == 0) who.instance = std::to_string(random.below(2));
    const std::vector<std::string> offers[] = {{"a", "b"}, {"b", "a"}, {"a"}, {"b"}};
    who.protocols = offers[random.below(4)];
  }

  void step(std::int64_t number) {
    joiner& who = members[random.below(5)];
    const int choice = random.below(100);
    if (choice < 25) {
      joins[group.send_join(who)] = &who;
    } else if (choice < 50) {
      group.send_sync(who, random.below(std::int16_t{6}));
    } else if (choice < 60) {
      commits[group.send_commit(number, who)] = number;
    } else if (choice < 80) {
      const auto outcome = choice < 77 ? error_code::none : error_code::kafka_storage_error;
      if (!group.writes.empty()) group.store(outcome);
    } else if (choice < 90) {
      group.wait(random.below(8000) * 1ms);
    } else if (choice < 93) {
      group.leave(who);
    } else if (choice < 99) {
      renew(who);
    } else {
      group.restart();
    }
    take_responses();
    REQUIRE(group.committed() == acknowledged);
  }

  void take_responses() {
    for (const auto& [token, response] : group.answered) {
      if (commits.contains(token) && group.commit_outcome(token) == error_code::none) {
        acknowledged = commits[token];
      }
      if (!joins.contains(token)) continue;
      const auto joined = group.joined(*joins[token], token);
      if (joined.error_code == error_code::unknown_member_id) joins[token]->id.clear();
      if (joined.members.empty()) continue;
      ++generations;
      for (const auto& member : joined.members) REQUIRE(member.metadata == "metadata");
    }
    group.answered.clear();
  }
};

TEST_CASE("every request is answered once, and a fetch gives the last acknowledged commit") {
  int generations = 0;
  int runs_with_commits = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    simulation run(seed);
    for (std::int64_t number = 0; number < 400; ++number) run.step(number);
    run.group.stores_at_once = true;
    run.group.drain();
    run.group.wait(6min);
    CHECK(run.group.unanswered.empty());
    CHECK(run.group.describe().members.empty());
    generations += run.generations;
    runs_with_commits += run.acknowledged >= 0 ? 1 : 0;
  }
  CHECK(generations > 100);
  CHECK(runs_with_commits > 10);
}

}  // namespace
}  // namespace kwire::test
