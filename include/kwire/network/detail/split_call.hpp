// A request over many partitions: split by their leaders, and merged into one response.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/network/detail/request_router.hpp>

namespace KWIRE_NAMESPACE::detail {

constexpr bool can_split_by_leader(api_key key) noexcept {
  return key == api_key::list_offsets || key == api_key::delete_records ||
         key == api_key::describe_producers || key == api_key::offset_for_leader_epoch ||
         key == api_key::fetch || key == api_key::produce;
}

// These APIs have one shape, but each has its own names for the parts.

template <class Message>
constexpr auto& topics_in(Message& message) noexcept {
  if constexpr (requires { message.topics; }) {
    return message.topics;
  } else if constexpr (requires { message.topic_data; }) {
    return message.topic_data;
  } else {
    return message.responses;
  }
}

template <class Topic>
constexpr auto& name_in(Topic& topic) noexcept {
  if constexpr (requires { topic.name; }) {
    return topic.name;
  } else {
    return topic.topic;
  }
}

template <class Topic>
constexpr auto& partitions_in(Topic& topic) noexcept {
  if constexpr (requires { topic.partitions; }) {
    return topic.partitions;
  } else if constexpr (requires { topic.partition_indexes; }) {
    return topic.partition_indexes;
  } else if constexpr (requires { topic.partition_data; }) {
    return topic.partition_data;
  } else {
    return topic.partition_responses;
  }
}

template <class Partition>
constexpr auto& index_in(Partition& partition) noexcept {
  if constexpr (std::integral<Partition>) {
    return partition;
  } else if constexpr (requires { partition.partition_index; }) {
    return partition.partition_index;
  } else if constexpr (requires { partition.partition; }) {
    return partition.partition;
  } else {
    return partition.index;
  }
}

template <class Message>
using partition_in = typename std::remove_cvref_t<decltype(partitions_in(
    topics_in(std::declval<Message&>()).front()))>::value_type;

template <class Message>
void add_partition(Message& message, const std::string& topic, partition_in<Message> partition) {
  auto& topics = topics_in(message);
  if (topics.empty() || name_in(topics.back()) != topic) name_in(topics.emplace_back()) = topic;
  partitions_in(topics.back()).push_back(std::move(partition));
}

/// The response has one entry for each partition, in order of topic and number. A partition for
/// which no leader has answered gets an error code of its own, as it would from a broker.
template <class Request>
class split_call final : public composite_call {
 public:
  split_call(Request request, response_callback<Request> on_done, const request_options& how)
      : composite_call(key_of<Request>, {}, how), on_done_(std::move(on_done)) {
    is_composite = true;
    // From v13 on these name topics by id.
    if (key == api_key::fetch || key == api_key::produce) {
      options.versions = intersect(options.versions, {0, 12});
    }
    for (auto& topic : std::exchange(topics_in(request), {})) {
      for (auto& partition : partitions_in(topic)) {
        const topic_partition name{name_in(topic), index_in(partition)};
        if (!entries_.emplace(name, entry{std::move(partition)}).second) repeated_ = name;
      }
    }
    common_ = std::move(request);
  }

  void start(request_router& router) override {
    if (repeated_) {
      return router.fail(*this, {error_code::invalid_request,
                                 to_string(key) + " names " + to_string(*repeated_) + " twice",
                                 local_error::bad_argument});
    }
    std::vector<std::string> topics;
    for (const auto& [name, each] : entries_) {
      const bool is_named = !topics.empty() && topics.back() == name.topic;
      if (!each.is_final && !is_named) topics.push_back(name.topic);
    }
    if (topics.empty()) return end_round(router);
    router.describe(*this, topics, [this, &router](const metadata_response& answer) {
      send_to_leaders(router, leader_table(answer));
    });
  }

  /// What has been learnt of some partitions is not lost because others have failed.
  void fail(const client_error& reason) override {
    const auto has_answer = [](const auto& each) { return each.second.answer.has_value(); };
    if (reason.local() == local_error::cancelled || !any_of(entries_, has_answer)) {
      return on_done_(reason);
    }
    deliver(reason.code());
  }

 private:
  using response = response_to<Request>;
  using answer_type = partition_in<response>;

  struct entry {
    partition_in<Request> asked;
    std::optional<answer_type> answer = {};
    std::int32_t asked_broker = -1;
    bool is_final = false;
  };

