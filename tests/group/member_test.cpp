// Commits, settings, and the ConsumerGroupHeartbeat protocol.
#include <kwire/consumer/consumer.hpp>

#include "group/scripted.hpp"

namespace kwire::test {
namespace {

template <class Consumer>
concept can_be_steered =
    requires(Consumer&& reader) { listener_for(std::forward<Consumer>(reader)); };
static_assert(can_be_steered<consumer&> && !can_be_steered<consumer> &&
              !can_be_steered<const consumer>);
static_assert(!std::is_constructible_v<consumer_group_member, metadata_cache, member_settings,
                                       rebalance_listener>);
static_assert(!std::is_move_constructible_v<consumer_group_member>);

TEST_CASE("a retried commit never undoes a later one") {
  scripted_member test;
  test.settle();
  test.commit(0, 11);
  test.expect<offset_commit_request>();
  test.commit(0, 12);
  test.member.on_disconnect(1, test.now);
  test.now += 1s;
  test.find();
  const auto sent = test.answer_commit().topics.at(0).partitions;
  CHECK(sent.size() == 1);
  CHECK(sent[0].committed_offset == 12);
  CHECK(test.take_events() == event_list{"committed", "committed"});
}

TEST_CASE("a commit that cannot succeed says why") {
  scripted_member test({.default_api_timeout_ms = 2s});
  test.settle();
  CHECK_FALSE(test.member.commit({{{"t", 0}, -1}}, test.now));
  CHECK_FALSE(test.member.commit({{{"t", 0}, 1, -1, std::string(32768, 'x')}}, test.now));
  test.commit(0, 11);
  test.answer_commit(error_code::offset_metadata_too_large);
  test.commit(0, 11);
  test.exchange<offset_commit_request>();
  CHECK(test.take_events() == event_list{"OFFSET_METADATA_TOO_LARGE", "UNKNOWN_SERVER_ERROR"});
  test.commit(0, 11);
  test.now = test.member.next_deadline();
  CHECK(test.take_events() == event_list{"REQUEST_TIMED_OUT"});
}

TEST_CASE("positions are committed at the interval, from poll alone") {
  scripted_member test({.heartbeat_interval_ms = 20s});
  test.settle();
  test.positions[0].offset = 42;
  test.positions[0].leader_epoch = 3;
  CHECK(test.member.next_deadline() == test.now + 5s);
  test.now += 5s;
  CHECK(test.is_silent());
  CHECK(test.member.next_deadline() > test.now);
  test.member.poll(test.now);
  const auto sent = test.answer_commit().topics.at(0).partitions.at(0);
  CHECK(std::pair(sent.committed_offset, sent.committed_leader_epoch) ==
        std::pair(std::int64_t{42}, 3));
}

TEST_CASE("a partition starts only once no transaction is moving its offset") {
  scripted_member test;
  test.find();
  test.join(1);
  test.sync({0, 1});
  offset_fetch_response response{.groups = {{.group_id = "g"}}};
  response.groups[0].topics = {
      {"t",
       {},
       {{0, 4, 2, "note"},
        {.partition_index = 1, .error_code = error_code::unstable_offset_commit}}}};
  CHECK(test.exchange<offset_fetch_request>(response).require_stable);
  test.member.poll(test.now);
  CHECK(test.positions == std::vector<partition_offset>{{{"t", 0}, 4, 2, "note"}});
  CHECK(test.is_silent());
  test.now = test.member.next_deadline();
  test.give_offsets();
  CHECK(test.take_events() == event_list{"assigned t-0", "assigned t-1"});
}

TEST_CASE("a join or an offset that keeps being put off is reported") {
  scripted_member test({.default_api_timeout_ms = 1500ms});
  test.find();
  for (int attempt = 0; attempt < 3; ++attempt, test.now += 1s) {
    test.exchange<join_group_request>({.error_code = error_code::coordinator_load_in_progress});
  }
  CHECK(test.take_events() == event_list{"COORDINATOR_NOT_AVAILABLE"});
  test.join(1);
  test.sync({0});
  for (int attempt = 0; attempt < 3; ++attempt, test.now += 1s)
    test.exchange<offset_fetch_request>();
  CHECK(test.take_events() == event_list{"REQUEST_TIMED_OUT"});
}

TEST_CASE("partitions that are assigned by hand use the group's offsets without joining") {
  scripted_member test;
  test.member.leave();
  test.member.poll(test.now);
  REQUIRE(test.member.has_left());
  ok(test.member.set_assignment({{"t", 1}}));
  test.member.poll(test.now);
  test.find();
  test.give_offsets();
  test.member.leave();
  test.member.poll(test.now);
  const auto commit = test.answer_commit();
  CHECK(commit.generation_id_or_member_epoch == -1);
  CHECK(commit.member_id.empty());
  CHECK(test.take_events() == event_list{"assigned t-1", "revoked t-1"});
  CHECK(test.member.has_left());
}

TEST_CASE("settings and names that cannot work are refused") {
  metadata_cache cache;
  for (const member_settings& settings : std::vector<member_settings>{
           {},
           {.group_id = std::string(32768, 'g')},
           {.group_id = "g", .group_instance_id = ""},
           {.group_id = "g", .partition_assignment_strategy = {}},
           {.group_id = "g", .partition_assignment_strategy = {{.name = "no function"}}},
           {.group_id = "g", .heartbeat_interval_ms = 45s}}) {
    CHECK(consumer_group_member(cache, settings, {}).fatal_error()->code() ==
          error_code::invalid_config);
  }
  CHECK_FALSE(consumer_group_member(cache, {.group_id = "g"}, {}).subscribe({"a b"}));
}

TEST_CASE("a heartbeat names a revoked partition until its commit is stored") {
  scripted_member test({.group_protocol = group_protocol::consumer});
  test.settle_by_heartbeats();
  test.now += 5s;
  test.grant(1, {0});
  test.now += 5s;
  CHECK(named_in(test.grant(1, {0})) == std::vector{0, 1});
  test.member.poll(test.now);
  test.answer_commit(error_code::stale_member_epoch);
  CHECK(named_in(test.grant(2, {0})) == std::vector{0, 1});
  test.now += 1s;
  CHECK(test.answer_commit().generation_id_or_member_epoch == 2);
  CHECK(named_in(test.grant(3, {0})) == std::vector{0});
  CHECK(test.take_events() == event_list{"revoked t-1"});
}

TEST_CASE("a fenced member loses its partitions and joins again under its id") {
  scripted_member test({.group_protocol = group_protocol::consumer});
  test.settle_by_heartbeats();
  test.now += 5s;
  test.exchange<consumer_group_heartbeat_request>({.error_code = error_code::fenced_member_epoch});
  CHECK(test.take_events() == event_list{"lost t-0 t-1"});
  const auto again = test.grant(4, {});
  CHECK(again.member_epoch == 0);
  CHECK(again.member_id == "me");
  CHECK(named_in(again).empty());
}

TEST_CASE("a member leaves with epoch -1, and a static one with -2") {
  for (const bool is_static : {false, true}) {
    scripted_member test({.group_protocol = group_protocol::consumer,
                          .group_instance_id = is_static ? std::optional("i") : null});
    test.settle_by_heartbeats();
    test.member.leave();
    test.member.poll(test.now);
    test.grant(1, {0, 1});
    test.answer_commit();
    CHECK(test.exchange<consumer_group_heartbeat_request>().member_epoch == (is_static ? -2 : -1));
    CHECK(test.member.has_left());
  }
}

TEST_CASE("a member with a seed names itself, and one without asks the broker") {
  for (const std::uint64_t seed : {0U, 1U}) {
    scripted_member test({.group_protocol = group_protocol::consumer, .seed = seed});
    test.find();
    CHECK(test.grant(1, {}).member_id.size() == (seed == 0 ? 0 : 22));
    CHECK(test.version == (seed == 0 ? 0 : 1));
  }
}

TEST_CASE("a topic whose id is not known yet is taken when the metadata comes") {
  scripted_member test({.group_protocol = group_protocol::consumer});
  test.member.leave();
  test.member.poll(test.now);
  ok(test.member.subscribe({"t"}));
  test.find();
  test.grant(1, {0});
  test.member.poll(test.now);
  test.grant(1, {0});
  CHECK(test.is_silent());
  test.describe({{"t", 2}});
  test.member.poll(test.now);
  test.give_offsets();
  CHECK(test.take_events() == event_list{"assigned t-0"});
}

TEST_CASE("a refusal of the heartbeat is fatal, and carries the broker's words") {
  scripted_member test({.group_protocol = group_protocol::consumer});
  test.find();
  test.exchange<consumer_group_heartbeat_request>(
      {.error_code = error_code::unsupported_assignor, .error_message = "try range"});
  CHECK(test.member.fatal_error()->message() ==
        "ConsumerGroupHeartbeat failed for group g: try range (UNSUPPORTED_ASSIGNOR)");
}

}  // namespace
}  // namespace kwire::test
