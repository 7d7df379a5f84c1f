// Copies one topic to another with each value in capitals, in a group of any number of instances.
// Usage: kwire-pipeline [--at-least-once] INPUT OUTPUT < client.properties
#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/signal_set.hpp>

#include <kwire/asio/client.hpp>

namespace {

using namespace std::chrono_literals;
using kind = kwire::transaction_error_kind;

kwire::time_point now() {
  return std::chrono::steady_clock::now();
}

template <class Result>
void require(const Result& outcome) {
  if (!outcome) throw std::runtime_error(outcome.error().message());
}

template <class Result>
bool has_failed_as(kind what, const Result& outcome) {
  if (outcome || outcome.error().kind() != what) return false;
  std::cerr << "kwire-pipeline: " << outcome.error() << '\n';
  return true;
}

class pipeline {
 public:
  pipeline(kwire::asio_client& client, std::string input, std::string output)
      : client_(client), input_(std::move(input)), output_(std::move(output)) {}

  /// The work in hand is finished first.
  void stop() { is_stopping_ = true; }

  asio::awaitable<void> run(bool is_exactly_once) {
    require(client_.subscribe({input_}));
    if (is_exactly_once) {
      co_await exactly_once();
    } else {
      co_await at_least_once();
    }
    require(co_await client_.close());
  }

 private:
  asio::awaitable<void> exactly_once() {
    while (!is_stopping_) {
      require(co_await client_.begin_transaction());
      for (const kwire::time_point end = now() + 100ms; now() < end;) {
        const kwire::consumed_records records = co_await next_records(end);
        for (const kwire::consumed_record& record : records) {
          const kwire::producer_record made = transform(record);
          if (client_.try_send(made)) continue;
          const auto sent = co_await client_.send(made);
          if (!sent) break;  // The commit will fail with this error.
        }
      }
      auto ended = co_await client_.commit_transaction();  // With the offsets of those records.
      while (has_failed_as(kind::retriable, ended)) ended = co_await client_.commit_transaction();
      if (has_failed_as(kind::abortable, ended)) ended = co_await client_.abort_transaction();
      require(ended);
    }
  }

  asio::awaitable<void> at_least_once() {
    client_.set_result_handler([this](const kwire::record_result& result) {
      const kwire::partition_offset source = sources_.extract(result.token).mapped();
      if (result.error == nullptr) {
        client_.mark_done(source.partition, source.offset);
      } else {
        stop();  // No commit passes this record, and `close` gives the error.
      }
    });
    for (std::uint64_t token = 0; !is_stopping_;) {
      const kwire::consumed_records records = co_await next_records(now() + 100ms);
      for (const kwire::consumed_record& record : records) {
        kwire::producer_record made = transform(record);
        made.token = ++token;
        sources_[token] = {{input_, record.partition}, record.offset};
        if (!client_.try_send(made)) require(co_await client_.send(made));
      }
    }
    require(co_await client_.flush());
  }

  /// The client goes on after an error that is retriable, such as a lost place in the group.
  asio::awaitable<kwire::consumed_records> next_records(kwire::time_point deadline) {
    const auto records = co_await client_.consume_until(deadline);
    if (records) co_return *records;
    if (client_.fatal_error() || !is_retriable(records.error().code())) require(records);
    std::cerr << "kwire-pipeline: " << records.error() << '\n';
    co_return kwire::consumed_records();
  }

  /// What it returns borrows until the next call.
  kwire::producer_record transform(const kwire::consumed_record& record) {
    kwire::producer_record made{.topic = output_, .key = record.key, .headers = record.headers};
    if (!record.value) return made;
    value_ = *record.value;
    std::ranges::transform(value_, value_.begin(), [](char each) {
      return each >= 'a' && each <= 'z' ? static_cast<char>(each - 'a' + 'A') : each;
    });
    made.value = value_;
    return made;
  }

  kwire::asio_client& client_;
  std::string input_;
  std::string output_;
  std::string value_;
  std::unordered_map<std::uint64_t, kwire::partition_offset> sources_;  // By token.
  bool is_stopping_ = false;
};

kwire::client_settings read_settings(bool is_exactly_once) {
  const std::string properties(std::istreambuf_iterator<char>(std::cin), {});
  const auto read = kwire::read_client_properties(properties);
  require(read);
  kwire::client_settings settings = *read;
  if (settings.member.group_id.empty()) throw std::runtime_error("a group.id is needed");
  settings.member.enable_auto_commit = true;
  settings.consumer.isolation_level = kwire::isolation_level::read_committed;
  settings.consumer.enable_mark_done = !is_exactly_once;
  if (!is_exactly_once) settings.producer.transactional_id.reset();
  return settings;
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> topics(argv + 1, argv + argc);
  const bool is_exactly_once = std::erase(topics, "--at-least-once") == 0;
  if (topics.size() != 2 || topics[0].starts_with("--")) {
    std::cerr << "Usage: kwire-pipeline [--at-least-once] INPUT OUTPUT < client.properties\n";
    return 2;
  }
  asio::io_context io(1);
  kwire::asio_client client(io.get_executor(), read_settings(is_exactly_once));
  pipeline work(client, topics[0], topics[1]);
  asio::signal_set signals(io, SIGINT, SIGTERM);
  signals.async_wait([&](const asio::error_code& /*error*/, int /*signal*/) {
    work.stop();
    signals.clear();  // The next one ends the process.
  });
  asio::co_spawn(io, work.run(is_exactly_once), [&](const std::exception_ptr& failure) {
    if (failure) std::rethrow_exception(failure);
    io.stop();
  });
  io.run();
} catch (const std::exception& failure) {
  std::cerr << "kwire-pipeline: " << failure.what() << '\n';
  return 1;
}
