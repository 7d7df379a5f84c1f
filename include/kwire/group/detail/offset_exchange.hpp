// A member's OffsetCommit and OffsetFetch.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <kwire/group/detail/member_state.hpp>

namespace kwire::inline v1::detail {

class offset_exchange {
 public:
  explicit offset_exchange(member_state& state)
      : state_(&state), commit_retry_(state.settings), fetch_retry_(state.settings) {}

  /// While a classic member rebalances it cannot know which generation would be accepted.
  [[nodiscard]] bool may_commit() const {
    return state_->topics.empty() || state_->phase == member_phase::stable;
  }

  [[nodiscard]] time_point commit_at() const {
    return may_commit() && !state_->commits.empty() ? commit_retry_.allowed_at() : never;
  }

  /// Waits for our own last commits, in case a partition has come back to us.
  [[nodiscard]] time_point fetch_at() const {
    const bool is_due = state_->is_settled() && state_->held.has(holdings::stage::needs_offset);
    return is_due ? fetch_retry_.allowed_at() : never;
  }

  void next_request(std::optional<member_request>& out, const member_turn& turn) {
    if (turn.now >= fetch_at()) return fetch(out, turn);
    if (turn.now >= commit_at()) commit(out, turn);
  }

  template <class Form>
  void on_response(const basic_offset_commit_response<Form>& response, time_point now) {
    if (!state_->commits.awaits_answer()) return;
    partition_errors answers;
    for (const auto& topic : response.topics) {
      for (const auto& each : topic.partitions) {
        answers[{std::string(topic.name), each.partition_index}] = each.error_code;
      }
    }
    on_commit_answers(answers, now);
  }

  template <class Form>
  void on_response(const basic_offset_fetch_response<Form>& response, time_point now) {
    error_code code = response.error_code;
    if (response.groups.empty()) {
      if (code == error_code::none) take_offsets(response.topics);
    } else {
      const auto& group = response.groups.front();
      code = group.error_code;
      if (code == error_code::none) take_offsets(group.topics);
    }
    if (state_->held.has(holdings::stage::asked)) {
      fetch_retry_.fail(now);
      if (fetch_stall_.is_due(now)) {
        state_->report(error_code::request_timed_out,
                       "still waiting for the committed offset of " +
                           to_string(state_->held.at(holdings::stage::asked).front()));
      }
      on_disconnect();
    } else {
      fetch_retry_.succeed();
      fetch_stall_.stop();
    }
    if (code == error_code::none) return state_->note_answer();
    state_->on_refusal(code, "to give the committed offsets", now);
  }

  void on_disconnect() {
    state_->held.move_all(holdings::stage::asked, holdings::stage::needs_offset);
  }

 private:
  void commit(std::optional<member_request>& out, const member_turn& turn) {
    auto* next = state_->start<offset_commit_request>(out, turn, state_->brief_patience());
    if (next == nullptr) return;
    next->request.group_id = state_->settings.group_id;
    next->request.topics = state_->commits.send_all();
    if (state_->topics.empty()) return;
    next->request.generation_id_or_member_epoch = state_->generation;
    next->request.member_id = state_->member_id;
    next->request.group_instance_id = state_->settings.group_instance_id;
  }

  template <class Topic>
  [[nodiscard]] std::vector<Topic> unstarted_topics() const {
    std::vector<Topic> topics;
    for (const topic_partition& name : state_->held.at(holdings::stage::needs_offset)) {
      topic_entry(topics, &Topic::name, name.topic).partition_indexes.push_back(name.partition);
    }
    return topics;
  }

  void fetch(std::optional<member_request>& out, const member_turn& turn) {
    auto* next = state_->start<offset_fetch_request>(out, turn, state_->brief_patience());
    if (next == nullptr) return;
    // Waits for transactions that are about to move an offset.
    next->request.require_stable = next->version.value >= 7;
    if (next->version.value >= 8) {
      auto& group = next->request.groups.emplace_back();
      group.group_id = state_->settings.group_id;
      group.topics = unstarted_topics<offset_fetch_request_group_topic>();
    } else {
      next->request.group_id = state_->settings.group_id;
      next->request.topics = unstarted_topics<offset_fetch_request_topic>();
    }
    state_->held.move_all(holdings::stage::needs_offset, holdings::stage::asked);
  }

  template <class Topics>
  void take_offsets(const Topics& topics) {
    for (const auto& topic : topics) {
      for (const auto& each : topic.partitions) {
        partition_offset start{{std::string(topic.name), each.partition_index},
                               each.committed_offset,
                               each.committed_leader_epoch};
        if (each.metadata) start.metadata = std::string_view(*each.metadata);
        if (each.error_code == error_code::none) {
          state_->held.on_offset(std::move(start));
        } else if (!is_retriable(each.error_code)) {
          state_->report(each.error_code,
                         "cannot read the committed offset of " + to_string(start.partition));
        }
      }
    }
  }

  void on_commit_answers(const partition_errors& answers, time_point now) {
    for (const auto& [name, code] : answers) {
      if (code == error_code::stale_member_epoch) {
        state_->heartbeat_at = at_once;  // The answer that raised our epoch was lost.
        return commit_retry_.fail(now);
      }
      if (is_about_the_member(code)) return state_->on_expelled(code);
      if (is_about_the_coordinator(code)) return state_->on_refusal(code, "a commit", now);
      if (code == error_code::rebalance_in_progress) state_->must_renew = true;
    }
    state_->note_answer();
    commit_retry_.succeed();
    state_->commits.on_answer(answers);
  }

  [[nodiscard]] bool is_about_the_member(error_code code) const {
    return !state_->topics.empty() &&
           (code == error_code::unknown_member_id || code == error_code::illegal_generation ||
            code == error_code::fenced_member_epoch);
  }

  /// A deleted topic is not waited for: it would hold up the other commits, and a rebalance.
  static bool is_about_the_coordinator(error_code code) {
    if (code == error_code::unknown_topic_or_partition) return false;
    return is_retriable(code) || code == error_code::fenced_instance_id ||
           code == error_code::group_authorization_failed;
  }

  member_state* state_;
  retry_timer commit_retry_;
  retry_timer fetch_retry_;
  stall_timer fetch_stall_{state_->settings.default_api_timeout_ms};
};

}  // namespace kwire::inline v1::detail
