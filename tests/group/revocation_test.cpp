// A revocation waits for the application's work, and for the commit of it.
#include "group/scripted.hpp"

namespace kwire::test {
namespace {

const std::vector<topic_partition> both_partitions{{"t", 0}, {"t", 1}};
const std::vector<topic_partition> second_partition{{"t", 1}};

/// Lets a second pass with work in flight, and then ends that work at offset 20.
void finish_work(scripted_member& test, const std::vector<topic_partition>& leaving) {
  test.member.poll(test.now);
  CHECK(test.member.pending_revocation() == leaving);
  CHECK(test.member.assignment() == both_partitions);
  CHECK(test.is_silent());
  CHECK(test.member.next_deadline() == test.now + 100ms);
  test.now += 1s;
  test.member.poll(test.now);
  CHECK(test.take_events().empty());

  test.positions.back().offset = 20;
  test.is_drained = true;
  test.member.poll(test.now);
  CHECK(test.member.pending_revocation().empty());
  CHECK(test.answer_commit().topics.at(0).partitions.at(1).committed_offset == 20);
}

TEST_CASE("an eager member drains and commits before it joins again") {
  scripted_member test;
  test.settle();
  test.is_drained = false;
  test.answer_heartbeat(error_code::rebalance_in_progress);
  finish_work(test, both_partitions);
  CHECK(test.take_events() == event_list{"revoked t-0 t-1"});
  CHECK(test.member.assignment().empty());
  test.expect<join_group_request>();
  CHECK(test.observed == std::vector{event_type::assigned, event_type::revoked});
}

TEST_CASE("a cooperative member drains and commits before the second round") {
  scripted_member test({.partition_assignment_strategy = {cooperative_sticky_assignor()}});
  test.settle();
  test.is_drained = false;
  test.answer_heartbeat(error_code::rebalance_in_progress);
  test.member.poll(test.now);
  test.answer_commit();
  test.join(2);
  test.sync({0});
  finish_work(test, second_partition);
  CHECK(test.take_events() == event_list{"revoked t-1"});
  test.expect<join_group_request>();
}

TEST_CASE("a member of the consumer protocol names a partition until it is drained and committed") {
  scripted_member test({.group_protocol = group_protocol::consumer, .auto_commit_interval_ms = 1h});
  test.settle_by_heartbeats();
  test.is_drained = false;
  test.now += 5s;
  test.grant(1, {0});
  test.member.poll(test.now);
  test.now += 5s;

  SUBCASE("and then gives it up") {
    CHECK(named_in(test.grant(1, {0})) == std::vector{0, 1});
    finish_work(test, second_partition);
    CHECK(named_in(test.grant(2, {0})) == std::vector{0});
    CHECK(test.take_events() == event_list{"revoked t-1"});
    CHECK(test.member.group_metadata() == group_metadata{"g", 2, "me"});
  }
  SUBCASE("and starts it anew if it comes back meanwhile") {
    test.grant(2, {0, 1});
    finish_work(test, second_partition);
    test.give_offsets();
    CHECK(test.take_events() == event_list{"revoked t-1", "assigned t-1"});
  }
}

TEST_CASE("work that never ends holds up a revocation for half of the rebalance timeout") {
  scripted_member test({.max_poll_interval_ms = 4s, .enable_auto_commit = false});
  test.settle();
  test.is_drained = false;
  test.answer_heartbeat(error_code::rebalance_in_progress);
  const time_point start = test.now;
  for (test.member.poll(test.now); test.events.empty(); test.member.poll(test.now)) {
    test.now = test.member.next_deadline();
  }
  CHECK(test.now == start + 2s);
  CHECK(test.take_events() == event_list{"revoked t-0 t-1", "REQUEST_TIMED_OUT"});
  test.expect<join_group_request>();
}

TEST_CASE("partitions that wait to be revoked can still be lost") {
  scripted_member test({.enable_auto_commit = false});
  test.settle();
  test.is_drained = false;
  test.member.leave();
  test.member.poll(test.now);
  CHECK_FALSE(test.member.has_left());
  test.answer_heartbeat(error_code::unknown_member_id);
  CHECK(test.take_events() == event_list{"lost t-0 t-1"});
  CHECK(test.member.pending_revocation().empty());
  CHECK(test.observed.back() == event_type::lost);
}

}  // namespace
}  // namespace kwire::test
