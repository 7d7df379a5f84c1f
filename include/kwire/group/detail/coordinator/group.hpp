// All that a coordinator knows of one group.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/cluster/time.hpp>
#include <kwire/cluster/topic_partition.hpp>
#include <kwire/group/coordinator_types.hpp>
#include <kwire/group/detail/coordinator/consumer_group.hpp>
#include <kwire/group/detail/coordinator/timetable.hpp>
#include <kwire/state/consumer_offsets.hpp>

namespace KWIRE_NAMESPACE::detail {

enum class group_phase : std::uint8_t { empty, preparing_rebalance, completing_rebalance, stable };

constexpr std::string_view phase_name(group_phase phase) noexcept {
  constexpr std::string_view names[] = {"Empty", "PreparingRebalance", "CompletingRebalance",
                                        "Stable"};
  return names[static_cast<std::size_t>(phase)];
}

/// What a member states anew each time that it joins.
struct join_terms {
  std::vector<join_group_request_protocol> protocols = {};  ///< The preferred one first.
  std::chrono::milliseconds session_timeout = {};
  std::chrono::milliseconds rebalance_timeout = {};
};

struct request_ticket {
  std::uint64_t token = 0;
  api_version version = {};
};

/// After a change to what it waits for or owes, or to its session, the group must `recount` it.
struct coordinated_member {
  std::string id = {};
  std::optional<std::string> instance_id = {};
  std::string client_id = {};
  std::string client_host = {};
  join_terms terms = {};
  std::string assignment = {};
  std::optional<request_ticket> join_ticket = {};  ///< Of a request that waits for its response.
  std::optional<std::uint64_t> sync_token = {};
  time_point session_end = never;
  bool is_new = false;  ///< It has been in no generation yet.
  bool owes_sync = false;
  time_point scheduled = never;  ///< Its place in the group's timetable.
  bool is_counted_joined = false;
  bool is_counted_owing = false;

  /// A member cannot send heartbeats while it waits for a response.
  [[nodiscard]] time_point expiry() const noexcept {
    return !is_new && (join_ticket || sync_token) ? never : session_end;
  }

  [[nodiscard]] bytes_view metadata_for(const std::optional<std::string>& protocol) const {
    for (const auto& offered : terms.protocols) {
      if (offered.name == protocol) return offered.metadata;
    }
    return {};
  }
};

struct stored_offset {
  offset_commit_value value = {};
  /// Of two commits, the later in the log has the greater: a write's id, or below zero if loaded.
  std::int64_t order = 0;
};

constexpr std::int64_t order_of(std::uint64_t write_id) noexcept {
  return static_cast<std::int64_t>(write_id);
}

/// An offset whose transaction has not ended.
struct pending_offset {
  std::int64_t producer_id = -1;
  stored_offset offset = {};
};

/// By producer id: the groups and partitions for which it has written offsets.
using offsets_in_transactions =
    std::map<std::int64_t, std::map<std::string, std::set<topic_partition>>>;

/// A topic's name can pass to another topic. Without both ids, the name is all there is to go by.
constexpr bool may_be_same_topic(uuid one, uuid other) noexcept {
  return one.is_zero() || other.is_zero() || one == other;
}

/// `topic` is the one that has the offset's name today, if there is one.
inline bool is_offset_in(const std::optional<known_topic>& topic,
                         const offset_commit_value& offset) noexcept {
  return topic && may_be_same_topic(topic->id, offset.topic_id);
}

inline bool has_partition(const std::optional<known_topic>& topic, std::int32_t index) noexcept {
  return topic && index >= 0 && index < topic->partition_count;
}

/// The wait for more members that a group begins with.
struct initial_delay {
  std::chrono::milliseconds remaining = {};
  bool has_newcomer = false;
};

struct coordinated_group {
  std::string id = {};
  group_phase phase = group_phase::empty;
  std::int64_t phase_timestamp = -1;
  std::int32_t generation = 0;
  std::string protocol_type = {};  ///< Empty if the group has only ever kept offsets.
  std::optional<std::string> protocol = {};
  std::string leader = {};
  map_by_name<coordinated_member> members = {};
  map_by_name<std::string> instances = {};    ///< The member id of each static member.
  map_by_name<time_point> promised_ids = {};  ///< Sent with MEMBER_ID_REQUIRED; until when.
  std::map<topic_partition, stored_offset> offsets = {};
  std::map<topic_partition, std::vector<pending_offset>> pending_offsets = {};
  bool has_record = false;  ///< It has a record of its own, and not only offsets.
  /// The log ended with its tombstone. Offsets that had none are hidden until it is used again.
  bool is_tombstoned = false;

