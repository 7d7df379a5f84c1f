// The state of a cluster, replayed from `__cluster_metadata-0`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <kwire/core/limits.hpp>
#include <kwire/core/uuid.hpp>
#include <kwire/io/file_error.hpp>

#include "disk/folders.hpp"

namespace kwire::cli {

struct partition_image {
  std::vector<std::int32_t> replicas;
  std::vector<uuid> directories;  ///< One for each replica, or none.
};

struct topic_image {
  std::string name;
  std::map<std::int32_t, partition_image> partitions;
};

using config_image = std::map<std::string, std::string>;

struct metadata_image {
  std::unordered_map<uuid, topic_image> topics;
  std::map<std::string, uuid> topic_ids;
  std::map<std::string, config_image> topic_configs;
  /// By node id. The empty name holds the defaults of every broker.
  std::map<std::string, config_image> broker_configs;
  /// The ids of the log directories that each broker registered with.
  std::map<std::int32_t, std::vector<uuid>> brokers;
  /// The id of each voter's metadata directory. A static quorum has none.
  std::map<std::int32_t, uuid> voters;
  /// Only those that were deleted since the snapshot.
  std::unordered_set<uuid> removed_topics;

  /// Null unless `node` is a replica of that partition.
  [[nodiscard]] const partition_image* replica(const uuid& topic_id, std::int32_t partition,
                                               std::int32_t node) const;
  /// The id of the topic of that name, if `node` is a replica of that partition of it.
  [[nodiscard]] std::optional<uuid> assigned_id(const std::string& topic, std::int32_t partition,
                                                std::int32_t node) const;
  /// A default in a broker's `server.properties` does not show here.
  [[nodiscard]] bool is_compacted(const std::string& topic, std::int32_t node) const;
  [[nodiscard]] bool is_tiered(const std::string& topic) const;
};

/// Whether a node can load it.
file_result<> check_snapshot(const stored_file& snapshot, const limits& bounds);

/// Replays the latest snapshot and the log after it, up to a torn tail. Bad bytes are an error in
/// their file, and offsets that neither holds are an error in the folder.
file_result<metadata_image> replay_metadata(const folder& metadata_log, const limits& bounds);

}  // namespace kwire::cli
