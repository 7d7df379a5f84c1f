// Drives a network client with POSIX sockets and `poll`, over plain TCP.
#pragma once

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <kwire/network/network_client.hpp>

class poll_loop {
 public:
  explicit poll_loop(kwire::network_client& network) : network_(network) {}
  poll_loop(const poll_loop&) = delete;
  poll_loop& operator=(const poll_loop&) = delete;
  ~poll_loop() {
    while (!sockets_.empty()) close(sockets_.begin()->first);
  }

  template <class IsDone>
  void run_until(const IsDone& is_done) {
    while (true) {
      while (const auto action = network_.next_action(now())) perform(*action);
      if (is_done()) return;
      wait_until(network_.next_deadline());
    }
  }

 private:
  struct broker_socket {
    int descriptor;
    bool is_connected = false;
    std::string_view unwritten = {};
  };

  static kwire::time_point now() { return std::chrono::steady_clock::now(); }

  void perform(const kwire::network_action& action) {
    using kind = kwire::network_action::kind;
    if (action.what == kind::connect) start_connecting(action);
    if (action.what == kind::write) sockets_.at(action.connection).unwritten = action.bytes;
    if (action.what == kind::close) close(action.connection);
  }

  /// Looking up the name blocks, and only its first address is tried.
  void start_connecting(const kwire::network_action& action) {
    addrinfo wanted{};
    wanted.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    const std::string host(action.host);
    const int problem =
        getaddrinfo(host.c_str(), std::to_string(action.port).c_str(), &wanted, &found);
    if (problem != 0) return network_.on_closed(action.connection, now(), gai_strerror(problem));

    const int descriptor = ::socket(found->ai_family, SOCK_STREAM, 0);
    if (descriptor < 0) {
      network_.on_closed(action.connection, now(), std::strerror(errno));
      return freeaddrinfo(found);
    }
    sockets_.emplace(action.connection, broker_socket{descriptor});
    ::fcntl(descriptor, F_SETFL, O_NONBLOCK);
    const int failure = ::connect(descriptor, found->ai_addr, found->ai_addrlen) == 0 ? 0 : errno;
    freeaddrinfo(found);
    if (failure != 0 && failure != EINPROGRESS) fail(action.connection, std::strerror(failure));
  }

  void wait_until(kwire::time_point deadline) {
    std::vector<kwire::connection_id> ids;
    std::vector<pollfd> watched;
    for (const auto& [id, each] : sockets_) {
      const bool wants_output = !each.is_connected || !each.unwritten.empty();
      ids.push_back(id);
      watched.push_back(
          {each.descriptor, static_cast<short>(wants_output ? POLLIN | POLLOUT : POLLIN), 0});
    }
    using namespace std::chrono_literals;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - now());
    const auto wait = std::clamp<std::chrono::milliseconds>(left, 0ms, 1h);
    ::poll(watched.data(), watched.size(), static_cast<int>(wait.count()));

    for (std::size_t index = 0; index < ids.size(); ++index) {
      if ((watched[index].revents & ~POLLOUT) != 0) {
        receive(ids[index]);
      } else if (watched[index].revents != 0) {
        send(ids[index]);
      }
    }
  }

  void receive(kwire::connection_id id) {
    const std::span<char> room = network_.prepare_input(id);
    if (room.empty()) return;  // The client has closed it, and will say so.
    const ssize_t size = ::recv(sockets_.at(id).descriptor, room.data(), room.size(), 0);
    if (size > 0) return network_.on_received(id, static_cast<std::size_t>(size), now());
    if (size == 0) return fail(id, "the broker closed the connection");
    if (errno != EAGAIN) fail(id, std::strerror(errno));
  }

  void send(kwire::connection_id id) {
    broker_socket& each = sockets_.at(id);
    if (!std::exchange(each.is_connected, true)) return network_.on_connected(id, now());
    const ssize_t size =
        ::send(each.descriptor, each.unwritten.data(), each.unwritten.size(), MSG_NOSIGNAL);
    if (size < 0 && errno != EAGAIN) return fail(id, std::strerror(errno));
    if (size > 0) each.unwritten.remove_prefix(static_cast<std::size_t>(size));
    if (each.unwritten.empty()) network_.on_written(id, now());
  }

  void fail(kwire::connection_id id, const char* why) {
    close(id);
    network_.on_closed(id, now(), why);
  }

  void close(kwire::connection_id id) {
    if (const auto closed = sockets_.extract(id)) ::close(closed.mapped().descriptor);
  }

  kwire::network_client& network_;
  std::map<kwire::connection_id, broker_socket> sockets_;
};
