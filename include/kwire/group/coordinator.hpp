// The broker's side of groups: who is in them, and which offsets they have committed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <kwire/cluster/time.hpp>
#include <kwire/group/coordinator_types.hpp>
#include <kwire/group/detail/coordinator/consumer_membership.hpp>
#include <kwire/group/detail/coordinator/fetch.hpp>
#include <kwire/group/detail/coordinator/listing.hpp>
#include <kwire/group/detail/coordinator/loader.hpp>
#include <kwire/group/detail/coordinator/membership.hpp>
#include <kwire/group/detail/coordinator/offsets.hpp>
#include <kwire/group/detail/coordinator/removal.hpp>
#include <kwire/protocol/api_range.hpp>
#include <kwire/protocol/dispatch.hpp>

namespace KWIRE_NAMESPACE {

/// The broker's side of groups and their offsets. `load` what `__consumer_offsets` holds, `start`
/// it, and then pass requests to `on_request`, which borrows nothing of them. After any call, drain
/// `next_write` and `next_response`. Every request gets exactly one response, at once or later, and
/// a refusal is an error code in it.
class group_coordinator {
 public:
  /// What it answers for any broker, which should advertise it. Later releases may add to it.
  static constexpr api_range apis[] = {
      {api_key::offset_commit, 0, 10},  {api_key::offset_fetch, 0, 10},
      {api_key::join_group, 0, 9},      {api_key::heartbeat, 0, 4},
      {api_key::leave_group, 0, 5},     {api_key::sync_group, 0, 5},
      {api_key::describe_groups, 0, 6}, {api_key::list_groups, 0, 5},
      {api_key::delete_groups, 0, 2},   {api_key::offset_delete, 0, 0},
  };

  /// What a broker advertises too if it sets `coordinator_settings::has_transactions`.
  static constexpr api_range transaction_apis[] = {{api_key::txn_offset_commit, 0, 6}};

  /// What a broker advertises too if its `find_topic` gives ids, and it calls `on_topics_changed`.
  static constexpr api_range consumer_group_apis[] = {{api_key::consumer_group_heartbeat, 0, 1},
                                                      {api_key::consumer_group_describe, 0, 1}};

  /// `kwire::dispatch` over the view of each request that it can answer, so that a broker need not
  /// list them. `handle(header, request)` should be generic, and call `on_request`.
  template <class Handler>
  static auto dispatch(const request_frame& frame, Handler&& handle) {
    return kwire::dispatch<
        offset_commit_request_view, offset_fetch_request_view, join_group_request_view,
        heartbeat_request_view, leave_group_request_view, sync_group_request_view,
        describe_groups_request_view, list_groups_request_view, delete_groups_request_view,
        offset_delete_request_view, txn_offset_commit_request_view,
        consumer_group_heartbeat_request_view, consumer_group_describe_request_view>(
        frame, std::forward<Handler>(handle));
  }

  /// One with no groups, to be loaded and started. It reads no topics and is cheap to make.
  explicit group_coordinator(coordinator_settings settings = {}) : context_(std::move(settings)) {}

  // A copy would answer each waiting request a second time.
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): moving a std::deque may allocate.
  group_coordinator(group_coordinator&&) = default;
  group_coordinator& operator=(group_coordinator&&) = default;
  ~group_coordinator() = default;

  /// Takes the batches of `__consumer_offsets` in order, before `start`, and fails on one that it
  /// cannot read. It passes over the records of share and streams groups. The offsets of a
  /// transaction that has no marker stay pending.
  result<> load(const batch_view& batch, codec_ref codecs = {}, const limits& bounds = {}) {
    detail::precondition(loader_.has_value(), "a coordinator was loaded after its start");
    return loader_->load(groups_, batch, codecs, bounds);
  }

  /// Ends the loading, and begins every loaded member's session anew. `timestamp` is the wall clock
  /// at `now`, in milliseconds since 1970. From here on, `find_topic` must know every topic.
  void start(std::int64_t timestamp, time_point now) {
    detail::precondition(loader_.has_value(), "a coordinator was started twice");
    context_.transactions = loader_->take_open_transactions();
    loader_.reset();
    // Ids must not repeat after a restart, or a new member could pass for a loaded one.
    context_.random =
        detail::seeded_random(context_.random.next() ^ static_cast<std::uint64_t>(timestamp));
    context_.clock.set(timestamp, now);
    next_expiry_ = detail::later(now, context_.settings.offsets_retention_check_interval_ms);
    for (const std::string& id : group_ids()) {
      update(id, now, [&](group& loaded) {
        membership(loaded).start_after_load();
        offsets(loaded).start_after_load();
        if (loaded.consumers) consumers(loaded).start_after_load();
      });
    }
  }

