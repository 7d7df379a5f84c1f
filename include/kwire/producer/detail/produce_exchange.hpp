// One Produce request, from the batches that go into it to what its response says of each.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/messages/produce.hpp>
#include <kwire/producer/detail/queue_table.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The arrays that a request's view borrows. They are reused from one request to the next.
struct produce_arrays {
  std::vector<produce_request_topic_view> topics;
  std::vector<produce_request_partition_view> partitions;
};

class produce_exchange {
 public:
  explicit produce_exchange(time_point timeout_at) noexcept : timeout_at_(timeout_at) {}

  [[nodiscard]] time_point timeout_at() const noexcept { return timeout_at_; }

  void extend_timeout(std::chrono::milliseconds more) noexcept {
    timeout_at_ = later(timeout_at_, more);
  }

  /// Takes the next batch of each queue, and fills `arrays`. The queues are in order of name.
  result<> start(std::span<partition_queue* const> queues, produce_arrays& arrays) {
    arrays.topics.clear();
    arrays.partitions.clear();
    arrays.partitions.reserve(queues.size());  // Topics point into it.
    parts_.reserve(queues.size());
    std::size_t topic_start = 0;
    for (partition_queue* queue : queues) {
      const auto sent = queue->send();
      if (!sent) return sent.error();
      const topic_lease& topic = queue->topic();
      if (arrays.topics.empty() || arrays.topics.back().name != topic->name) {
        arrays.topics.push_back({.name = topic->name, .topic_id = topic->id});
        topic_start = arrays.partitions.size();
        topics_.push_back({topic->id, topic_start, 0});
      }
      arrays.partitions.push_back({.index = queue->partition(), .records = sent->bytes});
      arrays.topics.back().partition_data = std::span(arrays.partitions).subspan(topic_start);
      parts_.push_back({queue, sent->id});
      ++topics_.back().count;
    }
    sort_by(topics_, &topic_parts::id);
    return {};
  }

  /// Gives each batch that `response` names its outcome, and `cache` the leaders that it names.
  /// `on_code` sees each batch's error code. Repeats, and entries for no batch, are passed over.
  template <class Form, class OnCode>
  void read(const basic_produce_response<Form>& response, metadata_cache& cache, time_point now,
            const OnCode& on_code) {
    for (const auto& node : response.node_endpoints) {
      broker_info broker{node.node_id, std::string(node.host), node.port};
      if (node.rack) broker.rack.emplace(*node.rack);
      cache.on_broker_hint(std::move(broker));
    }
    for (const auto& topic : response.responses) {
      const std::span<part> sent = parts_of(topic.name, topic.topic_id);
      for (const auto& answer : topic.partition_responses) {
        const auto partition_of = [](const part& each) { return each.queue->partition(); };
        const auto found = lower_bound_by(sent, answer.index, partition_of);
        if (found == sent.end() || partition_of(*found) != answer.index) continue;
        if (std::exchange(found->is_answered, true)) continue;

        on_code(answer.error_code);
        const std::string& name = found->queue->topic()->name;
        if (is_retriable(answer.error_code)) {
          const auto& leader = answer.current_leader;
          cache.on_leader_hint(name, answer.index, leader.leader_id, leader.leader_epoch);
          cache.request_refresh();
        }
        found->queue->on_outcome(found->attempt_id, outcome_of(answer, name), now);
      }
    }
  }

  [[nodiscard]] bool is_answered() const noexcept { return all_of(parts_, &part::is_answered); }

  /// Gives this outcome to every batch that has none yet.
  void finish(const attempt_outcome& outcome, time_point now) {
    for (part& each : parts_) {
      if (std::exchange(each.is_answered, true)) continue;
      each.queue->on_outcome(each.attempt_id, outcome, now);
    }
  }

  /// Call it after the queues have changed.
  void refile_in(queue_table& table) const {
    for (const part& each : parts_) table.refile(*each.queue);
  }

 private:
  struct part {
    partition_queue* queue;
    std::uint64_t attempt_id;
    bool is_answered = false;
  };

  /// The parts of one topic, which are side by side.
  struct topic_parts {
    uuid id;  // As it was sent: the topic may have been created anew since.
    std::size_t first;
    std::size_t count;
  };

  /// From v13 a response has ids in place of names.
  std::span<part> parts_of(std::string_view name, uuid id) {
    if (!name.empty()) {
      const auto topic_of = [](const part& each) {
        return std::string_view(each.queue->topic()->name);
      };
      const auto is_named = [&](const part& each) { return topic_of(each) == name; };
      const auto first = lower_bound_by(parts_, name, topic_of);
      return {first, std::partition_point(first, parts_.end(), is_named)};
    }
    const auto found = lower_bound_by(topics_, id, &topic_parts::id);
    if (id.is_zero() || found == topics_.end() || found->id != id) return {};
    return std::span(parts_).subspan(found->first, found->count);
  }

  template <class Form>
  static attempt_outcome outcome_of(const basic_produce_response_partition<Form>& answer,
                                    const std::string& topic) {
    if (answer.error_code == error_code::none) {
      return {.base_offset = answer.base_offset, .log_append_time = answer.log_append_time_ms};
    }
    // The batch is in the log already, but the broker no longer knows where.
    if (answer.error_code == error_code::duplicate_sequence_number) return {};

    const auto failure = [&](const std::string& subject, const auto& words) {
      return request_failed(api_key::produce, answer.error_code, subject, text_of(words));
    };
    const std::string name = to_string(topic_partition{topic, answer.index});
    attempt_outcome outcome{.error = failure(name, answer.error_message)};
    for (const auto& blamed : answer.record_errors) {
      outcome.record_errors.emplace(
          static_cast<std::size_t>(blamed.batch_index),
          failure("this record of " + name, blamed.batch_index_error_message));
    }
    return outcome;
  }

  std::vector<part> parts_;
  std::vector<topic_parts> topics_;  // In order of id.
  time_point timeout_at_;
};

}  // namespace KWIRE_NAMESPACE::detail
