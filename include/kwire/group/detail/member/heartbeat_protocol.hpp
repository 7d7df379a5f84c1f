// Membership by ConsumerGroupHeartbeat (KIP-848), in which the broker assigns.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <kwire/cluster/detail/seeded_random.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/group/detail/member/state.hpp>
#include <kwire/group/detail/member/topic_ids.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Every heartbeat carries the member's whole state, so nothing depends on which ones arrived.
///
/// Kafka refuses a static member at epoch 0 while its instance id is held, even by that very
/// member. So one that has given up its partitions goes on at its last epoch, owning nothing. If it
/// must start at 0 and is refused, it leaves first, which only the holder of the instance id can
/// do.
class heartbeat_protocol {
 public:
  explicit heartbeat_protocol(member_state& state) : state_(&state) {}

  void update(time_point now) {
    if (state_->phase == member_phase::outside) {
      assigned_.clear();
      reported_.clear();
      names_.clear();
      unknown_topic_stall_.stop();
      return;
    }
    if (state_->needs_rejoin || has_news_ || revision_ != state_->cache->revision())
      resolve_target();
    watch_unknown_topics(now);
    if (std::exchange(state_->needs_rejoin, false)) state_->heartbeat_at = at_once;
    // The broker passes a partition on as soon as we stop naming it.
    if (state_->is_settled() && std::exchange(may_report_more_, false) && reported_ != assigned_) {
      reported_ = assigned_;
      state_->heartbeat_at = at_once;
    }
  }

  [[nodiscard]] time_point due_at() const {
    if (state_->is_ready_to_leave()) return at_once;
    const time_point allowed_at = state_->rebalances.allowed_at();
    if (state_->phase == member_phase::stable) return (std::max)(state_->heartbeat_at, allowed_at);
    return state_->wants_membership() ? allowed_at : never;
  }

  void next_request(std::optional<member_request>& out, const ready_connection& to) {
    if (!can_carry_pattern(*to.versions)) {
      return state_->fail(error_code::unsupported_version,
                          "a pattern needs ConsumerGroupHeartbeat v1, which the broker lacks",
                          local_error::no_common_version);
    }
    // From v1 a member names itself. Without a seed, the broker does that better.
    const bool broker_names_us = state_->member_id.empty() && state_->settings.seed == 0 &&
                                 to.versions->common(key).contains(api_version{0});
    auto* next = state_->start<consumer_group_heartbeat_request>(out, to, state_->request_timeout(),
                                                                 broker_names_us ? 0 : INT16_MAX);
    if (next == nullptr) return;
    if (state_->member_id.empty() && !broker_names_us) state_->member_id = new_id(to.now);

    const member_settings& settings = state_->settings;
    consumer_group_heartbeat_request& request = next->request;
    request.group_id = settings.group_id;
    request.member_id = state_->member_id;
    request.instance_id = settings.group_instance_id;
    request.member_epoch = sent_epoch_ = epoch_to_send();
    was_sent_from_outside_ = state_->phase == member_phase::outside;
    if (sent_epoch_ < 0) {
      resume_epoch_ = join_epoch;
      return state_->on_leave_sent();
    }
    held_instance_before_ = std::exchange(may_hold_instance_, true);
    state_->is_known_to_group = true;
    if (!settings.client_rack.empty()) request.rack_id = settings.client_rack;
    request.rebalance_timeout_ms = wire_milliseconds(settings.max_poll_interval_ms);
    name_subscription(request, next->version);
    request.server_assignor = settings.group_remote_assignor;
    request.topic_partitions.emplace();
    for (const auto& [id, partitions] : reported_) {
      request.topic_partitions->push_back({id, {partitions.begin(), partitions.end()}});
    }
  }

