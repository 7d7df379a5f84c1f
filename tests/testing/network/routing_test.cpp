// Any request finds the broker that its target stands for.
#include <kwire/cluster/first_error.hpp>
#include <kwire/messages/create_topics.hpp>
#include <kwire/messages/delete_topics.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/messages/list_offsets.hpp>
#include <kwire/messages/offset_fetch.hpp>

#include "support/cluster_clients.hpp"
#include "testing/network/wired_client.hpp"

namespace kwire::test {
namespace {

/// Two brokers. Partition 0 of `t` is on broker 1 and ends at 1; partition 1 is on 2 and ends at 2.
struct routed_client {
  routed_client() {
    ok(cluster.create_topic("t", 2));
    ok(cluster.move_leader("t", 0, 1));
    ok(cluster.move_leader("t", 1, 2));
    fill_partitions();
    cluster.attach(network);
    elect_controller(2);
  }

  test_cluster_settings cluster_settings() {
    const auto note = [this](std::int32_t broker, const request_frame& request) {
      requests[broker].push_back(name_and_version(request.header));
    };
    return {.brokers = 2, .broker = {.auto_create_topics_enable = false}, .on_request = note};
  }

  network_settings client_settings() {
    const auto note = [this](const client_event& event) { events.push_back(event.type); };
    return {.bootstrap_servers = cluster.bootstrap_servers(), .observer = note};
  }

  void fill_partitions() {
    const auto by_key = [](nullable<any_bytes> key, std::int32_t /*count*/) {
      return *key->data() == '0' ? 0 : 1;
    };
    cluster_producer source(cluster, "t", {.partitioner = by_key});
    REQUIRE(source.produce(3));
  }

  /// Any broker of a test cluster does a controller's work, so the other is made to refuse it.
  void elect_controller(std::int32_t broker) {
    const auto describe = [this, broker](metadata_response& response) {
      response.controller_id = broker;
      for (metadata_response_topic& topic : response.topics) {
        if (topic.name == "t" && lacks_leader) topic.partitions.at(1).leader_id = -1;
      }
    };
    cluster.heal();
    cluster.inject({.api = api_key::metadata,
                    .times = SIZE_MAX,
                    .edit = edit_response<metadata_response>(describe)});
    cluster.inject({.api = api_key::create_topics,
                    .broker = 3 - broker,
                    .times = SIZE_MAX,
                    .error = error_code::not_controller});
  }

  void lose_answer(api_key api) {
    cluster.inject({.api = api, .broker = 2, .response = request_fault::fate::disconnected});
  }

  template <class Target, class Request>
  result<response_to<Request>, client_error> call(const Target& target, const Request& message,
                                                  std::chrono::milliseconds wait = 5s) {
    std::vector<result<response_to<Request>, client_error>> outcomes;
    network.request(target, message, [&](const auto& outcome) { outcomes.push_back(outcome); });
    cluster.run_for(wait);
    REQUIRE(outcomes.size() == 1);
    return outcomes.front();
  }

