// Finds the broker for each routed request, and retries it until it has an outcome.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/messages/constants.hpp>
#include <kwire/messages/find_coordinator.hpp>
#include <kwire/network/detail/leader_table.hpp>
#include <kwire/network/detail/network_state.hpp>
#include <kwire/network/detail/request_queue.hpp>

namespace KWIRE_NAMESPACE::detail {

class request_router;

/// A call that is made of others.
class composite_call : public routed_call {
 public:
  using routed_call::routed_call;

  /// Starts an attempt, which ends in the router's `end` or `retry`.
  virtual void start(request_router& router) = 0;
};

/// It is attached only to be told the time. Its queues carry the requests.
class request_router final : public attached_part, public call_owner {
 public:
  explicit request_router(network_state& network)
      : network_(&network),
        cache_(&network.cache()),
        waits_(network.settings().metadata.retry_backoff_ms,
               network.settings().metadata.retry_backoff_max_ms, network.settings().seed),
        turn_(seeded_random(network.settings().seed).next()) {}

  /// The call starts at the next turn.
  request_id submit(call_pointer call) {
    call->id = request_id{++calls_made_};
    due_.emplace(at_once, call->id);
    network_->request_turn();
    return calls_.emplace(call->id, call).first->first;
  }

  /// A step of `parent`, which ends with it.
  void submit_step(const routed_call& parent, call_pointer step) {
    step->deadline = parent.deadline;
    steps_.emplace(parent.id, submit(std::move(step)));
  }

  /// Asks where the partitions of these topics are, for `parent`, without creating any.
  void describe(const routed_call& parent, const std::vector<std::string>& topics,
                std::function<void(const metadata_response&)> on_answer) {
    metadata_request asked{.allow_auto_topic_creation = false};
    for (const std::string& name : topics) asked.topics->push_back({.name = name});
    ask_for_metadata(parent.id, std::move(asked), std::move(on_answer));
  }

  /// Returns whether the call was still under way.
  bool cancel(request_id id) {
    const call_pointer call = find(id);
    if (!call) return false;
    fail(*call, {error_code::request_timed_out,
                 to_string(call->key) + " was cancelled" + doubt(*call), local_error::cancelled});
    return true;
  }

  /// Forgets a call, and returns it if it had no outcome yet.
  call_pointer end(routed_call& call) {
    if (std::exchange(call.is_done, true)) return nullptr;
    expiries_.erase({call.deadline, call.id});
    due_.erase({call.retry.allowed_at(), call.id});
    awaiting_brokers_.erase(call.id);
    call_pointer ended = std::move(calls_.extract(call.id).mapped());
    for (auto step = steps_.find(call.id); step != steps_.end(); step = steps_.find(call.id)) {
      if (const call_pointer unfinished = find(steps_.extract(step).mapped())) end(*unfinished);
    }
    return ended;
  }

  void succeed(single_call& call) override {
    if (const call_pointer ended = end(call)) call.succeed();
  }

  void fail(routed_call& call, const client_error& reason) override {
    if (const call_pointer ended = end(call)) call.fail(reason);
  }

  void retry(routed_call& call, time_point now) override {
    if (call.is_done) return;
    if (call.is_step_to_leader && call.last_failure) {
      return fail(call, client_error(*call.last_failure));
    }
    coordinators_.erase({call.target.role, call.target.name});
    if (call.target.role != kind::any_broker) cache_->request_refresh();
    ++turn_;
    steps_.erase(call.id);
    call.retry.fail(waits_, now);
    due_.emplace(call.retry.allowed_at(), call.id);
    if (call.last_failure) {
      cache_->notify({.type = event_type::retrying, .error = &*call.last_failure});
    }
  }

  /// The time of the last turn.
  [[nodiscard]] time_point now() const noexcept { return now_; }

  void on_timeout(time_point now) override {
    now_ = now;
    while (!expiries_.empty() && now >= expiries_.begin()->first) {
      const call_pointer call = find(expiries_.begin()->second);
      fail(*call, timeout_of(*call));
    }
    if (std::exchange(revision_, cache_->revision()) != revision_) follow_metadata();
    // Calls that a callback submits meanwhile wait for the next turn, so that this one ends.
    std::vector<request_id> starting;
    while (!due_.empty() && now >= due_.begin()->first) {
      starting.push_back(due_.extract(due_.begin()).value().second);
    }
    for (const request_id id : starting) {
      if (const call_pointer call = find(id)) start(call);
    }
  }

