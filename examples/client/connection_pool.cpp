#include "connection_pool.hpp"

#include <algorithm>
#include <iostream>
#include <iterator>
#include <random>
#include <stdexcept>
#include <tuple>
#include <utility>

#include <asio/connect.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/write.hpp>

namespace client {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

void wait_for_events(asio::io_context& io, kwire::time_point deadline) {
  const auto even_with_no_socket = asio::make_work_guard(io);
  io.restart();
  io.run_one_until(deadline);
  io.poll();
}

connection_pool::connection_pool(asio::io_context& io, network_options options,
                                 kwire::metadata_cache& cache,
                                 std::span<const kwire::api_range> apis, handlers callbacks)
    : io_(io),
      options_(std::move(options)),
      cache_(cache),
      apis_(apis.begin(), apis.end()),
      handlers_(std::move(callbacks)),
      reconnect_backoff_(50ms, 1s, std::random_device()()),
      give_up_at_(steady_clock::now() + options_.connect_timeout) {
  std::ranges::copy(kwire::metadata_cache::apis, std::back_inserter(apis_));
  apis_.emplace_back(kwire::api_key::api_versions, 0, 3);
  std::int32_t id = 0;
  for (kwire::broker_info& server : options_.bootstrap_servers) server.id = --id;
}

kwire::time_point connection_pool::flush(kwire::time_point now) {
  if (!cache_.brokers().empty()) give_up_at_ = kwire::never;
  if (now >= give_up_at_) throw std::runtime_error("no broker could be reached");
  for (auto& [broker, link] : links_) {
    if (link.is_awaiting() && now >= link.deadline) close(broker, "it did not answer in time");
  }

  kwire::time_point next = give_up_at_;
  if (cache_.next_deadline() > now) next = std::min(next, cache_.next_deadline());
  for (auto& [broker, link] : links_) {
    if (link.can_send()) write(broker);
    const bool has_deadline = link.open ? link.is_awaiting() : link.deadline > now;
    if (has_deadline) next = std::min(next, link.deadline);
  }
  return next;
}

bool connection_pool::is_writing() const {
  return std::ranges::any_of(
      links_, [](const auto& each) { return each.second.is_ready() && !each.second.can_send(); });
}

void connection_pool::refresh_metadata(kwire::time_point now) {
  if (now < cache_.next_deadline()) return;
  broker_link* idlest = nullptr;
  std::int32_t idlest_id = 0;
  for (auto& [broker, link] : links_) {
    if (!link.is_ready()) continue;
    if (idlest != nullptr && idlest->open->protocol.waiting() <= link.open->protocol.waiting())
      continue;
    idlest = &link;
    idlest_id = broker;
  }
  if (idlest != nullptr) {
    if (queue(cache_, idlest_id, *idlest, now)) return;
    const kwire::negotiated_versions& versions = idlest->open->protocol.versions();
    throw std::runtime_error(versions.highest(kwire::api_key::metadata).error().message());
  }
  // The bootstrap servers are tried too, in case every known broker has moved.
  for (const kwire::broker_info& broker : cache_.brokers()) connect(broker, now);
  for (const kwire::broker_info& server : options_.bootstrap_servers) connect(server, now);
}

/// A handler that closes the connection on an error, and does nothing once it is closed.
template <class Then>
auto connection_pool::on_success(std::int32_t broker, Then then) {
  return [this, broker, then, mine = links_[broker].open](asio::error_code error,
                                                          const auto& outcome) {
    if (links_[broker].open != mine) return;
    if (error) return close(broker, error.message());
    then(*mine, outcome);
  };
}

void connection_pool::connect(const kwire::broker_info& broker, kwire::time_point now) {
  broker_link& link = links_[broker.id];
  if (link.open || now < link.deadline) return;
  const std::string port = std::to_string(broker.port);
  link.address = broker.host + ':' + port;
  link.deadline = now + options_.connect_timeout;
  link.open = std::make_shared<connection>(
      connection{asio::ip::tcp::resolver(io_), asio::ip::tcp::socket(io_),
                 kwire::client_connection(apis_, {.client_id = options_.client_id})});

  const auto connected = [this, id = broker.id](connection& made, const auto& /*endpoint*/) {
    asio::error_code ignored;  // If the socket is broken already, the read will say so.
    std::ignore = made.socket.set_option(asio::ip::tcp::no_delay(true), ignored);
    write(id);
    read(id);
  };
  const auto resolved = [this, connected, id = broker.id](connection& made, const auto& endpoints) {
    asio::async_connect(made.socket, endpoints, on_success(id, connected));
  };
  link.open->resolver.async_resolve(broker.host, port, on_success(broker.id, resolved));
}

void connection_pool::write(std::int32_t broker) {
  connection& open = *links_[broker].open;
  if (!open.being_written.empty() || open.protocol.output().empty()) return;
  open.protocol.take_output(open.being_written);
  asio::async_write(open.socket, asio::buffer(open.being_written.data(), open.being_written.size()),
                    on_success(broker, [this, broker](connection& written, std::size_t /*size*/) {
                      written.being_written.clear();
                      write(broker);
                    }));
}

void connection_pool::read(std::int32_t broker) {
  connection& open = *links_[broker].open;
  const std::span<char> room = open.protocol.input().prepare();
  open.socket.async_read_some(
      asio::buffer(room.data(), room.size()),
      on_success(broker, [this, broker](connection& filled, std::size_t size) {
        filled.protocol.input().commit(size);
        if (const auto taken = take_responses(broker); !taken) {
          return close(broker, taken.error().message());
        }
        write(broker);  // The negotiation may have more to ask.
        read(broker);
      }));
}

kwire::result<> connection_pool::take_responses(std::int32_t broker) {
  broker_link& link = links_[broker];
  while (true) {
    const auto next = link.open->protocol.next_response();
    if (!next) return next.error();
    if (!*next) return {};
    const kwire::response_frame& frame = **next;
    link.failures = 0;
    link.deadline = steady_clock::now() + options_.request_timeout;
    const auto handled = kwire::is_response_for(cache_, frame)
                             ? kwire::receive_response(cache_, broker, frame, steady_clock::now())
                             : handlers_.on_response(broker, frame);
    if (!handled) return handled;
  }
}

void connection_pool::close(std::int32_t broker, const std::string& why) {
  broker_link& link = links_[broker];
  if (link.failures == 0) {
    std::cerr << options_.client_id << ": " << link.address << ": " << why << '\n';
  }
  link.open->resolver.cancel();
  link.open->socket.close();
  link.open.reset();
  link.deadline = reconnect_backoff_.after(++link.failures, steady_clock::now());
  cache_.on_disconnect(broker, steady_clock::now());
  handlers_.on_disconnect(broker);
}

}  // namespace client
