// A client as a command needs it: one that says what goes wrong, and gives up on a dead cluster.
#pragma once

#include <exception>
#include <iostream>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>

#include <kwire/asio/client.hpp>
#include <kwire/network/network_client.hpp>

namespace client {

class cluster_link {
 public:
  cluster_link(std::string program, const kwire::client_settings& settings,
               kwire::codec_ref codecs = {})
      : program_(std::move(program)),
        kafka_(io_.get_executor(), observed(settings), codecs),
        patience_(io_, settings.network.socket_connection_setup_timeout_ms) {
    patience_.async_wait([this](const asio::error_code& error) {
      if (error || was_refused_ || kafka_.network().metadata().revision() > 0) return;
      throw std::runtime_error("no broker could be reached");
    });
  }

  /// Running it throws if no broker is reached within the timeout for a connection.
  [[nodiscard]] asio::io_context& io() noexcept { return io_; }
  [[nodiscard]] kwire::asio_client& kafka() noexcept { return kafka_; }

  template <class... Words>
  void complain(const Words&... words) const {
    ((std::cerr << program_ << ": ") << ... << words) << '\n';
  }

  /// Says so if they cannot, which counts as wrong usage.
  [[nodiscard]] bool can_settings_work() const {
    const std::optional<kwire::client_error> fault = kafka_.fatal_error();
    if (fault) complain(*fault);
    return !fault;
  }

  /// Returns the status that `command` returns, or throws what it throws.
  int run(asio::awaitable<int> command) {
    int status = 1;
    asio::co_spawn(io_, std::move(command), [&](const std::exception_ptr& failure, int returned) {
      if (failure) std::rethrow_exception(failure);
      status = returned;
      io_.stop();
    });
    io_.run();
    return status;
  }

 private:
  kwire::client_settings observed(kwire::client_settings settings) {
    settings.network.observer = [this](const kwire::client_event& event) { on_event(event); };
    return settings;
  }

  /// A refusal, such as for a wrong password, is left to the call that it fails.
  void on_event(const kwire::client_event& event) {
    if (event.type == kwire::event_type::connected) {
      failing_.erase(std::string(event.address));
    } else if (event.type == kwire::event_type::connection_failed) {
      const bool is_news = failing_.emplace(event.address).second;
      const bool is_refusal = !is_retriable(event.error->code());
      was_refused_ = was_refused_ || is_refusal;
      if (is_news && !is_refusal) complain(event.error->cause());
    }
  }

  std::string program_;
  std::set<std::string> failing_;  // Addresses, so that each outage is told once.
  bool was_refused_ = false;
  asio::io_context io_{1};
  kwire::asio_client kafka_;
  asio::steady_timer patience_;
};

}  // namespace client