  [[nodiscard]] time_point next_deadline() const override {
    return (std::min)(due_.empty() ? never : due_.begin()->first,
                      expiries_.empty() ? never : expiries_.begin()->first);
  }

  /// Only a bootstrap server's refusal concerns it: no call can go anywhere then.
  void on_disconnect(std::int32_t broker, time_point /*now*/, const client_error& reason) override {
    if (broker >= 0) return;
    for (const request_id id : std::exchange(awaiting_brokers_, {})) {
      if (const call_pointer call = find(id)) fail(*call, reason);
    }
  }

  [[nodiscard]] bool is_attached() const noexcept override { return true; }
  [[nodiscard]] std::span<const api_range> apis() const noexcept override { return {}; }
  [[nodiscard]] bool wants(std::int32_t /*broker*/) const override { return false; }
  [[nodiscard]] std::optional<bool> is_overdue(std::int32_t /*broker*/,
                                               time_point /*now*/) const override {
    return false;
  }
  result<bool, client_error> send_next(std::int32_t /*broker*/, client_connection& /*connection*/,
                                       const negotiated_versions& /*versions*/,
                                       time_point /*now*/) override {
    return false;
  }
  result<std::chrono::milliseconds> receive(std::int32_t /*broker*/,
                                            const response_frame& /*frame*/,
                                            const limits& /*bounds*/, time_point /*now*/) override {
    return std::chrono::milliseconds(0);
  }

 private:
  using kind = request_target::kind;
  using timetable = std::set<std::pair<time_point, request_id>>;

  /// It bounds the memory of a program that asks about ever more groups.
  static constexpr std::size_t most_coordinators = 10'000;

  [[nodiscard]] call_pointer find(request_id id) const {
    const auto found = calls_.find(id);
    return found == calls_.end() ? nullptr : found->second;
  }

  static std::string doubt(const routed_call& call) {
    return call.is_in_flight && !is_repeatable(call.key) ? ", and may have been carried out" : "";
  }

  [[nodiscard]] client_error timeout_of(const routed_call& call) const {
    std::string cause = to_string(call.key) + " ran out of time" + doubt(call);
    const auto& last = call.last_failure ? call.last_failure : cache_->last_failure();
    if (last) cause += "; at the last attempt, " + last->message();
    return {error_code::request_timed_out, std::move(cause), local_error::timed_out};
  }

  void follow_metadata() {
    const auto is_listed = [&](std::int32_t id) { return cache_->find_broker(id) != nullptr; };
    for (const auto& each : queues_) each->drop_unlisted(is_listed, now_);
    for (const request_id id : std::exchange(awaiting_brokers_, {})) due_.emplace(at_once, id);
  }

  void start(const call_pointer& call) {
    if (call->deadline == never) call->deadline = later(now_, call->options.timeout);
    expiries_.emplace(call->deadline, call->id);
    if (const auto& fault = network_->fatal_error()) return fail(*call, *fault);
    if (cache_->brokers().empty()) {
      awaiting_brokers_.insert(call->id);
      return;
    }
    if (call->is_composite) return static_cast<composite_call&>(*call).start(*this);

    const auto single = std::static_pointer_cast<single_call>(call);
    const request_target& target = call->target;
    if (target.role == kind::any_broker) return send_to(any_broker(), single);
    if (target.role == kind::broker) return send_to(target.number, single);
    if (target.role == kind::controller) return send_to(cache_->controller_id(), single);
    if (target.role == kind::leader) return find_leader(single);
    find_coordinator(single);
  }

  /// The same one until a request fails, so that one connection serves.
  [[nodiscard]] std::int32_t any_broker() const {
    return cache_->brokers()[static_cast<std::size_t>(turn_ % cache_->brokers().size())].id;
  }

  void send_to(std::int32_t broker, const single_call_pointer& call) {
    if (cache_->find_broker(broker) != nullptr) return queue_for(call->key).add(broker, call);
    const std::string missing = broker < 0 ? "broker for it" : broker_name(broker);
    call->last_failure = {error_code::leader_not_available, "the cluster lists no " + missing,
                          local_error::no_metadata};
    retry(*call, now_);
  }

