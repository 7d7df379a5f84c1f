#include <kwire/cluster/first_error.hpp>
#include <kwire/messages/create_topics.hpp>
#include <kwire/messages/delete_topics.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/messages/list_offsets.hpp>
#include <kwire/messages/offset_fetch.hpp>

#include "network/wired_client.hpp"

namespace kwire::test {
namespace {

/// Two brokers. Partition 0 of `t` is on broker 1, and partition 1 on `leader`.
struct routed_client : wired_client {
  routed_client() {
    second.self = {.node_id = 2, .host = "two", .port = 9092};
    hosts["two"] = &second;
    for (wired_server* server : {&ours, &second}) {
      server->apis.insert(server->apis.end(), {{api_key::create_topics, 2, 7},
                                               {api_key::delete_topics, 1, 6},
                                               {api_key::list_offsets, 1, 10},
                                               {api_key::find_coordinator, 0, 6},
                                               {api_key::offset_fetch, 1, 10}});
      server->answer = [this, server](const request_frame& frame, std::string& out) {
        serve(server->self.node_id, frame, out);
        return !out.empty();
      };
    }
    start();
  }

  void serve(std::int32_t broker, const request_frame& frame, std::string& out) {
    const auto reply = [&](const auto& response) {
      ok(encode_response(out, reply_to(frame.header), response));
    };
    const api_key key = frame.header.key;
    if (key == api_key::metadata) reply(describe());
    if (key == api_key::delete_topics) reply(delete_topics_response{});
    if (key == api_key::list_offsets) reply(offsets(broker, frame));
    if (key == api_key::create_topics) {
      const error_code code = broker == controller ? error_code::none : error_code::not_controller;
      reply(create_topics_response{.topics = {{.name = "new", .error_code = code}}});
    }
    if (key == api_key::find_coordinator) {
      const auto& found = coordinator == 1 ? ours.self : second.self;
      reply(find_coordinator_response{.node_id = found.node_id, .host = found.host, .port = 9092});
    }
    if (key == api_key::offset_fetch) {
      const error_code code =
          broker == coordinator ? error_code::none : error_code::not_coordinator;
      reply(offset_fetch_response{.error_code = code});
    }
  }

  [[nodiscard]] metadata_response describe() const {
    const metadata_response_topic topic{
        .name = "t", .partitions = {{.leader_id = 1}, {.partition_index = 1, .leader_id = leader}}};
    return {.brokers = {ours.self, second.self},
            .cluster_id = "ours",
            .controller_id = controller,
            .topics = {topic}};
  }

  /// An offset is the id of the broker that gave it.
  list_offsets_response offsets(std::int32_t broker, const request_frame& frame) {
    list_offsets_response_topic topic{.name = "t"};
    const auto request = ok(decode_body<list_offsets_request>(frame));
    for (const auto& asked : request.topics.at(0).partitions) {
      topic.partitions.push_back({.partition_index = asked.partition_index, .offset = broker});
      if (asked.partition_index == 1 && next_leader != broker) {
        leader = next_leader;
        topic.partitions.back().error_code = error_code::not_leader_or_follower;
      }
    }
    return {.topics = {topic}};
  }

  template <class Target, class Request>
  result<response_to<Request>, client_error> call(const Target& target, const Request& message,
                                                  std::chrono::milliseconds wait = 5s) {
    std::vector<result<response_to<Request>, client_error>> outcomes;
    network->request(target, message, [&](auto outcome) { outcomes.push_back(outcome); });
    run_for(wait);
    REQUIRE(outcomes.size() == 1);
    return outcomes.front();
  }

  static list_offsets_request ask_for(const std::vector<topic_partition>& partitions) {
    list_offsets_request request{.replica_id = -1};
    for (const auto& [topic, index] : partitions) {
      request.topics.push_back({.name = topic, .partitions = {{.partition_index = index}}});
    }
    return request;
  }

