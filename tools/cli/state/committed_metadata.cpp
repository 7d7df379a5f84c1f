// Chooses a metadata log and a snapshot, and stops where a majority of the voters does.
#include "state/committed_metadata.hpp"

#include <optional>
#include <string>
#include <utility>

namespace kwire::cli {

namespace {

constexpr const char* log_name = "__cluster_metadata-0";

commit_rule majority_of_voters(const metadata_image& image, const folder& log,
                               const limits& bounds) {
  commit_rule rule;
  for (const auto& [node, voter] : image.voters) rule.of.push_back(node);
  if (rule.of.empty()) rule.of = read_static_voters(log, bounds);
  if (rule.of.empty()) {
    for (const auto& [node, controller] : image.controllers) rule.of.push_back(node);
  }
  rule.at_least = rule.of.empty() ? 0 : rule.of.size() / 2 + 1;
  return rule;
}

/// Tries each log that holds all that is committed, from each of its snapshots.
std::optional<replayed_metadata> find_sound_replay(const std::vector<replica_folder>& logs,
                                                   const replica_choice& choice,
                                                   const limits& bounds) {
  for (const std::size_t source : choice.sources) {
    const folder& log = *logs[source].place;
    for (const stored_file* snapshot : snapshots_of(log)) {
      replayed_metadata replay = replay_metadata(log, snapshot, bounds, choice.high_watermark);
      if (replay.faults.empty() && replay.next_offset >= choice.high_watermark) return replay;
    }
  }
  return std::nullopt;
}

}  // namespace

replayed_metadata read_committed_metadata(const std::vector<replica_folder>& logs,
                                          const limits& bounds, doubts& unsure) {
  std::vector<stored_replica> replicas;
  std::vector<fault_list> damage(logs.size());
  replicas.reserve(logs.size());
  for (const replica_folder& log : logs) {
    replicas.push_back(log.measure(bounds, damage[replicas.size()]));
  }

  // Only a replay tells who the voters are. It is done again if it went too far.
  const std::size_t best = choose_replica(replicas).sources.front();
  const folder& log = *logs[best].place;
  const stored_file* snapshot = snapshots_of(log).front();
  replayed_metadata replay = replay_metadata(log, snapshot, bounds);
  const replica_choice choice =
      choose_replica(replicas, majority_of_voters(replay.image, log, bounds));
  if (replay.end_of_changes > choice.high_watermark) {
    unsure.add(log_name, "the records from offset " + std::to_string(choice.high_watermark) +
                             " on are left out, since no majority of the voters has them");
    replay = replay_metadata(log, snapshot, bounds, choice.high_watermark);
  }
  if (!replay.faults.empty()) {
    if (std::optional<replayed_metadata> sound = find_sound_replay(logs, choice, bounds)) {
      unsure.add_bypassed(replay.faults);
      replay = std::move(*sound);
    }
  }
  if (replay.faults.empty()) replay.faults = damage[best];
  unsure.add_faults(log_name, replay.faults);
  for (std::size_t other = 0; other < logs.size(); ++other) {
    if (other != best && !damage[other].empty()) unsure.add_bypassed(damage[other]);
  }

  if (choice.least_high_watermark < choice.high_watermark) {
    unsure.add(log_name,
               "too few of the voters' directories are given to tell whether its last records "
               "were committed, or whether there are later ones");
  }
  if (replay.transaction_first_offset) {
    unsure.add(log_name, "the transaction from offset " +
                             std::to_string(*replay.transaction_first_offset) +
                             " has not ended, and is left out");
  }
  return replay;
}

}  // namespace kwire::cli
