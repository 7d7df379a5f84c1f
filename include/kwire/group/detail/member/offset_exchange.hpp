// A member's OffsetCommit and OffsetFetch.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/group/detail/member/state.hpp>
#include <kwire/group/detail/member/topic_ids.hpp>

namespace KWIRE_NAMESPACE::detail {

class offset_exchange {
 public:
  explicit offset_exchange(member_state& state)
      : state_(&state), backoff_(backoff_of(state.settings)) {}

  /// While a classic member rebalances it cannot know which generation would be accepted.
  [[nodiscard]] bool may_commit() const {
    return !state_->subscription.is_active() || state_->phase == member_phase::stable;
  }

  [[nodiscard]] time_point commit_at() const {
    return may_commit() && !state_->commits.empty() ? commit_retry_.allowed_at() : never;
  }

  /// Waits for our own last commits, in case a partition has come back to us.
  [[nodiscard]] time_point fetch_at() const {
    const bool is_due =
        state_->is_settled() && state_->assignment.has(member_assignment::stage::needs_offset);
    return is_due ? fetch_retry_.allowed_at() : never;
  }

  void next_request(std::optional<member_request>& out, const ready_connection& to) {
    if (to.now >= fetch_at()) return fetch(out, to);
    if (to.now >= commit_at()) commit(out, to);
  }

  template <class Form>
  void on_response(const basic_offset_commit_response<Form>& response, time_point now) {
    if (!state_->commits.awaits_answer()) return;
    partition_errors answers;
    for (const auto& topic : response.topics) {
      const std::string_view name = asked_.name_of(topic);
      if (name.empty()) continue;
      for (const auto& each : topic.partitions) {
        // Of a partition that is named twice, the error counts.
        error_code& code = answers[{std::string(name), each.partition_index}];
        if (code == error_code::none) code = each.error_code;
      }
    }
    // What was not asked about matters only as the reason why something else is left out.
    const auto is_answered = [&](const topic_partition& name) { return answers.contains(name); };
    if (all_of(committing_, is_answered)) {
      std::erase_if(answers, [&](const auto& each) { return !committing_.contains(each.first); });
    }
    on_commit_answers(answers, now);
  }

  template <class Form>
  void on_response(const basic_offset_fetch_response<Form>& response, api_version version,
                   time_point now) {
    const auto group = first_where(
        response.groups, [&](const auto& each) { return state_->is_our_group(each.group_id); });
    error_code code = error_code::unknown_server_error;
    if (group != response.groups.end()) {
      const auto& ours = *group;
      code = take_offsets(ours.error_code, ours.topics);
    } else if (version.value < first_version_with_groups || !response.topics.empty() ||
               response.error_code != error_code::none) {
      code = take_offsets(response.error_code, response.topics);
    }
    if (state_->assignment.has(member_assignment::stage::asked)) {
      fetch_again(now);
    } else {
      fetch_retry_.succeed();
      fetch_stall_.stop();
    }
    if (code == error_code::none) return state_->note_answer();
    // Heartbeats settle the member's standing.
    if (code == error_code::stale_member_epoch || code == error_code::unknown_member_id) {
      return state_->note_retry(
          request_failed(api_key::offset_fetch, code, state_->lookup.subject()));
    }
    state_->on_error(api_key::offset_fetch, code, now);
  }

  /// For the partitions of an OffsetFetch that is lost, or has not told their offsets.
  void fetch_again(time_point now) {
    const std::vector<topic_partition> waiting =
        state_->assignment.at(member_assignment::stage::asked);
    if (waiting.empty()) return;
    fetch_retry_.fail(backoff_, now);
    if (fetch_stall_.is_due(now)) {
      state_->report_timeout("still waiting for the committed offset of " +
                             to_string(waiting.front()));
    }
    state_->assignment.move_all(member_assignment::stage::asked,
                                member_assignment::stage::needs_offset);
  }

 private:
  static constexpr std::int16_t first_version_with_groups = 8;
  static constexpr std::int16_t last_version_with_names = 9;
  /// Few, since they hold up the other commits, and a rebalance.
  static constexpr std::int64_t most_retries_for_a_topic = 4;

  /// What an OffsetFetch says of one partition.
  struct fetched_offset {
    error_code code = error_code::none;
    partition_offset start;

    friend bool operator==(const fetched_offset&, const fetched_offset&) = default;
  };

  template <class Request>
  outgoing<Request>* start(std::optional<member_request>& out, const ready_connection& to) {
    const std::int16_t highest = asked_.has_all_ids() ? INT16_MAX : last_version_with_names;
    return state_->start<Request>(out, to, state_->request_timeout(), highest);
  }

  void commit(std::optional<member_request>& out, const ready_connection& to) {
    std::vector<offset_commit_request_topic> topics = state_->commits.send_all();
    asked_ = {};
    committing_.clear();
    for (const offset_commit_request_topic& topic : topics) {
      asked_.add(topic.name, topic.topic_id);
      for (const auto& each : topic.partitions)
        committing_.insert({topic.name, each.partition_index});
    }
    auto* next = start<offset_commit_request>(out, to);
    if (next == nullptr) return;
    next->request.group_id = state_->settings.group_id;
    next->request.topics = std::move(topics);
    if (!state_->subscription.is_active()) return;
    next->request.generation_id_or_member_epoch = state_->generation;
    next->request.member_id = state_->member_id;
    next->request.group_instance_id = state_->settings.group_instance_id;
  }

  template <class Topic>
  [[nodiscard]] std::vector<Topic> unstarted_topics() const {
    std::vector<Topic> topics;
    for (const topic_partition& name :
         state_->assignment.at(member_assignment::stage::needs_offset)) {
      topic_entry(topics, &Topic::name, name.topic).partition_indexes.push_back(name.partition);
    }
    return topics;
  }