  static std::string text_of(const list_offsets_response& response) {
    std::string text;
    for (const auto& topic : response.topics) {
      for (const auto& each : topic.partitions) {
        const bool has_failed = each.error_code != error_code::none;
        text += (has_failed ? to_string(each.error_code) : std::to_string(each.offset)) + ' ';
      }
    }
    return text;
  }

  /// Has broker 1 answer one API with what `respond` writes, which may be nothing.
  void intercept(api_key key, std::function<void(const response_header&, std::string&)> respond) {
    ours.answer = [key, respond, usual = ours.answer](const request_frame& frame,
                                                      std::string& out) {
      if (frame.header.key != key) return usual(frame, out);
      respond(reply_to(frame.header), out);
      return true;
    };
  }

  wired_server second;
  std::int32_t controller = 2;
  std::int32_t coordinator = 2;
  std::int32_t leader = 2;
  std::int32_t next_leader = 2;
  const create_topics_request creation{.topics = {{.name = "new"}}};
};

TEST_CASE_FIXTURE(routed_client, "a request follows the controller and a coordinator") {
  CHECK_FALSE(first_error(ok(call(to_controller, creation))));
  controller = 1;
  CHECK_FALSE(first_error(ok(call(to_controller, creation))));

  const offset_fetch_request fetch{.group_id = "g"};
  CHECK_FALSE(first_error(ok(call(to_group_coordinator("g"), fetch))));
  coordinator = 1;
  CHECK_FALSE(first_error(ok(call(to_group_coordinator("g"), fetch))));
  CHECK(std::ranges::count(events, event_type::retrying) >= 2);
}

TEST_CASE_FIXTURE(routed_client, "a request goes at a version that carries all of it") {
  ok(call(to_broker(1), delete_topics_request{.topic_names = {"old"}}));
  CHECK(ours.requests.back() == "DeleteTopics v5");
  ok(call(to_broker(1), delete_topics_request{.topics = {{.name = "old"}}}));
  CHECK(ours.requests.back() == "DeleteTopics v6");
  ours.apis.pop_back();
  drop_connections();
  CHECK(failure(call(to_broker(1), offset_fetch_request{})).local() ==
        local_error::no_common_version);
}

TEST_CASE_FIXTURE(routed_client, "only what is safe to repeat goes again after a lost answer") {
  int drops = 1;
  second.drops = [&](const request_frame& frame) {
    const api_key key = frame.header.key;
    return (key == api_key::create_topics || key == api_key::list_offsets) && drops-- > 0;
  };
  SUBCASE("a change") {
    CHECK(failure(call(to_controller, creation))
              .cause()
              .starts_with("CreateTopics may have been carried out"));
    CHECK(std::ranges::count(second.requests, "CreateTopics v7") == 1);
  }
  SUBCASE("a question") {
    CHECK(text_of(ok(call(to_leader({"t", 1}), ask_for({{"t", 1}})))) == "2 ");
  }
  SUBCASE("a share of one") {
    CHECK(text_of(ok(call(to_leaders, ask_for({{"t", 0}, {"t", 1}})))) == "1 2 ");
  }
}

TEST_CASE_FIXTURE(routed_client, "a request is split by leader, and its answers are merged") {
  const list_offsets_request request = ask_for({{"t", 1}, {"missing", 0}, {"t", 0}});
  SUBCASE("as they are") {
    CHECK(text_of(ok(call(to_leaders, request))) == "UNKNOWN_TOPIC_OR_PARTITION 1 2 ");
  }
  SUBCASE("when one has moved") {
    next_leader = 1;
    CHECK(text_of(ok(call(to_leaders, request))) == "UNKNOWN_TOPIC_OR_PARTITION 1 1 ");
  }
  SUBCASE("when one never comes") {
    leader = -1;
    CHECK(text_of(ok(call(to_leaders, request, 61s))) ==
          "UNKNOWN_TOPIC_OR_PARTITION 1 LEADER_NOT_AVAILABLE ");
  }
  SUBCASE("unless it names a partition twice") {
    CHECK(failure(call(to_leaders, ask_for({{"t", 0}, {"t", 0}}))).cause() ==
          "ListOffsets names t-0 twice");
  }
}

TEST_CASE_FIXTURE(routed_client, "a partition of a split request gets no other's outcome") {
  const list_offsets_request request = ask_for({{"t", 0}, {"t", 1}});
  SUBCASE("when the answer leaves it out") {
    leader = 1;
    intercept(api_key::list_offsets, [](const response_header& header, std::string& out) {
      const list_offsets_response_topic topic{
          .name = "t", .partitions = {{.error_code = error_code::invalid_request}}};
      ok(encode_response(out, header, list_offsets_response{.topics = {topic}}));
    });
    CHECK(text_of(ok(call(to_leaders, request))) == "INVALID_REQUEST UNKNOWN_SERVER_ERROR ");
  }
  SUBCASE("when another leader refuses first") {
    ours.greeting_delay = 1s;
    std::erase_if(second.apis, [](api_range each) { return each.key == api_key::list_offsets; });
    CHECK(text_of(ok(call(to_leaders, request, 10s))) == "1 UNSUPPORTED_VERSION ");
  }
}

TEST_CASE_FIXTURE(routed_client, "a split Fetch goes again after a throttle has left it empty") {
  int fetches = 0;
  intercept(api_key::fetch, [&](const response_header& header, std::string& out) {
    const fetch_response throttled{.throttle_time_ms = 1000};
    const fetch_response served{
        .responses = {{.topic = "t", .partitions = {{.high_watermark = 7}}}}};
    ok(encode_response(out, header, ++fetches == 1 ? throttled : served));
  });
  fetch_request request{.topics = {{.topic = "t"}}};
  request.topics[0].partitions.emplace_back();
  CHECK(ok(call(to_leaders, request)).responses.at(0).partitions.at(0).high_watermark == 7);
}

TEST_CASE_FIXTURE(routed_client, "a split Produce with no answer may have been carried out") {
  intercept(api_key::produce, [](const response_header& /*header*/, std::string& /*out*/) {});
  produce_request request{.acks = -1, .topic_data = {{.name = "t"}}};
  request.topic_data[0].partition_data.emplace_back();
  CHECK(failure(call(to_leaders, request, 61s))
            .cause()
            .starts_with("Produce ran out of time, and may have been carried out"));
}

TEST_CASE_FIXTURE(routed_client, "a request that cannot go ends once, and says why") {
  SUBCASE("at its timeout") {
    CHECK(failure(call(to_broker(7), creation, 61s)).cause() ==
          "CreateTopics ran out of time; at the last attempt, the cluster lists no broker 7 "
          "(LEADER_NOT_AVAILABLE)");
  }
  SUBCASE("when it is cancelled") {
    std::vector<local_error> outcomes;
    const request_id id = network->request(
        to_leaders, ask_for({{"t", 0}}),
        [&](const auto& outcome) { outcomes.push_back(failure(outcome).local()); });
    CHECK(network->cancel(id));
    CHECK_FALSE(network->cancel(id));
    run_for(61s);
    CHECK(outcomes == std::vector{local_error::cancelled});
  }
}

TEST_CASE("the first error of any response names its place, in the broker's words") {
  create_topics_response created{.topics = {{.name = "a"}}};
  CHECK_FALSE(first_error(created));
  created.topics.push_back(
      {.name = "b", .error_code = error_code::topic_already_exists, .error_message = "It is."});
  CHECK(first_error(created)->message() ==
        "CreateTopics failed for b: It is. (TOPIC_ALREADY_EXISTS)");

  const list_offsets_response listed{
      .topics = {
          {.name = "t",
           .partitions = {{.partition_index = 3, .error_code = error_code::invalid_request}}}}};
  std::string bytes;
  ok(encode(bytes, listed, api_version{5}));
  CHECK(first_error(ok(decode<list_offsets_response_view>(bytes, api_version{5})))->cause() ==
        "ListOffsets failed for t-3");
}

}  // namespace
}  // namespace kwire::test
