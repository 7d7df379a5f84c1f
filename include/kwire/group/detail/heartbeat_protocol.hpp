// Membership by ConsumerGroupHeartbeat (KIP-848), in which the broker assigns.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include <kwire/cluster/detail/seeded_random.hpp>
#include <kwire/group/detail/member_state.hpp>

namespace kwire::inline v1::detail {

/// Every heartbeat carries the member's whole state, so nothing depends on which ones arrived.
class heartbeat_protocol {
 public:
  explicit heartbeat_protocol(member_state& state) : state_(&state) {}

  void update() {
    if (state_->phase == member_phase::outside) {
      assigned_.clear();
      reported_.clear();
      names_.clear();
      return;
    }
    if (state_->must_renew || has_news_ || revision_ != state_->cache->revision()) aim();
    if (std::exchange(state_->must_renew, false)) state_->heartbeat_at = at_once;
    // The broker passes a partition on as soon as we stop naming it.
    if (state_->is_settled() && reported_ != assigned_) {
      reported_ = assigned_;
      state_->heartbeat_at = at_once;
    }
  }

  [[nodiscard]] time_point due_at() const {
    if (state_->is_ready_to_leave()) return at_once;
    if (state_->phase == member_phase::stable) return state_->heartbeat_at;
    return state_->wants_membership() ? at_once : never;
  }

  void next_request(std::optional<member_request>& out, const member_turn& turn) {
    // From v1 a member names itself. Without a seed, the broker does that better.
    const bool broker_names_us =
        state_->member_id.empty() && state_->settings.seed == 0 &&
        turn.versions->common(api_key::consumer_group_heartbeat).contains(api_version{0});
    auto* next = state_->start<consumer_group_heartbeat_request>(
        out, turn, state_->brief_patience(), broker_names_us ? 0 : INT16_MAX);
    if (next == nullptr) return;
    if (state_->member_id.empty() && !broker_names_us) state_->member_id = new_id(turn.now);

    const member_settings& settings = state_->settings;
    consumer_group_heartbeat_request& request = next->request;
    request.group_id = settings.group_id;
    request.member_id = state_->member_id;
    request.instance_id = settings.group_instance_id;
    request.member_epoch = sent_epoch_ = epoch_to_send();
    if (sent_epoch_ < 0) return state_->step_out();
    state_->is_known_to_group = true;
    if (!settings.client_rack.empty()) request.rack_id = settings.client_rack;
    request.rebalance_timeout_ms = wire_milliseconds(settings.max_poll_interval_ms);
    request.subscribed_topic_names = state_->topics;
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
      const std::string reason = response.error_message ? std::string(*response.error_message) : "";
      return on_error(response.error_code, reason, now);
    }
    if (sent_epoch_ < 0) return state_->on_left();
    // The partitions were lost while this was on its way.
    if (sent_epoch_ != join_epoch && state_->phase == member_phase::outside) return;
    if (response.member_id && !response.member_id->empty()) {
      state_->member_id = std::string_view(*response.member_id);
    }
    if (response.member_epoch <= join_epoch)
      return on_error(error_code::fenced_member_epoch, "", now);
    state_->phase = member_phase::stable;
    state_->generation = response.member_epoch;
    const std::chrono::milliseconds interval(response.heartbeat_interval_ms);
    state_->note_alive(sent_at, now, (std::min)(interval, state_->brief_patience()));
    if (!response.assignment) return;
    assigned_.clear();
    for (const auto& topic : response.assignment->topic_partitions) {
      for (const std::int32_t partition : topic.partitions) {
        assigned_[topic.topic_id].insert(partition);
        if (reported_[topic.topic_id].insert(partition).second) state_->heartbeat_at = at_once;
      }
    }
    has_news_ = true;
  }

 private:
  static constexpr std::int32_t join_epoch = 0;
  static constexpr std::int32_t leave_epoch = -1;
  static constexpr std::int32_t static_leave_epoch = -2;

  using partitions_by_id = std::map<uuid, std::set<std::int32_t>>;

  [[nodiscard]] std::int32_t epoch_to_send() const {
    if (state_->is_ready_to_leave()) {
      return state_->settings.group_instance_id ? static_leave_epoch : leave_epoch;
    }
    return state_->phase == member_phase::stable ? state_->generation : join_epoch;
  }

  /// The time goes in as well, in case two processes have the same seed.
  [[nodiscard]] std::string new_id(time_point now) const {
    seeded_random by_seed(state_->settings.seed);
    seeded_random by_time(static_cast<std::uint64_t>(now.time_since_epoch().count()));
    return to_string(uuid{static_cast<std::int64_t>(by_seed.next() >> 1),
                          static_cast<std::int64_t>(by_time.next())});
  }

  /// Aims at the assigned partitions whose topics' names are known, and asks for the other names.
  void aim() {
    has_news_ = false;
    revision_ = state_->cache->revision();
    std::erase_if(names_, [&](const auto& known) { return !assigned_.contains(known.first); });
    partition_set target;
    for (const auto& [id, partitions] : assigned_) {
      if (const topic_info* topic = state_->cache->find_topic(id)) names_[id] = topic->name;
      const auto name = names_.find(id);
      if (name == names_.end()) {
        state_->cache->request_refresh();
      } else if (state_->wants_membership() &&
                 std::ranges::binary_search(state_->topics, name->second)) {
        for (const std::int32_t partition : partitions) target.insert({name->second, partition});
      }
    }
    if (target != state_->held.intended()) state_->held.aim(std::move(target));
  }

  void on_error(error_code code, const std::string& reason, time_point now) {
    const std::string what = reason.empty() ? "a heartbeat" : "a heartbeat: " + reason;
    if (sent_epoch_ < 0 && !is_retriable(code)) return state_->on_left();
    if (code == error_code::unknown_member_id || code == error_code::fenced_member_epoch) {
      if (sent_epoch_ == join_epoch) state_->route.retry.fail(now);
      state_->on_expelled(code);
    } else if (code == error_code::topic_authorization_failed) {
      state_->report(code, "the coordinator refused " + what);
      state_->route.retry.fail(now);
    } else {
      state_->on_refusal(code, what, now);
    }
  }

  member_state* state_;
  partitions_by_id assigned_;
  partitions_by_id reported_;  // Those, and any that the application may not have let go of.
  std::map<uuid, std::string> names_;
  std::uint64_t revision_ = 0;
  std::int32_t sent_epoch_ = join_epoch;
  bool has_news_ = false;
};

}  // namespace kwire::inline v1::detail
