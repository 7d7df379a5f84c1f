// A network client and a producer on blocking loopback sockets, driven by `poll`.
#pragma once

#include <map>
#include <vector>

#include <arpa/inet.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <kwire/network/network_client.hpp>
#include <kwire/producer/producer.hpp>

#include "support/check.hpp"

namespace kwire::test {

class polled_client {
 public:
  explicit polled_client(network_settings settings)
      : network_(observed(std::move(settings))), sender_(network_.metadata()) {
    network_.attach(sender_);
  }
  polled_client(const polled_client&) = delete;
  polled_client& operator=(const polled_client&) = delete;
  ~polled_client() {
    for (const auto& [id, socket] : sockets_) ::close(socket);
  }

  /// Whether a record was stored before any connection failed.
  bool produce() {
    const time_point give_up_at = now() + std::chrono::minutes(2);
    bool is_sent = false;
    std::optional<bool> is_stored;
    while (failures.empty() && !is_stored) {
      REQUIRE(now() < give_up_at);
      is_sent = is_sent || sender_.send({.topic = "secured"}, now()).has_value();
      while (const auto action = network_.next_action(now())) perform(*action);
      receive();
      sender_.take_results(now(), [&](const record_result& each) { is_stored = !each.error; });
    }
    return failures.empty() && *is_stored;
  }

  std::vector<client_error> failures;
  int renewals = 0;

 private:
  static time_point now() { return std::chrono::steady_clock::now(); }

  network_settings observed(network_settings settings) {
    settings.observer = [this](const client_event& event) {
      if (event.type == event_type::connection_failed) failures.push_back(*event.error);
      if (event.type == event_type::reauthenticated) ++renewals;
    };
    return settings;
  }

  void perform(const network_action& action) {
    if (action.what == network_action::kind::connect) {
      REQUIRE(action.host == "127.0.0.1");
      sockaddr_in address{};
      address.sin_family = AF_INET;
      address.sin_port = htons(action.port);
      address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
      const int socket = sockets_[action.connection] = ::socket(AF_INET, SOCK_STREAM, 0);
      const auto* peer = reinterpret_cast<const sockaddr*>(&address);
      REQUIRE((socket >= 0 && ::connect(socket, peer, sizeof address) == 0));
      network_.on_connected(action.connection, now());
    } else if (action.what == network_action::kind::write) {
      const ssize_t written = ::send(sockets_.at(action.connection), action.bytes.data(),
                                     action.bytes.size(), MSG_NOSIGNAL);
      REQUIRE(written == std::ssize(action.bytes));
      network_.on_written(action.connection, now());
    } else {
      ::close(sockets_.extract(action.connection).mapped());
    }
  }

  /// Waits a moment at most, and reads from the first socket that has news.
  void receive() {
    std::vector<pollfd> polled;
    polled.reserve(sockets_.size());
    for (const auto& [id, socket] : sockets_) polled.push_back({socket, POLLIN, 0});
    ::poll(polled.data(), polled.size(), 10);
    const auto ready = std::ranges::find_if(polled, [](pollfd each) { return each.revents != 0; });
    if (ready == polled.end()) return;

    const connection_id id = std::next(sockets_.begin(), ready - polled.begin())->first;
    char bytes[4096];
    const ssize_t size = ::recv(ready->fd, bytes, sizeof bytes, 0);
    if (size > 0) return network_.on_bytes(id, {bytes, static_cast<std::size_t>(size)}, now());
    ::close(sockets_.extract(id).mapped());
    network_.on_closed(id, now());
  }

  network_client network_;
  producer sender_;
  std::map<connection_id, int> sockets_;
};

}  // namespace kwire::test
