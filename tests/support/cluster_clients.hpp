// Producers and group members on a test cluster, which write down all that happens to them.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <kwire/consumer/consumer.hpp>
#include <kwire/group/member.hpp>
#include <kwire/producer/producer.hpp>
#include <kwire/testing/test_cluster.hpp>

namespace kwire::test {

/// A network client that is attached to a cluster.
struct cluster_client {
  explicit cluster_client(test_cluster& to, std::uint64_t seed = 0)
      : cluster(to),
        network({.bootstrap_servers = to.bootstrap_servers(), .seed = seed}),
        node(to.attach(network)) {}

  test_cluster& cluster;
  network_client network;
  std::int32_t node;
};

/// Its records' values are their numbers, from 0.
struct cluster_producer : cluster_client {
  struct outcome {
    std::int32_t partition = -1;
    std::int64_t offset = -1;
    error_code code = error_code::none;
    bool may_be_written = false;
  };

  cluster_producer(test_cluster& to, std::string name, const producer_settings& settings = {})
      : cluster_client(to, settings.seed),
        topic(std::move(name)),
        sender(network.metadata(), settings) {
    network.attach(sender);
  }

  void turn() {
    const time_point now = cluster.now();
    while (sent < wanted) {
      const std::string value = std::to_string(sent);
      const auto accepted = sender.send({.topic = topic,
                                         .timestamp = cluster.timestamp() - age_ms,
                                         .key = value,
                                         .value = value,
                                         .token = sent},
                                        now);
      if (!accepted && is_retriable(accepted.error().code())) break;
      if (!accepted) outcomes[sent].code = accepted.error().code();
      ++sent;
    }
    sender.take_results(now, [this](const record_result& each) {
      const error_code code = each.error == nullptr ? error_code::none : each.error->code();
      outcomes[each.token] = {each.partition, each.offset, code, each.may_be_written};
    });
  }

  [[nodiscard]] bool is_done() const { return outcomes.size() == wanted; }

  /// Sends more records, and runs the cluster until each has its outcome.
  [[nodiscard]] bool produce(std::uint64_t count) {
    wanted += count;
    return cluster.run_until([this] {
      turn();
      return is_done();
    });
  }

  [[nodiscard]] std::size_t successes() const {
    return static_cast<std::size_t>(std::ranges::count_if(
        outcomes, [](const auto& each) { return each.second.code == error_code::none; }));
  }

  std::string topic;
  producer sender;
  std::uint64_t wanted = 0;
  std::uint64_t sent = 0;
  std::int64_t age_ms = 0;  ///< How old its records' timestamps are.
  std::map<std::uint64_t, outcome> outcomes;
};

struct cluster_member : cluster_client {
  cluster_member(test_cluster& to, const std::string& topic, const member_settings& settings,
                 const consumer_settings& fetching = {.auto_offset_reset = offset_reset::earliest})
      : cluster_client(to, settings.seed),
        reader(network.metadata(), fetching, [this](fetched_records& records) { keep(records); }),
        member(network.metadata(), settings, listener_for(reader)) {
    network.attach(reader);
    network.attach(member);
    member.subscribe({topic}).value();
  }

  void keep(fetched_records& records) {
    for (const record_view& record : records) {
      values[records.partition().partition].emplace_back(record.value.value_or({}));
      ++count;
    }
  }

  void turn() {
    const time_point now = cluster.now();
    member.poll(now);
    member.take_errors(now, [this](const client_error& each) { errors.push_back(each); });
    reader.take_errors(now, [this](const auto& each) { errors.push_back(each.error); });
  }

  consumer reader;
  consumer_group_member member;
  std::map<std::int32_t, std::vector<std::string>> values;  ///< By partition, as they came.
  std::size_t count = 0;
  std::vector<client_error> errors;
};

}  // namespace kwire::test
