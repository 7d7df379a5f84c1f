// A network client among several test clusters, whose host names the test can point anywhere. A
// stage in front of each broker stands in for what a test cluster lacks, such as SASL.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <kwire/producer/producer.hpp>
#include <kwire/protocol/advertise.hpp>
#include <kwire/testing/test_cluster.hpp>

#include "support/check.hpp"

namespace kwire::test {

using namespace std::chrono_literals;

inline std::string name_and_version(const request_header& header) {
  return to_string(header.key) + " v" + std::to_string(header.version.value);
}

/// Answers ApiVersions as a broker that has SASL, and version 5 of that request.
inline void greet_as_newest(const request_frame& frame, std::string& out) {
  constexpr api_range offered[] = {{api_key::api_versions, 0, 5},
                                   {api_key::metadata, 0, 13},
                                   {api_key::produce, 3, 12},
                                   {api_key::sasl_handshake, 0, 1},
                                   {api_key::sasl_authenticate, 0, 2}};
  ok(answer_api_versions(out, frame.header, offered));
}

/// The one live broker of a cluster that has the topic `t`. The seed decides the cluster's id.
struct wired_server {
  explicit wired_server(std::uint64_t seed = 0, const std::string& host = "one",
                        std::int32_t id = 1)
      : cluster({.brokers = id,
                 .seed = seed,
                 .replication_factor = 1,
                 .latency = 0us,
                 .host = host,
                 .ports = std::vector<std::int32_t>(static_cast<std::size_t>(id), 9092)}),
        broker(id) {
    for (std::int32_t other = 1; other < id; ++other) cluster.stop(other);
    ok(cluster.create_topic("t"));
  }

  template <class Response, class Change>
  void edit_each(Change change) {
    cluster.inject(
        {.api = key_of<Response>, .times = SIZE_MAX, .edit = edit_response<Response>(change)});
  }

  std::size_t stored() { return cluster.records("t").size(); }

  test_cluster cluster;
  std::int32_t broker;
  /// Drops the connection at a request for which this is true.
  std::function<bool(const request_frame&)> drops = {};
  /// Sees each request first. If it writes an answer, the broker does not get the request.
  std::function<void(const request_frame&, std::string& out)> answer = {};

  int connections = 0;
  std::vector<std::string> requests;  ///< Such as `Metadata v13`.
};

class wired_client {
 public:
  void start(network_settings settings = {}) {
    if (settings.bootstrap_servers.empty()) settings.bootstrap_servers = "seed:9092";
    settings.observer = [this](const client_event& event) {
      events.push_back(event.type);
      if (event.error != nullptr) failures.push_back(*event.error);
    };
    network.emplace(std::move(settings));
    sender.emplace(network->metadata(), producer_settings{.retries = 0, .linger_ms = 0ms});
    network->attach(*sender);
  }

  /// Takes turns as an event loop would, and fails if there are too many.
  void run_for(std::chrono::milliseconds span) {
    const time_point end = now + span;
    for (int turns = 0; true; ++turns) {
      if (turns > 200 + span / 10ms) FAIL("a busy loop");
      collect_news();
      for (; !news_.empty(); news_.pop_front()) deliver(news_.front());
      sender->take_results(now, [&](const record_result& each) {
        results.push_back(each.error ? each.error->message() : std::to_string(each.offset));
      });
      while (const auto action = network->next_action(now)) perform(*action);
      const time_point next = std::max(now, next_deadline());
      now = std::min(next, end);
      if (next > end) return;
    }
  }

  /// Sends one record, once the topic is known.
  void produce(std::chrono::milliseconds then_run = 1s) {
    for (int tries = 0; !sender->send({.topic = "t"}, now); ++tries) {
      REQUIRE(tries < 50);
      run_for(100ms);
    }
    run_for(then_run);
  }

  void drop_connections() {
    while (!sockets.empty()) deliver({kind::closed, sockets.begin()->first, "reset"});
  }

  struct wired_socket {
    wired_server* server;
    connection_id line;  ///< As the server's cluster knows it.
  };

  wired_server ours;
  std::map<std::string, wired_server*> hosts = {{"seed", &ours}, {"one", &ours}};
  std::map<connection_id, wired_socket> sockets;
  std::optional<network_client> network;
  std::optional<producer> sender;
  time_point now = ours.cluster.now();
  std::vector<std::string> results;
  std::vector<event_type> events;
  std::vector<client_error> failures;

 private:
  using kind = connection_event::kind;

  void perform(const network_action& action) {
    if (action.what == network_action::kind::close) return close(action.connection);
    if (action.what == network_action::kind::connect) {
      wired_server* server = hosts.at(std::string(action.host));
      ++server->connections;
      server->cluster.advance(now);
      sockets[action.connection] = {server, server->cluster.connect(server->broker)};
      return;
    }
    for (bytes_view rest = action.bytes; !rest.empty();) {
      const std::size_t size = frame_prefix_size + ok(read_frame(rest)).size();
      pass_on(action.connection, rest.substr(0, size));
      rest.remove_prefix(size);
    }
    network->on_written(action.connection, now);
  }

  void pass_on(connection_id id, bytes_view bytes) {
    const auto [server, line] = sockets.at(id);
    const request_frame frame = ok(parse_request(bytes.substr(frame_prefix_size)));
    server->requests.push_back(name_and_version(frame.header));
    if (server->drops && server->drops(frame)) return news_.push_back({kind::closed, id, "reset"});
    std::string out;
    if (server->answer) server->answer(frame, out);
    if (out.empty()) return server->cluster.send(line, bytes);
    news_.push_back({kind::received, id, out});
  }

  void close(connection_id id) {
    const auto socket = sockets.extract(id);
    REQUIRE_FALSE(socket.empty());
    socket.mapped().server->cluster.close(socket.mapped().line);
  }

  void collect_news() {
    for (const auto& each : sockets) {
      wired_server* server = each.second.server;
      server->cluster.advance(now);
      while (std::optional<connection_event> event = server->cluster.next_event()) {
        const auto owner = std::ranges::find_if(sockets, [&](const auto& socket) {
          return socket.second.server == server && socket.second.line == event->connection;
        });
        if (owner != sockets.end()) news_.push_back({event->what, owner->first, event->bytes});
      }
    }
  }

  void deliver(const connection_event& event) {
    if (!sockets.contains(event.connection)) return;
    if (event.what == kind::connected) return network->on_connected(event.connection, now);
    if (event.what == kind::received) return network->on_bytes(event.connection, event.bytes, now);
    close(event.connection);
    network->on_closed(event.connection, now, event.bytes);
  }

  [[nodiscard]] time_point next_deadline() const {
    time_point first = news_.empty() ? network->next_deadline() : now;
    for (const auto& each : sockets) {
      first = std::min(first, each.second.server->cluster.next_deadline());
    }
    return first;
  }

  std::deque<connection_event> news_;  ///< By the client's ids.
};

}  // namespace kwire::test
