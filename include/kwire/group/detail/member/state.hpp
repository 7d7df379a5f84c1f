// What both group protocols share: the member's standing, its partitions, and how it fails.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/detail/coordinator_lookup.hpp>
#include <kwire/cluster/detail/throttle.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/group/detail/member/apis.hpp>
#include <kwire/group/detail/member/assignment.hpp>
#include <kwire/group/detail/member/commit_queue.hpp>
#include <kwire/group/detail/member/subscription.hpp>
#include <kwire/group/detail/member/timers.hpp>
#include <kwire/group/member_settings.hpp>
#include <kwire/group/rebalance_listener.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The `consumer` protocol has only the first and the last.
enum class member_phase : std::uint8_t { outside, joining, syncing, stable };

/// A connection that is free for a request.
struct ready_connection {
  std::int32_t broker;
  const negotiated_versions* versions;
  time_point now;
};

/// There is one at a time: the coordinator answers a connection in order anyway, and so no answer
/// can be about a generation that another answer has replaced.
struct member_exchange {
  std::int32_t broker;
  api_key key;
  api_version version;
  time_point sent_at;
  time_point overdue_at;
};

struct member_state {
  member_state(metadata_cache& metadata, member_settings given, rebalance_listener callbacks)
      : settings(std::move(given)),
        cache(&metadata),
        listener(std::move(callbacks)),
        lookup(metadata, coordinator_type::group, settings.group_id, backoff_of(settings)),
        subscription(metadata) {}

  [[nodiscard]] bool wants_membership() const {
    return subscription.is_active() && !is_leaving && !has_poll_expired;
  }

  /// The broker that the member talks to, or would talk to next.
  [[nodiscard]] std::optional<std::int32_t> broker() const {
    return in_flight ? in_flight->broker : lookup.target();
  }

  [[nodiscard]] time_point throttled_until(std::int32_t id) const {
    const auto found = throttles.find(id);
    return found == throttles.end() ? at_once : found->second.until();
  }

  /// The session does not grow with it, since the coordinator's own does not.
  void on_throttle(std::int32_t id, std::chrono::milliseconds pause, time_point now) {
    if (pause.count() == 0) return;
    throttles[id].extend(pause, now);
    commits.extend_deadlines(pause);
    coordinator_stall.extend(pause);
  }

  /// For an entry of an answer that may list several groups. One without a name is about no other.
  [[nodiscard]] bool is_our_group(std::string_view name) const {
    return name.empty() || name == settings.group_id;
  }

  /// Whether the application has let go of what it had to, and its commits of that have ended.
  [[nodiscard]] bool is_settled() const {
    return !assignment.has_target() && commits.ended() >= commits_before_revocation;
  }

  [[nodiscard]] bool is_ready_to_leave() const {
    return is_known_to_group && !wants_membership() && assignment.empty() && is_settled();
  }

  /// Marks a request as in flight, for the caller to fill in. Null after a fatal error.
  template <class Request>
  outgoing<Request>* start(std::optional<member_request>& out, const ready_connection& to,
                           std::chrono::milliseconds timeout, std::int16_t highest = INT16_MAX) {
    constexpr api_key key = key_of<Request>;
    const bool is_static = settings.group_instance_id && subscription.is_active();
    const version_range usable{is_static ? first_static_version(key) : std::int16_t{0}, highest};
    const auto version =
        choose_version(*to.versions, {key, intersect(versions_of(member_apis, key), usable)});
    if (!version) {
      fail(error_code::unsupported_version,
           "the broker has no version of " + to_string(key) + " that " +
               (usable.min > 0 ? "takes a group_instance_id" : "this member speaks"),
           local_error::no_common_version);
      return nullptr;
    }
    in_flight = {to.broker, key, *version, to.now, later(to.now, timeout)};
    out.emplace(std::in_place_type<outgoing<Request>>, outgoing<Request>{to.broker, *version});
    return std::get_if<outgoing<Request>>(&*out);
  }

  /// Short enough to leave time for finding another coordinator within the session.
  [[nodiscard]] std::chrono::milliseconds request_timeout() const {
    return (std::min)(settings.request_timeout_ms, settings.session_timeout_ms / 2);
  }

  void note_answer() {
    lookup.on_success();
    coordinator_stall.stop();
    last_failure.reset();
  }

  /// The coordinator restarted our session at some time after `since`.
  void renew_session(time_point since, time_point now, std::chrono::milliseconds interval) {
    using namespace std::chrono_literals;
    note_answer();
    has_joined = true;
    session_ends_at = later(since, settings.session_timeout_ms);
    heartbeat_at = later(now, (std::max)(interval, 1ms));
  }

  /// For an answer after which the member has to join or confirm again.
  void note_rebalance_round(time_point now) {
    if (!rebalances.count_round(now)) return;
    report_timeout("one rebalance has followed another for default_api_timeout_ms");
  }

