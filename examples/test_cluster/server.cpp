// Joins a test cluster to real sockets, the real clock and standard input, on one thread.
#include "server.hpp"

#include <array>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <deque>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>

#include <kwire/testing/test_cluster.hpp>

#include "../client/program.hpp"
#include "commands.hpp"

namespace test_server {
namespace {

using asio::ip::tcp;

/// While its broker is down it is bound without listening, so that it refuses connections and no
/// other socket is given its number.
struct broker_port {
  broker_port(asio::io_context& events, std::int32_t id, std::uint16_t number)
      : broker(id), address(asio::ip::address_v4::loopback(), number), acceptor(events) {
    reserve();
    address = acceptor.local_endpoint();
  }

  void reserve() {
    acceptor.close();
    acceptor.open(address.protocol());
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    std::error_code failure;
    std::ignore = acceptor.bind(address, failure);
    if (failure) throw std::system_error(failure, "port " + std::to_string(address.port()));
  }

  std::int32_t broker;
  tcp::endpoint address;
  tcp::acceptor acceptor;
  bool is_listening = false;
};

struct connection {
  tcp::socket socket;
  kwire::connection_id id;
  std::array<char, std::size_t{64} << 10> input = {};
  /// The first is being written. An event that closes the connection waits its turn here too.
  std::deque<kwire::connection_event> output = {};
  bool is_reading = false;
};

using connection_ptr = std::shared_ptr<connection>;

class server {
 public:
  server(asio::io_context& events, std::deque<broker_port>& ports,
         const kwire::test_cluster_settings& settings)
      : ports_(ports), cluster_(settings), timer_(events) {
    follow_cluster();
  }

  [[nodiscard]] std::string bootstrap_servers() const { return cluster_.bootstrap_servers(); }

  /// Calls `change(cluster)` at the present time, and passes on all that follows from it.
  template <class Change>
  void apply(const Change& change) {
    cluster_.advance(std::chrono::steady_clock::now() - clock_offset_);
    change(cluster_);
    cluster_.advance(cluster_.now());
    follow_cluster();
  }

 private:
  void follow_cluster() {
    for (broker_port& port : ports_) {
      const bool is_running = cluster_.is_running(port.broker);
      if (std::exchange(port.is_listening, is_running) == is_running) continue;
      if (is_running) {
        port.acceptor.listen();
        accept(port);
      } else {
        port.reserve();
      }
    }
    while (std::optional<kwire::connection_event> event = cluster_.next_event()) {
      const auto found = connections_.find(event->connection);
      if (found == connections_.end()) continue;
      const connection_ptr client = found->second;
      client->output.push_back(std::move(*event));
      if (client->output.size() == 1) write(client);
    }
    // The cluster always has a deadline, since it expires producers.
    timer_.expires_at(cluster_.next_deadline() + clock_offset_);
    timer_.async_wait([this](std::error_code cancelled) {
      if (!cancelled) apply([](kwire::test_cluster& /*cluster*/) {});
    });
  }

  void accept(broker_port& port) {
    port.acceptor.async_accept([this, &port](std::error_code failure, tcp::socket socket) {
      if (failure == asio::error::operation_aborted || !port.is_listening) return;
      if (failure) return accept_later(port);
      std::ignore = socket.set_option(tcp::no_delay(true), failure);
      accept(port);
      apply([&](kwire::test_cluster& cluster) {
        const kwire::connection_id id = cluster.connect(port.broker);
        read(connections_[id] = std::make_shared<connection>(connection{std::move(socket), id}));
      });
    });
  }

  /// Trying again at once would only spin, if the process is out of descriptors.
  void accept_later(broker_port& port) {
    const auto pause =
        std::make_shared<asio::steady_timer>(timer_.get_executor(), std::chrono::milliseconds(100));
    pause->async_wait([this, &port, pause](std::error_code /*cancelled*/) { accept(port); });
  }

