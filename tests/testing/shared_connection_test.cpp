// Parts that share a connection, or a network client, get their own answers and do not wait for
// each other's.
#include <chrono>
#include <optional>
#include <string>

#include <kwire/cluster/exchange.hpp>

#include "support/check.hpp"
#include "support/cluster_clients.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

/// Two producers on one connection, whose responses the program routes. Topic `t` has 5 records.
struct shared_connection {
  static constexpr api_range apis[] = {
      {api_key::api_versions, 0, 0}, producer::apis[0], metadata_cache::apis[0]};
  static constexpr std::size_t too_large = 1000;

  shared_connection() {
    ok(cluster.create_topic("t", 1, {{"max.message.bytes", std::to_string(too_large)}}));
    REQUIRE(cluster_producer(cluster, "t").produce(5));
    REQUIRE_FALSE(next_response());
    cache.add_topic("t");
    ok(send_requests(cache, 1, connection, cluster.now()));
    ok(receive_response(cache, 1, next_response().value(), cluster.now()));
    first.emplace(cache, settings);
    second.emplace(cache, settings);
  }

  /// The broker gets all that is queued, and has time to answer it.
  std::optional<response_frame> next_response() {
    cluster.send(line, connection.output());
    connection.consume_output(connection.output().size());
    cluster.run_for(10ms);
    while (const auto event = cluster.next_event()) {
      if (event->what == connection_event::kind::received) connection.input().feed(event->bytes);
    }
    return ok(connection.next_response());
  }

  void send_record(producer& sender, std::size_t size = 0) {
    const std::string value(size, 'v');
    ok(sender.send({.topic = "t", .value = value}, cluster.now()));
    REQUIRE(ok(send_requests(sender, 1, connection, cluster.now())) == 1);
  }

  void route_next_response() {
    const response_frame frame = next_response().value();
    producer& owner = is_response_for(*first, frame) ? *first : *second;
    ok(receive_response(owner, 1, frame, cluster.now()));
  }

  std::string result_of(producer& sender) const {
    std::string text;
    sender.take_results(cluster.now(), [&](const record_result& each) {
      text += each.error != nullptr ? to_string(each.error->code()) : std::to_string(each.offset);
    });
    return text;
  }

  test_cluster cluster{{.brokers = 1}};
  connection_id line = cluster.connect(1);
  client_connection connection{apis};
  metadata_cache cache;
  const producer_settings settings{.acks = 1, .linger_ms = 0ms};
  std::optional<producer> first;
  std::optional<producer> second;
};

TEST_CASE_FIXTURE(shared_connection, "each producer gets its own answer") {
  send_record(*second);
  send_record(*first, too_large);
  route_next_response();
  route_next_response();
  CHECK(result_of(*first) == "MESSAGE_TOO_LARGE");
  CHECK(result_of(*second) == "5");
}

TEST_CASE_FIXTURE(shared_connection, "a producer does not get the answer to the one it replaced") {
  send_record(*second);
  second.emplace(cache, settings);
  send_record(*second);
  route_next_response();
  CHECK(result_of(*second).empty());
  route_next_response();
  CHECK(result_of(*second) == "6");
}

TEST_CASE_FIXTURE(shared_connection, "the answer to the program's own request is for no part") {
  ok(connection.send(metadata_request{}));
  cache.add_topic("other");
  REQUIRE(ok(send_requests(cache, 1, connection, cluster.now())) == 1);
  CHECK_FALSE(is_response_for(cache, next_response().value()));
  CHECK(is_response_for(cache, next_response().value()));
}

TEST_CASE_FIXTURE(shared_connection, "a part whose requests are sent by hand gets their answers") {
  ok(first->send({.topic = "t"}, cluster.now()));
  const auto next =
      std::get<1>(first->next_request(1, connection.versions(), cluster.now()).value());
  ok(connection.send(next.request, next.version));
  route_next_response();
  CHECK(result_of(*first) == "5");
}

TEST_CASE("two producers of one network client get their own answers") {
  test_cluster cluster({.brokers = 1});
  ok(cluster.create_topic("t", 1, {{"max.message.bytes", "1000"}}));
  cluster_producer good(cluster, "t", {.acks = 1, .linger_ms = 0ms});
  REQUIRE(good.produce(1));
  producer bad(good.network.metadata(), {.acks = 1, .linger_ms = 0ms});
  good.network.attach(bad);

  const std::string value(1000, 'v');
  ok(bad.send({.topic = "t", .value = value}, cluster.now()));
  REQUIRE(good.produce(1));
  error_code refusal = error_code::none;
  REQUIRE(cluster.run_until([&] {
    bad.take_results(cluster.now(), [&](const record_result& each) {
      if (each.error != nullptr) refusal = each.error->code();
    });
    return bad.pending() == 0;
  }));
  CHECK(refusal == error_code::message_too_large);
  CHECK(good.outcomes.at(1).offset == 1);
  CHECK(cluster.records("t").size() == 2);
}

TEST_CASE("a producer does not wait behind the Fetch of a consumer of the same network client") {
  int fetches = 0;
  const auto count = [&](std::int32_t /*broker*/, const request_frame& request) {
    if (request.header.key == api_key::fetch) ++fetches;
  };
  test_cluster cluster({.brokers = 1, .on_request = count});
  ok(cluster.create_topic("idle"));
  cluster_producer source(cluster, "t", {.linger_ms = 0ms});
  REQUIRE(source.produce(1));
  consumer reader(source.network.metadata(), {.fetch_max_wait_ms = 10s},
                  [](fetched_records& /*records*/) {});
  source.network.attach(reader);
  reader.assign({{{"idle", 0}, 0}});
  cluster.run_for(1s);
  REQUIRE(fetches == 1);

  const time_point start = cluster.now();
  REQUIRE(source.produce(1));
  CHECK(source.successes() == 2);
  CHECK(cluster.now() - start <= 2ms);  // One round trip.
  CHECK(fetches == 1);
}

}  // namespace
}  // namespace kwire::test