  static list_offsets_request ask_for(const std::vector<topic_partition>& partitions) {
    list_offsets_request request{.replica_id = -1};
    for (const auto& [topic, index] : partitions) {
      request.topics.push_back(
          {.name = topic, .partitions = {{.partition_index = index, .timestamp = -1}}});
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

  std::map<std::int32_t, std::vector<std::string>> requests;  ///< By broker.
  std::vector<event_type> events;
  bool lacks_leader = false;  ///< Whether the metadata shows none for partition 1.
  test_cluster cluster{cluster_settings()};
  network_client network{client_settings()};
  const create_topics_request creation{
      .topics = {{.name = "new", .num_partitions = 1, .replication_factor = 1}},
      .timeout_ms = 1000};
};

TEST_CASE_FIXTURE(routed_client, "a request follows the controller and a coordinator") {
  CHECK_FALSE(first_error(ok(call(to_controller, creation))));
  ok(cluster.delete_topic("new"));
  elect_controller(1);
  CHECK_FALSE(first_error(ok(call(to_controller, creation))));

  const offset_fetch_request fetch{.group_id = "g"};
  CHECK_FALSE(first_error(ok(call(to_group_coordinator("g"), fetch))));
  ok(cluster.move_coordinator("g"));
  CHECK_FALSE(first_error(ok(call(to_group_coordinator("g"), fetch))));
  CHECK(std::ranges::count(events, event_type::retrying) >= 2);
  CHECK(std::ranges::count(requests[cluster.coordinator("g")], "OffsetFetch v7") == 1);
}

TEST_CASE_FIXTURE(routed_client, "a request goes at a version that carries all of it") {
  ok(call(to_broker(1), delete_topics_request{.topic_names = {"old"}}));
  CHECK(requests[1].back() == "DeleteTopics v5");
  ok(call(to_broker(1), delete_topics_request{.topics = {{.name = "old"}}}));
  CHECK(requests[1].back() == "DeleteTopics v6");
  cluster.limit_versions(1, api_key::offset_fetch, no_versions);
  cluster.restart(1);
  cluster.run_for(1s);
  CHECK(failure(call(to_broker(1), offset_fetch_request{})).local() ==
        local_error::no_common_version);
}

TEST_CASE_FIXTURE(routed_client, "only what is safe to repeat goes again after a lost answer") {
  lose_answer(api_key::create_topics);
  lose_answer(api_key::list_offsets);
  SUBCASE("a change") {
    CHECK(failure(call(to_controller, creation))
              .cause()
              .starts_with("CreateTopics may have been carried out"));
    CHECK(std::ranges::count(requests[2], "CreateTopics v7") == 1);
  }
  SUBCASE("a question") {
    CHECK(text_of(ok(call(to_leader("t", 1), ask_for({{"t", 1}})))) == "2 ");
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
    ok(call(to_leaders, request));
    ok(cluster.move_leader("t", 1, 1));
    CHECK(text_of(ok(call(to_leaders, request))) == "UNKNOWN_TOPIC_OR_PARTITION 1 2 ");
  }
  SUBCASE("when one never comes") {
    lacks_leader = true;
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
    ok(cluster.move_leader("t", 1, 1));
    const auto shorten = [](list_offsets_response& response) {
      response.topics = {
          {.name = "t", .partitions = {{.error_code = error_code::invalid_request}}}};
    };
    cluster.inject(
        {.api = api_key::list_offsets, .edit = edit_response<list_offsets_response>(shorten)});
    CHECK(text_of(ok(call(to_leaders, request))) == "INVALID_REQUEST UNKNOWN_SERVER_ERROR ");
  }
  SUBCASE("when another leader refuses first") {
    cluster.inject({.api = api_key::api_versions, .broker = 1, .times = SIZE_MAX, .delay = 1s});
    cluster.limit_versions(2, api_key::list_offsets, no_versions);
    CHECK(text_of(ok(call(to_leaders, request, 10s))) == "1 UNSUPPORTED_VERSION ");
  }
}

TEST_CASE_FIXTURE(routed_client, "a split Fetch goes again after a throttle has left it empty") {
  const auto empty = [](fetch_response& response) { response.responses.clear(); };
  cluster.inject(
      {.api = api_key::fetch, .throttle_time = 1s, .edit = edit_response<fetch_response>(empty)});
  fetch_request request{.topics = {{.topic = "t"}}};
  request.topics[0].partitions.emplace_back();
  CHECK(ok(call(to_leaders, request)).responses.at(0).partitions.at(0).high_watermark == 1);
  CHECK(std::ranges::count(requests[1], "Fetch v12") == 2);
}

TEST_CASE_FIXTURE(routed_client, "a split Produce with no answer may have been carried out") {
  cluster.inject({.api = api_key::produce, .response = request_fault::fate::lost});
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
    const request_id id =
        network.request(to_leaders, ask_for({{"t", 0}}),
                        [&](const auto& outcome) { outcomes.push_back(failure(outcome).local()); });
    CHECK(network.cancel(id));
    CHECK_FALSE(network.cancel(id));
    cluster.run_for(61s);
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
