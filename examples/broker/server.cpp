// The sockets. One thread serves them all, so nothing needs a lock.
#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <sys/sendfile.h>
#include <sys/socket.h>

#include <kwire/protocol/frame_reader.hpp>

#include "../client/program.hpp"
#include "broker.hpp"

namespace broker {
namespace {

using asio::ip::tcp;

constexpr std::size_t read_size = std::size_t{256} << 10;
/// A client that leaves this much unread has no more of its requests handled.
constexpr std::size_t most_queued_output = std::size_t{64} << 10;
/// After this long, a client that has sent many requests at once lets the others have a turn.
constexpr std::chrono::milliseconds longest_turn{5};

/// What the connections share.
struct shared_state {
  shared_state(asio::io_context& events, const options& chosen)
      : bounds{.max_frame_size = chosen.max_request_bytes},
        broker(chosen),
        spare_input(bounds),
        timer(events) {}

  kwire::limits bounds;
  node broker;
  /// Lent to whichever connection is reading, so that an idle one holds no buffer.
  kwire::frame_reader spare_input;
  asio::steady_timer timer;
  kwire::time_point timer_end = kwire::never;

  void advance() {
    broker.advance();
    if (broker.next_deadline() >= timer_end) return;
    timer_end = broker.next_deadline();
    timer.expires_at(timer_end);
    timer.async_wait([this](std::error_code cancelled) {
      if (cancelled) return;
      timer_end = kwire::never;
      advance();
    });
  }
};

/// The broker holds it until it is closed.
class connection : public std::enable_shared_from_this<connection> {
 public:
  connection(shared_state& shared, tcp::socket socket)
      : shared_(shared), socket_(std::move(socket)) {}

  void start() {
    std::error_code failure;
    std::ignore = socket_.set_option(tcp::no_delay(true), failure);
    if (!failure) std::ignore = socket_.set_option(tcp::socket::keep_alive(true), failure);
    if (!failure) std::ignore = socket_.non_blocking(true, failure);
    if (!failure) client_.host = '/' + socket_.remote_endpoint(failure).address().to_string();
    if (failure) return;
    client_.wake = [this] { queue_turn(); };
    shared_.broker.open({shared_from_this(), &client_});
    proceed();
  }

 private:
  void queue_turn() {
    if (std::exchange(awaits_turn_, true)) return;
    asio::post(socket_.get_executor(), [self = shared_from_this()] {
      self->awaits_turn_ = false;
      self->resume();
    });
  }

  void resume() {
    proceed();
    shared_.advance();
  }

  void proceed() {
    if (awaits_turn_ || !socket_.is_open()) return;
    const bool has_more = handle_requests();
    if (!send() || !client_.status) return close();
    if (has_more && client_.output.empty()) return queue_turn();
    if (input_.unread().empty() && input_.capacity() > 0) {
      if (input_.capacity() <= 16 * read_size) shared_.spare_input = std::move(input_);
      input_ = kwire::frame_reader(shared_.bounds);
    }
    if (!client_.output.empty()) return wait(tcp::socket::wait_write, awaits_room_);
    // Reading on while a response is pending shows when the client has gone.
    if (wants_input()) wait(tcp::socket::wait_read, awaits_input_);
  }

  [[nodiscard]] bool wants_input() const {
    if (awaits_turn_ || !client_.output.empty()) return false;
    return !client_.awaits_response || input_.unread().size() < read_size;
  }

  void wait(tcp::socket::wait_type event, bool& is_waiting) {
    if (std::exchange(is_waiting, true)) return;
    socket_.async_wait(event, [this, self = shared_from_this(), event, &is_waiting](auto failure) {
      is_waiting = false;
      const bool reads = event == tcp::socket::wait_read && wants_input();
      if (failure || (reads && !receive())) return close();
      resume();
    });
  }

  /// False once the client has gone.
  bool receive() {
    if (input_.capacity() == 0) {
      input_ = std::exchange(shared_.spare_input, kwire::frame_reader(shared_.bounds));
    }
    const std::span<char> room = input_.prepare(read_size);
    std::error_code failure;
    input_.commit(socket_.read_some(asio::buffer(room.data(), room.size()), failure));
    return !failure || failure == asio::error::would_block;
  }

  /// Records count as much, since they may hold files open.
  [[nodiscard]] bool has_much_output() const {
    if (client_.output.empty()) return false;
    const kwire::broker_response& last = client_.output.back();
    return !last.owners.empty() || last.bytes.size() >= most_queued_output;
  }