  time_point phase_end = never;  ///< For the joins while preparing, and after that for the syncs.
  std::optional<initial_delay> delay = {};
  std::uint64_t assignment_write = 0;  ///< The write that will make the group stable.
  std::set<std::uint64_t> unstored_writes = {};
  time_point scheduled = never;  ///< Its place in the coordinator's timetable.

  /// Set if its protocol is `consumer`. All that is about classic members is then blank.
  std::unique_ptr<consumer_group> consumers = {};

  // Sums over the classic members, so that no request has to look at all of them.
  timetable sessions = {};
  timetable promises = {};
  map_by_name<std::size_t> protocol_offers = {};
  std::size_t joined_count = 0;
  std::size_t owing_count = 0;

  void recount(coordinated_member& member) {
    const auto tally = [](std::size_t& count, bool& was_counted, bool counts) {
      if (std::exchange(was_counted, counts)) --count;
      if (counts) ++count;
    };
    tally(joined_count, member.is_counted_joined, member.join_ticket.has_value());
    tally(owing_count, member.is_counted_owing, member.owes_sync);
    sessions.move(member.id, member.scheduled, member.expiry());
  }

  /// Gives the terms that it had.
  join_terms set_terms(coordinated_member& member, join_terms terms) {
    for (const auto& offered : terms.protocols) ++protocol_offers[offered.name];
    for (const auto& offered : member.terms.protocols) {
      if (--protocol_offers[offered.name] == 0) protocol_offers.erase(offered.name);
    }
    return std::exchange(member.terms, std::move(terms));
  }

  void promise(const std::string& member_id, time_point until) {
    promises.move(member_id, promised_ids.try_emplace(member_id, never).first->second, until);
  }

  /// False if the id was not promised.
  bool end_promise(const std::string& member_id) {
    auto promised = promised_ids.extract(member_id);
    if (!promised.empty()) promises.move(member_id, promised.mapped(), never);
    return !promised.empty();
  }

  void end_promises() {
    promised_ids.clear();
    promises = {};
  }

  /// It must have no members.
  void end_classic_group() {
    generation = 0;
    has_record = false;
    protocol_type.clear();
    phase_timestamp = -1;
  }

  [[nodiscard]] bool is_empty() const noexcept {
    return consumers ? consumers->members.empty() : phase == group_phase::empty;
  }

  [[nodiscard]] bool is_joined() const noexcept { return !is_empty() || !promised_ids.empty(); }

  [[nodiscard]] bool has_offsets() const noexcept {
    return !offsets.empty() || !pending_offsets.empty();
  }

  [[nodiscard]] bool needs_tombstone() const noexcept {
    return generation != 0 || has_record || consumers != nullptr;
  }

  /// Every request finds a group to work on. One that does not exist is then dropped again.
  [[nodiscard]] bool exists() const noexcept {
    return is_joined() || needs_tombstone() || (has_offsets() && !is_tombstoned);
  }

  [[nodiscard]] time_point next_deadline() const noexcept {
    if (consumers) return (std::min)(consumers->deadlines.first(), consumers->retry_at);
    return (std::min)({phase_end, sessions.first(), promises.first()});
  }

  [[nodiscard]] std::chrono::milliseconds rebalance_timeout() const noexcept {
    std::chrono::milliseconds longest{};
    for (const auto& entry : members) {
      longest = (std::max)(longest, entry.second.terms.rebalance_timeout);
    }
    return longest;
  }

