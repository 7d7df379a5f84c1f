// An event loop for the tests of the Asio client, and what the scripts beside this file provide.
#pragma once

#include <chrono>
#include <cstdlib>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>

#include <kwire/asio/client.hpp>
#include <kwire/cluster/first_error.hpp>
#include <kwire/consumer/consumer.hpp>
#include <kwire/network/network_client.hpp>

#include "support/check.hpp"

namespace kwire::test {

using namespace std::chrono_literals;

inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  REQUIRE_MESSAGE(value != nullptr, name, " is set by the scripts in tests/asio");
  return value;
}

inline std::string key_file(const std::string& name) {
  return variable("KWIRE_KEYS") + '/' + name;
}

inline bool mentions(const client_error& failure, std::string_view words) {
  INFO(failure.message());
  const bool is_there = failure.message().find(words) != std::string::npos;
  CHECK_MESSAGE(is_there, "it should mention: ", std::string(words));
  return is_there;
}

/// A callback that keeps its outcome. Copies share it.
template <class Value = void>
class kept {
 public:
  using outcome = result<Value, client_error>;

  void operator()(outcome given) const {
    CHECK_FALSE(outcome_->has_value());
    outcome_->emplace(std::move(given));
  }

  [[nodiscard]] bool has_ended() const { return outcome_->has_value(); }
  [[nodiscard]] const outcome& get() const { return **outcome_; }

 private:
  std::shared_ptr<std::optional<outcome>> outcome_ = std::make_shared<std::optional<outcome>>();
};

struct test_loop {
  void run_until(const std::function<bool()>& is_done) {
    const time_point deadline = std::chrono::steady_clock::now() + 200s;
    while (!is_done()) {
      io.restart();
      const std::size_t count = io.run_one_until(deadline);
      if (count == 0) FAIL("nothing more happens");
      handlers += count;
    }
  }

  template <class Value>
  result<Value, client_error> await(const kept<Value>& callback) {
    run_until([&] { return callback.has_ended(); });
    return callback.get();
  }

  result<stored_record, client_error> produce(asio_client& client, const producer_record& record) {
    const kept<stored_record> stored;
    client.produce(record, stored);
    return await(stored);
  }

  result<consumed_records, client_error> consume(asio_client& client, std::size_t most = SIZE_MAX) {
    const kept<consumed_records> records;
    client.consume(most, records);
    return await(records);
  }

  result<void, client_error> flush(asio_client& client) {
    const kept<> flushed;
    client.flush(flushed);
    return await(flushed);
  }

  result<void, client_error> close(asio_client& client) {
    const kept<> closed;
    client.close(closed);
    return await(closed);
  }

  /// Starts a coroutine, and returns a test of whether it has ended.
  std::function<bool()> spawn(asio::awaitable<void> work) {
    const auto has_ended = std::make_shared<bool>(false);
    asio::co_spawn(io, std::move(work), [has_ended](const std::exception_ptr& thrown) {
      if (thrown) std::rethrow_exception(thrown);
      *has_ended = true;
    });
    return [has_ended] { return *has_ended; };
  }

  asio::io_context io;
  asio::any_io_executor executor = io.get_executor();
  std::size_t handlers = 0;  ///< How many have run. Each turn of a client is one.
};

inline client_settings settings_for(const char* listener, const std::string& group = "") {
  return {.network = {.bootstrap_servers = variable(listener)},
          .consumer = {.auto_offset_reset = offset_reset::earliest, .fetch_max_wait_ms = 100ms},
          .member = {.group_id = group, .heartbeat_interval_ms = 200ms}};
}

}  // namespace kwire::test
