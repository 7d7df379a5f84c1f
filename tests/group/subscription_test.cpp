// Subscriptions by pattern, and to topics that do not exist.
#include "group/scripted.hpp"

namespace kwire::test {
namespace {

const topic_pattern starts_with_t{"t.*",
                                  [](std::string_view name) { return name.starts_with('t'); }};

/// Answers the cache with these topics, of which `t-internal` is internal. Returns its request.
metadata_request list_topics(scripted_member& test, const std::vector<std::string>& names) {
  test.cache.request_refresh();
  test.now = (std::max)(test.now, test.cache.next_deadline());
  const auto asked = test.cache.next_request(1, test.versions, test.now);
  REQUIRE(asked);
  metadata_response response{.brokers = {{.node_id = 1}}};
  for (const std::string& name : names) {
    response.topics.push_back(
        {.name = name,
         .topic_id = {1, static_cast<std::int64_t>(name.size())},
         .is_internal = name == "t-internal",
         .partitions = {{.leader_id = 1}, {.partition_index = 1, .leader_id = 1}}});
  }
  test.cache.on_response(1, response, test.now);
  test.member.poll(test.now);
  return std::get<0>(*asked).request;
}

std::vector<std::string> topics_in(const join_group_request& request) {
  return ok(detail::member_from(request.protocols.at(0).metadata, "range")).topics;
}

TEST_CASE("a classic member matches its pattern as topics come and go") {
  scripted_member test({.enable_auto_commit = false});
  ok(test.member.subscribe_pattern(starts_with_t));
  CHECK(test.is_silent());
  CHECK_FALSE(list_topics(test, {"other", "t", "t-internal"}).topics);
  test.find();
  CHECK(topics_in(test.join(1)) == std::vector<std::string>{"t"});
  test.sync({});

  list_topics(test, {"another", "t"});
  CHECK(test.is_silent());
  list_topics(test, {"t", "t2"});
  CHECK(topics_in(test.join(2)) == std::vector<std::string>{"t", "t2"});
  test.sync({});

  list_topics(test, {});
  CHECK(topics_in(test.join(3)).empty());
  CHECK_FALSE(test.member.has_left());
  CHECK(test.take_events().empty());

  ok(test.member.subscribe({"t"}));
  CHECK(list_topics(test, {"t"}).topics->size() == 1);
}

TEST_CASE(
    "beside a pattern, a topic that has never existed is asked for by name, and no deleted one") {
  scripted_member test;
  ok(test.member.subscribe_pattern(starts_with_t));
  test.cache.add_topic("t");
  test.cache.add_topic("output");
  CHECK_FALSE(list_topics(test, {}).topics);
  CHECK(test.cache.find_topic("t")->error_code == error_code::unknown_topic_or_partition);
  const metadata_request by_name = list_topics(test, {"output"});
  REQUIRE(by_name.topics->size() == 1);
  CHECK(by_name.topics->front().name == "output");
  CHECK_FALSE(list_topics(test, {"output"}).topics);
}

TEST_CASE("a member of the consumer protocol sends its pattern, and learns the topics' names") {
  scripted_member test({.group_protocol = group_protocol::consumer});
  ok(test.member.subscribe({"other"}));
  ok(test.member.subscribe_pattern({.text = "t.*"}));
  test.find();
  // Without a seed the broker names the member, at a version that has no pattern.
  CHECK(test.grant(1, {}).subscribed_topic_names->empty());
  CHECK(test.grant(2, {0, 1}).subscribed_topic_regex == "t.*");
  list_topics(test, {"t"});
  test.grant(2, {0, 1});
  test.give_offsets();
  CHECK(test.take_events() == event_list{"assigned t-0 t-1"});

  ok(test.member.subscribe({"t"}));
  const auto by_name = test.grant(2, {0, 1});
  CHECK(by_name.subscribed_topic_regex == "");
  CHECK(by_name.subscribed_topic_names == std::vector<std::string>{"t"});
}

TEST_CASE("a pattern that lacks what the protocol needs is refused") {
  scripted_member classic;
  CHECK(classic.member.subscribe_pattern({.text = "t.*"}).error().local() ==
        local_error::bad_argument);
  scripted_member modern({.group_protocol = group_protocol::consumer});
  CHECK_FALSE(modern.member.subscribe_pattern({.matches = starts_with_t.matches}));
}

TEST_CASE(
    "a subscribed topic that does not exist is reported, once for each time that it is missing") {
  scripted_member test;
  for (int round = 0; round < 2; ++round) {
    ok(test.member.subscribe({"t", "typo" + std::to_string(round)}));
    list_topics(test, {"t"});
    CHECK(test.take_events().empty());
    test.now = test.member.next_deadline();
    CHECK(test.take_events() == event_list{"UNKNOWN_TOPIC_OR_PARTITION"});
    test.now += 10s;
    list_topics(test, {"t"});
    CHECK(test.take_events().empty());
  }
}

}  // namespace
}  // namespace kwire::test
