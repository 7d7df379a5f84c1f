// kwire's side of bench/client/run: the Asio client, used as the manual shows.
// Usage: kwire_peer RECORDS_FILE < PASSES
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <vector>

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>

#include <kwire/asio/client.hpp>
#include <kwire/sasl/client_properties.hpp>

#include "pass.hpp"

namespace {

using namespace client_bench;
using answer = asio::awaitable<std::vector<double>>;

template <class Result>
void require(const Result& outcome) {
  if (!outcome) throw std::runtime_error(outcome.error().message());
}

kwire::client_settings settings_of(const pass& asked) {
  kwire::client_properties properties;
  for (const std::string& setting : asked.settings) properties.set(setting);
  const auto settings = kwire::read_client_properties(properties);
  require(settings);
  return *settings;
}

answer produce(kwire::asio_client& client, const pass& asked, const std::vector<sample>& samples,
               double started) {
  for (std::size_t index = 0; index < asked.count; ++index) {
    const sample& next = samples[index % samples.size()];
    const kwire::producer_record record{.topic = asked.topic, .key = next.key, .value = next.value};
    if (!client.try_send(record)) require(co_await client.send(record));
  }
  require(co_await client.flush());
  co_return std::vector(1, cpu_seconds() - started);
}

answer consume(kwire::asio_client& client, const pass& asked, double started) {
  require(client.subscribe({asked.topic}));
  std::uint64_t checksum = 0;
  for (std::size_t seen = 0; seen < asked.count;) {
    const auto records = co_await client.consume();
    require(records);
    for (const kwire::consumed_record& record : *records) {
      checksum += weight_of(*record.key, *record.value);
      ++seen;
    }
  }
  std::vector numbers{cpu_seconds() - started, static_cast<double>(checksum)};
  co_return numbers;
}

answer latency(kwire::asio_client& client, const pass& asked, const std::vector<sample>& samples) {
  std::vector<clock_type::time_point> sent_at(asked.count);
  std::vector<double> waits(asked.count);
  client.set_result_handler([&](const kwire::record_result& result) {
    waits[result.token] = seconds_since(sent_at[result.token]);
  });
  asio::steady_timer timer(client.get_executor(), clock_type::now());
  for (std::size_t index = 0; index < asked.count; ++index) {
    timer.expires_at(timer.expiry() + interval);
    co_await timer.async_wait(asio::use_awaitable);
    const sample& next = samples[index % samples.size()];
    const kwire::producer_record record{
        .topic = asked.topic, .key = next.key, .value = next.value, .token = index};
    sent_at[index] = clock_type::now();
    if (!client.try_send(record)) require(co_await client.send(record));
  }
  require(co_await client.flush());
  co_return waits;
}

asio::awaitable<void> run(asio::any_io_executor executor, const pass& asked,
                          const std::vector<sample>& samples) {
  const double started = cpu_seconds();
  kwire::asio_client client(executor, settings_of(asked));
  std::vector<double> numbers;
  if (asked.work == "produce") {
    numbers = co_await produce(client, asked, samples, started);
  } else if (asked.work == "consume") {
    numbers = co_await consume(client, asked, started);
  } else {
    numbers = co_await latency(client, asked, samples);
  }
  require(co_await client.close());
  print_answer(numbers);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: RECORDS_FILE < PASSES");
  const std::vector<sample> samples = read_samples(argv[1]);
  while (const std::optional<pass> asked = next_pass()) {
    asio::io_context io(1);
    asio::co_spawn(io, run(io.get_executor(), *asked, samples),
                   [](const std::exception_ptr& failure) {
                     if (failure) std::rethrow_exception(failure);
                   });
    io.run();
  }
} catch (const std::exception& failure) {
  std::cerr << "kwire_peer: " << failure.what() << '\n';
  return 1;
}