  /// The first queue is for all that a broker answers at once. Each other carries one request.
  request_queue& queue_for(api_key key) {
    if (queues_.empty()) add_queue();
    if (!may_be_held(key)) return *queues_.front();
    const auto is_idle = [](const auto& each) { return each->is_idle(); };
    const auto idle = std::find_if(queues_.begin() + 1, queues_.end(), is_idle);
    return idle != queues_.end() ? **idle : add_queue();
  }

  request_queue& add_queue() {
    queues_.push_back(
        std::make_shared<request_queue>(*this, network_->settings().request_timeout_ms));
    network_->attach(queues_.back(), true);
    return *queues_.back();
  }

  void ask_for_metadata(request_id parent, metadata_request asked,
                        std::function<void(const metadata_response&)> on_answer) {
    const bool names_topics = asked.topics.has_value();
    auto on_done = [this, parent, names_topics, on_answer = std::move(on_answer)](
                       const result<metadata_response, client_error>& answer) {
      if (answer) {
        for (const auto& each : answer->brokers) hint(each.node_id, each.host, each.port);
        on_answer(*answer);
      } else if (names_topics && answer.error().local() == local_error::no_common_version) {
        // Before v4 only a request for all topics is sure to create none.
        ask_for_metadata(parent, {.topics = std::nullopt}, on_answer);
      } else {
        fail(*find(parent), answer.error());
      }
    };
    submit_step(*find(parent), std::make_shared<typed_call<metadata_request>>(
                                   to_any_broker, std::move(asked), on_done, request_options{}));
  }

  void hint(std::int32_t id, const std::string& host, std::int32_t port) {
    const broker_info* known = cache_->find_broker(id);
    if (known == nullptr || known->host != host || known->port != port) {
      cache_->on_broker_hint({id, host, port});
    }
  }

  void find_leader(const single_call_pointer& call) {
    const request_target& target = call->target;
    const partition_info* known = cache_->find_partition(target.name, target.number);
    if (known != nullptr && known->leader >= 0) return send_to(known->leader, call);

    describe(*call, {target.name}, [this, call](const metadata_response& answer) {
      const topic_partition name{call->target.name, call->target.number};
      const leader_or_error found = leader_table(answer).find(name);
      if (found.leader >= 0) return send_to(found.leader, call);
      call->last_failure = request_failed(api_key::metadata, found.code, to_string(name));
      if (is_leader_unsettled(found.code)) return retry(*call, now_);
      fail(*call, client_error(*call->last_failure));
    });
  }

  void find_coordinator(const single_call_pointer& call) {
    const request_target& target = call->target;
    if (const auto known = coordinators_.find({target.role, target.name});
        known != coordinators_.end()) {
      return send_to(known->second, call);
    }
    const auto on_done = [this,
                          call](const result<find_coordinator_response, client_error>& answer) {
      if (!answer) return fail(*call, answer.error());
      if (answer->error_code != error_code::none) {
        return fail(*call, request_failed(api_key::find_coordinator, answer->error_code,
                                          call->target.name, text_of(answer->error_message)));
      }
      hint(answer->node_id, answer->host, answer->port);
      if (coordinators_.size() == most_coordinators) coordinators_.clear();
      coordinators_[{call->target.role, call->target.name}] = answer->node_id;
      send_to(answer->node_id, call);
    };
    const find_coordinator_request asked{.key = target.name,
                                         .key_type = target.role == kind::group_coordinator
                                                         ? coordinator_type::group
                                                         : coordinator_type::transaction};
    submit_step(*call, std::make_shared<typed_call<find_coordinator_request>>(
                           to_any_broker, asked, on_done, request_options{.versions = {0, 3}}));
  }

  network_state* network_;
  metadata_cache* cache_;
  backoff waits_;
  std::uint64_t turn_;
  std::map<request_id, call_pointer> calls_;
  std::multimap<request_id, request_id> steps_;  // From a call to those that it waits for.
  timetable due_;
  timetable expiries_;
  std::set<request_id> awaiting_brokers_;
  std::map<std::pair<kind, std::string>, std::int32_t> coordinators_;
  std::vector<std::shared_ptr<request_queue>> queues_;
  std::uint64_t calls_made_ = 0;
  std::uint64_t revision_ = 0;
  time_point now_ = at_once;
};

}  // namespace KWIRE_NAMESPACE::detail
