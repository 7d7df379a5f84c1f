// The event loop of docs/clients.md, against a broker in memory.
#include <algorithm>
#include <iterator>
#include <map>
#include <string>
#include <vector>

#include <kwire/cluster/exchange.hpp>
#include <kwire/producer/producer.hpp>
#include <kwire/protocol/advertise.hpp>

#include "support/check.hpp"

namespace clients_page {

using kwire::test::ok;

kwire::result<> take_turn(kwire::metadata_cache& cache, kwire::producer& producer,
                          std::int32_t broker, kwire::client_connection& connection,
                          kwire::time_point now) {
  while (true) {
    const auto next = connection.next_response();
    if (!next) return next.error();
    if (!*next) break;
    const kwire::response_frame& frame = **next;
    const auto taken = kwire::is_response_for(cache, frame)
                           ? kwire::receive_response(cache, broker, frame, now)
                           : kwire::receive_response(producer, broker, frame, now);
    if (!taken) return taken;
  }
  if (auto sent = kwire::send_requests(cache, broker, connection, now); !sent) return sent.error();
  if (auto sent = kwire::send_requests(producer, broker, connection, now); !sent)
    return sent.error();
  return {};
}

/// Broker 1, which leads the one partition of `t`, answers all that the connection has queued.
void answer(kwire::client_connection& connection, std::span<const kwire::api_range> apis) {
  kwire::frame_reader requests;
  requests.feed(connection.output());
  connection.consume_output(connection.output().size());
  std::string out;
  while (const auto bytes = ok(requests.next())) {
    const kwire::request_header header = ok(kwire::parse_request(*bytes)).header;
    if (header.key == kwire::api_key::api_versions) {
      ok(kwire::answer_api_versions(out, header, apis));
    } else if (header.key == kwire::api_key::metadata) {
      const kwire::metadata_response cluster{
          .brokers = {{.node_id = 1}}, .topics = {{.name = "t", .partitions = {{.leader_id = 1}}}}};
      ok(kwire::encode_response(out, kwire::reply_to(header), cluster));
    } else {
      const kwire::produce_response stored{
          .responses = {{.name = "t", .partition_responses = {{.base_offset = 7}}}}};
      ok(kwire::encode_response(out, kwire::reply_to(header), stored));
    }
  }
  connection.input().feed(out);
}

TEST_CASE("clients: a record goes from a bootstrap server to its offset") {
  std::vector<kwire::api_range> apis{{kwire::api_key::api_versions, 0, 3}};
  std::ranges::copy(kwire::metadata_cache::apis, std::back_inserter(apis));
  std::ranges::copy(kwire::producer::apis, std::back_inserter(apis));
  std::map<std::int32_t, kwire::client_connection> connections;
  connections.try_emplace(-1, apis);  // To a bootstrap server.

  kwire::metadata_cache cache;
  kwire::producer producer(cache, {.acks = 1});
  kwire::time_point now;
  bool is_accepted = false;
  std::vector<std::int64_t> offsets;
  for (int turn = 0; turn < 10; ++turn, now += std::chrono::milliseconds(10)) {
    if (!is_accepted) is_accepted = producer.send({.topic = "t", .value = "v"}, now).has_value();
    producer.take_results(now, [&](const auto& result) { offsets.push_back(result.offset); });
    if (producer.wants(1)) connections.try_emplace(1, apis);
    for (auto& [broker, connection] : connections) {
      ok(take_turn(cache, producer, broker, connection, now));
      answer(connection, apis);
    }
  }
  CHECK(offsets == std::vector<std::int64_t>{7});

  const kwire::response_frame heartbeat{{.key = kwire::api_key::heartbeat}, {}};
  CHECK_FALSE(kwire::is_response_for(producer, heartbeat));
  CHECK_FALSE(kwire::receive_response(producer, 1, heartbeat, now));
  const kwire::response_frame cut_off{
      {.key = kwire::api_key::produce, .version = kwire::api_version{3}}, {}};
  CHECK_FALSE(kwire::receive_response(producer, 1, cut_off, now));
}

}  // namespace clients_page