  /// For the codes that mean the same in every response. Any that no retry can mend is fatal.
  void on_error(api_key key, error_code code, time_point now, std::string_view broker_words = {}) {
    if (!lookup.retry_after(code, now)) lookup.back_off(now);
    on_failure(request_failed(key, code, lookup.subject(), broker_words));
  }

  /// For a failure that `lookup` has seen.
  void on_failure(const client_error& failure) {
    if (is_lapse_of_rights(failure.code())) {
      add_error(failure);
    } else if (!coordinator_lookup::may_pass(failure.code())) {
      return fail(failure);
    }
    note_retry(failure);
  }

  /// A right that the member has used may come back, as when a group's ACLs are being replaced.
  [[nodiscard]] bool is_lapse_of_rights(error_code code) const {
    return has_joined && code == error_code::group_authorization_failed;
  }

  void note_retry(const client_error& failure) {
    last_failure = failure;
    cache->notify({.type = event_type::retrying, .error = &failure});
  }

  /// Others may own our partitions by now.
  void lose(const client_error& why) {
    phase = member_phase::outside;
    generation = -1;
    session_ends_at = never;
    const std::vector<topic_partition> lost = assignment.drop_all();
    if (!lost.empty()) {
      cache->notify({.type = event_type::lost, .error = &why, .partitions = lost});
      if (listener.on_lost) listener.on_lost(lost);
    }
    commits.fail_all({why.code(), "a commit was given up: " + why.cause(), why.local()});
  }

  void on_fenced(api_key key, error_code code) {
    const bool is_classic = settings.group_protocol == group_protocol::classic;
    if (is_classic && code == error_code::unknown_member_id) member_id.clear();
    lose(request_failed(key, code, lookup.subject(), "the group has gone on without this member"));
  }

  /// From the moment that the request to leave is sent, whatever comes of it.
  void on_leave_sent() {
    lose({error_code::unknown_member_id, "the member has left its group", local_error::cancelled});
  }

  void on_left() {
    is_known_to_group = false;
    rebalances.on_settled();
    if (settings.group_protocol == group_protocol::classic && !settings.group_instance_id) {
      member_id.clear();
    }
    on_leave_sent();
  }

  [[nodiscard]] client_error error_of(error_code code, const std::string& cause,
                                      local_error origin) const {
    return {code, lookup.subject() + ": " + cause, origin};
  }

  void report(error_code code, const std::string& cause, local_error origin) {
    add_error(error_of(code, cause, origin));
  }

  void report_timeout(const std::string& cause) {
    report(error_code::request_timed_out, cause, local_error::timed_out);
  }

  void add_commit(std::vector<partition_offset> offsets, commit_callback on_done, time_point now) {
    if (!on_done) {
      on_done = [this](const result<void, client_error>& outcome) {
        if (!outcome) add_error(outcome.error());
      };
    }
    // The throttles that come later are added as they come.
    const time_point start = (std::max)(now, throttled_until(broker().value_or(-1)));
    commits.add(std::move(offsets), *cache, std::move(on_done),
                later(start, settings.default_api_timeout_ms));
  }

  /// Each at most once, so that errors that nobody takes do not pile up.
  void add_error(const client_error& failure) {
    if (!has_element(errors, failure)) errors.push_back(failure);
  }

  void fail(error_code code, const std::string& cause, local_error origin) {
    fail(error_of(code, cause, origin));
  }

  void fail(const client_error& failure) {
    if (fatal) return;
    fatal = failure;
    add_error(failure);
    lose(failure);
  }

  member_settings settings;
  metadata_cache* cache;
  rebalance_listener listener;
  coordinator_lookup lookup;
  std::optional<member_exchange> in_flight;
  std::map<std::int32_t, throttle> throttles;
  member_assignment assignment;
  commit_queue commits;
  std::uint64_t commits_before_revocation = 0;

  member_subscription subscription;  ///< Kept until the member has left.
  bool is_leaving = false;
  bool has_poll_expired = false;  ///< The application has missed `max_poll_interval_ms`.
  bool needs_rejoin = false;      ///< Something has changed that the group has to hear of.

  bool has_joined = false;  ///< At any time.
  bool is_known_to_group = false;
  member_phase phase = member_phase::outside;
  std::string member_id;
  std::int32_t generation = -1;  ///< Or the member's epoch.
  time_point heartbeat_at = at_once;
  time_point session_ends_at = never;
  stall_timer coordinator_stall{settings.default_api_timeout_ms};
  rebalance_pacer rebalances{settings};

  std::optional<client_error> last_failure;  ///< Since the coordinator last served a request.
  std::vector<client_error> errors;
  std::optional<client_error> fatal;
};

}  // namespace KWIRE_NAMESPACE::detail
