// One blocking connection to a broker on this machine, for tests.
#pragma once

#include <cstdlib>
#include <span>
#include <string>

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <kwire/protocol/client_connection.hpp>

#include "support/check.hpp"

namespace kwire::test {

/// The port of the first broker that tools/kafka/broker started.
inline std::uint16_t broker_port() {
  const char* address = std::getenv("KAFKA_BOOTSTRAP");
  REQUIRE_MESSAGE(address != nullptr, "run this test under tools/kafka/broker");
  const std::string text = address;
  return static_cast<std::uint16_t>(std::stoi(text.substr(text.find(':') + 1)));
}

class blocking_client {
 public:
  explicit blocking_client(std::span<const api_range> apis, std::uint16_t port = broker_port())
      : connection(apis), socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    const timeval patience{.tv_sec = 120, .tv_usec = 0};
    REQUIRE(::setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0);
    REQUIRE(::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    while (!ok(connection.next_response()) && !connection.ready()) exchange();
  }
  blocking_client(const blocking_client&) = delete;
  blocking_client& operator=(const blocking_client&) = delete;
  ~blocking_client() { ::close(socket_); }

  /// Takes the version too, if the highest will not do. A view expires at the next call.
  template <request_message Request, class... Version>
  response_to<Request> call(const Request& request, Version... version) {
    ok(connection.send(request, version...));
    return ok(decode_body<response_to<Request>>(receive()));
  }

  response_frame receive() {
    for (;; exchange()) {
      if (const auto response = ok(connection.next_response())) return *response;
    }
  }

  client_connection connection;

 private:
  /// Writes all that is queued, then reads once.
  void exchange() {
    while (!connection.output().empty()) {
      const bytes_view bytes = connection.output();
      const ssize_t written = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      REQUIRE_MESSAGE(written > 0, "the broker closed the connection");
      connection.consume_output(static_cast<std::size_t>(written));
    }
    const std::span<char> room = connection.input().prepare();
    const ssize_t received = ::recv(socket_, room.data(), room.size(), 0);
    REQUIRE_MESSAGE(received > 0, "the broker closed the connection, or did not answer");
    connection.input().commit(static_cast<std::size_t>(received));
  }

  int socket_;
};

}  // namespace kwire::test
