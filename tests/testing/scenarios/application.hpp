// Takes a scenario's steps with our client. Application.java does the same with Kafka's.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <kwire/consumer/consumer.hpp>
#include <kwire/group/member.hpp>
#include <kwire/network/client_properties.hpp>
#include <kwire/producer/transactional_producer.hpp>
#include <kwire/testing/test_cluster.hpp>

#include "table.hpp"
#include "test_cluster/commands.hpp"

namespace kwire::test {

class scenario_application {
 public:
  scenario_application(const fault_scenario& scenario, std::uint64_t seed)
      : shape_(shape_of(scenario.flags, seed)), settings_(settings_of(scenario.settings)) {
    settings_.network.seed = settings_.producer.seed = settings_.member.seed = seed;
  }

  std::string run(const std::vector<std::string>& steps) {
    if (!steps.at(0).starts_with("create-topic t ")) command("create-topic t 1");
    for (const std::string& step : steps) {
      deadline_ = now() + patience;
      if (!take(step)) return first_error_ ? "stops " + to_string(*first_error_) : "waits";
    }
    return (first_error_ ? "recovers " + to_string(*first_error_) : "delivers") +
           (repeats_ ? ", repeats" : "") + (reorders_ ? ", reorders" : "");
  }

 private:
  static constexpr std::chrono::seconds patience{20};
  static constexpr std::chrono::milliseconds pause{200};
  static constexpr int most_errors = 20;

  /// Each has connections of its own, as in Java.
  template <class Part>
  struct client_with {
    template <class... Arguments>
    explicit client_with(scenario_application& owner, Arguments&&... arguments)
        : network(owner.settings_.network),
          part(network.metadata(), std::forward<Arguments>(arguments)...) {
      owner.cluster_.attach(network);
      network.attach(part);
    }

    network_client network;
    Part part;
  };

  static test_cluster_settings shape_of(const std::vector<std::string>& flags, std::uint64_t seed) {
    test_cluster_settings shape{.brokers = 1, .seed = seed};
    shape.broker_session_timeout_ms = std::chrono::seconds(1);
    shape.broker.groups.group_initial_rebalance_delay_ms = {};
    for (const std::string& flag : flags) {
      const std::vector<std::string> sides = pieces_of(flag, "=");
      const int value = std::stoi(sides.at(1));
      if (sides[0] == "brokers") {
        shape.brokers = value;
      } else if (sides[0] == "transaction-version") {
        shape.broker.transaction_version = static_cast<std::int16_t>(value);
      } else if (sides[0] == "producer-id-expiration-ms") {
        shape.producer_id_expiration_ms = std::chrono::milliseconds(value);
      } else {
        throw std::runtime_error("there is no flag " + flag);
      }
    }
    return shape;
  }

  [[nodiscard]] client_settings settings_of(const std::vector<std::string>& given) const {
    client_properties properties(
        "auto.offset.reset=earliest\n enable.auto.commit=false\n isolation.level=read_committed\n"
        "group.id=g\n");
    properties.set("bootstrap.servers", cluster_.bootstrap_servers());
    for (const std::string& setting : given) properties.set(setting);
    const auto read = read_client_properties(properties, sasl_factory());
    if (!read) throw std::runtime_error(read.error().message());
    return *read;
  }

  [[nodiscard]] time_point now() const { return cluster_.now(); }

  bool take(const std::string& step) {
    const std::vector<std::string> words = pieces_of(step, " ");
    const std::string& verb = words[0];
    if (verb == "send")
      return send(std::stoi(words.at(1)), words.size() > 2 ? std::stoi(words[2]) : 0);
    if (verb == "init") return init(transactor_);
    if (verb == "rival") return init(rival_);
    if (verb == "transact") return transact(words.size() > 1 ? step.substr(verb.size() + 1) : "");
    if (verb == "assign" || verb == "subscribe") return start_reading(verb == "subscribe");
    if (verb == "read") return until([this] { return std::ssize(seen_) == written_; });
    if (verb == "commit") return retry([this] { return commit(); });
    if (verb == "leave") return leave();
    if (verb == "hit")
      return until([this] { return cluster_.pending_faults() == 0; }) && sleep(500);
    if (verb == "sleep") return sleep(std::stoi(words.at(1)));
    command(step);
    return true;
  }

  void command(const std::string& line) {
    const std::string reply = test_server::run_command(cluster_, shape_.brokers, line).text;
    if (!reply.starts_with("ok")) throw std::runtime_error(line + ": " + reply);
  }

  bool send(int count, std::int32_t partition) {
    if (!writer_) writer_.emplace(*this, settings_.producer);
    for (int i = 0; i < count; ++i) unwritten_.insert(written_++);
    return retry([&] {
      for (const int value : std::set(unwritten_)) offer(writer_->part, value, partition);
      return until([this] { return writer_->part.pending() == 0; }) && unwritten_.empty();
    });
  }

  /// Waits for the topic's metadata, as Java's `send` does.
  template <class Producer>
  bool offer(Producer& to, int value, std::int32_t partition) {
    const std::string text = std::to_string(value);
    bool is_accepted = false;
    until([&] {
      const auto sent = to.send({.topic = first_.topic,
                                 .partition = partition,
                                 .timestamp = cluster_.timestamp(),
                                 .value = text,
                                 .token = static_cast<std::uint64_t>(value)},
                                now());
      if (!sent && is_retriable(sent.error().code())) return false;
      is_accepted = check(sent);
      return true;
    });
    return is_accepted;
  }