  /// A client that leaves its responses unread gets no more of its requests taken.
  void read(const connection_ptr& client) {
    if (!client->output.empty() || std::exchange(client->is_reading, true)) return;
    const auto on_read = [this, client](std::error_code failure, std::size_t size) {
      client->is_reading = false;
      if (failure) return close(*client);
      apply([&](kwire::test_cluster& cluster) {
        cluster.send(client->id, std::string_view(client->input.data(), size));
      });
      read(client);
    };
    client->socket.async_read_some(asio::buffer(client->input), on_read);
  }

  void write(const connection_ptr& client) {
    if (client->output.empty()) return read(client);
    const kwire::connection_event& next = client->output.front();
    const auto on_written = [this, client](std::error_code failure, std::size_t /*size*/) {
      if (failure) return close(*client);
      client->output.pop_front();
      write(client);
    };
    if (next.what == kwire::connection_event::kind::closed) return forget(*client);
    asio::async_write(client->socket, asio::buffer(next.bytes), on_written);
  }

  void close(connection& client) {
    forget(client);
    apply([&](kwire::test_cluster& cluster) { cluster.close(client.id); });
  }

  void forget(connection& client) {
    std::error_code ignored;
    std::ignore = client.socket.close(ignored);
    connections_.erase(client.id);
  }

  std::deque<broker_port>& ports_;
  kwire::test_cluster cluster_;
  std::chrono::steady_clock::duration clock_offset_ =
      std::chrono::steady_clock::now() - cluster_.now();
  asio::steady_timer timer_;
  std::map<kwire::connection_id, connection_ptr> connections_;
};

/// Answers each line of standard input, once the ports are as that line has left them.
class console {
 public:
  console(asio::io_context& events, server& served, std::int32_t brokers)
      : events_(events), server_(served), brokers_(brokers), input_(events, ::dup(STDIN_FILENO)) {
    read();
  }

  console(const console&) = delete;
  console& operator=(const console&) = delete;

  /// Asio has made the input non-blocking, and a shell may share it.
  ~console() {
    std::error_code ignored;
    std::ignore = input_.native_non_blocking(false, ignored);
  }

 private:
  void read() {
    input_.async_read_some(asio::buffer(chunk_), [this](std::error_code end, std::size_t size) {
      for (const char next : std::string_view(chunk_.data(), size)) {
        if (next == '\n') {
          answer();
        } else if (line_.size() <= longest_command) {
          line_ += next;
        }
      }
      if (!end) return read();
      if (!line_.empty()) answer();
    });
  }

  void answer() {
    if (events_.stopped()) return;
    reply given;
    server_.apply(
        [&](kwire::test_cluster& cluster) { given = run_command(cluster, brokers_, line_); });
    line_.clear();
    std::cout << given.text << '\n' << std::flush;
    if (given.ends_program) events_.stop();
  }

  asio::io_context& events_;
  server& server_;
  std::int32_t brokers_;
  asio::posix::stream_descriptor input_;
  std::array<char, 4096> chunk_ = {};
  std::string line_;
};

}  // namespace

void serve(kwire::test_cluster_settings settings, std::uint16_t first_port) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGTTIN, SIG_IGN);  // In the background of a terminal, the input just ends.
  // The number of a closed input would go to a socket, which would then be read for commands.
  if (::fcntl(STDIN_FILENO, F_GETFD) == -1) ::open("/dev/null", O_RDONLY);
  client::raise_descriptor_limit();
  asio::io_context events(1);
  asio::signal_set signals(events, SIGINT, SIGTERM);
  signals.async_wait([&](std::error_code /*failure*/, int /*number*/) { events.stop(); });

  std::deque<broker_port> ports;
  for (std::int32_t id = 1; id <= settings.brokers; ++id) {
    const auto number = static_cast<std::uint16_t>(first_port == 0 ? 0 : first_port + id - 1);
    settings.ports.push_back(ports.emplace_back(events, id, number).address.port());
  }
  settings.host = "127.0.0.1";
  settings.latency = {};
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  settings.start_timestamp = std::chrono::floor<std::chrono::milliseconds>(since_1970).count();

  server served(events, ports, settings);
  std::cout << served.bootstrap_servers() << '\n';
  client::flush_output();
  console commands(events, served, settings.brokers);
  events.run();
}

}  // namespace test_server