  [[nodiscard]] std::optional<std::string> holder_of(std::string_view instance_id) const {
    const auto found = instances.find(instance_id);
    if (found == instances.end()) return std::nullopt;
    return found->second;
  }

  [[nodiscard]] error_code check_member(std::string_view member_id,
                                        nullable<bytes_view> instance_id) const {
    const auto found = members.find(member_id);
    if (found != members.end() && (!instance_id || found->second.instance_id == *instance_id)) {
      return error_code::none;
    }
    const bool is_taken = instance_id && instances.contains(std::string_view(*instance_id));
    return is_taken ? error_code::fenced_instance_id : error_code::unknown_member_id;
  }

  [[nodiscard]] error_code check_generation(std::string_view member_id,
                                            nullable<bytes_view> instance_id,
                                            std::int32_t claimed) const {
    const error_code code = check_member(member_id, instance_id);
    return code == error_code::none && claimed != generation ? error_code::illegal_generation
                                                             : code;
  }

  /// Whether every member offers the protocol.
  [[nodiscard]] bool is_common(std::string_view name) const {
    const auto found = protocol_offers.find(name);
    return found != protocol_offers.end() && found->second == members.size();
  }

  [[nodiscard]] bool supports(const join_group_request_view& request) const {
    if (members.empty()) return !request.protocol_type.empty() && !request.protocols.empty();
    if (request.protocol_type != protocol_type) return false;
    for (const auto offered : request.protocols) {
      if (is_common(offered.name)) return true;
    }
    return false;
  }

  /// Each member votes for the first common protocol on its list. The leader's list breaks a tie.
  [[nodiscard]] std::string choose_protocol() const {
    std::map<std::string_view, std::size_t> votes;
    for (const auto& entry : members) {
      for (const auto& offered : entry.second.terms.protocols) {
        if (!is_common(offered.name)) continue;
        ++votes[offered.name];
        break;
      }
    }
    std::string_view winner;
    std::size_t most = 0;
    for (const auto& offered : members.find(leader)->second.terms.protocols) {
      if (votes[offered.name] <= most) continue;
      winner = offered.name;
      most = votes[winner];
    }
    return std::string(winner);
  }

  void keep_offset(const topic_partition& partition, const stored_offset& offset) {
    stored_offset& kept = offsets.try_emplace(partition, offset).first->second;
    if (offset.order > kept.order) kept = offset;
  }

  /// What a tombstone does: no transaction from before it can bring the offset back.
  void drop_offset(const topic_partition& partition, std::int64_t order) {
    drop_pending(partition, [&](const pending_offset& one) { return one.offset.order < order; });
    const auto found = offsets.find(partition);
    if (found != offsets.end() && found->second.order < order) offsets.erase(found);
  }

  template <class Test>
  void drop_pending(const topic_partition& partition, const Test& test) {
    const auto found = pending_offsets.find(partition);
    if (found == pending_offsets.end()) return;
    std::erase_if(found->second, test);
    if (found->second.empty()) pending_offsets.erase(found);
  }

  /// Of a transaction's offsets for one partition, only the last that is stored matters.
  void drop_pending_before(const topic_partition& partition, std::int64_t producer_id,
                           std::int64_t order) {
    drop_pending(partition, [&](const pending_offset& one) {
      return one.producer_id == producer_id && one.offset.order < order;
    });
  }

  void end_transaction(std::int64_t producer_id, const std::set<topic_partition>& partitions,
                       bool is_commit) {
    for (const topic_partition& partition : partitions) {
      drop_pending(partition, [&](const pending_offset& one) {
        if (one.producer_id != producer_id) return false;
        if (is_commit) keep_offset(partition, one.offset);
        return true;
      });
    }
  }
};

using coordinated_groups = map_by_name<coordinated_group>;

inline coordinated_group& find_or_add(coordinated_groups& groups, std::string_view id) {
  const auto found = groups.find(id);
  if (found != groups.end()) return found->second;
  return groups.emplace(id, coordinated_group{.id = std::string(id)}).first->second;
}

}  // namespace KWIRE_NAMESPACE::detail