  void fetch(std::optional<member_request>& out, const ready_connection& to) {
    auto topics = unstarted_topics<offset_fetch_request_group_topic>();
    asked_ = {};
    for (auto& topic : topics) {
      // The id of a topic that is gone would be refused, where its name has simply no commit.
      const topic_info* known = state_->cache->find_topic(topic.name);
      if (known != nullptr && known->error_code == error_code::none) topic.topic_id = known->id;
      asked_.add(topic.name, topic.topic_id);
    }
    auto* next = start<offset_fetch_request>(out, to);
    if (next == nullptr) return;
    // Waits for transactions that are about to move an offset.
    next->request.require_stable = next->version.value >= 7;
    if (next->version.value >= first_version_with_groups) {
      auto& group = next->request.groups.emplace_back();
      group.group_id = state_->settings.group_id;
      group.topics = std::move(topics);
    } else {
      next->request.group_id = state_->settings.group_id;
      next->request.topics = unstarted_topics<offset_fetch_request_topic>();
    }
    state_->assignment.move_all(member_assignment::stage::needs_offset,
                                member_assignment::stage::asked);
  }

  /// A partition of which the answer says two different things has an error.
  template <class Topics>
  std::map<topic_partition, fetched_offset> read_offsets(const Topics& topics) const {
    std::map<topic_partition, fetched_offset> answers;
    for (const auto& topic : topics) {
      const std::string_view name = asked_.name_of(topic);
      if (name.empty()) continue;
      for (const auto& each : topic.partitions) {
        fetched_offset answer{each.error_code,
                              {{std::string(name), each.partition_index},
                               each.committed_offset,
                               each.committed_leader_epoch}};
        if (each.metadata) answer.start.metadata = std::string_view(*each.metadata);
        fetched_offset& first = answers.try_emplace(answer.start.partition, answer).first->second;
        if (first.code == error_code::none && first != answer) {
          first.code = error_code::unknown_server_error;
        }
      }
    }
    return answers;
  }

  /// A partition that is left out has no commit. Returns the group's error, which v1 can only state
  /// for each partition.
  template <class Topics>
  error_code take_offsets(error_code of_group, const Topics& topics) {
    if (of_group != error_code::none) return of_group;
    auto answers = read_offsets(topics);
    for (const auto& [name, answer] : answers) {
      if (is_about_the_group(answer.code)) return answer.code;
    }
    for (const topic_partition& name : state_->assignment.at(member_assignment::stage::asked)) {
      if (is_topic_replaced(*state_->cache, name.topic, asked_.id_of(name.topic))) continue;
      fetched_offset& answer = answers[name];
      answer.start.partition = name;
      if (answer.code == error_code::none) {
        state_->assignment.on_offset(std::move(answer.start));
      } else if (is_about_the_topic(answer.code)) {
        state_->cache->request_refresh();
      } else if (!is_retriable(answer.code)) {
        state_->add_error(request_failed(api_key::offset_fetch, answer.code, to_string(name)));
      }
    }
    return error_code::none;
  }

  void on_commit_answers(const partition_errors& answers, time_point now) {
    bool may_lag = false;
    for (const auto& [name, code] : answers) {
      if (code == error_code::stale_member_epoch) {
        state_->heartbeat_at = at_once;  // The answer that raised our epoch was lost.
        return commit_retry_.fail(backoff_, now);
      }
      if (is_about_the_member(code)) return state_->on_fenced(api_key::offset_commit, code);
      if (is_about_the_coordinator(code))
        return state_->on_error(api_key::offset_commit, code, now);
      if (code == error_code::rebalance_in_progress) state_->needs_rejoin = true;
      if (!is_about_the_topic(code)) continue;
      state_->cache->request_refresh();
      may_lag |= is_in_metadata(name);
    }
    state_->note_answer();
    if (may_lag && commit_retry_.failures() < most_retries_for_a_topic) {
      return commit_retry_.fail(backoff_, now);
    }
    commit_retry_.succeed();
    state_->commits.on_answer(answers);
  }

  /// If so, a coordinator that lacks the partition may only not have heard of it yet.
  [[nodiscard]] bool is_in_metadata(const topic_partition& name) const {
    const topic_info* topic = state_->cache->find_topic(name.topic);
    return topic != nullptr && std::cmp_less(name.partition, topic->partitions.size());
  }

  [[nodiscard]] bool is_about_the_member(error_code code) const {
    return state_->subscription.is_active() &&
           (code == error_code::unknown_member_id || code == error_code::illegal_generation ||
            code == error_code::fenced_member_epoch || code == error_code::group_id_not_found);
  }

  static bool is_about_the_group(error_code code) {
    return code == error_code::not_coordinator || code == error_code::coordinator_not_available ||
           code == error_code::coordinator_load_in_progress ||
           code == error_code::group_authorization_failed;
  }

  static bool is_about_the_topic(error_code code) {
    return code == error_code::unknown_topic_or_partition || code == error_code::unknown_topic_id;
  }

  [[nodiscard]] bool is_about_the_coordinator(error_code code) const {
    if (is_about_the_topic(code) || state_->is_lapse_of_rights(code)) return false;
    return is_retriable(code) || code == error_code::fenced_instance_id ||
           code == error_code::group_authorization_failed;
  }

  member_state* state_;
  asked_topics asked_;        // Of the last request.
  partition_set committing_;  // In the last OffsetCommit.
  backoff backoff_;
  retry_timer commit_retry_;
  retry_timer fetch_retry_;
  stall_timer fetch_stall_{state_->settings.default_api_timeout_ms};
};

}  // namespace KWIRE_NAMESPACE::detail
