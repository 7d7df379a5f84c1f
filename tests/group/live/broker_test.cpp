// Our member on real brokers, beside Kafka's Java consumer and kcat.
#include <kwire/group/round_robin_assignor.hpp>

#include "group/live/mixed_group.hpp"

namespace kwire::test {
namespace {

using read_counts = std::map<std::string, int>;

/// The first member of a group leads it.
void share_a_group(const partition_assignor& assignor, const std::string& leader) {
  CAPTURE(assignor.name);
  CAPTURE(leader);
  mixed_group group(assignor.name + "-led-by-" + leader, assignor);
  std::map<std::string, std::function<void()>> joins{{"kwire", [&] { group.add_ours(); }},
                                                     {"java", [&] { group.add_java(); }},
                                                     {"kcat", [&] { group.add_kcat(); }}};
  const bool has_kcat = assignor.name != "sticky";  // librdkafka has no eager sticky assignor.
  if (!has_kcat) joins.erase("kcat");
  joins.extract(leader).mapped()();
  group.await_members(1);
  // librdkafka may fail to commit when a rebalance is under way, and so read a record again.
  if (leader != "kcat") CHECK(group.produce_and_read() == read_counts{{leader, 6}});

  for (const auto& [who, join] : joins) join();
  group.await_members(has_kcat ? 3 : 2);
  CHECK(group.largest_group_led == (leader != "kwire" ? 0 : joins.size() + 1));
  CHECK(group.produce_and_read() == (has_kcat ? read_counts{{"java", 2}, {"kcat", 2}, {"kwire", 2}}
                                              : read_counts{{"java", 3}, {"kwire", 3}}));
  group.remove_ours();
  group.await_members(has_kcat ? 2 : 1);
  CHECK_FALSE(group.produce_and_read().contains("kwire"));
  group.tell("leave");
}

void restart_static_member(const std::string& name, const partition_assignor& assignor,
                           group_protocol protocol) {
  CAPTURE(name);
  mixed_group group(name, assignor);
  group.settings.group_protocol = protocol;
  group.settings.group_instance_id = "instance";
  group.add_ours();
  group.await_members(1);
  CHECK(group.produce_and_read() == read_counts{{"kwire", 6}});
  group.add_java();
  group.await_members(2);
  CHECK(group.produce_and_read() == read_counts{{"java", 3}, {"kwire", 3}});

  const std::int32_t generation = group.ours.front().member.generation();
  const std::vector<partition_offset> before = group.ours.front().reader.positions();
  group.remove_ours();
  ++group.settings.seed;
  group.add_ours();
  const our_client& again = group.ours.front();
  group.until("it is back", [&] { return again.reader.positions().size() == before.size(); });
  CHECK(again.reader.positions() == before);
  CHECK(group.produce_and_read() == read_counts{{"java", 3}, {"kwire", 3}});
  CHECK(again.member.generation() == generation);
  group.tell("leave");
}

TEST_SUITE_BEGIN("short");

TEST_CASE("our member leads a cooperative group, and follows in an eager one") {
  share_a_group(cooperative_sticky_assignor(), "kwire");
  share_a_group(range_assignor(), "java");
}

TEST_CASE("a static member restarts without a rebalance, in both protocols") {
  restart_static_member("static", range_assignor(), group_protocol::classic);
  restart_static_member("static-new", range_assignor(), group_protocol::consumer);
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("cluster");

TEST_CASE("every assignor works under every leader") {
  for (const auto& assignor : {range_assignor(), round_robin_assignor(), sticky_assignor(),
                               cooperative_sticky_assignor()}) {
    for (const std::string leader : {"kwire", "java", "kcat"}) {
      if (assignor.name != "sticky" || leader != "kcat") share_a_group(assignor, leader);
    }
  }
}

TEST_CASE("a static cooperative member restarts without a rebalance") {
  restart_static_member("static-cooperative", cooperative_sticky_assignor(),
                        group_protocol::classic);
}

TEST_CASE("a second static member of the same name fences the first") {
  mixed_group group("fenced", range_assignor());
  group.settings.group_instance_id = "instance";
  group.add_ours();
  group.await_members(1);
  group.add_ours();
  const our_client& first = group.ours.front();
  group.until("it is fenced", [&] { return first.member.has_left(); });
  CHECK(first.member.fatal_error()->code() == error_code::fenced_instance_id);
  CHECK(first.reader.positions().empty());
}

TEST_CASE("a group outlives its coordinator and its leaders, and takes up new partitions") {
  for (const auto protocol : {group_protocol::classic, group_protocol::consumer}) {
    mixed_group group("crash-" + std::to_string(int(protocol)), cooperative_sticky_assignor());
    group.settings.group_protocol = protocol;
    group.settings.seed = 0;
    group.add_ours();
    group.await_members(1);
    group.add_java();
    group.grow(8);
    const std::string node = group.await_members(2);
    CHECK(group.produce_and_read() == read_counts{{"java", 4}, {"kwire", 4}});
    const std::string which = " --node " + node;
    for (const std::string command : {"stop --kill", "start"}) {
      group.run_broker_tool(command + which);
      CHECK((group.await_members(2) != node || command == "start"));
      CHECK(group.produce_and_read() == read_counts{{"java", 4}, {"kwire", 4}});
    }
    group.remove_ours();
    group.await_members(1);
    CHECK(group.produce_and_read() == read_counts{{"java", 8}});
    group.tell("leave");
  }
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("outage");

TEST_CASE("static members of the consumer protocol outlast 50 seconds without their broker") {
  mixed_group group("outage", range_assignor());
  group.settings.group_protocol = group_protocol::consumer;
  group.settings.group_instance_id = "instance";
  group.add_ours();
  group.tell("join", "static-consumer");
  group.await_members(2);
  CHECK(group.produce_and_read() == read_counts{{"java", 3}, {"kwire", 3}});
  our_client& ours = group.ours.front();
  bool is_stored = false;
  ok(ours.member.commit(ours.reader.positions(), steady_clock::now(),
                        [&](const auto& outcome) { is_stored = outcome.has_value(); }));
  group.until("the commit", [&] { return is_stored; });
  const std::int32_t epoch = ours.member.generation();

  ours.expects_outage = true;
  group.run_broker_tool("stop");
  const time_point end = steady_clock::now() + 50s;
  group.until("the outage is over", [&] { return steady_clock::now() >= end; });
  CHECK(ours.reader.positions().empty());
  group.run_broker_tool("start");
  group.until("it is back, or dead",
              [&] { return ours.member.fatal_error() || ours.reader.positions().size() == 3; });
  REQUIRE_MESSAGE(!ours.member.fatal_error(), ours.member.fatal_error()->message());
  CHECK(group.produce_and_read() == read_counts{{"java", 3}, {"kwire", 3}});
  CHECK(ours.member.generation() == epoch);

  ++group.settings.seed;
  group.add_ours();
  const consumer_group_member& second = group.ours.back().member;
  group.until("a second holder is refused", [&] { return second.has_left(); });
  CHECK(second.fatal_error()->code() == error_code::unreleased_instance_id);
  CHECK(group.produce_and_read() == read_counts{{"java", 3}, {"kwire", 3}});
  group.tell("leave");
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("legacy");

/// The lowest version of each API that the parts speak.
std::vector<api_range> oldest_apis() {
  std::vector<api_range> apis{metadata_cache::apis[0]};
  apis.insert(apis.end(), std::begin(consumer::apis), std::end(consumer::apis));
  for (const api_range& api : consumer_group_member::apis) apis.push_back(api);
  for (api_range& api : apis) api.versions.max = api.versions.min;
  return apis;
}

TEST_CASE(
    "the oldest versions, and those of each release since 0.11, read committed records, in a "
    "group") {
  for (int number = -1; number < release_count; ++number) {
    CAPTURE(number);
    const auto apis = number < 0 ? oldest_apis() : apis_of(static_cast<release>(number));
    mixed_group group("release-" + std::to_string(number), range_assignor(), 1);
    group.checks_order = false;
    group.tell("transact");
    group.add_ours(apis);
    const auto is_at_end = [&] {
      return group.ours.front().reader.position({group.settings.group_id, 0}) == 6;
    };
    group.until("the last marker", is_at_end);
    CHECK(group.ours.front().seen == decltype(our_client::seen){{0, 0}, {0, 4}});
    group.remove_ours();
    group.add_ours(apis);
    group.until("the committed offset", is_at_end);
    CHECK(group.ours.front().seen.empty());
    group.remove_ours();
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace kwire::test
