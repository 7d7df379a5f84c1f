// The messages that the benchmarks work on, and a checksum that reads every field of each.
#pragma once

#include <cstdint>
#include <string>

#include <kwire/messages/fetch.hpp>
#include <kwire/messages/metadata.hpp>
#include <kwire/messages/produce.hpp>
#include <kwire/record/batch_builder.hpp>
#include <kwire/schema/scan.hpp>

#include "row.hpp"

namespace kwire::bench {

/// Adds up numbers, the halves of ids, and the lengths of strings; a null adds nothing.
struct checksum {
  std::uint64_t total = 0;

  template <class... T>
  [[gnu::always_inline]] void add(const T&... values) {
    (add_one(values), ...);
  }

 private:
  template <class T>
  [[gnu::always_inline]] void add_one(const T& value) {
    if constexpr (requires { value.has_value(); }) {
      if (value.has_value()) add_one(*value);
    } else if constexpr (requires { value.size(); }) {
      total += value.size();
    } else if constexpr (std::is_same_v<T, uuid>) {
      add(value.high, value.low);
    } else {
      total += static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
    }
  }
};

inline uuid topic_id(int topic) {
  return {0x0123456789abcdef + topic, 0x7edcba9876543210 - topic};
}

/// 12 brokers, and topics of 10 partitions with 3 replicas.
struct metadata_work {
  using message = metadata_response;
  static constexpr const char* name = "metadata";
  static constexpr api_version version{12};

  static message without_topics() {
    message response{.cluster_id = "MkU3OEVBNTcwNTJENDM2Qk", .controller_id = 1};
    for (int id = 0; id < 12; ++id) {
      response.brokers.push_back({.node_id = id,
                                  .host = "broker-" + std::to_string(id) + ".kafka.example",
                                  .port = 9092,
                                  .rack = "rack-" + std::to_string(id % 3)});
    }
    return response;
  }

  static message make(int scale) {
    message response = without_topics();
    for (int t = 0; t < 1000 * scale; ++t) {
      metadata_response_topic topic{.name = "orders-topic-" + std::to_string(t),
                                    .topic_id = topic_id(t)};
      for (int p = 0; p < 10; ++p) {
        const std::vector<std::int32_t> replicas{(t + p) % 12, (t + p + 1) % 12, (t + p + 2) % 12};
        topic.partitions.push_back({.partition_index = p,
                                    .leader_id = replicas[0],
                                    .leader_epoch = t % 7,
                                    .replica_nodes = replicas,
                                    .isr_nodes = replicas});
      }
      response.topics.push_back(std::move(topic));
    }
    return response;
  }

  /// Names of 5 to 55 bytes, 1 to 50 partitions, 1 to 3 replicas, and a fifth of the ISRs short.
  static message make_uneven(int scale) {
    dice random;
    message response = without_topics();
    for (int t = 0; t < 1000 * scale; ++t) {
      metadata_response_topic topic{.name = random.letters(5, 55), .topic_id = topic_id(t)};
      const int partitions = random.between(1, 50);
      const int replicas = random.between(1, 3);
      for (int p = 0; p < partitions; ++p) {
        metadata_response_partition& partition = topic.partitions.emplace_back();
        partition.partition_index = p;
        partition.leader_id = random.between(0, 11);
        partition.leader_epoch = random.between(0, 300);
        for (int r = 0; r < replicas; ++r)
          partition.replica_nodes.push_back((partition.leader_id + r) % 12);
        partition.isr_nodes = partition.replica_nodes;
        if (random.one_in(5)) partition.isr_nodes.pop_back();
      }
      response.topics.push_back(std::move(topic));
    }
    return response;
  }

  template <class Form>
  static std::uint64_t read(const basic_metadata_response<Form>& response) {
    checksum sum;
    sum.add(response.throttle_time_ms, response.cluster_id, response.controller_id);
    for (const auto& broker : response.brokers)
      sum.add(broker.node_id, broker.host, broker.port, broker.rack);
    for (const auto& topic : response.topics) {
      sum.add(topic.error_code, topic.name, topic.topic_id, topic.is_internal,
              topic.topic_authorized_operations);
      for (const auto& partition : topic.partitions) {
        sum.add(partition.error_code, partition.partition_index, partition.leader_id,
                partition.leader_epoch);
        for (const std::int32_t node : partition.replica_nodes) sum.add(node);
        for (const std::int32_t node : partition.isr_nodes) sum.add(node);
        for (const std::int32_t node : partition.offline_replicas) sum.add(node);
      }
    }
    return sum.total;
  }

