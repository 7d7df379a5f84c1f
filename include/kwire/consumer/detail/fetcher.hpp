// A consumer's exchanges with the brokers: what it asks each, and what it makes of the answers.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <kwire/cluster/outgoing.hpp>
#include <kwire/consumer/detail/delivery.hpp>
#include <kwire/consumer/detail/partition_table.hpp>
#include <kwire/consumer/detail/requests.hpp>
#include <kwire/core/detail/algorithms.hpp>

namespace KWIRE_NAMESPACE::detail {

/// In the order of `partition_need`.
inline constexpr api_range consumer_apis[] = {{api_key::list_offsets, {0, 11}},
                                              {api_key::offset_for_leader_epoch, {3, 4}},
                                              {api_key::fetch, {4, 18}}};

using consumer_request =
    std::variant<outgoing<list_offsets_request>, outgoing<offset_for_leader_epoch_request>,
                 outgoing<fetch_request>>;

class fetcher {
 public:
  fetcher(partition_table& table, record_delivery& delivery)
      : table_(&table), delivery_(&delivery) {}

  std::optional<consumer_request> next_request(std::int32_t broker,
                                               const negotiated_versions& versions,
                                               time_point now) {
    if (broker < 0 || target(broker).awaited) return std::nullopt;
    table_->on_timeout(now);
    if (table_->has_turns()) table_->begin_turn();
    fetch_target& to = target(broker);
    if (to.pause.holds(now)) return std::nullopt;
    for (const need kind : {need::offset, need::validation, need::records}) {
      if (kind == need::records && now < to.pacer.allowed_at()) break;
      const bool has_idle = kind == need::records && !to.idle.empty();
      if (to.ready_for(kind).empty() && !has_idle) continue;
      wanted_.assign(to.ready_for(kind).begin(), to.ready_for(kind).end());
      const std::optional<api_version> version = choose(to, kind, versions);
      if (kind == need::offset && version == api_version{0}) refuse_times();
      if (version && (has_idle || !wanted_.empty())) return ask(broker, kind, *version, now);
      if (has_idle) add_idle(to);
      do_without(kind);
    }
    return std::nullopt;
  }

  template <class Form>
  void on_response(std::int32_t broker, const basic_list_offsets_response<Form>& response,
                   time_point now) {
    if (!begin_answer(broker, need::offset, throttle_of(response), now)) return;
    for (const auto& topic : response.topics) {
      for (const auto& answer : topic.partitions) {
        state* asked = accept(broker, topic.name, answer.partition_index, answer.error_code);
        if (asked == nullptr) continue;
        const auto& of_v0 = answer.old_style_offsets;
        table_->on_offset(*asked, of_v0.empty() ? answer.offset : *of_v0.begin());
        table_->on_change(*asked);
      }
    }
    fail_request(broker, left_out(need::offset));
  }

  template <class Form>
  void on_response(std::int32_t broker,
                   const basic_offset_for_leader_epoch_response<Form>& response, time_point now) {
    if (!begin_answer(broker, need::validation, throttle_of(response), now)) return;
    for (const auto& topic : response.topics) {
      for (const auto& answer : topic.partitions) {
        state* asked = accept(broker, topic.topic, answer.partition, answer.error_code);
        if (asked == nullptr) continue;
        table_->on_epoch_end(*asked, answer.leader_epoch, answer.end_offset);
        table_->on_change(*asked);
      }
    }
    fail_request(broker, left_out(need::validation));
  }

  template <class Form>
  void on_response(std::int32_t broker, const basic_fetch_response<Form>& response,
                   time_point now) {
    if (!begin_answer(broker, need::records, throttle_of(response), now)) return;
    fetch_target& from = target(broker);
    if (response.error_code != error_code::none) {
      if (response.error_code == error_code::fetch_session_id_not_found) from.session.abandon();
      from.session.restart();
      return fail_request(broker, request_failed(api_key::fetch, response.error_code));
    }
    // A broker leaves a throttled answer empty, which says nothing about its partitions.
    const fetch_guard guard{this, broker, response.throttle_time_ms > 0};
    from.session.advance(response, table_->settings.isolation_level);
    for (const auto& node : response.node_endpoints) {
      const auto rack = node.rack ? std::optional(std::string(*node.rack)) : std::nullopt;
      table_->metadata->on_broker_hint({node.node_id, std::string(node.host), node.port, rack});
    }
    for (const auto& topic : response.responses) {
      const std::string_view name = from.session.topic_name(topic.topic, topic.topic_id);
      for (const auto& answer : topic.partitions) {
        state* asked = table_->find_asked(broker, name, answer.partition_index);
        if (asked == nullptr) continue;
        fetch_queues::move(*asked, from.sent);
        from.session.tell_end_offset(*asked);
        on_fetched(broker, *asked, answer);
      }
    }
  }