  template <class Form>
  void on_response(const basic_consumer_group_heartbeat_response<Form>& response,
                   time_point sent_at, time_point now) {
    if (response.error_code != error_code::none) {
      return on_error(response.error_code, text_of(response.error_message), now);
    }
    if (sent_epoch_ < 0) return on_released();
    // The partitions were lost while this was on its way.
    if (!was_sent_from_outside_ && state_->phase == member_phase::outside) return;
    if (response.member_id && !response.member_id->empty()) {
      state_->member_id = std::string_view(*response.member_id);
    }
    if (response.member_epoch <= join_epoch)
      return on_error(error_code::fenced_member_epoch, "", now);
    state_->phase = member_phase::stable;
    state_->generation = response.member_epoch;
    if (state_->settings.group_instance_id) resume_epoch_ = response.member_epoch;
    nameless_refusals_.stop();
    state_->renew_session(sent_at, now, interval_for(response.heartbeat_interval_ms));

    if (owes_pattern_) state_->heartbeat_at = at_once;

    const bool has_changed = response.assignment && take_assignment(*response.assignment);
    if (has_changed || was_sent_from_outside_) return state_->note_rebalance_round(now);
    state_->rebalances.on_settled();
  }

 private:
  static constexpr api_key key = api_key::consumer_group_heartbeat;
  static constexpr std::int32_t join_epoch = 0;
  static constexpr std::int32_t leave_epoch = -1;
  static constexpr std::int32_t static_leave_epoch = -2;

  using partitions_by_id = std::map<uuid, std::set<std::int32_t>>;

  [[nodiscard]] bool can_carry_pattern(const negotiated_versions& versions) const {
    return !state_->subscription.pattern() || versions.common(key).contains(api_version{1});
  }

  void name_subscription(consumer_group_heartbeat_request& request, api_version version) {
    const std::optional<topic_pattern>& pattern = state_->subscription.pattern();
    request.subscribed_topic_names.emplace();
    if (!pattern) request.subscribed_topic_names = state_->subscription.topics();
    // A static member may inherit the pattern of the one that it replaces.
    const bool may_have_pattern = has_sent_pattern_ || state_->settings.group_instance_id;
    owes_pattern_ = pattern && version.value == 0;
    if (version.value == 0 || (!pattern && !may_have_pattern)) return;
    request.subscribed_topic_regex = pattern ? pattern->text : "";
    has_sent_pattern_ = true;
  }

  [[nodiscard]] std::int32_t epoch_to_send() const {
    if (state_->is_ready_to_leave()) {
      return state_->settings.group_instance_id ? static_leave_epoch : leave_epoch;
    }
    if (state_->phase == member_phase::stable) return state_->generation;
    return must_release_instance_ ? static_leave_epoch : resume_epoch_;
  }

  /// The broker's interval, as far as it neither floods the broker nor risks the session.
  [[nodiscard]] std::chrono::milliseconds interval_for(std::int32_t stated_ms) const {
    const member_settings& settings = state_->settings;
    const std::chrono::milliseconds stated =
        stated_ms > 0 ? std::chrono::milliseconds(stated_ms) : settings.heartbeat_interval_ms;
    return (std::min)((std::max)(stated, settings.retry_backoff_ms), state_->request_timeout());
  }

  /// Returns whether it differs from the last one.
  template <class Assignment>
  bool take_assignment(const Assignment& assignment) {
    const partitions_by_id before = std::exchange(assigned_, {});
    for (const auto& topic : assignment.topic_partitions) {
      for (const std::int32_t partition : topic.partitions) {
        assigned_[topic.topic_id].insert(partition);
        if (reported_[topic.topic_id].insert(partition).second) state_->heartbeat_at = at_once;
      }
    }
    has_news_ = true;
    may_report_more_ = true;
    return assigned_ != before;
  }

  /// The time goes in as well, in case two processes have the same seed.
  [[nodiscard]] std::string new_id(time_point now) const {
    seeded_random by_seed(state_->settings.seed);
    seeded_random by_time(static_cast<std::uint64_t>(now.time_since_epoch().count()));
    return to_string(uuid{static_cast<std::int64_t>(by_seed.next() >> 1),
                          static_cast<std::int64_t>(by_time.next())});
  }

