// A request costs what it touches, however many other members and groups there are.
#include "consumer_rig.hpp"
#include "support/steps.hpp"

namespace kwire::test {
namespace {

using costs_by_name = std::map<std::string, std::uint64_t>;

void measure_classic_group(std::size_t size, costs_by_name& costs) {
  rig group({.message_max_bytes = 10'000'000});
  std::vector<joiner> members(size, {.version = 4});
  std::vector<std::uint64_t> tokens;
  const auto join_all = [&] {
    for (joiner& who : members) group.join(who);
    for (const joiner& who : members) tokens.push_back(group.send_join(who));
    group.wait(7s);
  };
  costs["a classic join"] = steps_of(join_all) / size;
  for (std::size_t who = 0; who < size; ++who) group.joined(members[who], tokens[who]);
  const auto sync_all = [&] {
    for (const joiner& who : members)
      REQUIRE(group.synced(group.send_sync(who)) == error_code::none);
  };
  costs["a sync"] = steps_of(sync_all) / size;
  group.wait(1s);
  costs["a classic heartbeat"] =
      steps_of([&] { REQUIRE(group.heartbeat(members.back()) == error_code::none); });
  costs["a commit"] = steps_of([&] { group.send_commit(1, members.back()); });
  costs["the end of a classic session"] = steps_of([&] { group.wait(1min); }) / size;
}

void measure_consumer_group(std::size_t size, costs_by_name& costs) {
  consumer_rig group({.group_consumer_assignment_interval_ms = 1s});
  group.set_topic("t", 1, static_cast<std::int32_t>(size));
  std::vector<beater> members;
  members.reserve(size);
  for (std::size_t who = 0; who < size; ++who) members.push_back({std::to_string(who)});
  const auto join_all = [&] {
    for (int round = 0; round < 3; ++round, group.wait(1s)) {
      for (beater& who : members) group.beat(who);
    }
  };
  costs["a consumer's join"] = steps_of(join_all) / size;
  REQUIRE(group.describe_consumers().group_state == "Stable");
  costs["a consumer's heartbeat"] = steps_of([&] { group.beat(members.back()); });
  costs["a consumer's leave"] = steps_of([&] { group.quit(members.back()); });
  costs["the end of a consumer's session"] = steps_of([&] { group.wait(1min); }) / size;
}

/// Each group has an offset in `t`, and has had one in `gone`.
void measure_many_groups(std::size_t count, costs_by_name& costs) {
  rig groups;
  for (std::size_t index = 0; index < count; ++index) {
    for (const char* topic : {"t", "gone"}) {
      groups.add(offset_commit_key{.group = std::to_string(index), .topic = topic},
                 offset_commit_value{});
    }
  }
  groups.restart();
  groups.stores_at_once = false;
  groups.delete_topic("gone", {});
  groups.store_all_in_reverse();
  groups.stores_at_once = true;
  groups.send_commit(1, {}, "gone");
  costs["deleting a topic of one group"] = steps_of([&] { groups.delete_topic("gone", {}); });
  REQUIRE(groups.committed("gone") == -1);
}

costs_by_name costs_with(std::size_t members) {
  costs_by_name costs;
  measure_classic_group(members, costs);
  measure_consumer_group(members, costs);
  measure_many_groups(members, costs);
  return costs;
}

TEST_CASE("ten times the members or groups make no request twice as costly") {
  const costs_by_name small = costs_with(100);
  const costs_by_name large = costs_with(1000);
  for (const auto& each : small) {
    CAPTURE(each.first);
    CHECK(each.second > 0);
    CHECK(large.at(each.first) < 2 * each.second);
  }
}

}  // namespace
}  // namespace kwire::test