  /// Takes a JoinGroup, whose response may take as long as the rebalance.
  void on_request(const coordinator_caller& caller, const join_group_request_view& request,
                  time_point now) {
    update(request.group_id, now, [&](group& named) { membership(named).join(caller, request); });
  }

  /// Takes a SyncGroup. The response waits for the leader's assignment, and for its `on_stored`.
  void on_request(const coordinator_caller& caller, const sync_group_request_view& request,
                  time_point now) {
    if (refuses_group_id<sync_group_response>(caller, request.group_id)) return;
    update(request.group_id, now,
           [&](group& named) { membership(named).sync(caller.token, request); });
  }

  /// Takes a Heartbeat, and answers at once.
  void on_request(const coordinator_caller& caller, const heartbeat_request_view& request,
                  time_point now) {
    if (refuses_group_id<heartbeat_response>(caller, request.group_id)) return;
    update(request.group_id, now, [&](group& named) {
      const error_code code = membership(named).heartbeat(request);
      context_.respond(caller.token, heartbeat_response{.error_code = code});
    });
  }

  /// Takes a LeaveGroup, and answers at once.
  void on_request(const coordinator_caller& caller, const leave_group_request_view& request,
                  time_point now) {
    if (refuses_group_id<leave_group_response>(caller, request.group_id)) return;
    update(request.group_id, now, [&](group& named) {
      leave_group_response response;
      if (caller.version < api_version{3}) {
        response.error_code = membership(named).leave(std::string(request.member_id), null);
      }
      for (const auto member : request.members) {
        auto& answer = response.members.emplace_back();
        answer = {.member_id = std::string(member.member_id), .group_instance_id = null};
        if (member.group_instance_id) answer.group_instance_id.emplace(*member.group_instance_id);
        answer.error_code = membership(named).leave(answer.member_id, member.group_instance_id);
      }
      context_.respond(caller.token, std::move(response));
    });
  }

  /// Takes a ConsumerGroupHeartbeat. Unless it is refused, the response waits for `on_stored` of
  /// every change to the group so far.
  void on_request(const coordinator_caller& caller,
                  const consumer_group_heartbeat_request_view& request, time_point now) {
    update(request.group_id, now,
           [&](group& named) { detail::answer_heartbeat(context_, named, caller, request); });
  }

  /// Takes a ConsumerGroupDescribe, and answers at once. A classic group is not found.
  void on_request(const coordinator_caller& caller,
                  const consumer_group_describe_request_view& request, time_point now) {
    consumer_group_describe_response response;
    for_each_once(request.group_ids, now, [&](group& named) {
      response.groups.push_back(detail::describe_consumer_group(context_, named));
    });
    context_.respond(caller.token, std::move(response));
  }

  /// Takes an OffsetCommit. The response waits for `on_stored`, and until then a fetch gives the
  /// offsets from before.
  void on_request(const coordinator_caller& caller, const offset_commit_request_view& request,
                  time_point now) {
    update(request.group_id, now, [&](group& named) { offsets(named).commit(caller, request); });
  }

  /// Takes a TxnOffsetCommit, once the broker has checked that the group's partition is in the
  /// producer's transaction. The write is a transactional batch whose sequence number means
  /// nothing. The response waits for `on_stored`, and the offsets for `on_transaction_ended`.
  void on_request(const coordinator_caller& caller, const txn_offset_commit_request_view& request,
                  time_point now) {
    update(request.group_id, now, [&](group& named) { offsets(named).commit(caller, request); });
  }

  /// Takes an OffsetDelete. The response waits for `on_stored` of the tombstones.
  void on_request(const coordinator_caller& caller, const offset_delete_request_view& request,
                  time_point now) {
    update(request.group_id, now,
           [&](group& named) { removal(named).delete_offsets(caller.token, request); });
  }

