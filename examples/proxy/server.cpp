#include "server.hpp"

#include <chrono>
#include <csignal>
#include <exception>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <utility>

#include <asio/co_spawn.hpp>
#include <asio/connect.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/redirect_error.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/write.hpp>

#include <kwire/protocol/frame_reader.hpp>

#include "../client/program.hpp"
#include "conversation.hpp"

namespace proxy {
namespace {

using asio::ip::tcp;
using task = asio::awaitable<void>;
using destinations = std::vector<kwire::broker_info>;

/// `co_await` with this stores a failure in `error`, and does not throw.
auto into(asio::error_code& error) {
  return asio::redirect_error(asio::use_awaitable, error);
}

/// One client, and its own connection to a broker.
struct session {
  tcp::socket client;
  tcp::socket broker;
  conversation talk;
  std::string name;
};

/// Moves frames one way until that way ends. It reads again only when the last read has been
/// written, so a slow receiver slows the sender, and nothing piles up here.
task pump(tcp::socket& from, tcp::socket& to, conversation& talk,
          decltype(&conversation::pass_request) pass, kwire::limits bounds) {
  constexpr std::size_t memory_to_keep = std::size_t{4} << 20;
  kwire::frame_reader frames(bounds);
  kwire::byte_buffer out;
  for (asio::error_code error; !error;) {
    const std::span<char> room = frames.prepare();
    const auto in = asio::buffer(room.data(), room.size());
    frames.commit(co_await from.async_read_some(in, into(error)));
    while (!error) {
      const auto frame = frames.next();
      if (frame && !*frame) break;
      const kwire::result<> passed = frame ? (talk.*pass)(**frame, out) : frame.error();
      if (!passed) throw std::runtime_error(passed.error().message());
      co_await asio::async_write(to, asio::buffer(out.data(), out.size()), into(error));
      out.clear();
    }
    if (out.capacity() > memory_to_keep && frames.unread().empty()) {
      frames = kwire::frame_reader(bounds);
      out = {};
    }
  }
}

class server {
 public:
  explicit server(const server_options& options)
      : options_(options), editor_(options.edits, options.bounds) {}

  void run() {
    asio::signal_set signals(io_, SIGINT, SIGTERM);
    signals.async_wait([this](asio::error_code /*error*/, int /*signal*/) { io_.stop(); });
    const std::uint16_t port = listen(options_.port, options_.bootstrap_servers);
    std::cout << options_.advertise << ':' << port << '\n';
    client::flush_output();
    io_.run();
  }

 private:
  struct route {
    destinations broker;
    std::uint16_t port = 0;
  };

  void map_address(std::int32_t broker, std::string& host, std::int32_t& port) {
    route& known = routes_[broker];
    known.broker = {{.id = broker, .host = host, .port = port}};  // It may have moved.
    if (known.port == 0) {
      const std::int64_t wanted = options_.port == 0 ? 0 : std::int64_t{options_.port} + 1 + broker;
      if (wanted > UINT16_MAX) {
        throw std::runtime_error("broker " + std::to_string(broker) + " needs a lower --port");
      }
      known.port = listen(static_cast<std::uint16_t>(wanted), known.broker);
    }
    host = options_.advertise;
    port = known.port;
  }

  std::uint16_t listen(std::uint16_t port, const destinations& upstream) try {
    tcp::acceptor acceptor(io_, {asio::ip::make_address(options_.listen), port});
    const std::uint16_t chosen = acceptor.local_endpoint().port();
    asio::co_spawn(io_, accept(std::move(acceptor), upstream), asio::detached);
    return chosen;
  } catch (const std::system_error& failure) {
    throw std::runtime_error("cannot listen on " + options_.listen + ':' + std::to_string(port) +
                             ": " + failure.code().message());
  }

  task accept(tcp::acceptor acceptor, const destinations& upstream) {
    const address_map map = std::bind_front(&server::map_address, this);
    while (true) {
      asio::error_code error;
      tcp::socket client(io_);
      tcp::endpoint peer;
      co_await acceptor.async_accept(client, peer, into(error));
      if (error) {  // Out of descriptors, most likely.
        std::cerr << "kwire-proxy: cannot accept: " << error.message() << '\n';
        asio::steady_timer pause(io_, std::chrono::seconds(1));
        co_await pause.async_wait(asio::use_awaitable);
        continue;
      }
      const auto link = std::make_shared<session>(
          session{std::move(client), tcp::socket(io_), conversation(map, editor_, options_.bounds),
                  peer.address().to_string() + ':' + std::to_string(peer.port())});
      ++connections_;
      asio::co_spawn(io_, carry(link, upstream), [this, link](const std::exception_ptr& failure) {
        --connections_;
        close(*link, failure);
      });
    }
  }

  /// The session ends with the broker's side. When the client's ends, the broker is only told so:
  /// it has yet to read what was sent with acks=0.
  task carry(std::shared_ptr<session> link, destinations upstream) {
    if (connections_ > options_.max_connections) throw std::runtime_error("too many connections");
    co_await connect(link->broker, std::move(upstream));
    link->client.set_option(tcp::no_delay(true));
    link->broker.set_option(tcp::no_delay(true));
    link->client.set_option(tcp::socket::keep_alive(true));
    link->broker.set_option(tcp::socket::keep_alive(true));

    const auto after_requests = [link](const std::exception_ptr& failure) {
      if (failure) return close(*link, failure);
      asio::error_code ignored;
      std::ignore = link->broker.shutdown(tcp::socket::shutdown_send, ignored);
    };
    const kwire::limits& bounds = options_.bounds;
    task requests =
        pump(link->client, link->broker, link->talk, &conversation::pass_request, bounds);
    asio::co_spawn(io_, std::move(requests), after_requests);
    co_await pump(link->broker, link->client, link->talk, &conversation::pass_response, bounds);
  }

  task connect(tcp::socket& socket, destinations upstream) {
    tcp::resolver resolver(io_);
    std::string reasons;
    for (const kwire::broker_info& broker : upstream) {
      asio::error_code error;
      const std::string port = std::to_string(broker.port);
      const auto endpoints = co_await resolver.async_resolve(broker.host, port, into(error));
      if (!error) co_await asio::async_connect(socket, endpoints, into(error));
      if (!error) co_return;
      reasons += "; " + broker.host + ':' + port + ": " + error.message();
    }
    throw std::runtime_error("no broker could be reached" + reasons);
  }

  static void close(session& link, const std::exception_ptr& failure) {
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const std::exception& cause) {
      std::cerr << "kwire-proxy: closing " << link.name << ": " << cause.what() << '\n';
    }
    link.client.close();
    link.broker.close();
  }

  const server_options& options_;
  record_editor editor_;
  std::map<std::int32_t, route> routes_;
  std::size_t connections_ = 0;
  asio::io_context io_{1};  // Last, because its tasks refer to the other members.
};

}  // namespace

void serve(const server_options& options) {
  server(options).run();
}

}  // namespace proxy
