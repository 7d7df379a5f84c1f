// The assignors, against Kafka's answers. KWIRE_ASSIGNOR_CASES may name a longer file of them.
#include <cstdlib>
#include <fstream>
#include <set>
#include <tuple>

#include <kwire/group/range_assignor.hpp>
#include <kwire/group/round_robin_assignor.hpp>
#include <kwire/group/sticky_assignor.hpp>

#include "group/assignor_cases.hpp"

namespace kwire::test {
namespace {

void for_each_java_case(const std::function<void(const assignor_case&)>& check) {
  const char* path = std::getenv("KWIRE_ASSIGNOR_CASES");
  std::ifstream file(path != nullptr ? path : KWIRE_SOURCE_DIR "/tests/group/assignors.txt");
  int count = 0;
  for (std::string line; std::getline(file, line); ++count) {
    INFO(line);
    check(assignor_case(line));
  }
  REQUIRE(count >= 100);
}

bool subscribe_alike(const assignor_case& group) {
  return std::ranges::all_of(group.members, [&](const assignor_member& member) {
    return member.topics == group.members.front().topics;
  });
}

bool has_racks(const assignor_case& group) {
  return std::ranges::any_of(group.members, [](const auto& each) { return !each.rack.empty(); });
}

TEST_SUITE_BEGIN("assignors");

TEST_CASE("range and round-robin give Java's answers") {
  for_each_java_case([](const assignor_case& group) {
    CHECK(group.answer_of(range_assignor()) == group.range);
    CHECK(group.answer_of(round_robin_assignor()) == group.round_robin);
  });
}

TEST_CASE("sticky is as even as Java's, and moves more only to be more even or nearer") {
  int rackless = 0, evener = 0, fewer_moves = 0, more_moves = 0;
  for_each_java_case([&](const assignor_case& group) {
    const auto score = [&](const std::string& owners) {
      return std::tuple(group.loads(owners), group.remote(owners), group.moves(owners));
    };
    const std::string ours = group.answer_of(sticky_assignor());
    CHECK(std::ranges::count(ours, '.') == std::ranges::count(group.sticky, '.'));
    CHECK((score(ours) <= score(group.sticky)));
    if (has_racks(group)) return;
    if (subscribe_alike(group)) CHECK(group.moves(ours) <= group.moves(group.sticky));
    ++rackless;
    evener += group.loads(ours) < group.loads(group.sticky) ? 1 : 0;
    fewer_moves += group.moves(ours) < group.moves(group.sticky) ? 1 : 0;
    more_moves += group.moves(ours) > group.moves(group.sticky) ? 1 : 0;
  });
  MESSAGE(rackless, " groups without racks: more even in ", evener, ", fewer moves in ",
          fewer_moves, ", more moves in ", more_moves);
}

TEST_CASE("cooperative-sticky holds back what moves, and is done after a second round") {
  for_each_java_case([](const assignor_case& group) {
    const std::string goal = group.answer_of(sticky_assignor());
    const std::string first = group.answer_of(cooperative_sticky_assignor());
    CHECK(group.moves(first) == group.moves(goal));
    if (!has_racks(group) && group.loads(goal) == group.loads(group.sticky)) {
      CHECK(group.moves(first) <= group.moves(group.cooperative));
    }
    std::string expected = goal;
    for (std::size_t place = 0; place < goal.size(); ++place) {
      std::string without = goal;
      without[place] = '.';
      const auto is_claimed = [&](const assignor_member& member) {
        return std::ranges::count(member.owned_partitions, group.partitions[place]) > 0;
      };
      const bool stays = group.moves(without) > group.moves(goal);
      if (!stays && std::ranges::any_of(group.members, is_claimed)) expected[place] = '.';
    }
    CHECK(first == expected);

    const assignor_case next = group.after(first);
    const std::string second = next.answer_of(cooperative_sticky_assignor());
    CHECK(next.moves(second) == 0);
    CHECK(group.loads(second) == group.loads(goal));
  });
}

TEST_CASE("a tie voids both claims, and claims to what does not exist are ignored") {
  const std::vector<assignor_topic> topics{{"t", 2}, {"empty", 0}, {"t", 9}};
  const std::vector<assignor_member> members{
      {"a", {}, {"t", "t", "gone"}, {{"t", 0}, {"t", 1}, {"t", 1}, {"t", -1}, {"gone", 0}}, 3},
      {"b", {}, {"t", "empty"}, {{"t", 0}, {"t", 2}}, 3}};
  CHECK(sticky_assignor().assign(members, topics) == group_assignment{{{"t", 1}}, {{"t", 0}}});
  CHECK(cooperative_sticky_assignor().assign(members, topics) == group_assignment{{{"t", 1}}, {}});
}

TEST_CASE("assignors take a group without members or without topics") {
  const std::vector<assignor_topic> topics{{"t", 2}};
  const std::vector<assignor_member> members{{.member_id = "a"}};
  for (const auto& assignor : {range_assignor(), round_robin_assignor(), sticky_assignor()}) {
    CHECK(assignor.assign({}, topics).empty());
    CHECK(assignor.assign(members, topics) == group_assignment(1));
    CHECK(assignor.assign(members, {}) == group_assignment(1));
  }
}

TEST_CASE("sticky spreads each topic over its subscribers") {
  const std::vector<assignor_topic> topics{{"a", 12}, {"b", 12}, {"c", 12}};
  const std::vector<assignor_member> members{
      {"1", {}, {"a", "b"}}, {"2", {}, {"b", "c"}}, {"3", {}, {"a", "c"}}};
  for (const auto& share : sticky_assignor().assign(members, topics)) {
    CHECK(share.size() == 12);
    CHECK(std::ranges::count(share, share.front().topic, &topic_partition::topic) == 6);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace kwire::test
