// What both group protocols share: the member's standing, its partitions, and how it fails.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/detail/topic_lease.hpp>
#include <kwire/group/detail/member/apis.hpp>
#include <kwire/group/detail/member/commit_queue.hpp>
#include <kwire/group/detail/member/group_route.hpp>
#include <kwire/group/detail/member/holdings.hpp>
#include <kwire/group/member_settings.hpp>
#include <kwire/group/rebalance_listener.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The `consumer` protocol has only the first and the last.
enum class member_phase : std::uint8_t { outside, joining, syncing, stable };

/// A connection that is free for a request.
struct member_turn {
  std::int32_t broker;
  const negotiated_versions* versions;
  time_point now;
};

struct member_state {
  member_state(metadata_cache& metadata, member_settings given, rebalance_listener callbacks)
      : settings(std::move(given)),
        cache(&metadata),
        listener(std::move(callbacks)),
        route(metadata, settings) {}

  [[nodiscard]] bool wants_membership() const {
    return !topics.empty() && !is_leaving && !is_stuck;
  }

  /// For an entry of an answer that may list several groups. One without a name is about no other.
  [[nodiscard]] bool is_our_group(std::string_view name) const {
    return name.empty() || name == settings.group_id;
  }

  /// Whether the application has let go of what it had to, and its commits of that have ended.
  [[nodiscard]] bool is_settled() const {
    return !held.has_target() && commits.ended() >= commits_before_release;
  }

  [[nodiscard]] bool is_ready_to_leave() const {
    return is_known_to_group && !wants_membership() && held.empty() && is_settled();
  }

  /// Marks a request as in flight, for the caller to fill in. Null after a fatal error.
  template <class Request>
  outgoing<Request>* start(std::optional<member_request>& out, const member_turn& turn,
                           std::chrono::milliseconds patience, std::int16_t highest = INT16_MAX) {
    constexpr api_key key = key_of<Request>;
    const bool is_static = settings.group_instance_id && !topics.empty();
    const version_range usable{is_static ? first_static_version(key) : std::int16_t{0}, highest};
    const auto version =
        choose_version(*turn.versions, {key, intersect(versions_of(member_apis, key), usable)});
    if (!version) {
      fail(error_code::unsupported_version,
           "the broker has no version of " + std::string(find_api(key)->name) + " that " +
               (usable.min > 0 ? "takes a group_instance_id" : "this member speaks"));
      return nullptr;
    }
    route.in_flight = {turn.broker, key, *version, turn.now, later(turn.now, patience)};
    return &std::get<outgoing<Request>>(out.emplace(outgoing<Request>{turn.broker, *version}));
  }

  /// Short enough to leave time for finding another coordinator within the session.
  [[nodiscard]] std::chrono::milliseconds brief_patience() const {
    return (std::min)(settings.request_timeout_ms, settings.session_timeout_ms / 2);
  }

  void note_answer() {
    route.retry.succeed();
    silence.stop();
  }

  /// The coordinator restarted our session at some time after `since`.
  void note_alive(time_point since, time_point now, std::chrono::milliseconds interval) {
    using namespace std::chrono_literals;
    note_answer();
    session_ends_at = later(since, settings.session_timeout_ms);
    heartbeat_at = later(now, (std::max)(interval, 1ms));
  }

  /// For an answer after which the member has to join or confirm again.
  void note_rebalance_round(time_point now) {
    if (!rebalances.count_round(now)) return;
    report(error_code::request_timed_out,
           "one rebalance has followed another for default_api_timeout_ms");
  }

  /// For the codes that mean the same in every response. Any that no retry can mend is fatal.
  void on_refusal(error_code code, const std::string& what, time_point now) {
    if (code == error_code::not_coordinator || code == error_code::coordinator_not_available ||
        code == error_code::request_timed_out) {
      route.look_again(now);
    } else if (is_retriable(code) || code == error_code::unknown_server_error) {
      route.retry.fail(now);
    } else {
      fail(code, "the coordinator refused " + what);
    }
  }

  /// Others may own our partitions by now.
  void lose(error_code code, const std::string& why) {
    phase = member_phase::outside;
    generation = -1;
    session_ends_at = never;
    const std::vector<topic_partition> lost = held.drop_all();
    if (!lost.empty() && listener.on_lost) listener.on_lost(lost);
    commits.fail_all({code, "a commit was given up because " + why});
  }

  void on_expelled(error_code code) {
    const bool is_classic = settings.group_protocol == group_protocol::classic;
    if (is_classic && code == error_code::unknown_member_id) member_id.clear();
    lose(code, "the group has gone on without this member");
  }

  /// From the moment that the request to leave is sent, whatever comes of it.
  void step_out() { lose(error_code::unknown_member_id, "the member has left its group"); }

  void on_left() {
    is_known_to_group = false;
    rebalances.on_settled();
    if (settings.group_protocol == group_protocol::classic && !settings.group_instance_id) {
      member_id.clear();
    }
    step_out();
  }

  void report(error_code code, const std::string& cause) {
    add_error({code, "group " + settings.group_id + ": " + cause});
  }

  /// Each at most once, so that errors that nobody takes do not pile up.
  void add_error(const client_error& failure) {
    if (std::ranges::find(errors, failure) == errors.end()) errors.push_back(failure);
  }

  void fail(error_code code, const std::string& cause) {
    if (fatal) return;
    fatal.emplace(code, "group " + settings.group_id + ": " + cause);
    add_error(*fatal);
    lose(code, cause);
  }

  member_settings settings;
  metadata_cache* cache;
  rebalance_listener listener;
  group_route route;
  holdings held;
  commit_queue commits;
  std::uint64_t commits_before_release = 0;

  std::vector<std::string> topics;  ///< Sorted. Kept until the member has left.
  std::vector<topic_lease> leases;
  bool is_leaving = false;
  bool is_stuck = false;    ///< The application has missed `max_poll_interval_ms`.
  bool must_renew = false;  ///< Something has changed that the group has to hear of.

  bool is_known_to_group = false;
  member_phase phase = member_phase::outside;
  std::string member_id;
  std::int32_t generation = -1;  ///< Or the member's epoch.
  time_point heartbeat_at = at_once;
  time_point session_ends_at = never;
  stall_timer silence{settings.default_api_timeout_ms};
  rebalance_pacer rebalances{settings};

  std::vector<client_error> errors;
  std::optional<client_error> fatal;
};

}  // namespace KWIRE_NAMESPACE::detail
