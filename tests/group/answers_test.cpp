// Answers that get a member nowhere, leave an entry out, repeat one, or add one.
#include <set>
#include <tuple>

#include "group/scripted.hpp"
#include "support/hex.hpp"

namespace kwire::test {
namespace {

/// An event loop whose coordinator answers at once, and always alike.
struct stubborn_coordinator : scripted_member {
  using scripted_member::scripted_member;

  /// Returns how many requests were made in 70 seconds.
  int run() {
    int requests = 0;
    for (const time_point end = now + 70s; now < end && requests < 1000;) {
      member.poll(now);
      member.take_errors(now, [&](const client_error& each) { errors.insert(each.cause()); });
      if (const auto next = member.next_request(1, versions, now)) {
        ++requests;
        before_answer();
        std::visit([&](const auto& sent) { answer(sent.request); }, *next);
      } else {
        now = (std::min)(member.next_deadline(), end);
      }
    }
    return requests;
  }

  template <class Request>
  void answer(const Request& /*request*/) {
    if (key_of<Request> == cut_off) return member.on_disconnect(1, now);
    member.on_response(1, reply<response_to<Request>>(), now);
  }

  template <class Response>
  Response& reply() {
    return std::get<Response>(replies);
  }

  std::tuple<find_coordinator_response, join_group_response, sync_group_response,
             heartbeat_response, leave_group_response, consumer_group_heartbeat_response,
             offset_commit_response, offset_fetch_response>
      replies{{.coordinators = {{.key = "g", .node_id = 1}}},
              {.generation_id = 1, .protocol_name = "range", .leader = "x", .member_id = "me"},
              {},
              {},
              {},
              {.member_id = "me", .member_epoch = 1, .heartbeat_interval_ms = 5000},
              {},
              {.groups = {{.group_id = "g"}}}};
  std::function<void()> before_answer = [] {};
  std::optional<api_key> cut_off;
  std::set<std::string> errors;
};

const char* const endless_rebalance =
    "group g: one rebalance has followed another for default_api_timeout_ms";

join_group_response_member subscriber(std::string id, std::vector<std::string> topics) {
  join_group_response_member member{.member_id = std::move(id)};
  ok(encode_versioned(member.metadata, consumer_protocol_subscription{std::move(topics)},
                      api_version{0}));
  return member;
}

void elect(scripted_member& test, std::vector<join_group_response_member> members) {
  test.find();
  test.exchange<join_group_request>({.generation_id = 1,
                                     .protocol_name = "range",
                                     .leader = "me",
                                     .member_id = "me",
                                     .members = std::move(members)});
}

/// The partitions of `t` that the leader gives to each member.
std::vector<std::vector<std::int32_t>> shares_of(scripted_member& test) {
  std::vector<std::vector<std::int32_t>> shares;
  for (const auto& each : test.exchange<sync_group_request>().assignments) {
    const auto read = ok(decode_versioned<consumer_protocol_assignment>(each.assignment));
    shares.emplace_back();
    if (!read.assigned_partitions.empty()) shares.back() = read.assigned_partitions[0].partitions;
  }
  return shares;
}

TEST_CASE("a classic rebalance that never ends is paced, and then reported") {
  stubborn_coordinator test({.enable_auto_commit = false});
  for (const error_code each : {error_code::member_id_required, error_code::rebalance_in_progress,
                                error_code::unknown_member_id, error_code::illegal_generation}) {
    SUBCASE(("JoinGroup: " + to_string(each)).c_str()) {
      test.reply<join_group_response>().error_code = each;
    }
  }
  for (const error_code each :
       {error_code::rebalance_in_progress, error_code::unknown_member_id,
        error_code::coordinator_load_in_progress, error_code::not_coordinator}) {
    SUBCASE(("SyncGroup: " + to_string(each)).c_str()) {
      test.reply<sync_group_response>().error_code = each;
    }
  }
  SUBCASE("a topic that was not subscribed to") {
    ok(encode_versioned(test.reply<sync_group_response>().assignment,
                        consumer_protocol_assignment{{{"other", {0}}}}, api_version{0}));
  }
  CHECK(test.run() < 300);
  CHECK(test.errors == std::set<std::string>{endless_rebalance});
}

TEST_CASE("heartbeats that never settle are paced, and then reported") {
  stubborn_coordinator test(
      {.group_protocol = group_protocol::consumer, .enable_auto_commit = false});
  auto& reply = test.reply<consumer_group_heartbeat_response>();
  auto& assigned = reply.assignment.emplace().topic_partitions;
  assigned = {{scripted_member::topic_id, {0}}};
  test.find();
  SUBCASE("each brings another partition") {
    test.before_answer = [&] { ++assigned[0].partitions[0]; };
  }
  SUBCASE("each join is followed by a fence") {
    test.before_answer = [&] {
      reply.error_code =
          test.member.generation() > 0 ? error_code::fenced_member_epoch : error_code::none;
    };
  }
  CHECK(test.run() < 300);
  CHECK(test.errors == std::set<std::string>{endless_rebalance});
}

TEST_CASE("a heartbeat interval of next to nothing is not obeyed") {
  for (const auto& [stated, used] : {std::pair(0, 3000ms), {-1, 3000ms}, {1, 100ms}}) {
    scripted_member test({.group_protocol = group_protocol::consumer});
    test.find();
    test.grant(1, {});
    test.exchange<consumer_group_heartbeat_request>(
        {.member_id = "me", .member_epoch = 1, .heartbeat_interval_ms = stated});
    CHECK(test.member.next_deadline() == test.now + used);
  }
}

TEST_CASE("an assigned id that no topic has is reported") {
  stubborn_coordinator test({.group_protocol = group_protocol::consumer});
  const uuid unknown{7, 7};
  test.reply<consumer_group_heartbeat_response>().assignment = {{{{unknown, {0}}}}};
  CHECK(test.run() < 20);
  CHECK(test.errors ==
        std::set{"group g: no subscribed topic has the assigned id " + to_string(unknown)});
}

TEST_CASE("heartbeats do not vouch for an OffsetFetch that is always lost") {
  stubborn_coordinator test;
  test.reply<sync_group_response>().assignment = assignment_of({0});
  test.cut_off = api_key::offset_fetch;
  CHECK(test.run() < 300);
  CHECK(test.errors ==
        std::set<std::string>{"group g: still waiting for the committed offset of t-0"});
}

TEST_CASE("only the coordinator of our own group is taken") {
  scripted_member test;
  test.cache.on_broker_hint({0, "zero", 9092});
  test.exchange<find_coordinator_request>();
  CHECK(test.cache.find_broker(0)->host == "zero");
  test.now += 1s;
  test.exchange<find_coordinator_request>(
      {.coordinators = {{.key = "other", .node_id = 1}, {.key = "g", .node_id = 2}}});
  CHECK(test.member.wants(2));
}

TEST_CASE("a partition that OffsetFetch leaves out has no commit") {
  scripted_member test;
  offset_fetch_response response;
  std::int64_t second = -1;
  SUBCASE("a topic with no partitions") {
    test.versions = versions_capped(api_key::offset_fetch, 5);
    response.topics = {{"t"}};
  }
  SUBCASE("no topic") {
    test.versions = versions_capped(api_key::offset_fetch, 5);
  }
  SUBCASE("a group with no topics, after another group") {
    response.groups = {{"other", {{"t", {}, {{0, 9}, {1, 9}}}}}, {"g"}};
  }
  SUBCASE("one partition of two, beside one that was not asked for") {
    const offset_fetch_response_group_topic_partition unasked{
        .partition_index = 2, .error_code = error_code::topic_authorization_failed};
    response.groups = {{"g", {{"", scripted_member::topic_id, {{1, 4}, unasked}}}}};
    second = 4;
  }
  test.find();
  test.join(1);
  test.sync({0, 1});
  test.expect<offset_fetch_request>();
  test.member.on_response(1, to_view(response), test.now);
  test.member.poll(test.now);
  CHECK(test.positions == std::vector<partition_offset>{{{"t", 0}, -1}, {{"t", 1}, second}});
  CHECK(test.take_events() == event_list{"assigned t-0 t-1"});
}

TEST_CASE("an offset is asked for again if the answer cannot be relied on") {
  scripted_member test;
  test.find();
  test.join(1);
  test.sync({0});
  test.expect<offset_fetch_request>();
  offset_fetch_response response{.groups = {{"g", {{"t", {}, {{0, 500}}}}}}};
  SUBCASE("it is for another group") {
    response.groups[0].group_id = "other";
  }
  SUBCASE("it has two offsets") {
    response.groups[0].topics[0].partitions.push_back({0, 3});
  }
  SUBCASE("the topic has been created anew") {
    test.id_of_t = {2, 2};
    test.describe({{"t", 2}});
  }
  test.member.on_response(1, response, test.now);
  test.now += 1s;
  test.give_offsets();
  CHECK(test.positions == std::vector<partition_offset>{{{"t", 0}, 10}});
}

TEST_CASE("OffsetFetch v1 states the group's error for each partition") {
  scripted_member test;
  test.versions = versions_capped(api_key::offset_fetch, 1);
  test.find();
  test.join(1);
  test.sync({0, 1});
  test.exchange<offset_fetch_request>(
      {.topics = {{"t", {{.error_code = error_code::not_coordinator}}}}});
  test.now += 1s;
  test.find(2);
  test.give_offsets();
  CHECK(test.positions == std::vector<partition_offset>{{{"t", 0}, 10}, {{"t", 1}, 10}});
}

TEST_CASE("a commit ends as its own entry says") {
  scripted_member test;
  test.settle();
  const auto outcome = [&](std::vector<offset_commit_response_partition> partitions) {
    test.commit(0, 11);
    test.exchange<offset_commit_request>({.topics = {{"t", {}, std::move(partitions)}}});
    return test.take_events();
  };
  CHECK(outcome({{0, error_code::offset_metadata_too_large}, {0}}) ==
        event_list{"OFFSET_METADATA_TOO_LARGE"});
  CHECK(outcome({{1}}) == event_list{"UNKNOWN_SERVER_ERROR"});
  CHECK(outcome({{0}, {5, error_code::unknown_member_id}}) == event_list{"committed"});
}

TEST_CASE("an offset in a deleted topic is not stored for the new one") {
  scripted_member test;
  test.settle();
  test.commit(0, 500);
  SUBCASE("the member learns of it first") {
    test.id_of_t = {2, 2};
    test.describe({{"t", 2}});
    test.commit(0, 3);
    CHECK(test.answer_commit().topics.at(0).topic_id == test.id_of_t);
    CHECK(test.take_events() == event_list{"UNKNOWN_TOPIC_ID", "committed"});
  }
  SUBCASE("the coordinator learns of it first") {
    test.exchange<offset_commit_request>(
        {.topics = {{"", test.id_of_t, {{0, error_code::unknown_topic_id}}}}});
    CHECK(test.version == 10);
    CHECK(test.take_events().empty());
    test.id_of_t = {2, 2};
    test.describe({{"t", 2}});
    test.member.poll(test.now);
    CHECK(test.take_events() == event_list{"UNKNOWN_TOPIC_ID"});
  }
}

TEST_CASE("an assignment in a deleted topic is none in the new one") {
  scripted_member test({.group_protocol = group_protocol::consumer, .enable_auto_commit = false});
  test.settle_by_heartbeats();
  test.id_of_t = {2, 2};
  test.describe({{"t", 2}});
  test.member.poll(test.now);
  CHECK(test.take_events() == event_list{"revoked t-0 t-1"});
}

TEST_CASE("the leader gives a share to a member whose subscription ends early") {
  scripted_member test;
  elect(test, {subscriber("me", {"t"}), {"other", {}, from_hex("0001 00000001 000174 00000000")}});
  CHECK(shares_of(test) == std::vector<std::vector<std::int32_t>>{{0}, {1}});
  CHECK(test.take_events().empty());
}

TEST_CASE("the leader gives one share to a member that is listed twice") {
  scripted_member test;
  elect(test, {subscriber("me", {"t"}), subscriber("me", {"t"})});
  CHECK(shares_of(test) == std::vector<std::vector<std::int32_t>>{{0, 1}});
}

TEST_CASE("a leader that is not among its members joins again") {
  scripted_member test;
  elect(test, {});
  CHECK(test.take_events() == event_list{"UNKNOWN_MEMBER_ID"});
  test.now += 1s;
  test.expect<join_group_request>();
}

TEST_CASE("the leader shares out the partitions on both sides of a gap") {
  scripted_member test({.client_rack = "r"});
  test.cache.request_refresh();
  test.now += 1s;
  REQUIRE(test.cache.next_request(1, test.versions, test.now));
  const metadata_response listed{.brokers = {{.node_id = 1}},
                                 .topics = {{.name = "t", .partitions = {{{}, 0, 1}, {{}, 2, 1}}}}};
  test.cache.on_response(1, listed, test.now);
  elect(test, {subscriber("me", {"t"})});
  CHECK(shares_of(test) == std::vector<std::vector<std::int32_t>>{{0, 1, 2}});
}

TEST_CASE("the leader does not wait for ever for a topic that is listed with no partitions") {
  scripted_member test({.heartbeat_interval_ms = 20s});
  elect(test, {subscriber("me", {"t"}), subscriber("other", {"u"})});
  test.describe({{"t", 2}, {"u", 0}});
  CHECK(test.is_silent());
  test.now = test.member.next_deadline();
  CHECK(shares_of(test) == std::vector<std::vector<std::int32_t>>{{0, 1}, {}});
  CHECK(test.take_events() == event_list{"REQUEST_TIMED_OUT"});
  test.describe({{"t", 2}, {"u", 1}});
  test.member.poll(test.now);
  test.expect<join_group_request>();
}

TEST_CASE("a LeaveGroup that fails for this member alone is sent again") {
  scripted_member test({.enable_auto_commit = false});
  test.settle();
  test.member.leave();
  test.member.poll(test.now);
  test.exchange<leave_group_request>(
      {.members = {{"me", {}, error_code::coordinator_load_in_progress}}});
  CHECK_FALSE(test.member.has_left());
  test.now += 1s;
  test.exchange<leave_group_request>({.members = {{"me"}}});
  CHECK(test.member.has_left());
}

TEST_CASE("a member speaks the oldest versions that keep offsets in Kafka") {
  scripted_member test;
  std::vector<api_range> oldest;
  for (const api_range& api : consumer_group_member::apis) {
    const bool is_of_offsets =
        api.key == api_key::offset_commit || api.key == api_key::offset_fetch;
    oldest.push_back({api.key, {0, static_cast<std::int16_t>(is_of_offsets ? 1 : 0)}});
  }
  test.versions = {consumer_group_member::apis, oldest};
  test.settle();
  test.commit(0, 11);
  test.answer_commit();
  CHECK(test.take_events() == event_list{"committed"});
}

}  // namespace
}  // namespace kwire::test