  static std::uint64_t read_in_one_pass(bytes_view bytes, api_version at_version) {
    checksum sum;
    const auto outcome = scan<message>(
        bytes, at_version,
        [&](const metadata_response_broker_view& broker) {
          sum.add(broker.node_id, broker.host, broker.port, broker.rack);
        },
        [&](const metadata_response_partition_view& partition) {
          sum.add(partition.error_code, partition.partition_index, partition.leader_id,
                  partition.leader_epoch);
          for (const std::int32_t node : partition.replica_nodes) sum.add(node);
          for (const std::int32_t node : partition.isr_nodes) sum.add(node);
          for (const std::int32_t node : partition.offline_replicas) sum.add(node);
        },
        [&](const metadata_response_topic_view& topic) {
          sum.add(topic.error_code, topic.name, topic.topic_id, topic.is_internal,
                  topic.topic_authorized_operations);
        },
        [&](const metadata_response_view& response) {
          sum.add(response.throttle_time_ms, response.cluster_id, response.controller_id);
        });
    return outcome ? sum.total : 0;
  }
};

/// Topics of 10 partitions.
struct fetch_work {
  using message = fetch_request;
  static constexpr const char* name = "fetch";
  static constexpr api_version version{15};

  static message make(int scale) {
    message request{.max_wait_ms = 500,
                    .min_bytes = 1,
                    .max_bytes = 52428800,
                    .session_id = 77,
                    .session_epoch = 3,
                    .rack_id = "rack-1"};
    for (int t = 0; t < 100 * scale; ++t) {
      fetch_request_topic topic{.topic_id = topic_id(t)};
      for (int p = 0; p < 10; ++p) {
        topic.partitions.push_back({.partition = p,
                                    .current_leader_epoch = t % 7,
                                    .fetch_offset = std::int64_t{1000003} * t + p,
                                    .last_fetched_epoch = t % 5,
                                    .log_start_offset = t,
                                    .partition_max_bytes = 1048576});
      }
      request.topics.push_back(std::move(topic));
    }
    return request;
  }

  template <class Form>
  static std::uint64_t read(const basic_fetch_request<Form>& request) {
    checksum sum;
    sum.add(request.max_wait_ms, request.min_bytes, request.max_bytes, request.isolation_level,
            request.session_id, request.session_epoch, request.rack_id);
    for (const auto& topic : request.topics) {
      sum.add(topic.topic_id);
      for (const auto& partition : topic.partitions) {
        sum.add(partition.partition, partition.current_leader_epoch, partition.fetch_offset,
                partition.last_fetched_epoch, partition.log_start_offset,
                partition.partition_max_bytes);
      }
    }
    for (const auto& topic : request.forgotten_topics_data) {
      sum.add(topic.topic_id);
      for (const std::int32_t partition : topic.partitions) sum.add(partition);
    }
    return sum.total;
  }

  static std::uint64_t read_in_one_pass(bytes_view bytes, api_version at_version) {
    checksum sum;
    const auto outcome = scan<message>(
        bytes, at_version,
        [&](const fetch_request_partition_view& partition) {
          sum.add(partition.partition, partition.current_leader_epoch, partition.fetch_offset,
                  partition.last_fetched_epoch, partition.log_start_offset,
                  partition.partition_max_bytes);
        },
        [&](const fetch_request_topic_view& topic) { sum.add(topic.topic_id); },
        [&](const fetch_request_forgotten_topic_view& topic) {
          sum.add(topic.topic_id);
          for (const std::int32_t partition : topic.partitions) sum.add(partition);
        },
        [&](const fetch_request_view& request) {
          sum.add(request.max_wait_ms, request.min_bytes, request.max_bytes,
                  request.isolation_level, request.session_id, request.session_epoch,
                  request.rack_id);
        });
    return outcome ? sum.total : 0;
  }
};

/// One batch of one record for each partition. The batch is not opened.
struct produce_work {
  using message = produce_request;
  static constexpr const char* name = "produce";
  static constexpr api_version version{9};

  static message make(int scale) {
    const std::string key(16, 'k');
    const std::string value(100, 'v');
    byte_buffer batch;
    batch_builder builder(batch);
    builder.append({.timestamp = 1700000000000, .key = key, .value = value});
    builder.finish().value();
    produce_request_topic topic{.name = "orders-topic-0"};
    for (int p = 0; p < scale; ++p)
      topic.partition_data.push_back({.index = p, .records = std::string(batch.view())});
    return {.acks = -1, .timeout_ms = 30000, .topic_data = {topic}};
  }

  template <class Form>
  static std::uint64_t read(const basic_produce_request<Form>& request) {
    checksum sum;
    sum.add(request.transactional_id, request.acks, request.timeout_ms);
    for (const auto& topic : request.topic_data) {
      sum.add(topic.name);
      for (const auto& partition : topic.partition_data)
        sum.add(partition.index, partition.records);
    }
    return sum.total;
  }

  static std::uint64_t read_in_one_pass(bytes_view bytes, api_version at_version) {
    checksum sum;
    const auto outcome = scan<message>(
        bytes, at_version,
        [&](const produce_request_partition_view& partition) {
          sum.add(partition.index, partition.records);
        },
        [&](const produce_request_topic_view& topic) { sum.add(topic.name); },
        [&](const produce_request_view& request) {
          sum.add(request.transactional_id, request.acks, request.timeout_ms);
        });
    return outcome ? sum.total : 0;
  }
};

}  // namespace kwire::bench