  /// Takes an OffsetFetch, and answers at once. A group that is named twice gets one answer, to
  /// both entries.
  void on_request(const coordinator_caller& caller, const offset_fetch_request_view& request,
                  time_point /*now*/) {
    require_start();
    offset_fetch_response response;
    if (caller.version < api_version{8}) {
      fetcher(request.group_id, caller, request.require_stable)
          .fetch(request.topics, response.topics);
    }
    std::map<std::string_view, std::size_t> places;
    std::vector<detail::offset_fetcher> fetchers;
    for (const auto asked : request.groups) {
      const auto [place, is_new] = places.try_emplace(asked.group_id, fetchers.size());
      if (is_new) {
        fetchers.push_back(fetcher(asked.group_id, caller, request.require_stable));
        response.groups.push_back({.group_id = std::string(asked.group_id)});
      }
      auto& answer = response.groups[place->second];
      detail::offset_fetcher& serving = fetchers[place->second];
      if (is_new) answer.error_code = serving.admit(asked.member_id, asked.member_epoch);
      if (answer.error_code == error_code::none) serving.fetch(asked.topics, answer.topics);
    }
    context_.respond(caller.token, std::move(response));
  }

  /// Takes a DescribeGroups, and answers at once. A `consumer` group is not found.
  void on_request(const coordinator_caller& caller, const describe_groups_request_view& request,
                  time_point now) {
    describe_groups_response response;
    for_each_once(request.groups, now, [&](group& named) {
      response.groups.push_back(detail::describe_classic_group(named, caller.version));
    });
    context_.respond(caller.token, std::move(response));
  }

  /// Takes a ListGroups, and answers at once.
  void on_request(const coordinator_caller& caller, const list_groups_request_view& request,
                  time_point /*now*/) {
    require_start();
    context_.respond(caller.token, detail::list_groups(groups_, request));
  }

  /// Takes a DeleteGroups. The response waits for `on_stored` of the tombstones. A group whose
  /// write fails stays.
  void on_request(const coordinator_caller& caller, const delete_groups_request_view& request,
                  time_point now) {
    const auto deletion = std::make_shared<detail::awaited_deletion>();
    deletion->token = caller.token;
    for_each_once(request.groups_names, now,
                  [&](group& named) { removal(named).delete_group(deletion); });
    context_.answer_if_stored(*deletion);
  }

  /// Call it when a topic is made, deleted or given more partitions. It only takes note: each
  /// `consumer` group asks `find_topic` and `match_topics` again at its next heartbeat.
  void on_topics_changed() noexcept { ++context_.topics_version; }

  /// Writes tombstones for every group's offsets in a topic, but not for those in a later topic of
  /// the same name, unless `id` is zero. Without this call they go at the next check of retention,
  /// if `find_topic` shows that the topic is gone.
  void on_topic_deleted(std::string_view name, uuid id, time_point now) {
    require_start();
    on_topics_changed();
    const auto listed = context_.groups_by_topic.find(name);
    if (listed == context_.groups_by_topic.end()) return;
    // The list changes only once the tombstones are stored.
    for (const std::string& group_id : listed->second) {
      update(group_id, now, [&](group& each) { removal(each).delete_topic(name, id); });
    }
  }

  /// Call it when a transaction's marker is stored in this coordinator's partition, as safely as
  /// acks=all would make it. The offsets that the producer has sent so far then count, or are
  /// dropped. A producer that has none pending is passed over, so a marker may come twice.
  void on_transaction_ended(std::int64_t producer_id, bool is_commit, time_point now) {
    require_start();
    const auto transaction = context_.transactions.extract(producer_id);
    if (transaction.empty()) return;
    for (const auto& entry : transaction.mapped()) {
      update(entry.first, now, [&](group& named) {
        offsets(named).end_transaction(producer_id, entry.second, is_commit);
      });
    }
  }

  /// A response that is ready, with the token of its caller.
  [[nodiscard]] std::optional<coordinator_response> next_response() {
    return detail::take_first(context_.responses);
  }

  /// The next batch for `__consumer_offsets`, which the caller then owns. Append them in this
  /// order, and report each to `on_stored`.
  [[nodiscard]] std::optional<coordinator_write> next_write() { return context_.writes.next(); }