  /// The target is the assigned partitions whose topics' names are known. The others are asked for.
  void resolve_target() {
    has_news_ = false;
    revision_ = state_->cache->revision();
    std::erase_if(names_, [&](const auto& known) {
      const auto& [id, name] = known;
      return !assigned_.contains(id) || is_topic_replaced(*state_->cache, name, id);
    });
    if (state_->subscription.pattern()) state_->subscription.resolve_pattern(assigned_, names_);
    partition_set target;
    for (const auto& [id, partitions] : assigned_) {
      if (const topic_info* topic = state_->cache->find_topic(id)) names_[id] = topic->name;
      const auto name = names_.find(id);
      if (name == names_.end()) {
        state_->cache->request_refresh();
      } else if (state_->wants_membership() &&
                 sorted_contains(state_->subscription.topics(), name->second)) {
        for (const std::int32_t partition : partitions) target.insert({name->second, partition});
      }
    }
    if (target != state_->assignment.target()) state_->assignment.set_target(std::move(target));
  }

  void watch_unknown_topics(time_point now) {
    if (names_.size() == assigned_.size()) return unknown_topic_stall_.stop();
    if (!unknown_topic_stall_.is_due(now)) return;
    const auto unknown =
        first_where(assigned_, [&](const auto& each) { return !names_.contains(each.first); });
    state_->report_timeout("no subscribed topic has the assigned id " + to_string(unknown->first));
  }

  /// The broker holds no place for us, or holds one that a join may take.
  void on_released() {
    may_hold_instance_ = false;
    const bool is_making_way = std::exchange(must_release_instance_, false);
    if (!is_making_way || !state_->wants_membership()) state_->on_left();
  }

  /// Returns whether the holder of the instance id may be this member, from an earlier heartbeat.
  bool try_to_reclaim_instance(time_point now) {
    if (!held_instance_before_ || !state_->settings.group_instance_id) return false;
    state_->lookup.back_off(now);
    // If the answer with our id was lost, we cannot leave, but that place ends with its session.
    if (state_->member_id.empty()) return !nameless_refusals_.is_due(now);
    must_release_instance_ = true;
    return true;
  }

  void on_error(error_code code, std::string_view broker_words, time_point now) {
    // An empty group is deleted in time, so one that expelled us may be gone.
    const bool is_unknown = code == error_code::unknown_member_id ||
                            (code == error_code::group_id_not_found && sent_epoch_ != join_epoch);
    if (sent_epoch_ < 0 && !is_retriable(code)) {
      if (is_unknown || !must_release_instance_ || !state_->wants_membership())
        return on_released();
    }
    if (code == error_code::unreleased_instance_id && sent_epoch_ == join_epoch &&
        try_to_reclaim_instance(now)) {
      return;
    }
    if (is_unknown || code == error_code::fenced_member_epoch) {
      if (sent_epoch_ <= join_epoch) state_->lookup.back_off(now);
      if (is_unknown) may_hold_instance_ = false;
      resume_epoch_ = join_epoch;
      state_->on_fenced(key, code);
    } else if (code == error_code::topic_authorization_failed) {
      state_->add_error(request_failed(key, code, state_->lookup.subject(), broker_words));
      state_->lookup.back_off(now);
    } else {
      state_->on_error(key, code, now, broker_words);
    }
  }

  member_state* state_;
  partitions_by_id assigned_;
  partitions_by_id reported_;  // Those, and any that the application may not have let go of.
  std::map<uuid, std::string> names_;
  std::uint64_t revision_ = 0;
  std::int32_t sent_epoch_ = join_epoch;
  bool was_sent_from_outside_ = false;
  bool has_news_ = false;
  bool may_report_more_ = false;  // Whether `reported_` may differ from `assigned_`.
  bool has_sent_pattern_ = false;
  bool owes_pattern_ = false;  // The last heartbeat was of a version that cannot carry it.
  stall_timer unknown_topic_stall_{state_->settings.default_api_timeout_ms};

  std::int32_t resume_epoch_ = join_epoch;  // A static member's last, until the broker denies it.
  bool may_hold_instance_ = false;          // A heartbeat of ours may have been accepted.
  bool held_instance_before_ = false;       // One before the last may have been accepted.
  bool must_release_instance_ = false;
  stall_timer nameless_refusals_{
      (std::max)(state_->settings.session_timeout_ms, state_->settings.default_api_timeout_ms)};
};

}  // namespace KWIRE_NAMESPACE::detail
