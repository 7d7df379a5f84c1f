// Which connections a network client makes, and what it does when they fail.
#include <kwire/messages/fetch.hpp>

#include "testing/network/wired_client.hpp"

namespace kwire::test {
namespace {

using texts = std::vector<std::string>;

/// A user's own part, which keeps a Fetch in flight.
struct fetcher {
  static constexpr api_range apis[] = {{api_key::fetch, 4, 11}};
  using request = std::variant<outgoing<fetch_request>>;

  [[nodiscard]] static bool wants(std::int32_t /*broker*/) { return true; }
  std::optional<request> next_request(std::int32_t broker, const negotiated_versions& versions,
                                      time_point /*now*/) {
    if (std::exchange(is_waiting, true)) return std::nullopt;
    return outgoing<fetch_request>{broker, ok(versions.highest(api_key::fetch)), {}};
  }
  void on_response(std::int32_t /*broker*/, const fetch_response_view& /*answer*/,
                   time_point /*now*/) {
    is_waiting = false;
    ++answers;
  }
  void on_disconnect(std::int32_t /*broker*/, time_point /*now*/) { is_waiting = false; }
  [[nodiscard]] static time_point next_deadline() { return never; }

  bool is_waiting = false;
  int answers = 0;
};

static_assert(client_part<fetcher> && client_part<producer> && !client_part<metadata_cache>);

TEST_CASE_FIXTURE(wired_client, "a record goes from a bootstrap server to its offset") {
  start();
  produce();
  CHECK(results == texts{"0"});
  CHECK(sockets.size() == 1);  // The bootstrap server is let go.
  CHECK(failures.empty());
  CHECK(network->counters().at(1).responses == 1);
  CHECK(network->counters().at(1).bytes_sent > 61);
}

TEST_CASE("a client starts by connecting to one of its bootstrap servers") {
  kwire::network_client network({.bootstrap_servers = "a:9092,b:9092"});
  kwire::producer producer(network.metadata());
  network.attach(producer);

  const time_point now = time_point{} + 1h;
  const network_action first = network.next_action(now).value();
  CHECK(first.what == network_action::kind::connect);
  CHECK_FALSE(network.next_action(now));
  REQUIRE(network.next_deadline() == now + 1s);
  CHECK(network.next_action(now + 1s).value().host == (first.host == "a" ? "b" : "a"));
}

TEST_CASE_FIXTURE(wired_client, "known brokers come before the bootstrap address") {
  start();
  produce();
  wired_server other(/*seed=*/1);
  hosts["seed"] = &other;
  ours.cluster.inject({.api = api_key::api_versions, .times = SIZE_MAX, .delay = 200ms});
  drop_connections();
  produce();
  CHECK(results == texts{"0", "1"});
  CHECK(other.connections == 0);
}

TEST_CASE_FIXTURE(wired_client, "another cluster gets no record, wherever it answers") {
  start();
  produce();
  const std::string our_id(network->metadata().cluster_id().value());
  wired_server other(/*seed=*/1);
  hosts = {{"seed", &other}, {"one", &other}};
  drop_connections();
  produce(10s);
  CHECK(other.stored() == 0);
  CHECK(failures.back().local() == local_error::wrong_cluster);
  CHECK(network->metadata().cluster_id() == our_id);

  hosts["one"] = &ours;
  run_for(2s);
  CHECK(results == texts{"0", "1"});
}

TEST_CASE_FIXTURE(wired_client, "ApiVersions carries the ids of the cluster and the broker") {
  texts named;
  ours.answer = [&](const request_frame& frame, std::string& out) {
    if (frame.header.key != api_key::api_versions) return;
    const auto asked = ok(decode_body<api_versions_request>(frame));
    named.push_back(asked.cluster_id.value_or("none") + '/' + std::to_string(asked.node_id));
    greet_as_newest(frame, out);
  };
  start();
  produce();
  CHECK(named == texts{"none/-1", std::string(network->metadata().cluster_id().value()) + "/1"});
}

TEST_CASE_FIXTURE(wired_client, "the brokers are found again at the bootstrap address") {
  start();
  produce();
  wired_server moved(/*seed=*/0, "two", /*id=*/2);
  hosts["seed"] = hosts["two"] = &moved;
  SUBCASE("when they say so") {
    ours.edit_each<metadata_response>(
        [](metadata_response& each) { each = {.error_code = error_code::rebootstrap_required}; });
    network->metadata().request_refresh();
    run_for(1s);
    CHECK(std::ranges::count(events, event_type::rebootstrapped) == 1);
  }
  SUBCASE("when none can be reached") {
    ours.cluster.crash(1);
    drop_connections();
    run_for(1s);
  }
  SUBCASE("when they give no metadata for a long time") {
    ours.edit_each<metadata_response>([](metadata_response& each) { each = {}; });
    network->metadata().request_refresh();
    run_for(302s);
  }
  produce();
  CHECK(moved.stored() == 1);
  for (const auto& [id, socket] : sockets) CHECK(socket.server == &moved);
}

TEST_CASE_FIXTURE(wired_client, "a connection to a broker's old address is closed") {
  start();
  produce();
  wired_server moved(/*seed=*/0, "two");
  hosts["two"] = &moved;
  ours.edit_each<metadata_response>([](metadata_response& each) { each.brokers[0].host = "two"; });
  network->metadata().request_refresh();
  run_for(1s);
  produce();
  CHECK(moved.stored() == 1);
  CHECK(sockets.size() == 1);
}

TEST_CASE_FIXTURE(wired_client, "a Fetch that waits holds up no other part") {
  ours.cluster.inject({.api = api_key::fetch, .delay = 1h});
  start();
  fetcher reader;
  network->attach(reader);
  produce(0ms);
  run_for(1ms);
  CHECK(results == texts{"0"});
  CHECK(std::ranges::count(ours.requests, "Fetch v11") == 1);

  network->detach(reader);
  run_for(1ms);
  CHECK(sockets.size() == 1);
}

TEST_CASE_FIXTURE(wired_client, "any part waits out a throttle, even across a disconnect") {
  ours.cluster.throttle(1, 3s);
  start();
  fetcher reader;
  network->attach(reader);
  run_for(1s);
  drop_connections();
  run_for(1999ms);
  CHECK(reader.answers == 1);
  run_for(1ms);
  CHECK(reader.answers == 2);
  CHECK(network->counters().at(1).throttled == 6s);
}

TEST_CASE_FIXTURE(wired_client, "a request behind a throttle gets that much longer") {
  start();
  produce();
  producer second(network->metadata(), {.retries = 0, .linger_ms = 0ms});
  network->attach(second);
  ours.cluster.inject({.throttle_time = 60s});
  ok(second.send({.topic = "t"}, now));
  ok(sender->send({.topic = "t"}, now));
  run_for(59s);
  CHECK(ours.stored() == 2);
  CHECK(failures.empty());
}

TEST_CASE_FIXTURE(wired_client, "a server that drops a new ApiVersions is asked at a lower one") {
  std::int16_t newest = 3;
  texts expected{"ApiVersions v5", "ApiVersions v3"};
  SUBCASE("than v4") {}
  SUBCASE("than v3") {
    newest = 2;
    expected.emplace_back("ApiVersions v0");
  }
  ours.drops = [&](const request_frame& frame) {
    return frame.header.key == api_key::api_versions && frame.header.version.value > newest;
  };
  start();
  produce();
  CHECK(results == texts{"0"});
  ours.requests.resize(expected.size());
  CHECK(ours.requests == expected);
}

TEST_CASE_FIXTURE(wired_client, "a silent server is given up, and a dead one asked ever less") {
  SUBCASE("silent") {
    ours.cluster.inject({.api = api_key::api_versions, .times = SIZE_MAX, .delay = 1h});
    start();
    run_for(31s);
    CHECK(failures.at(0).message() ==
          "the bootstrap server at seed:9092: ApiVersions got no answer within its timeout "
          "(REQUEST_TIMED_OUT)");
  }
  SUBCASE("dead") {
    ours.cluster.crash(1);
    start();
    run_for(60s);
    CHECK(ours.connections < 80);
    const client_error refusal = failure(sender->send({.topic = "t"}, now));
    CHECK(is_retriable(refusal.code()));
    CHECK(refusal.cause().ends_with("seed:9092: Connection refused (NETWORK_EXCEPTION)"));
  }
}

TEST_CASE_FIXTURE(wired_client, "an idle connection is closed, and made again when it is needed") {
  start({.connections_max_idle_ms = 10s});
  produce();
  run_for(10s);
  CHECK(sockets.empty());
  produce();
  CHECK(results == texts{"0", "1"});
  CHECK(failures.empty());
}

TEST_CASE_FIXTURE(wired_client, "a part that is destroyed is detached") {
  start();
  produce();
  {
    producer brief(network->metadata(), {.retries = 0, .linger_ms = 0ms});
    network->attach(brief);
    ok(brief.send({.topic = "t"}, now));
    ours.cluster.inject({.delay = 1s});
    run_for(1ms);
  }
  produce(2s);
  CHECK(results == texts{"0", "2"});
}

TEST_CASE("bootstrap servers are read as people write them") {
  const auto read = [](const char* list) {
    const auto servers = detail::parse_bootstrap_servers(list);
    if (!servers) return servers.error().cause();
    std::string text;
    for (const broker_info& each : *servers) text += detail::address_of(each) + ' ';
    return text;
  };
  CHECK(read(" a:1, SASL_SSL://b:2,[::1]:3 ,c,") == "a:1 b:2 [::1]:3 c:9092 ");
  CHECK(read(" , ") == "bootstrap_servers names no server");
  for (const std::string bad : {"a:", "a:0", "a:65536", "::1", "[::1", ":1", "a:1;b:2", "\"a\""}) {
    CHECK(read(bad.c_str()) == "bootstrap_servers: \"" + bad + "\" is not host:port");
  }
}

TEST_CASE_FIXTURE(wired_client, "settings that cannot work reach the parts") {
  start({.bootstrap_servers = "seed:port"});
  run_for(1s);
  REQUIRE(network->fatal_error());
  CHECK(failure(sender->send({.topic = "t"}, now)) == *network->fatal_error());
}

}  // namespace
}  // namespace kwire::test
