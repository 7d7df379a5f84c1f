// The controller's rules: who leads a partition, and who is in its ISR.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <kwire/messages/error_code.hpp>
#include <kwire/replication/leadership.hpp>

namespace kwire::inline v1 {

/// The brokers as the controller sees them at an election.
struct election_input {
  std::vector<std::int32_t> active = {};  ///< Registered, and not fenced.
  /// Back after a crash. They may have lost unflushed records, so they are no longer complete.
  std::vector<std::int32_t> restarted_uncleanly = {};
  /// Moves the lead to the first replica, if that can take it.
  bool prefer_first_replica = false;
};

namespace detail {

inline void set_isr(partition_leadership& partition, std::vector<std::int32_t> isr,
                    const replication_settings& settings) {
  std::vector<std::int32_t>& eligible = partition.eligible_leaders;
  eligible.insert(eligible.end(), partition.isr.begin(), partition.isr.end());
  const bool can_commit = meets_min_isr(isr.size(), partition, settings);
  std::erase_if(eligible, [&](std::int32_t id) { return can_commit || has_broker(isr, id); });
  std::sort(eligible.begin(), eligible.end());
  partition.isr = std::move(isr);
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

/// Call it whenever a broker comes or goes. It takes the brokers that are gone out of the ISR, and
/// finds a leader if the partition needs one. Returns whether anything changed.
inline bool elect_leader(partition_leadership& partition, const election_input& input,
                         const replication_settings& settings = {}) {
  const partition_leadership before = partition;
  const auto lost_records = [&](std::int32_t id) {
    return detail::has_broker(input.restarted_uncleanly, id);
  };
  std::vector<std::int32_t> isr = partition.isr;
  std::erase_if(isr, [&](std::int32_t id) {
    return lost_records(id) || !detail::has_broker(input.active, id);
  });
  detail::set_isr(partition, std::move(isr), settings);
  std::erase_if(partition.eligible_leaders, lost_records);

  std::int32_t leader = detail::clean_leader(partition, input);
  if (leader == -1) {
    leader = detail::unclean_leader(partition, input, settings);
    if (leader != -1) partition.eligible_leaders.clear();  // They may hold what the leader lacks.
  }
  if (leader != -1 && partition.isr.empty()) {
    partition.isr = {leader};
    std::erase(partition.eligible_leaders, leader);
  }
  if (leader != -1) partition.last_known_leader = -1;
  if (leader == -1 && before.leader != -1) partition.last_known_leader = before.leader;

  partition.leader = leader;
  if (leader != before.leader || (leader != -1 && lost_records(leader))) ++partition.leader_epoch;
  if (partition == before) return false;
  ++partition.partition_epoch;
  return true;
}

/// Applies a leader's proposal, or says why not. The controller must also be sure that no broker
/// in it has restarted since the leader last heard from it, which Kafka does by broker epochs.
[[nodiscard]] inline error_code alter_isr(partition_leadership& partition,
                                          const isr_proposal& proposal,
                                          std::span<const std::int32_t> active,
                                          const replication_settings& settings = {}) {
  if (proposal.leader_epoch != partition.leader_epoch) return error_code::fenced_leader_epoch;
  if (proposal.partition_epoch != partition.partition_epoch)
    return error_code::invalid_update_version;
  if (!detail::has_broker(proposal.isr, partition.leader)) return error_code::invalid_request;
  for (const std::int32_t id : proposal.isr) {
    const bool is_repeated = std::count(proposal.isr.begin(), proposal.isr.end(), id) > 1;
    if (is_repeated || !detail::has_broker(partition.replicas, id))
      return error_code::invalid_request;
    if (!detail::has_broker(active, id)) return error_code::ineligible_replica;
  }
  detail::set_isr(partition, proposal.isr, settings);
  ++partition.partition_epoch;
  return error_code::none;
}

}  // namespace kwire::inline v1
