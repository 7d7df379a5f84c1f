// The `consumer` protocol, where Kafka's histories do not reach: assignors, patterns, and types.
#include "consumer_rig.hpp"

namespace kwire::test {
namespace {

void settle(consumer_rig& group, std::vector<beater>& members) {
  for (int round = 0; round < 4; ++round) {
    for (beater& who : members) REQUIRE(group.beat(who) == error_code::none);
  }
  REQUIRE(group.describe_consumers().group_state == "Stable");
}

list_groups_response_group only_listed(rig& group) {
  const auto listed = group.answer<list_groups_response>(group.send(list_groups_request_view{}, 5));
  REQUIRE(listed.groups.size() == 1);
  return listed.groups[0];
}

TEST_CASE("the uniform assignor evens out all topics, and moves only what it must") {
  consumer_rig group;
  group.set_topic("u", 2, 5);
  const std::vector<std::string> both = {"t", "u"};
  std::vector<beater> members = {{.id = "a", .topics = both}, {.id = "b", .topics = both}};
  settle(group, members);
  const std::vector<beater> before = members;
  members.push_back({.id = "c", .topics = both});
  settle(group, members);
  for (const beater& who : members) CHECK(who.owned.size() == 3);
  CHECK(std::ranges::includes(before[0].owned, members[0].owned));
  CHECK(std::ranges::includes(before[1].owned, members[1].owned));
  CHECK(group.describe_consumers().assignor_name == "uniform");
}

TEST_CASE("a pattern follows the topics, across a restart too") {
  consumer_rig group;
  beater member{.id = "a", .topics = {}, .pattern = "t.*"};
  group.beat(member);
  CHECK(member.owned.size() == 4);
  group.set_topic("t2", 2, 3);
  group.set_topic("u", 3, 1);
  group.beat(member);
  CHECK(member.owned.size() == 7);
  group.set_topic("t", 1, 0);
  group.restart();
  group.beat(member);
  CHECK(member.owned.size() == 3);
}

TEST_CASE("a restart with the same topics begins no epoch") {
  consumer_rig group;
  beater member{.id = "a"};
  group.beat(member);
  group.restart();
  const std::size_t written = group.log.size();
  CHECK(group.beat(member) == error_code::none);
  CHECK(group.log.size() == written);
}

TEST_CASE("a heartbeat that is refused says why, and leaves nothing behind") {
  consumer_rig group({.message_max_bytes = 1000});
  const auto refusal_of = [&](const beater& who) {
    const auto response = group.answer<consumer_group_heartbeat_response>(group.send_beat(who));
    CHECK_FALSE(response.error_message.value_or("").empty());
    CHECK(group.log.empty());
    CHECK(group.describe_consumers().error_code == error_code::group_id_not_found);
    return response.error_code;
  };
  CHECK(refusal_of({.id = " "}) == error_code::invalid_request);
  CHECK(refusal_of({.id = "a", .instance = ""}) == error_code::invalid_request);
  CHECK(refusal_of({.id = "a", .epoch = -2}) == error_code::invalid_request);
  CHECK(refusal_of({.id = "a", .epoch = -3}) == error_code::invalid_request);
  CHECK(refusal_of({.id = "a", .owned = {{}}}) == error_code::invalid_request);
  CHECK(refusal_of({.id = "a", .epoch = 1}) == error_code::group_id_not_found);
  CHECK(refusal_of({.id = "a", .assignor = "sticky"}) == error_code::unsupported_assignor);
  CHECK(refusal_of({.id = "a", .pattern = "("}) == error_code::invalid_regular_expression);
  CHECK(refusal_of({.id = "a", .topics = {std::string(1000, 't')}}) ==
        error_code::unknown_server_error);
  group.settings.match_topics = {};
  group.restart();
  CHECK(refusal_of({.id = "a", .pattern = ".*"}) == error_code::invalid_regular_expression);
  group.settings.find_topic = {};
  group.restart();
  CHECK(refusal_of({.id = "a"}) == error_code::unsupported_version);
}

TEST_CASE("a full consumer group still takes a static member back") {
  consumer_rig group({.group_consumer_max_size = 1});
  beater old{.id = "a", .instance = "one"};
  beater other{.id = "b"};
  beater next{.id = "c", .instance = "one"};
  group.beat(old);
  CHECK(group.beat(other) == error_code::group_max_size_reached);
  CHECK(group.beat(next) == error_code::unreleased_instance_id);
  group.quit(old, -2);
  CHECK(group.beat(next) == error_code::none);
  CHECK(next.owned.size() == 4);
}

TEST_CASE("version 0 gives a member its id") {
  consumer_rig group;
  const bytes_view names[] = {"t"};
  consumer_group_heartbeat_request_view request{
      .group_id = "g", .rebalance_timeout_ms = 1, .subscribed_topic_names = names};
  request.topic_partitions = array_view<consumer_group_heartbeat_request_topic_partition_view>();
  const auto response = group.answer<consumer_group_heartbeat_response>(group.send(request, 0));
  CHECK(parse_uuid(response.member_id.value_or("")).has_value());
}

TEST_CASE("a group changes its protocol only while it is empty, and keeps its offsets") {
  consumer_rig group;
  group.send_commit(5);
  joiner classic;
  beater modern{.id = "a"};
  group.join(classic);
  CHECK(group.beat(modern) == error_code::group_id_not_found);
  group.leave(classic);
  CHECK(group.beat(modern) == error_code::none);
  group.restart();
  CHECK(only_listed(group).group_type == "consumer");
  CHECK(only_listed(group).group_state == "Stable");
  CHECK(group.describe(6).error_code == error_code::group_id_not_found);
  CHECK(group.committed() == 5);
  classic = {};
  CHECK(group.join(classic).error_code == error_code::inconsistent_group_protocol);
  CHECK(group.commit_outcome(group.send_commit(6, {.id = "a", .generation = modern.epoch})) ==
        error_code::unsupported_version);

  group.quit(modern);
  CHECK(group.join(classic).error_code == error_code::none);
  group.restart();
  CHECK(only_listed(group).group_type == "classic");
  CHECK(group.committed() == 5);
}

TEST_CASE("a consumer group is deleted, or expires, once its members are gone") {
  for (const bool is_deleted : {true, false}) {
    consumer_rig group({.group_consumer_session_timeout_ms = 240h});
    group.send_commit(5);
    beater member{.id = "a"};
    group.beat(member);
    CHECK(group.deleted(group.send_delete()) == error_code::non_empty_group);
    group.wait(8 * 24h);
    CHECK(group.committed() == 5);
    group.quit(member);
    if (is_deleted) CHECK(group.deleted(group.send_delete()) == error_code::none);
    if (!is_deleted) group.wait(10min);
    for (int life = 0; life < 2; ++life, group.restart()) {
      CHECK(group.describe_consumers().error_code == error_code::group_id_not_found);
      CHECK(group.committed() == -1);
    }
  }
}

TEST_CASE("a partition passes on only once its release is stored") {
  consumer_rig group;
  beater first{.id = "a"};
  beater second{.id = "b"};
  group.beat(first);
  group.stores_at_once = false;
  first = {.id = "a", .epoch = -1};
  const auto left = group.send_beat(first);
  const auto joined = group.send_beat(second);
  CHECK(group.unanswered.size() == 2);
  group.store(error_code::not_enough_replicas);
  CHECK(group.obey(first, left) == error_code::coordinator_not_available);
  CHECK(group.obey(second, joined) == error_code::coordinator_not_available);
  CHECK(group.writes.empty());

  group.stores_at_once = true;
  CHECK(group.beat(second) == error_code::none);
  CHECK(second.owned.empty());
  group.restart();
  CHECK(group.beat(second) == error_code::none);
  CHECK(second.owned.size() == 4);
}

}  // namespace
}  // namespace kwire::test
