// The controller's rules: who leads a partition, and who is in its ISR.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/messages/error_code.hpp>
#include <kwire/replication/leadership.hpp>

namespace KWIRE_NAMESPACE {

/// The brokers as the controller sees them at an election.
struct election_input {
  std::vector<std::int32_t> active = {};  ///< Registered, and not fenced.
  /// Back after a crash. They may have lost unflushed records, so they are no longer complete.
  std::vector<std::int32_t> restarted_uncleanly = {};
  /// Moves the lead to the first replica, if that can take it.
  bool prefer_first_replica = false;
};

namespace detail {

/// Eligible leaders are complete only as long as nothing can be committed without them.
inline void drop_outdated_eligible_leaders(partition_leadership& partition,
                                           const replication_settings& settings) {
  const bool setting_changed =
      partition.eligible_min_isr != 0 && partition.eligible_min_isr != settings.min_insync_replicas;
  if (setting_changed || meets_min_isr(partition.isr.size(), partition, settings)) {
    partition.eligible_leaders.clear();
  }
}

inline void set_isr(partition_leadership& partition, std::vector<std::int32_t> isr,
                    const replication_settings& settings) {
  drop_outdated_eligible_leaders(partition, settings);
  std::vector<std::int32_t>& eligible = partition.eligible_leaders;
  eligible.insert(eligible.end(), partition.isr.begin(), partition.isr.end());
  const bool can_commit = meets_min_isr(isr.size(), partition, settings);
  std::erase_if(eligible, [&](std::int32_t id) {
    return can_commit || has_broker(isr, id) || !has_broker(partition.replicas, id);
  });
  std::sort(eligible.begin(), eligible.end());
  partition.isr = std::move(isr);
}

/// Ends every change of a partition's leadership.
inline void note_min_isr(partition_leadership& partition, const replication_settings& settings) {
  const bool has_eligible = !partition.eligible_leaders.empty();
  partition.eligible_min_isr = has_eligible ? settings.min_insync_replicas : 0;
}

/// -1 if no replica that is known to be complete is active.
inline std::int32_t clean_leader(const partition_leadership& partition,
                                 const election_input& input) {
  const auto& complete = partition.isr.empty() ? partition.eligible_leaders : partition.isr;
  const auto can_lead = [&](std::int32_t id) {
    return has_broker(complete, id) && has_broker(input.active, id);
  };
  if (input.prefer_first_replica && !partition.replicas.empty() &&
      can_lead(partition.replicas.front())) {
    return partition.replicas.front();
  }
  if (can_lead(partition.leader)) return partition.leader;
  const auto found = std::find_if(partition.replicas.begin(), partition.replicas.end(), can_lead);
  return found == partition.replicas.end() ? -1 : *found;
}

inline std::int32_t unclean_leader(const partition_leadership& partition,
                                   const election_input& input,
                                   const replication_settings& settings) {
  const auto is_active = [&](std::int32_t id) { return has_broker(input.active, id); };
  const bool none_is_complete = partition.isr.empty() && partition.eligible_leaders.empty();
  if (settings.elect_last_known_leader && none_is_complete &&
      is_active(partition.last_known_leader)) {
    return partition.last_known_leader;
  }
  if (!settings.unclean_leader_election_enable || input.prefer_first_replica) return -1;
  const auto found = std::find_if(partition.replicas.begin(), partition.replicas.end(), is_active);
  return found == partition.replicas.end() ? -1 : *found;
}

}  // namespace detail

/// Takes the brokers that are gone out of the ISR, drops the eligible leaders if the minimum ISR
/// has changed, and finds a leader if the partition needs one; `leader` is -1 if none can lead.
/// Returns whether anything changed. Call it whenever a broker comes or goes, a setting changes, or
/// `replicas` does.
inline bool elect_leader(partition_leadership& partition, const election_input& input,
                         const replication_settings& settings = {}) {
  const partition_leadership before = partition;
  const auto lost_records = [&](std::int32_t id) {
    return detail::has_broker(input.restarted_uncleanly, id);
  };
  const auto is_replica = [&](std::int32_t id) {
    return detail::has_broker(partition.replicas, id);
  };
  if (!is_replica(partition.last_known_leader)) partition.last_known_leader = -1;
  std::vector<std::int32_t> isr = partition.isr;
  std::erase_if(isr, [&](std::int32_t id) {
    return lost_records(id) || !is_replica(id) || !detail::has_broker(input.active, id);
  });
  detail::set_isr(partition, std::move(isr), settings);
  std::erase_if(partition.eligible_leaders, lost_records);

  std::int32_t leader = detail::clean_leader(partition, input);
  if (leader == -1) {
    // It may be active already, if it came back from a crash before it was missed.
    if (is_replica(before.leader)) partition.last_known_leader = before.leader;
    leader = detail::unclean_leader(partition, input, settings);
    if (leader != -1) partition.eligible_leaders.clear();  // They may hold what the leader lacks.
  }
  if (leader != -1 && partition.isr.empty()) {
    partition.isr = {leader};
    std::erase(partition.eligible_leaders, leader);
  }
  if (leader != -1) partition.last_known_leader = -1;

  partition.leader = leader;
  if (leader != before.leader || (leader != -1 && lost_records(leader))) ++partition.leader_epoch;
  detail::note_min_isr(partition, settings);
  // A proposal may be on its way that vouches for what a replica held before its crash.
  const bool voids_proposals =
      leader != -1 && detail::any_of(input.restarted_uncleanly, is_replica);
  if (partition == before && !voids_proposals) return false;
  ++partition.partition_epoch;
  return true;
}

/// Applies a leader's proposal, or says why not and changes nothing. An epoch that is newer than
/// the partition's gets NOT_CONTROLLER: the leader has heard from a later controller.
[[nodiscard]] inline error_code alter_isr(partition_leadership& partition,
                                          const isr_proposal& proposal,
                                          std::span<const std::int32_t> active,
                                          const replication_settings& settings = {}) {
  if (proposal.leader_epoch > partition.leader_epoch ||
      proposal.partition_epoch > partition.partition_epoch) {
    return error_code::not_controller;
  }
  if (proposal.leader_epoch < partition.leader_epoch) return error_code::fenced_leader_epoch;
  if (proposal.partition_epoch < partition.partition_epoch)
    return error_code::invalid_update_version;
  if (!detail::has_broker(proposal.isr, partition.leader)) return error_code::invalid_request;
  for (const std::int32_t id : proposal.isr) {
    const bool is_repeated = std::count(proposal.isr.begin(), proposal.isr.end(), id) > 1;
    if (is_repeated || !detail::has_broker(partition.replicas, id))
      return error_code::invalid_request;
  }
  for (const std::int32_t id : proposal.isr) {
    if (!detail::has_broker(active, id)) return error_code::ineligible_replica;
  }
  detail::set_isr(partition, proposal.isr, settings);
  detail::note_min_isr(partition, settings);
  ++partition.partition_epoch;
  return error_code::none;
}

}  // namespace KWIRE_NAMESPACE
