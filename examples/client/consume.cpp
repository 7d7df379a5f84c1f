// `kwire-client consume`: prints each record's value as a line, alone or as a member of a group.
#include <algorithm>
#include <csignal>
#include <iostream>
#include <string>

#include <asio/signal_set.hpp>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/consumer/consumer.hpp>
#include <kwire/group/member.hpp>

#include "commands.hpp"
#include "program.hpp"

namespace client {
namespace {

using std::chrono::steady_clock;

/// The broker may hold a request for `wait` before its timeout starts to count.
network_options allowing_for(network_options network, std::chrono::milliseconds wait) {
  network.request_timeout += wait;
  return network;
}

class consume_command {
 public:
  consume_command(const network_options& network, const consume_options& options)
      : options_(options),
        left_(options.count),
        consumer_(
            cache_, options.settings, [this](auto& records) { on_records(records); }, codecs_),
        fetch_pool_(io_, allowing_for(network, options.settings.fetch_max_wait_ms), cache_,
                    kwire::consumer::apis, handlers_for(consumer_)) {
    signals_.async_wait([this](asio::error_code /*error*/, int /*signal*/) {
      signals_.clear();  // A second signal does not wait for the commit.
      left_ = 0;
    });
    if (!options.member.group_id.empty()) join_group(network);
  }

  int run() {
    while (true) {
      write_output();  // Before the member's poll, so that nothing is committed but not printed.
      const kwire::time_point now = steady_clock::now();  // The writing may have blocked.
      check_topic(now);
      if (left_ > 0) consumer_.take_errors(now, [this](const auto& each) { on_error(each.error); });
      if (member_) {
        take_group_turn(now);
      } else {
        assign_new_partitions();
      }
      if (left_ == 0 && (!member_ || member_->has_left())) return status_;

      kwire::time_point deadline = kwire::never;
      if (left_ > 0) fetch_pool_.serve(consumer_, now);
      if (member_) {
        group_pool_->serve(*member_, now);
        deadline = std::min(group_pool_->flush(now), member_->next_deadline());
      }
      fetch_pool_.refresh_metadata(now);
      deadline = std::min(deadline, fetch_pool_.flush(now));
      if (left_ > 0) deadline = std::min(deadline, consumer_.next_deadline());
      wait_for_events(io_, deadline);
    }
  }

 private:
  /// An interceptor goes here: it sees each record before the program does.
  void on_records(kwire::fetched_records& records) {
    // A record that is taken counts as consumed, so take none beyond the count.
    for (; left_ > 0; --left_) {
      const std::optional<kwire::record_view> record = records.next();
      if (!record) return;
      deserialize(records.partition(), *record);
      if (output_.size() >= 64 << 10) write_output();
    }
  }

  /// A deserializer goes here: from the bytes of a key and a value to the program's own type.
  void deserialize(const kwire::topic_partition& source, const kwire::record_view& record) {
    if (options_.prints_offsets) {
      output_.append(std::to_string(source.partition) + ' ' + std::to_string(record.offset) + ' ');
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

  /// After a timeout the parts keep trying. Anything else ends the run.
  void on_error(const kwire::client_error& failure) {
    std::cerr << "kwire-client: " << failure << '\n';
    if (failure.code() == kwire::error_code::request_timed_out) return;
    status_ = 1;
    left_ = 0;
  }

  /// A topic that is missing may be on its way, so that is worth only a warning, after a while.
  void check_topic(kwire::time_point now) {
    if (left_ == 0 || topic_.error_code == kwire::error_code::none) return;
    const kwire::client_error failure(topic_.error_code,
                                      "the cluster lists no partitions of topic " + topic_.name);
    if (!is_retriable(failure.code())) return on_error(failure);
    if (now < warn_at_) return;
    warn_at_ = kwire::never;
    std::cerr << "kwire-client: still waiting: " << failure << '\n';
  }

  void assign_new_partitions() {
    const bool has_grown = assigned_ > 0;
    for (; std::cmp_less(assigned_, topic_.partitions.size()); ++assigned_) {
      const kwire::topic_partition name{topic_.name, assigned_};
      consumer_.assign({{name}});
      if (has_grown) consumer_.seek_to_beginning(name);
    }
  }

  void join_group(const network_options& network) {
    kwire::rebalance_listener listener = kwire::listener_for(consumer_);
    if (options_.prints_rebalances) {
      announce("assigned", listener.on_assigned);
      announce("revoked", listener.on_revoked);
      announce("lost", listener.on_lost);
    }
    member_.emplace(cache_, options_.member, std::move(listener));
    if (const auto subscribed = member_->subscribe({options_.topic}); !subscribed) {
      on_error(subscribed.error());
    }
    // Connections of its own, so that a fetch and a JoinGroup never wait for each other.
    group_pool_.emplace(io_, allowing_for(network, options_.member.max_poll_interval_ms), cache_,
                        kwire::consumer_group_member::apis, handlers_for(*member_));
  }

  template <class Partition>
  static void announce(const char* event,
                       std::function<void(const std::vector<Partition>&)>& callback) {
    callback = [event, next = std::move(callback)](const std::vector<Partition>& partitions) {
      std::string line = event;
      for (const Partition& each : partitions) line += ' ' + to_string(name_of(each));
      std::cerr << line + '\n';
      next(partitions);
    };
  }
  static kwire::topic_partition name_of(const kwire::topic_partition& name) { return name; }
  static kwire::topic_partition name_of(const kwire::partition_offset& at) { return at.partition; }

  void take_group_turn(kwire::time_point now) {
    if (left_ == 0 && !std::exchange(is_leaving_, true)) member_->leave();
    member_->poll(now);
    member_->take_errors(now, [this](const kwire::client_error& failure) {
      std::cerr << "kwire-client: " << failure << '\n';
      if (is_leaving_) status_ = 1;  // The last offsets may not be stored.
    });
    if (!member_->fatal_error()) return;
    status_ = member_->fatal_error()->code() == kwire::error_code::invalid_config ? 2 : 1;
    left_ = 0;
  }

  const consume_options& options_;
  std::uint64_t left_;  // How many more records to print. At 0 the run ends.
  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGINT, SIGTERM};
  kwire::all_codecs codecs_;
  kwire::metadata_cache cache_;
  const kwire::topic_info& topic_ = cache_.add_topic(options_.topic);
  kwire::consumer consumer_;
  connection_pool fetch_pool_;
  std::optional<kwire::consumer_group_member> member_;
  std::optional<connection_pool> group_pool_;

  kwire::byte_buffer output_;
  kwire::time_point warn_at_ = steady_clock::now() + std::chrono::seconds(5);
  std::int32_t assigned_ = 0;
  bool is_leaving_ = false;
  int status_ = 0;
};

}  // namespace

int consume(const network_options& network, const consume_options& options) {
  return consume_command(network, options).run();
}

}  // namespace client