  /// True if it stopped only so that the responses can go out, or others have their turn.
  bool handle_requests() {
    const kwire::time_point turn_end = std::chrono::steady_clock::now() + longest_turn;
    while (!client_.awaits_response && client_.status) {
      if (has_much_output()) return true;
      const auto frame = input_.next();
      if (!frame) client_.status = frame.error();
      if (!frame || !*frame) break;
      shared_.broker.handle(client_, **frame);
      if (std::chrono::steady_clock::now() > turn_end) return true;
    }
    return false;
  }

  /// Sends as much as the socket takes. Records go from their files without a copy.
  bool send() {
    while (!client_.output.empty()) {
      kwire::gather_list& output = client_.output.front().bytes;
      const kwire::payload_view piece = output.front();
      ssize_t sent = 0;
      if (piece.in_file()) {
        auto offset = static_cast<off_t>(piece.file().offset);
        const auto source = static_cast<int>(piece.file().file);
        sent = ::sendfile(socket_.native_handle(), source, &offset, piece.size());
      } else {
        const int flags = piece.size() < output.size() ? MSG_MORE : 0;
        sent = ::send(socket_.native_handle(), piece.bytes().data(), piece.size(), flags);
      }
      if (sent <= 0) return sent < 0 && (errno == EAGAIN || errno == EINTR);
      output.consume(static_cast<std::size_t>(sent));
      if (output.empty()) client_.output.pop_front();
    }
    return true;
  }

  void close() {
    if (!socket_.is_open()) return;
    if (!client_.status) {
      std::cerr << "kwire-broker: closing " << client_.host << ": " << client_.status.error()
                << '\n';
    }
    shared_.broker.close(client_);
    std::error_code ignored;
    std::ignore = socket_.close(ignored);
  }

  shared_state& shared_;
  tcp::socket socket_;
  kwire::frame_reader input_;
  session client_;
  bool awaits_input_ = false;
  bool awaits_room_ = false;
  bool awaits_turn_ = false;
};

/// Raises the limit on open files as far as it may, and shares it out.
descriptor_shares share_descriptors() {
  // For the standard streams, the event loop, and the files that one call opens and closes again.
  constexpr std::size_t spare = 32;
  constexpr std::size_t least = 64;
  const std::size_t limit = client::raise_descriptor_limit();
  if (limit < least) {
    throw std::runtime_error("it needs " + std::to_string(least) +
                             " open files, but ulimit -n allows " + std::to_string(limit));
  }
  // Partitions keep up to a quarter for their files and a sixteenth for their locks.
  const std::size_t rest = limit - limit / 4 - limit / 16 - spare;
  return {.responses = rest / 8, .connections = rest - rest / 8};
}

struct listener {
  tcp::acceptor& acceptor;
  shared_state& shared;
  std::size_t most_connections;
  asio::steady_timer pause{acceptor.get_executor()};
  kwire::time_point next_complaint = {};

  void accept() {
    acceptor.async_accept([this](std::error_code failure, tcp::socket socket) {
      if (failure) {
        complain(failure.message());
        // Trying again at once would only spin, if the system is out of descriptors.
        pause.expires_after(std::chrono::milliseconds(100));
        return pause.async_wait([this](std::error_code /*cancelled*/) { accept(); });
      }
      if (shared.broker.connection_count() < most_connections) {
        std::make_shared<connection>(shared, std::move(socket))->start();
      } else {
        complain(std::to_string(most_connections) +
                 " are open, and ulimit -n leaves room for no more");
      }
      accept();
    });
  }

  /// Clients keep trying, so it does not print a line for each.
  void complain(const std::string& reason) {
    const kwire::time_point now = std::chrono::steady_clock::now();
    if (now < next_complaint) return;
    next_complaint = now + std::chrono::seconds(10);
    std::cerr << "kwire-broker: refusing connections: " << reason << '\n';
  }
};

}  // namespace

void serve(options chosen) {
  std::signal(SIGPIPE, SIG_IGN);
  chosen.descriptors = share_descriptors();
  asio::io_context events(1);
  asio::signal_set signals(events, SIGINT, SIGTERM);
  signals.async_wait([&](std::error_code /*failure*/, int /*number*/) { events.stop(); });

  const asio::ip::address address = asio::ip::make_address(chosen.listen_address);
  if (chosen.advertised_host.empty()) {
    if (address.is_unspecified()) throw std::runtime_error("this --listen needs --advertise");
    chosen.advertised_host = chosen.listen_address;
  }
  tcp::acceptor acceptor(events, tcp::endpoint(address, chosen.port));
  chosen.port = acceptor.local_endpoint().port();

  shared_state shared(events, chosen);
  listener listening{acceptor, shared, chosen.descriptors.connections};
  listening.accept();
  shared.advance();
  std::cout << "listening on " << chosen.advertised_host << ':' << chosen.port << '\n';
  client::flush_output();
  events.run();
  shared.broker.stop();
}

}  // namespace broker