  bool init(std::optional<client_with<transactional_producer>>& made) {
    producer_settings settings = settings_.producer;
    settings.transactional_id = "x";
    made.emplace(*this, settings);
    return retry([&] {
      return await([&](const auto& done) { made->part.init_transactions(now(), done); });
    });
  }

  bool transact(std::string interruption) {
    transactional_producer& part = transactor_.value().part;
    const int value = written_++;
    return retry([&] {
      const auto abort = [&](const auto& done) { part.abort_transaction(now(), done); };
      if (part.in_transaction() && !await(abort)) return false;
      unwritten_ = {value};
      if (!check(part.begin_transaction()) || !offer(part, value, 0)) return false;
      if (!until([&] { return part.pending() == 0; }) || !unwritten_.empty()) return false;
      if (!interruption.empty()) take(std::exchange(interruption, {}));
      return check(part.send_offsets({{first_, value}}, {.group_id = "g"}, now())) &&
             await([&](const auto& done) { part.commit_transaction(now(), done); });
    });
  }

  bool start_reading(bool is_member) {
    reader_.emplace(*this, settings_.consumer, [this](fetched_records& records) { keep(records); });
    if (!is_member) {
      reader_->part.assign({{first_}});
      return true;
    }
    member_.emplace(reader_->network.metadata(), settings_.member, listener_for(reader_->part));
    reader_->network.attach(*member_);
    return check(member_->subscribe({first_.topic}));
  }

  void keep(fetched_records& records) {
    int& highest = highest_[records.partition().partition];
    for (const record_view& record : records) {
      const int value = std::stoi(std::string(record.value.value_or({})));
      if (!seen_.insert(value).second) {
        repeats_ = true;
      } else if (value < highest) {
        reorders_ = true;
      }
      highest = std::max(highest, value);
    }
  }

  bool commit() {
    const consumer& part = reader_.value().part;
    return part.position(first_) && await([&](const auto& done) {
             const auto accepted = member_.value().commit(part.positions(), now(), done);
             if (!accepted) done(accepted);
           });
  }

  bool leave() {
    if (member_) member_->leave();
    const bool has_left = until([this] { return !member_ || member_->has_left(); });
    member_.reset();
    reader_.reset();
    return has_left;
  }

  bool sleep(int milliseconds) {
    const time_point end = now() + std::chrono::milliseconds(milliseconds);
    deadline_ += std::chrono::milliseconds(milliseconds);
    return until([&] { return now() >= end; });
  }

  /// Calls `start(done)`, and returns whether `done` was given a success in time.
  template <class Start>
  bool await(const Start& start) {
    const auto outcome = std::make_shared<std::optional<bool>>();
    start([this, outcome](const auto& ended) { *outcome = this->check(ended); });
    return until([&] { return outcome->has_value(); }) && outcome->value_or(false);
  }

  bool retry(const std::function<bool()>& attempt) {
    while (!attempt()) {
      const time_point next = now() + pause;
      if (!until([&] { return now() >= next; })) return false;
    }
    return true;
  }

  /// Runs the event loop until it is done, out of time, or plain that errors go on.
  bool until(const std::function<bool()>& is_done) {
    const auto turn = [&] {
      take_news();
      return errors_ >= most_errors || is_done();
    };
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - now());
    return left.count() > 0 && cluster_.run_until(turn, left) && errors_ < most_errors;
  }

  void take_news() {
    const auto on_result = [this](const record_result& each) {
      if (each.error != nullptr) return note(*each.error);
      unwritten_.erase(static_cast<int>(each.token));
    };
    if (writer_) writer_->part.take_results(now(), on_result);
    if (transactor_) transactor_->part.take_results(now(), on_result);
    if (rival_) rival_->part.take_results(now(), on_result);
    if (member_) {
      member_->poll(now());
      member_->take_errors(now(), [this](const client_error& each) { note(each); });
    }
    if (!reader_) return;
    reader_->part.take_errors(now(), [this](const consumer_error& each) {
      note(each.error);
      resume_at_ = now() + pause;
    });
    if (now() < resume_at_) return;
    resume_at_ = never;
    for (const topic_partition& name : reader_->part.assignment()) reader_->part.resume(name);
  }

  template <class Outcome>
  bool check(const Outcome& outcome) {
    if (!outcome) note(outcome.error());
    return static_cast<bool>(outcome);
  }

  void note(const client_error& failure) {
    if (errors_++ > 0) return;
    first_error_ = failure.code();
    cluster_.heal();
  }

  const topic_partition first_{"t", 0};
  test_cluster_settings shape_;
  test_cluster cluster_{shape_};
  client_settings settings_;
  time_point deadline_;
  time_point resume_at_ = never;  // The partitions that an error has paused.
  std::optional<error_code> first_error_;
  int errors_ = 0;
  int written_ = 0;
  std::set<int> unwritten_;
  std::set<int> seen_;
  std::map<std::int32_t, int> highest_;  // By partition.
  bool repeats_ = false;
  bool reorders_ = false;
  std::optional<client_with<producer>> writer_;
  std::optional<client_with<transactional_producer>> transactor_;
  std::optional<client_with<transactional_producer>> rival_;
  std::optional<client_with<consumer>> reader_;
  std::optional<consumer_group_member> member_;
};

}  // namespace kwire::test