  static answer_type failed_answer(const topic_partition& name, error_code code) {
    answer_type answer;
    index_in(answer) = name.partition;
    answer.error_code = code;
    return answer;
  }

  void send_to_leaders(request_router& router, const leader_table& leaders) {
    std::map<std::int32_t, Request> requests;
    for (auto& [name, each] : entries_) {
      if (each.is_final) continue;
      const leader_or_error found = leaders.find(name);
      each.asked_broker = found.leader;
      if (found.leader >= 0) {
        add_partition(requests.try_emplace(found.leader, common_).first->second, name.topic,
                      each.asked);
      } else {
        each.answer = failed_answer(name, found.code);
        each.is_final = !is_leader_unsettled(found.code);
      }
    }
    awaited_ = requests.size();
    is_in_flight = !requests.empty();
    for (auto& [broker, request] : requests) send_to(router, broker, std::move(request));
    if (requests.empty()) end_round(router);
  }

  void send_to(request_router& router, std::int32_t broker, Request request) {
    std::vector<topic_partition> asked;
    for (const auto& topic : topics_in(request)) {
      for (const auto& each : partitions_in(topic))
        asked.push_back({name_in(topic), index_in(each)});
    }
    const auto on_done = [this, &router, broker, asked](result<response, client_error> answer) {
      if (!answer && is_refusal(answer.error())) {
        refusal_ = answer.error();
      } else {
        if (answer) take_answers(broker, *answer);
        for (const topic_partition& name : asked) take_silence(name, answer);
      }
      if (--awaited_ == 0) end_round(router);
    };
    const auto step = std::make_shared<typed_call<Request>>(to_broker(broker), std::move(request),
                                                            on_done, options);
    step->is_step_to_leader = true;
    router.submit_step(*this, step);
  }

  void take_answers(std::int32_t broker, response& answers) {
    for (auto& topic : topics_in(answers)) {
      for (answer_type& answer : partitions_in(topic)) {
        const auto found = entries_.find({name_in(topic), index_in(answer)});
        if (found == entries_.end() || found->second.asked_broker != broker) continue;
        entry& each = found->second;
        each.asked_broker = -1;
        each.is_final = !is_repeatable(key) || !is_leader_unsettled(answer.error_code);
        each.answer = std::move(answer);
      }
    }
  }

  /// For a partition that was in a request, if the response had no entry for it, or never came.
  void take_silence(const topic_partition& name, const result<response, client_error>& outcome) {
    entry& each = entries_.at(name);
    if (std::exchange(each.asked_broker, -1) < 0) return;
    if (outcome) {
      // A broker leaves a Fetch that it throttles empty.
      if (key == api_key::fetch && throttle_of(*outcome).count() > 0) return;
      each.answer = failed_answer(name, code_for_missing_entry(*outcome));
      each.is_final = true;
      return;
    }
    last_failure = outcome.error();
    each.answer = failed_answer(name, outcome.error().code());
    each.is_final = !is_repeatable(key);
  }

  /// Another partition's error says nothing of this one, but that of the whole response does.
  [[nodiscard]] error_code code_for_missing_entry([[maybe_unused]] const response& answers) const {
    if (!expects_response(common_)) return error_code::none;
    if constexpr (requires { answers.error_code; }) {
      if (answers.error_code != error_code::none) return answers.error_code;
    }
    return error_code::unknown_server_error;
  }

  void end_round(request_router& router) {
    is_in_flight = false;
    if (refusal_) return router.fail(*this, *refusal_);
    const auto is_final = [](const auto& each) { return each.second.is_final; };
    if (!all_of(entries_, is_final)) return router.retry(*this, router.now());
    if (const call_pointer ended = router.end(*this)) deliver(error_code::none);
  }

  /// `otherwise` is for the partitions of which nothing has been heard.
  void deliver(error_code otherwise) {
    response merged;
    for (auto& [name, each] : entries_) {
      const bool is_known = each.answer && each.asked_broker < 0;
      add_partition(merged, name.topic,
                    is_known ? std::move(*each.answer) : failed_answer(name, otherwise));
    }
    on_done_(std::move(merged));
  }

  response_callback<Request> on_done_;
  Request common_;  // All but the topics.
  std::map<topic_partition, entry> entries_;
  std::optional<topic_partition> repeated_;
  std::optional<client_error> refusal_;  // It ends the call once the other leaders have answered.
  std::size_t awaited_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
