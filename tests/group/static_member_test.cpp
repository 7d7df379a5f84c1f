// A static member, which must not be shut out by its own place.
#include "group/scripted.hpp"

namespace kwire::test {
namespace {

member_settings static_settings(std::uint64_t seed = 0) {
  return {.group_protocol = group_protocol::consumer,
          .group_instance_id = "i",
          .enable_auto_commit = false,
          .seed = seed};
}

/// Answers the next heartbeat after a backoff, and returns the epoch that it had.
std::int32_t answer(scripted_member& test, error_code code) {
  test.now += 1s;
  return test.exchange<consumer_group_heartbeat_request>({.error_code = code}).member_epoch;
}

void lose_a_join(scripted_member& test) {
  test.find();
  test.expect<consumer_group_heartbeat_request>();
  test.member.on_disconnect(1, test.now);
  test.now += 1s;
  test.find();
}

TEST_CASE("a static member outlasts an outage that is longer than its session") {
  scripted_member test(static_settings());
  test.settle_by_heartbeats();
  test.member.on_disconnect(1, test.now);
  test.now += 50s;
  CHECK(test.take_events() == event_list{"lost t-0 t-1", "REQUEST_TIMED_OUT"});
  test.find();
  std::int32_t epoch = 0;
  SUBCASE("the broker has kept its place") {
    epoch = 1;
  }
  SUBCASE("the broker has expelled it") {
    CHECK(answer(test, error_code::unknown_member_id) == 1);
  }
  SUBCASE("the broker has deleted the group") {
    CHECK(answer(test, error_code::group_id_not_found) == 1);
  }
  SUBCASE("the broker has kept its place, but at another epoch") {
    CHECK(answer(test, error_code::fenced_member_epoch) == 1);
    CHECK(answer(test, error_code::unreleased_instance_id) == 0);
    CHECK(answer(test, error_code::none) == -2);
  }
  const auto again = test.grant(2, {0, 1});
  CHECK(again.member_epoch == epoch);
  CHECK(again.member_id == "me");
  CHECK(again.topic_partitions->empty());
  test.member.poll(test.now);
  test.grant(2, {0, 1});
  test.give_offsets();
  CHECK(test.take_events() == event_list{"assigned t-0 t-1"});
}

TEST_CASE("a static member that was not polled goes on, whether its leave arrived or not") {
  member_settings settings = static_settings();
  settings.max_poll_interval_ms = 4s;
  scripted_member test(settings);
  test.settle_by_heartbeats();
  test.now += 4s;
  CHECK(test.expect<consumer_group_heartbeat_request>().member_epoch == -2);
  test.member.on_disconnect(1, test.now);
  test.now += 500ms;
  test.member.poll(test.now);
  test.find();
  CHECK(answer(test, error_code::unreleased_instance_id) == 0);
  CHECK(answer(test, error_code::none) == -2);
  CHECK(test.grant(2, {}).member_epoch == 0);
  CHECK(test.member.generation() == 2);
}

TEST_CASE("a static member takes back the place of a join whose answer was lost") {
  SUBCASE("under the id that it chose") {
    scripted_member test(static_settings(1));
    lose_a_join(test);
    CHECK(answer(test, error_code::unreleased_instance_id) == 0);
    CHECK(answer(test, error_code::none) == -2);
    CHECK(test.grant(1, {}).member_epoch == 0);
  }
  SUBCASE("once it has expired, if the broker chose the id") {
    scripted_member test(static_settings());
    lose_a_join(test);
    for (int second = 0; second < 45; ++second) answer(test, error_code::unreleased_instance_id);
    test.now += 1s;
    CHECK(test.grant(1, {}).member_epoch == 0);
  }
}

TEST_CASE("a second holder of an instance id is refused") {
  error_code expected = error_code::unreleased_instance_id;
  scripted_member named(static_settings(1));
  scripted_member nameless(static_settings());
  scripted_member* test = &named;
  SUBCASE("at its first join") {
    test->find();
    answer(*test, expected);
  }
  SUBCASE("after a join whose answer was lost") {
    lose_a_join(*test);
    answer(*test, expected);
    expected = error_code::fenced_instance_id;
    CHECK(answer(*test, expected) == -2);
  }
  SUBCASE("after a join whose answer was lost, with no id of its own") {
    test = &nameless;
    lose_a_join(*test);
    for (int second = 0; second <= 60; ++second) answer(*test, expected);
  }
  SUBCASE("after it has been expelled") {
    test->settle_by_heartbeats();
    test->now += 5s;
    answer(*test, error_code::unknown_member_id);
    answer(*test, expected);
  }
  REQUIRE(test->member.fatal_error());
  CHECK(test->member.fatal_error()->code() == expected);
}

TEST_CASE("a classic static member is not fenced for good by an id that a failover has lost") {
  scripted_member test({.group_instance_id = "i"});
  const auto lose_coordinator = [&] {
    test.exchange<sync_group_request>({.error_code = error_code::not_coordinator});
    test.now += 1s;
    test.find(2);
  };
  const join_group_response fenced{.error_code = error_code::fenced_instance_id};
  test.find();
  test.join(1);
  SUBCASE("but it is by a rival that comes after that") {
    lose_coordinator();
    CHECK(test.exchange<join_group_request>(fenced).member_id == "me");
    REQUIRE_FALSE(test.member.fatal_error());
    CHECK(test.exchange<join_group_request>(fenced).member_id.empty());
  }
  SUBCASE("but it is with no failover") {
    test.exchange<sync_group_request>({.error_code = error_code::fenced_instance_id});
  }
  SUBCASE("but it is once its id has been stored") {
    test.sync({});
    test.answer_heartbeat(error_code::rebalance_in_progress);
    test.member.poll(test.now);
    test.join(2);
    lose_coordinator();
    test.exchange<join_group_request>(fenced);
  }
  CHECK(test.member.fatal_error());
}

}  // namespace
}  // namespace kwire::test
