// Asks the metadata log that lies beside the partitions.
#include "disk/sole_replicas.hpp"

#include <utility>

namespace kwire::cli {

std::optional<metadata_image> read_metadata_in(const folder& top, const limits& bounds,
                                               console& screen) {
  const std::filesystem::path path = top.path / "__cluster_metadata-0";
  if (!std::filesystem::is_directory(path)) return std::nullopt;
  const std::vector<folder> logs = find_folders({path.string()}, screen);
  if (logs.empty()) return std::nullopt;
  replayed_metadata replay = replay_metadata(logs[0], snapshots_of(logs[0])[0], bounds);
  if (!replay.faults.empty()) return std::nullopt;
  return std::move(replay.image);
}

bool sole_replicas::is_ahead_of_checkpoint(const folder& partition) {
  if (!partition.partition) return false;
  const folder top = partition.parent();
  const auto [entry, is_new] = by_log_directory_.try_emplace(top.path);
  if (is_new) entry->second = find_in(top);
  return entry->second.contains(key_of(partition));
}

std::set<partition_key> sole_replicas::find_in(const folder& top) const {
  log_directory directory;
  directory.top = &top;
  read_own_files(directory, bounds_);
  if (directory.stopped_cleanly || !directory.node_id) return {};
  const std::optional<metadata_image> metadata = read_metadata_in(top, bounds_, screen_);
  if (!metadata) return {};

  std::set<partition_key> sole;
  for (const auto& [id, topic] : metadata->topics) {
    for (const auto& [index, partition] : topic.partitions) {
      const bool is_sole = partition.replicas == std::vector{*directory.node_id};
      if (is_sole) sole.emplace(topic.name, index);
    }
  }
  return sole;
}

}  // namespace kwire::cli
