// A producer of numbered records, and readers that count how often each one comes.
#pragma once

#include <algorithm>
#include <vector>

#include <asio/steady_timer.hpp>

#include "asio/harness.hpp"

namespace kwire::test {

struct numbered_stream {
  /// Sends a burst every 10 ms until `has_enough`, and then closes the client.
  asio::awaitable<void> write(asio_client& client, int burst) {
    asio::steady_timer pause(client.get_executor());
    while (!has_enough) {
      for (int count = 0; count < burst; ++count) {
        const std::string number = std::to_string(times_read.size());
        times_read.push_back(0);
        const producer_record record{.topic = topic, .key = number, .value = number};
        if (!client.try_send(record)) ok(co_await client.send(record));
      }
      pause.expires_after(10ms);
      co_await pause.async_wait(asio::use_awaitable);
    }
    ok(co_await client.close());
  }

  /// Reads until the client is closed.
  asio::awaitable<void> read(asio_client& client) {
    ok(client.subscribe(std::vector<std::string>(1, topic)));
    while (true) {
      const auto records = co_await client.consume();
      if (records) {
        for (const consumed_record& each : *records) {
          ++times_read.at(std::stoul(std::string(*each.value)));
        }
        total_read += records->size();
      } else if (records.error().local() == local_error::cancelled) {
        co_return;
      } else if (client.fatal_error()) {
        FAIL(records.error().message());
      }
    }
  }

  [[nodiscard]] bool is_all_read() const {
    return total_read >= times_read.size() && std::ranges::count(times_read, 0) == 0;
  }

  void check_each_came_once() const {
    CHECK(std::ranges::count(times_read, 1) == std::ssize(times_read));
  }

  std::string topic;
  std::vector<int> times_read = {};
  std::size_t total_read = 0;
  bool has_enough = false;
};

}  // namespace kwire::test
