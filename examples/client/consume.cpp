// `kwire-client consume`: prints each record's value as a line, alone or as a member of a group.
#include <algorithm>
#include <chrono>
#include <csignal>
#include <iostream>
#include <string>

#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/consumer/consumer.hpp>

#include "cluster_link.hpp"
#include "commands.hpp"
#include "program.hpp"

namespace client {
namespace {

class consume_command {
 public:
  consume_command(const kwire::client_settings& settings, const consume_options& options)
      : options_(options), link_("kwire-client", settings, codecs_) {
    signals_.async_wait([this](const asio::error_code& /*error*/, int /*signal*/) {
      signals_.clear();  // A second signal does not wait for the commit.
      kafka_.close([](const auto& /*outcome*/) {});
    });
    topic_timer_.async_wait([this](const asio::error_code& /*error*/) { warn_of_missing_topic(); });
    if (!options.prints_rebalances) return;
    kafka_.set_rebalance_listener({
        .on_assigned = [](const auto& starts) { announce("assigned", starts); },
        .on_revoked = [](const auto& partitions) { announce("revoked", partitions); },
        .on_lost = [](const auto& partitions) { announce("lost", partitions); },
    });
  }

  int run() { return link_.can_settings_work() ? link_.run(print_and_close()) : 2; }

 private:
  asio::awaitable<int> print_and_close() {
    const bool has_printed_all = co_await print_records();
    const auto closed = co_await kafka_.close();
    if (!closed && closed.error() != last_error_) link_.complain(closed.error());
    co_return has_printed_all&& closed ? 0 : 1;
  }

  /// Records are printed before the next `consume`, so nothing is committed but not printed.
  asio::awaitable<bool> print_records() {
    if (const auto subscribed = kafka_.subscribe({options_.topic}); !subscribed) {
      link_.complain(subscribed.error());
      co_return false;
    }
    for (std::uint64_t left = options_.count; left > 0;) {
      // A record that is taken counts as consumed, so take none beyond the count.
      const auto most = static_cast<std::size_t>(std::min<std::uint64_t>(left, SIZE_MAX));
      const auto records = co_await kafka_.consume(most);
      if (records) {
        print(*records);
        left -= records->size();
        continue;
      }
      if (records.error().local() == kwire::local_error::cancelled) break;
      last_error_ = records.error();
      link_.complain(records.error());
      if (ends_the_run(records.error())) co_return false;
    }
    co_return true;
  }

  /// An interceptor goes here: it sees each record before the program does.
  void print(const kwire::consumed_records& records) {
    for (const kwire::consumed_record& record : records) {
      deserialize(record);
      if (output_.size() >= 64 << 10) write_output();
    }
    write_output();
  }

  /// A deserializer goes here: from the bytes of a key and a value to the program's own type.
  void deserialize(const kwire::consumed_record& record) {
    if (options_.prints_offsets) {
      output_.append(std::to_string(record.partition) + ' ' + std::to_string(record.offset) + ' ');
    }
    if (options_.key_separator) {
      output_.append(record.key.value_or({}));
      output_.append({&*options_.key_separator, 1});
    }
    output_.append(record.value.value_or({}));
    output_.append("\n");
  }

  void write_output() {
    std::cout << output_.view();
    flush_output();
    output_.clear();
  }

  /// After a timeout or a failed commit, the client keeps trying.
  [[nodiscard]] bool ends_the_run(const kwire::client_error& failure) const {
    const auto is_stopped = [&](const auto& name) { return kafka_.consumer().is_paused(name); };
    if (kafka_.fatal_error() || std::ranges::any_of(kafka_.assignment(), is_stopped)) return true;
    if (is_retriable(failure.code())) return false;
    const auto& obstacle = kafka_.network().metadata().last_failure();
    return failure.code() == topic_error() || (obstacle && obstacle->code() == failure.code());
  }

  [[nodiscard]] kwire::error_code topic_error() const {
    const kwire::topic_info* topic = kafka_.network().metadata().find_topic(options_.topic);
    return topic == nullptr ? kwire::error_code::none : topic->error_code;
  }

  /// A topic that is missing may be on its way, so that is worth only a warning.
  void warn_of_missing_topic() const {
    if (topic_error() == kwire::error_code::none) return;
    const std::string cause = "the cluster lists no partitions of topic " + options_.topic;
    link_.complain("still waiting: ", kwire::client_error(topic_error(), cause));
  }

  template <class Partition>
  static void announce(std::string line, const std::vector<Partition>& partitions) {
    for (const Partition& each : partitions) line += ' ' + to_string(name_of(each));
    std::cerr << line + '\n';
  }
  static kwire::topic_partition name_of(const kwire::topic_partition& name) { return name; }
  static kwire::topic_partition name_of(const kwire::partition_offset& at) { return at.partition; }

  const consume_options& options_;
  kwire::all_codecs codecs_;
  cluster_link link_;
  kwire::asio_client& kafka_ = link_.kafka();
  asio::signal_set signals_{link_.io(), SIGINT, SIGTERM};
  asio::steady_timer topic_timer_{link_.io(), std::chrono::seconds(5)};
  kwire::byte_buffer output_;
  std::optional<kwire::client_error> last_error_;
};

}  // namespace

int consume(const kwire::client_settings& settings, const consume_options& options) {
  // The file may be a producer's too, and with its id only transactions would commit.
  kwire::client_settings own = settings;
  own.producer.transactional_id.reset();
  return consume_command(own, options).run();
}

}  // namespace client