  /// A negative `broker` is a bootstrap server, whose refusal stops the partitions with no leader.
  void on_disconnect(std::int32_t broker, time_point now, const client_error& reason) {
    table_->now = now;
    if (broker < 0) {
      if (is_refusal(reason)) table_->stop_leaderless(reason);
      return;
    }
    fetch_target& lost = target(broker);
    lost.session.restart();
    take_idle(lost);
    if (table_->wants(broker)) {
      for (auto& [name, each] : table_->states) {
        if (!each.asked && each.broker() == broker) fetch_queues::move(each, lost.sent);
      }
    }
    fail_request(broker, reason);
  }

 private:
  using state = partition_state;
  using need = partition_need;

  /// Leaves the consumer in order if the handler of records throws.
  struct fetch_guard {
    fetcher* owner;
    std::int32_t broker;
    bool is_throttled;
    ~fetch_guard() { owner->end_fetch(broker, is_throttled); }
  };

  fetch_target& target(std::int32_t broker) { return table_->queues.targets[broker]; }

  static api_range api_for(need kind) { return consumer_apis[static_cast<std::size_t>(kind)]; }

  static client_error left_out(need kind) {
    return {error_code::unknown_server_error,
            "the answer to " + to_string(api_for(kind).key) + " leaves a partition out",
            local_error::bad_response};
  }

  static void take_idle(fetch_target& target) {
    while (!target.idle.empty()) fetch_queues::move(*target.idle.front(), target.sent);
  }

  void add_idle(const fetch_target& to) {
    wanted_.insert(wanted_.end(), to.idle.begin(), to.idle.end());
  }

  [[nodiscard]] std::optional<api_version> choose(const fetch_target& to, need kind,
                                                  const negotiated_versions& versions) const {
    api_range spoken = api_for(kind);
    const auto lacks_id = [](const state* each) { return each->topic->id.is_zero(); };
    const bool idle_may_lack_id = !to.idle.empty() && !to.session.uses_ids();
    if (kind == need::records && (idle_may_lack_id || any_of(wanted_, lacks_id))) {
      spoken.versions.max = fetch_session::first_version_with_ids - 1;
    }
    return choose_version(versions, spoken);
  }

  /// ListOffsets v0 finds a time only to the nearest segment.
  void refuse_times() {
    std::erase_if(wanted_, [&](state* each) {
      if (*each->wanted_timestamp < 0) return false;
      refuse(*each, "a seek to a time needs ListOffsets v1, which its broker lacks");
      return true;
    });
  }

  /// Before 2.3 a consumer may not ask where an epoch ends, and has to trust its position.
  void do_without(need kind) {
    for (state* each : wanted_) {
      if (kind == need::validation) {
        each->validated_epoch = each->leader_epoch();
        table_->queues.on_reviewed(*each, table_->now);
      } else {
        refuse(*each, "its broker has no version of " + to_string(api_for(kind).key) +
                          " in common with us");
      }
    }
  }

  void refuse(state& partition, const std::string& cause) {
    partition.asked.reset();
    table_->fail(partition, error_code::unsupported_version, cause, local_error::no_common_version);
    table_->on_change(partition);
  }

  consumer_request ask(std::int32_t broker, need kind, api_version version, time_point now) {
    const consumer_settings& settings = table_->settings;
    fetch_target& to = target(broker);
    if (kind == need::records && to.session.prepare(version, wanted_)) add_idle(to);
    for (state* each : wanted_) table_->queues.on_sent(*each, broker, kind);
    to.awaited = kind;
    to.timeout_at = later(now, settings.request_timeout_ms);
    if (kind == need::records) {
      to.pacer.on_request(settings, now);
      to.timeout_at = later(to.timeout_at, settings.fetch_max_wait_ms);
      to.report_idle_at = never;
      return outgoing<fetch_request>{broker, version,
                                     ask_for_records(wanted_, settings, to.session)};
    }
    sort_by(wanted_, [](const state* each) -> auto& { return each->name; });
    if (kind == need::offset) {
      return outgoing<list_offsets_request>{broker, version,
                                            ask_for_offsets(wanted_, settings, version)};
    }
    return outgoing<offset_for_leader_epoch_request>{broker, version, ask_for_epoch_ends(wanted_)};
  }

  /// Returns whether such an answer is awaited.
  bool begin_answer(std::int32_t broker, need kind, std::chrono::milliseconds pause,
                    time_point now) {
    fetch_target& from = target(broker);
    if (from.awaited != kind) return false;
    table_->now = now;
    from.pause.extend(pause, now);
    return true;
  }

  /// For ListOffsets and OffsetForLeaderEpoch: the partition, if its answer counts and is no error.
  state* accept(std::int32_t broker, std::string_view topic, std::int32_t partition,
                error_code code) {
    state* asked = table_->find_asked(broker, topic, partition);
    if (asked == nullptr || asked->list != &target(broker).sent) return nullptr;
    asked->asked.reset();
    if (code == error_code::none) return asked;
    table_->on_error(*asked, api_for(*target(broker).awaited).key, code);
    table_->on_change(*asked);
    return nullptr;
  }

