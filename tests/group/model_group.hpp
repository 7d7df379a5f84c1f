// A small coordinator for one group, in both protocols, for the simulation to run against.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <set>
#include <string>

#include <kwire/group/member.hpp>

namespace kwire::test {

template <class Response>
using reply_to = std::function<void(Response)>;

class model_group {
 public:
  static constexpr uuid topic_id{1, 1};
  static constexpr std::chrono::milliseconds session{3000};
  static constexpr std::chrono::milliseconds heartbeat_interval{400};

  void handle(const join_group_request& request, api_version version,
              const reply_to<join_group_response>& reply) {
    std::string id = request.member_id;
    if (id.empty()) {
      id = "member-" + std::to_string(++ids_);
      offered_ids_.insert(id);
      if (version.value >= 4) {
        return reply({.error_code = error_code::member_id_required, .member_id = id});
      }
    }
    if (!members_.contains(id) && offered_ids_.erase(id) == 0) {
      return reply({.error_code = error_code::unknown_member_id});
    }
    start_rebalance();
    members_[id].protocol = request.protocols.front();
    members_[id].join = reply;
    finish_joins();
  }

  void handle(const sync_group_request& request, api_version /*version*/,
              const reply_to<sync_group_response>& reply) {
    const error_code code = check(request.member_id, request.generation_id);
    if (code != error_code::none) return reply({.error_code = code});
    if (phase_ == phase::joining) return reply({.error_code = error_code::rebalance_in_progress});
    members_[request.member_id].sync = reply;
    if (phase_ == phase::syncing && request.member_id == leader_) {
      for (const auto& each : request.assignments)
        members_.at(each.member_id).share = each.assignment;
      phase_ = phase::stable;
    }
    if (phase_ == phase::stable) answer_syncs(error_code::none);
  }

  void handle(const heartbeat_request& request, api_version /*version*/,
              const reply_to<heartbeat_response>& reply) {
    const error_code code = check(request.member_id, request.generation_id);
    const bool must_join = code == error_code::none && phase_ == phase::joining;
    reply({.error_code = must_join ? error_code::rebalance_in_progress : code});
  }

  void handle(const leave_group_request& request, api_version version,
              const reply_to<leave_group_response>& reply) {
    remove(version.value < 3 ? request.member_id : request.members.at(0).member_id);
    reply({});
  }

  void handle(const consumer_group_heartbeat_request& request, api_version /*version*/,
              const reply_to<consumer_group_heartbeat_response>& reply) {
    is_classic_ = false;
    const std::string id = request.member_id.empty() ? std::to_string(++ids_) : request.member_id;
    if (request.member_epoch != 0 && !members_.contains(id)) {
      return reply({.error_code = error_code::unknown_member_id});
    }
    if (request.member_epoch < 0) {
      remove(id);
      return reply({.member_id = id, .member_epoch = request.member_epoch});
    }
    if (!members_.contains(id)) ++generation_;
    member& self = members_[id];
    std::set<std::int32_t> owned;
    for (const auto& topic : *request.topic_partitions) {
      owned.insert(topic.partitions.begin(), topic.partitions.end());
    }
    const bool missed_an_answer =
        request.member_epoch == self.previous_epoch && std::ranges::includes(self.granted, owned);
    if (request.member_epoch != 0 && request.member_epoch != self.epoch && !missed_an_answer) {
      return reply({.error_code = error_code::fenced_member_epoch});
    }
    self.heard_at = now_;
    reconcile(id, self, owned);
    consumer_group_heartbeat_response response{
        .member_id = id,
        .member_epoch = self.epoch,
        .heartbeat_interval_ms = static_cast<std::int32_t>(heartbeat_interval.count())};
    response.assignment.emplace().topic_partitions = {
        {topic_id, {self.granted.begin(), self.granted.end()}}};
    reply(response);
  }

  void handle(const offset_commit_request& request, api_version /*version*/,
              const reply_to<offset_commit_response>& reply) {
    error_code code = check(request.member_id, request.generation_id_or_member_epoch);
    if (code == error_code::none && phase_ == phase::syncing)
      code = error_code::rebalance_in_progress;
    offset_commit_response response{.topics = {{.name = "t"}}};
    for (const auto& each : request.topics.at(0).partitions) {
      response.topics[0].partitions.push_back({each.partition_index, code});
      if (code == error_code::none) committed[each.partition_index] = each;
    }
    reply(response);
  }

  void handle(const offset_fetch_request& request, api_version version,
              const reply_to<offset_fetch_response>& reply) {
    offset_fetch_response response;
    if (version.value >= 8) {
      look_up(request.groups.at(0).topics->at(0), response.groups.emplace_back().topics);
    } else {
      look_up(request.topics->at(0), response.topics);
    }
    reply(response);
  }