  /// Reports a write from `next_write`, once; any other id is a bug of the caller. `outcome` is
  /// what a produce with acks=all would have got. Reports may come in any order.
  void on_stored(std::uint64_t write_id, error_code outcome, time_point now) {
    detail::unstored_write write = context_.writes.finish(write_id);
    auto* const commit = std::get_if<detail::unstored_commit>(&write.then);
    const auto* const takeover = std::get_if<detail::unstored_takeover>(&write.then);
    const auto* const tombstones = std::get_if<detail::unstored_removal>(&write.then);
    const error_code code = detail::code_after_failed_write(
        outcome, commit != nullptr ? error_code::invalid_commit_offset_size
                                   : error_code::unknown_server_error);
    update(write.group_id, now, [&](group& named) {
      named.unstored_writes.erase(write_id);
      if (tombstones != nullptr) removal(named).finish_removal(*tombstones, write_id, code);
      if (commit != nullptr) offsets(named).finish_commit(std::move(*commit), write_id, code);
      if (takeover != nullptr) membership(named).finish_takeover(*takeover, code);
      if (std::holds_alternative<detail::unstored_consumers>(write.then))
        consumer_store(named).finish_write(code);
      if (write_id == named.assignment_write) membership(named).finish_assignment(code);
    });
  }

  /// When to call `advance`.
  [[nodiscard]] time_point next_deadline() const noexcept {
    return (std::min)(next_expiry_, timetable_.first());
  }

  /// Acts on the timeouts that have passed, and forgets old offsets. `timestamp` is the wall clock
  /// at `now`, in milliseconds since 1970.
  void advance(std::int64_t timestamp, time_point now) {
    require_start();
    context_.clock.set(timestamp, now);
    for (auto ids = timetable_.due(now); !ids.empty(); ids = timetable_.due(now)) {
      for (const std::string& id : ids) {
        update(id, now, [&](group& due) {
          membership(due).run_timeouts();
          if (due.consumers) consumers(due).run_timeouts();
        });
      }
    }
    if (now < next_expiry_) return;
    next_expiry_ = detail::later(now, context_.settings.offsets_retention_check_interval_ms);
    for (const std::string& id : group_ids()) {
      update(id, now, [&](group& each) { removal(each).expire(); });
    }
  }

 private:
  using group = detail::coordinated_group;

  detail::membership_rules membership(group& named) noexcept { return {context_, named}; }
  detail::consumer_membership_rules consumers(group& named) noexcept {
    return {context_, *named.consumers};
  }
  detail::consumer_store_rules consumer_store(group& named) noexcept { return {context_, named}; }
  detail::offset_rules offsets(group& named) noexcept { return {context_, named}; }
  detail::removal_rules removal(group& named) noexcept { return {context_, named}; }

  [[nodiscard]] detail::offset_fetcher fetcher(std::string_view id,
                                               const coordinator_caller& caller,
                                               bool requires_stable) const {
    const auto found = groups_.find(id);
    const bool exists = found != groups_.end() && found->second.exists();
    return {context_, exists ? &found->second : nullptr, caller.version, requires_stable};
  }

  void require_start() const noexcept {
    detail::precondition(!loader_, "a coordinator was used before its start");
  }

  /// Every change to a group goes through here, so that its consequences follow.
  template <class Change>
  void update(std::string_view id, time_point now, const Change& change) {
    require_start();
    context_.now = now;
    group& named = detail::find_or_add(groups_, id);
    change(named);
    settle(named);
  }

  /// A group that a request names twice is answered once.
  template <class Change>
  void for_each_once(const array_view<bytes_view>& ids, time_point now, const Change& change) {
    std::set<std::string_view> answered;
    for (const bytes_view id : ids) {
      if (answered.insert(id).second) update(id, now, change);
    }
  }

  void settle(group& changed) {
    membership(changed).complete_join_if_ready();
    if (changed.consumers) consumer_store(changed).write_if_due();
    timetable_.move(changed.id, changed.scheduled, changed.next_deadline());
    if (changed.is_joined()) changed.is_tombstoned = false;
    if (changed.exists() || changed.has_offsets() || !changed.unstored_writes.empty()) return;
    groups_.erase(groups_.find(changed.id));
  }

  [[nodiscard]] std::vector<std::string> group_ids() const {
    std::vector<std::string> ids;
    ids.reserve(groups_.size());
    for (const auto& entry : groups_) ids.push_back(entry.first);
    return ids;
  }

  template <class Response>
  bool refuses_group_id(const coordinator_caller& caller, std::string_view id) {
    if (!id.empty()) return false;
    context_.respond(caller.token, Response{.error_code = error_code::invalid_group_id});
    return true;
  }

  detail::coordinator_context context_;
  detail::coordinated_groups groups_;
  detail::timetable timetable_;
  time_point next_expiry_ = never;
  std::optional<detail::group_loader> loader_{std::in_place};  ///< Until the start.
};

}  // namespace KWIRE_NAMESPACE