  /// Ends the request, with this failure for each partition that has had no answer of its own.
  void fail_request(std::int32_t broker, const client_error& failure) {
    fetch_target& from = target(broker);
    if (std::exchange(from.awaited, std::nullopt) == need::records) take_idle(from);
    from.timeout_at = never;
    std::vector<topic_partition> retried;
    while (!from.sent.empty()) {
      state& each = *from.sent.front();
      each.asked.reset();
      if (table_->retry_after(each, failure)) retried.push_back(each.name);
      table_->on_change(each);
    }
    if (retried.empty()) return;
    table_->metadata->notify(
        {.type = event_type::retrying, .broker = broker, .error = &failure, .partitions = retried});
  }

  void end_fetch(std::int32_t broker, bool is_throttled) {
    fetch_target& from = target(broker);
    from.awaited.reset();
    from.timeout_at = never;
    if (is_throttled) from.pacer.excuse();
    from.pacer.on_answered(table_->now);
    if (!from.session.is_open()) take_idle(from);
    while (!from.sent.empty()) {
      state& each = *from.sent.front();
      from.session.tell_end_offset(each);
      if (!is_throttled) judge_silence(from, each);
      if (is_idle(from, each)) {
        fetch_queues::move(each, from.idle);
        if (each.read_replica >= 0)
          from.review_idle_at = (std::min)(from.review_idle_at, each.read_replica_until);
      } else {
        each.asked.reset();
        table_->on_change(each);
      }
    }
    if (!from.idle.empty())
      from.report_idle_at = later(table_->now, table_->settings.default_api_timeout_ms);
  }

  /// To bring a partition nothing is in order at its end, or if others have filled the answer.
  static void judge_silence(const fetch_target& from, state& asked) {
    if (!from.session.is_confirmed(asked.name)) {
      asked.last_error = "an answer that leaves it out";
    } else if (asked.offset < asked.end_offset && !from.pacer.has_records()) {
      asked.last_error = "an answer without records, though the partition has more";
    } else {
      asked.note_success();
    }
  }

  static bool is_idle(const fetch_target& from, const state& asked) {
    return from.session.is_open() && asked.report_at == never && asked.offset >= asked.end_offset;
  }

  template <class Form>
  void on_fetched(std::int32_t broker, state& asked,
                  const basic_fetch_response_partition<Form>& answer) {
    const bytes_view bytes = answer.records ? bytes_view(*answer.records) : bytes_view();
    const fetched_bytes found = judge_fetched(bytes, asked.offset);
    const std::int32_t replica = answer.preferred_read_replica;
    const bool is_redirected = replica >= 0 && replica != broker;
    const bool has_error = answer.error_code != error_code::none;
    // `end_fetch` deals with an answer that has nothing.
    if (found == fetched_bytes::none && !is_redirected && !has_error) return;

    asked.asked.reset();
    target(broker).pacer.excuse();
    if (has_error) {
      on_fetch_error(asked, answer);
      return table_->on_change(asked);
    }
    if (found == fetched_bytes::readable) asked.note_success();
    if (is_redirected) table_->on_preferred_replica(asked, replica);
    if (found == fetched_bytes::cut_off) {
      table_->fail(asked, error_code::corrupt_message,
                   "at offset " + std::to_string(asked.offset) + ", the " +
                       std::to_string(bytes.size()) +
                       " bytes that the broker sent hold no whole batch to go on with",
                   local_error::bad_response);
    } else if (found == fetched_bytes::outdated) {
      table_->on_redirect(asked, "an answer whose batches all end below the position");
    }
    table_->on_change(asked);
    if (found != fetched_bytes::readable) return;

    target(broker).pacer.on_records();
    const bool is_committed = table_->settings.isolation_level == isolation_level::read_committed;
    delivery_->deliver(asked, bytes,
                       is_committed ? read_committed_filter(answer.aborted_transactions)
                                    : read_committed_filter());
  }

  template <class Form>
  void on_fetch_error(state& asked, const basic_fetch_response_partition<Form>& answer) {
    if (answer.error_code == error_code::offset_out_of_range) return table_->on_out_of_range(asked);
    table_->on_error(asked, api_key::fetch, answer.error_code);
    const bool has_new_leader = table_->metadata->on_leader_hint(
        asked.name.topic, asked.name.partition, answer.current_leader.leader_id,
        answer.current_leader.leader_epoch);
    if (has_new_leader) table_->on_redirect(asked, asked.last_error);
  }

  partition_table* table_;
  record_delivery* delivery_;
  std::vector<state*> wanted_;
};

}  // namespace KWIRE_NAMESPACE::detail
