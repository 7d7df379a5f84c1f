// The classic protocol, step by step.
#include "group/scripted.hpp"

namespace kwire::test {
namespace {

member_settings cooperative() {
  return {.partition_assignment_strategy = {cooperative_sticky_assignor()}};
}

consumer_protocol_subscription subscription_in(const join_group_request& request) {
  return ok(decode_versioned<consumer_protocol_subscription>(request.protocols.at(0).metadata));
}

join_group_response_member peer(std::string id,
                                const consumer_protocol_subscription& subscription) {
  join_group_response_member member{.member_id = std::move(id)};
  ok(encode_versioned(member.metadata, subscription, api_version{1}));
  return member;
}

TEST_CASE("every version of every classic request can be encoded, static or not") {
  for (const api_range& api : consumer_group_member::apis) {
    for (std::int16_t version = api.versions.min; version <= api.versions.max; ++version) {
      for (const bool is_static : {false, true}) {
        if (is_static && version < detail::first_static_version(api.key)) continue;
        scripted_member test({.group_instance_id = is_static ? std::optional("i") : null});
        test.versions = versions_capped(api.key, version);
        test.settle();
        test.answer_heartbeat({});
        test.member.leave();
        test.member.poll(test.now);
        test.answer_commit();
        if (!is_static) test.exchange<leave_group_request>();
        CHECK(test.member.has_left());
        CHECK(test.take_events() == event_list{"revoked t-0 t-1"});
      }
    }
  }
}

TEST_CASE("a static member refuses a broker that would drop its instance id") {
  scripted_member test({.group_instance_id = "i"});
  test.versions = versions_with(release::v2_1);
  test.find();
  CHECK(test.is_silent());
  CHECK(test.member.fatal_error()->cause() ==
        "group g: the broker has no version of JoinGroup that takes a group_instance_id");
}

TEST_CASE("MEMBER_ID_REQUIRED is answered at once, with the id") {
  scripted_member test;
  test.find();
  const auto first = test.exchange<join_group_request>(
      {.error_code = error_code::member_id_required, .member_id = "me"});
  CHECK(first.member_id.empty());
  CHECK(first.rebalance_timeout_ms == 300'000);
  CHECK(first.protocols.size() == 2);
  CHECK(test.join(1).member_id == "me");
}

TEST_CASE("an eager member commits and revokes everything before it joins again") {
  scripted_member test({.partition_assignment_strategy = {sticky_assignor()}});
  test.settle();
  test.while_revoking = [&] { test.commit(1, 77); };
  test.answer_heartbeat(error_code::rebalance_in_progress);
  CHECK(test.is_silent());
  test.member.poll(test.now);
  test.answer_commit(error_code::coordinator_load_in_progress);
  CHECK(test.is_silent());
  test.now += 1s;
  const auto commit = test.answer_commit();
  CHECK(commit.generation_id_or_member_epoch == 1);
  CHECK(commit.topics[0].partitions[0].committed_offset == 10);
  CHECK(commit.topics[0].partitions[1].committed_offset == 77);
  CHECK(test.take_events() == event_list{"revoked t-0 t-1", "committed"});

  const auto subscription = subscription_in(test.join(2));
  CHECK(subscription.owned_partitions.empty());
  CHECK(decode_sticky_user_data(*subscription.user_data) == sticky_user_data{{{"t", {0, 1}}}, 1});
  CHECK(failure(test.member.commit({{{"t", 0}, 5}}, test.now)).code() ==
        error_code::rebalance_in_progress);
}

TEST_CASE("a cooperative member keeps its partitions, and starts the second round") {
  scripted_member test(cooperative());
  test.settle();
  test.answer_heartbeat(error_code::rebalance_in_progress);
  test.member.poll(test.now);
  test.answer_commit();
  const auto first = subscription_in(test.join(2));
  CHECK(first.owned_partitions.at(0).partitions == std::vector{0, 1});
  CHECK(first.generation_id == 1);

  test.commit(0, 11);  // It waits for the new generation.
  test.sync({0});
  CHECK(test.answer_commit().generation_id_or_member_epoch == 2);
  CHECK(test.take_events() == event_list{"revoked t-1", "committed"});
  CHECK(subscription_in(test.join(3)).owned_partitions.at(0).partitions == std::vector{0});
}

TEST_CASE("a cooperative member that leaves in a rebalance finishes it, to commit") {
  scripted_member test(cooperative());
  test.settle();
  ok(test.member.subscribe({"t", "u"}));
  test.member.poll(test.now);
  test.answer_commit();
  CHECK(subscription_in(test.join(2)).topics == std::vector<std::string>{"t", "u"});
  test.member.leave();
  test.sync({0, 1});
  test.answer_commit();
  CHECK(test.exchange<leave_group_request>().members.at(0).member_id == "me");
  CHECK(test.take_events() == event_list{"revoked t-0 t-1"});
}

TEST_CASE("an expelled member loses its partitions and its commits") {
  for (const auto code : {error_code::unknown_member_id, error_code::illegal_generation}) {
    scripted_member test(cooperative());
    test.settle();
    test.commit(0, 11);
    test.answer_heartbeat(code);
    CHECK(test.take_events() == event_list{"lost t-0 t-1", to_string(code)});
    const auto again = test.join(2);
    CHECK(again.member_id == (code == error_code::unknown_member_id ? "" : "me"));
    CHECK(subscription_in(again).owned_partitions.empty());
  }
}

TEST_CASE("a fenced static member stops for good") {
  scripted_member test({.group_instance_id = "i"});
  test.settle();
  test.answer_heartbeat(error_code::fenced_instance_id);
  CHECK(test.take_events() == event_list{"lost t-0 t-1", "FENCED_INSTANCE_ID"});
  CHECK(test.is_silent());
  CHECK(test.member.has_left());
  CHECK(test.member.next_deadline() == never);
}

TEST_CASE("a coordinator that moves is found again, without a rebalance") {
  scripted_member test;
  test.settle();
  test.answer_heartbeat(error_code::not_coordinator);
  test.now = test.member.next_deadline();
  test.find(2);
  CHECK(test.member.wants(2));
  CHECK_FALSE(test.member.wants(1));
  CHECK(test.exchange<heartbeat_request>().generation_id == 1);
  CHECK(test.take_events().empty());
}

TEST_CASE("a silent coordinator is overdue, then costs the partitions, then is reported") {
  scripted_member test({.enable_auto_commit = false});
  test.settle();
  const time_point start = test.now;
  test.now += 3s;
  test.expect<heartbeat_request>();
  test.now = test.member.next_deadline();
  CHECK(test.member.is_overdue(1, test.now));
  test.member.on_disconnect(1, test.now);
  CHECK(test.member.wants(2));
  test.now = start + 45s - 1ms;
  CHECK(test.take_events().empty());
  CHECK(test.member.next_deadline() == start + 45s);
  test.now += 1ms;
  CHECK(test.take_events() == event_list{"lost t-0 t-1", "REQUEST_TIMED_OUT"});
  test.now = test.member.next_deadline();
  CHECK(test.take_events() == event_list{"COORDINATOR_NOT_AVAILABLE"});
}

TEST_CASE("a member that is not polled leaves, and joins again at the next poll") {
  scripted_member test({.max_poll_interval_ms = 7s});
  test.settle();
  test.answer_heartbeat({});
  test.answer_heartbeat({});
  test.now = test.member.next_deadline();
  CHECK(test.take_events() == event_list{"lost t-0 t-1", "REQUEST_TIMED_OUT"});
  test.exchange<leave_group_request>();
  CHECK(test.is_silent());
  test.member.poll(test.now);
  CHECK(test.join(2).member_id.empty());
}

TEST_CASE("the leader waits for its peers' topics, and rebalances when one grows") {
  scripted_member test;
  test.find();
  join_group_response elected{
      .generation_id = 1,
      .protocol_name = "range",
      .leader = "me",
      .member_id = "me",
      .members = {peer("me", {{"t"}}), peer("other", {{"u"}}), {"broken", {}, "x"}}};
  SUBCASE("it assigns") {}
  SUBCASE("it has only restarted") {
    elected.skip_assignment = true;
  }
  test.exchange<join_group_request>(elected);
  CHECK(test.take_events() == event_list{"CORRUPT_MESSAGE"});
  CHECK(test.is_silent());
  test.answer_heartbeat({});
  test.describe({{"t", 2}, {"u", 1}});
  const auto shares = test.exchange<sync_group_request>().assignments;
  CHECK(shares.size() == (elected.skip_assignment ? 0 : 3));
  if (!shares.empty()) {
    CHECK(ok(decode_versioned<consumer_protocol_assignment>(shares[1].assignment)) ==
          consumer_protocol_assignment{{{"u", {0}}}});
  }
  test.describe({{"t", 2}, {"u", 1}});
  test.member.poll(test.now);
  CHECK(test.is_silent());
  test.describe({{"t", 2}, {"u", 2}});
  test.member.poll(test.now);
  test.expect<join_group_request>();
}

TEST_CASE("what a coordinator or a leader gets wrong is fatal") {
  scripted_member test;
  test.find();
  SUBCASE("an assignor that was not offered") {
    test.assignor = "other";
    test.join(1);
    CHECK(test.take_events() == event_list{"INCONSISTENT_GROUP_PROTOCOL"});
  }
  SUBCASE("a malformed assignment") {
    test.join(1);
    test.exchange<sync_group_request>({.assignment = "x"});
    CHECK(test.take_events() == event_list{"CORRUPT_MESSAGE"});
  }
  CHECK(test.member.fatal_error());
}

}  // namespace
}  // namespace kwire::test
