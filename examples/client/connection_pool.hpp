// Joins kwire's client parts to Asio: one connection for each broker, made when it is wanted.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>

#include <kwire/cluster/backoff.hpp>
#include <kwire/cluster/exchange.hpp>
#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/protocol/client_connection.hpp>

namespace client {

struct network_options {
  std::vector<kwire::broker_info> bootstrap_servers;
  std::string client_id = "kwire-client";
  std::chrono::milliseconds connect_timeout{10'000};
  std::chrono::milliseconds request_timeout{30'000};
};

/// Runs the handlers that are ready, after sleeping until there is one or until `deadline`.
void wait_for_events(asio::io_context& io, kwire::time_point deadline);

/// Throws if it never reaches the cluster.
class connection_pool {
 public:
  struct handlers {
    /// The frame is valid during the call. An error closes the connection.
    std::function<kwire::result<>(std::int32_t broker, const kwire::response_frame&)> on_response;
    std::function<void(std::int32_t broker)> on_disconnect;
  };

  connection_pool(asio::io_context& io, network_options options, kwire::metadata_cache& cache,
                  std::span<const kwire::api_range> apis, handlers callbacks);

  /// Connects to the brokers that `part` wants, and queues all that it has to send.
  template <class Part>
  void serve(Part& part, kwire::time_point now) {
    for (const kwire::broker_info& broker : cache_.brokers()) {
      if (!links_[broker.id].open && part.wants(broker.id)) connect(broker, now);
    }
    for (auto& [broker, link] : links_) {
      if (link.open && part.is_overdue(broker, now)) close(broker, "a request timed out");
      if (link.can_send()) queue(part, broker, link, now);
    }
  }

  /// Queues the cache's request, if one is due, on the connection that has least to do.
  void refresh_metadata(kwire::time_point now);

  /// Call it after those two. Starts to write, and returns when it should be called again.
  kwire::time_point flush(kwire::time_point now);

  [[nodiscard]] bool is_writing() const;

 private:
  struct connection {
    asio::ip::tcp::resolver resolver;
    asio::ip::tcp::socket socket;
    kwire::client_connection protocol;
    kwire::byte_buffer being_written = {};
  };

  struct broker_link {
    std::shared_ptr<connection> open;  // Shared with its handlers, which may outlive it here.
    std::string address;
    std::int64_t failures = 0;
    /// While it is closed, when it may be opened. While it awaits the broker, when to give up.
    kwire::time_point deadline = {};

    [[nodiscard]] bool is_ready() const { return open && open->protocol.ready(); }
    [[nodiscard]] bool can_send() const { return is_ready() && open->being_written.empty(); }
    [[nodiscard]] bool is_awaiting() const {
      return open && (open->protocol.waiting() > 0 || !open->being_written.empty());
    }
  };

  /// Returns whether `part` had anything to send.
  template <class Part>
  bool queue(Part& part, std::int32_t broker, broker_link& link, kwire::time_point now) {
    if (!link.is_awaiting()) link.deadline = now + options_.request_timeout;
    const auto sent = kwire::send_requests(part, broker, link.open->protocol, now);
    if (!sent) throw std::runtime_error(sent.error().message());
    return *sent > 0;
  }

  void connect(const kwire::broker_info& broker, kwire::time_point now);
  void read(std::int32_t broker);
  void write(std::int32_t broker);
  kwire::result<> take_responses(std::int32_t broker);
  void close(std::int32_t broker, const std::string& why);

  template <class Then>
  auto on_success(std::int32_t broker, Then then);

  asio::io_context& io_;
  network_options options_;
  kwire::metadata_cache& cache_;
  std::vector<kwire::api_range> apis_;
  handlers handlers_;
  kwire::backoff reconnect_backoff_;
  std::map<std::int32_t, broker_link> links_;
  kwire::time_point give_up_at_;  // `never`, once any broker has answered.
};

/// Handlers that tell `part` of all that happens.
template <class Part>
connection_pool::handlers handlers_for(Part& part) {
  using std::chrono::steady_clock;
  const auto on_response = [&part](std::int32_t broker, const kwire::response_frame& frame) {
    return kwire::receive_response(part, broker, frame, steady_clock::now());
  };
  return {on_response,
          [&part](std::int32_t broker) { part.on_disconnect(broker, steady_clock::now()); }};
}

}  // namespace client
