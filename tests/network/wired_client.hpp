// A network client whose sockets lead to servers in memory, on a simulated clock.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <kwire/network/network_client.hpp>
#include <kwire/producer/producer.hpp>
#include <kwire/protocol/advertise.hpp>

#include "support/check.hpp"

namespace kwire::test {

using namespace std::chrono_literals;

/// Answers as the one broker of a cluster that has the topic `t`, unless `answer` does.
struct wired_server {
  std::string cluster_id = "ours";
  metadata_response_broker self = {.node_id = 1, .host = "one", .port = 9092};
  std::vector<api_range> apis = {
      {api_key::api_versions, 0, 5},   {api_key::metadata, 0, 13},
      {api_key::produce, 3, 12},       {api_key::fetch, 4, 12},
      {api_key::sasl_handshake, 0, 1}, {api_key::sasl_authenticate, 0, 2}};
  bool is_up = true;
  /// Drops the connection at a request for which this is true.
  std::function<bool(const request_frame&)> drops = {};
  /// Returns whether it has dealt with the request. Writing nothing leaves the connection stuck.
  std::function<bool(const request_frame&, std::string& out)> answer = {};
  std::chrono::milliseconds greeting_delay{0};
  std::chrono::milliseconds produce_throttle{0};

  int connections = 0;
  std::vector<std::string> requests = {};  ///< Such as `Metadata v13`.
  std::int64_t batches = 0;

  std::string serve(const request_frame& frame) {
    std::string out;
    const response_header header = reply_to(frame.header);
    if (answer && answer(frame, out)) return out;
    if (header.key == api_key::api_versions) {
      ok(answer_api_versions(out, frame.header, apis));
    } else if (header.key == api_key::metadata) {
      const metadata_response_topic topic{.name = "t", .partitions = {{.leader_id = self.node_id}}};
      ok(encode_response(
          out, header,
          metadata_response{.brokers = {self}, .cluster_id = cluster_id, .topics = {topic}}));
    } else if (header.key == api_key::produce) {
      const produce_response stored{
          .responses = {{.name = "t", .partition_responses = {{.base_offset = batches++}}}},
          .throttle_time_ms =
              static_cast<std::int32_t>(std::exchange(produce_throttle, 0ms).count())};
      ok(encode_response(out, header, stored));
    }
    return out;
  }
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
      if (turns > 200 + span / 20ms) FAIL("a busy loop");
      sender->take_results(now, [&](const record_result& each) {
        results.push_back(each.error ? each.error->message() : std::to_string(each.offset));
      });
      while (const auto action = network->next_action(now)) perform(*action);
      const time_point next = std::max(now, std::min(network->next_deadline(), next_answer_at()));
      now = std::min(next, end);
      if (next > end) return;
      answer_due();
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
    for (const auto& [id, socket] : std::exchange(sockets, {})) network->on_closed(id, now);
  }

  struct wired_socket {
    wired_server* server;
    time_point busy_until;
    std::deque<std::string> frames = {};
  };

  wired_server ours;
  std::map<std::string, wired_server*> hosts = {{"seed", &ours}, {"one", &ours}};
  std::map<connection_id, wired_socket> sockets;
  std::optional<network_client> network;
  std::optional<producer> sender;
  time_point now = time_point{} + 1h;
  std::vector<std::string> results;
  std::vector<event_type> events;
  std::vector<client_error> failures;

 private:
  void perform(const network_action& action) {
    if (action.what == network_action::kind::close) {
      CHECK(sockets.erase(action.connection) == 1);
    } else if (action.what == network_action::kind::connect) {
      wired_server* server = hosts.at(std::string(action.host));
      ++server->connections;
      if (!server->is_up) return network->on_closed(action.connection, now, "refused");
      sockets.emplace(action.connection, wired_socket{server, now + server->greeting_delay});
      network->on_connected(action.connection, now);
    } else {
      for (bytes_view rest = action.bytes; !rest.empty();) {
        const bytes_view frame = ok(read_frame(rest));
        sockets.at(action.connection).frames.emplace_back(frame);
        rest.remove_prefix(frame_prefix_size + frame.size());
      }
      network->on_written(action.connection, now);
    }
  }

  [[nodiscard]] time_point next_answer_at() const {
    time_point first = never;
    for (const auto& [id, socket] : sockets) {
      if (!socket.frames.empty()) first = std::min(first, socket.busy_until);
    }
    return first;
  }

  void answer_due() {
    const auto due = std::ranges::find_if(sockets, [&](const auto& each) {
      return !each.second.frames.empty() && each.second.busy_until <= now;
    });
    if (due == sockets.end()) return;
    const connection_id id = due->first;
    wired_socket& socket = due->second;
    const std::string bytes = std::move(socket.frames.front());
    socket.frames.pop_front();
    const request_frame frame = ok(parse_request(bytes));
    wired_server& server = *socket.server;
    server.requests.push_back(to_string(frame.header.key) + " v" +
                              std::to_string(frame.header.version.value));
    if (server.drops && server.drops(frame)) {
      sockets.erase(due);
      return network->on_closed(id, now);
    }
    if (frame.header.key == api_key::produce) socket.busy_until = now + server.produce_throttle;
    const std::string out = server.serve(frame);
    if (out.empty()) socket.busy_until = never;
    network->on_bytes(id, out, now);
  }
};

}  // namespace kwire::test