  /// The broker gives a member a little longer than its own clock does, for the time in transit.
  void set_time(time_point now) {
    now_ = now;
    std::vector<std::string> silent;
    for (const auto& [id, each] : members_) {
      const bool is_waiting = each.join || each.sync;
      if (!is_waiting && now > each.heard_at + session + heartbeat_interval) silent.push_back(id);
    }
    for (const std::string& id : silent) remove(id);
  }

  /// Another broker takes over. Requests that were being held are turned away.
  void move() {
    answer_syncs(error_code::not_coordinator);
    for (auto& [id, each] : members_) {
      each.heard_at = now_;
      if (each.join) std::exchange(each.join, {})({.error_code = error_code::not_coordinator});
    }
  }

  void set_partition_count(std::int32_t count) {
    partition_count_ = count;
    if (!is_classic_) ++generation_;
  }

  std::map<std::int32_t, offset_commit_request_partition> committed;

 private:
  enum class phase : std::uint8_t { stable, joining, syncing };

  struct member {
    time_point heard_at;
    join_group_request_protocol protocol;
    std::string share;
    reply_to<join_group_response> join;
    reply_to<sync_group_response> sync;
    std::int32_t epoch = 0;
    std::int32_t previous_epoch = -1;
    std::set<std::int32_t> granted;
    std::set<std::int32_t> revoking;
  };

  error_code check(const std::string& id, std::int32_t generation) {
    const auto found = members_.find(id);
    if (found == members_.end()) return error_code::unknown_member_id;
    if (!is_classic_) {
      return generation == found->second.epoch ? error_code::none : error_code::stale_member_epoch;
    }
    if (generation != generation_) return error_code::illegal_generation;
    found->second.heard_at = now_;
    return error_code::none;
  }

  void remove(const std::string& id) {
    if (!members_.contains(id)) return;
    if (is_classic_) start_rebalance();
    members_.erase(id);
    if (is_classic_) return finish_joins();
    ++generation_;
  }

  void start_rebalance() {
    answer_syncs(error_code::rebalance_in_progress);
    phase_ = phase::joining;
  }

  void answer_syncs(error_code code) {
    for (auto& [id, each] : members_) {
      if (!each.sync) continue;
      each.heard_at = now_;
      std::exchange(each.sync, {})({.error_code = code, .assignment = each.share});
    }
  }

  void finish_joins() {
    const auto has_joined = [](const auto& each) { return bool(each.second.join); };
    if (members_.empty() || !std::ranges::all_of(members_, has_joined)) return;
    ++generation_;
    phase_ = phase::syncing;
    if (!members_.contains(leader_)) leader_ = members_.begin()->first;
    std::vector<join_group_response_member> all;
    all.reserve(members_.size());
    for (const auto& [id, each] : members_) all.push_back({id, {}, each.protocol.metadata});
    for (auto& [id, each] : members_) {
      each.heard_at = now_;
      std::exchange(each.join, {})({.generation_id = generation_,
                                    .protocol_name = each.protocol.name,
                                    .leader = leader_,
                                    .member_id = id,
                                    .members = id == leader_ ? all : decltype(all)()});
    }
  }

  /// A partition passes on once its owner has stopped naming it.
  void reconcile(const std::string& id, member& self, const std::set<std::int32_t>& owned) {
    const auto rank = std::distance(members_.begin(), members_.find(id));
    const auto is_due = [&](std::int32_t each) { return each % std::ssize(members_) == rank; };
    std::erase_if(self.revoking, [&](std::int32_t each) { return !owned.contains(each); });
    if (!self.revoking.empty()) return;
    std::erase_if(self.granted, [&](std::int32_t each) {
      if (!is_due(each) && owned.contains(each)) self.revoking.insert(each);
      return !is_due(each);
    });
    if (!self.revoking.empty()) return;
    if (self.epoch != generation_) self.previous_epoch = std::exchange(self.epoch, generation_);
    for (std::int32_t partition = 0; partition < partition_count_; ++partition) {
      const auto has_it = [&](const auto& other) {
        return other.second.granted.contains(partition) ||
               other.second.revoking.contains(partition);
      };
      if (is_due(partition) && std::ranges::none_of(members_, has_it))
        self.granted.insert(partition);
    }
  }

  template <class Asked, class Topics>
  void look_up(const Asked& asked, Topics& topics) const {
    topics.push_back({.name = asked.name});
    for (const std::int32_t index : asked.partition_indexes) {
      auto& answer = topics[0].partitions.emplace_back();
      const auto found = committed.find(index);
      answer.partition_index = index;
      answer.committed_offset = found == committed.end() ? -1 : found->second.committed_offset;
      if (found != committed.end())
        answer.committed_leader_epoch = found->second.committed_leader_epoch;
    }
  }

  std::map<std::string, member> members_;
  std::set<std::string> offered_ids_;
  std::string leader_;
  phase phase_ = phase::stable;
  std::int32_t generation_ = 0;
  std::int32_t partition_count_ = 0;
  int ids_ = 0;
  bool is_classic_ = true;
  time_point now_;
};

}  // namespace kwire::test
