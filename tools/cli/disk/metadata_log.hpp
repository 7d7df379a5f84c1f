// Replays one node's `__cluster_metadata-0`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include <kwire/core/limits.hpp>
#include <kwire/core/uuid.hpp>
#include <kwire/state/metadata_image.hpp>

#include "disk/fault_list.hpp"
#include "disk/folders.hpp"

namespace kwire::cli {

struct replayed_metadata {
  metadata_image image;
  std::unordered_set<uuid> removed_topics;  ///< Only those that were deleted since the snapshot.
  std::int64_t next_offset = 0;
  std::int64_t end_of_changes = 0;  ///< After the last record that is no NoOpRecord.
  std::optional<std::int64_t> transaction_first_offset;
  /// Bad bytes are a fault in their file, and offsets that no file holds are one in the folder.
  fault_list faults;
};

/// The newest first, and then null.
std::vector<const stored_file*> snapshots_of(const folder& metadata_log);

/// Replays `snapshot`, unless it is null, and the log after it, up to `end_offset` or a torn tail.
replayed_metadata replay_metadata(const folder& metadata_log, const stored_file* snapshot,
                                  const limits& bounds, std::int64_t end_offset = INT64_MAX);

/// The voters of a static quorum, from `quorum-state`. Empty if it names none.
std::vector<std::int32_t> read_static_voters(const folder& metadata_log, const limits& bounds);

/// Null unless `node` is a replica of that partition.
const partition_record* find_replica(const metadata_image& metadata, const uuid& topic_id,
                                     std::int32_t partition, std::int32_t node);

/// The id of the topic of that name, if `node` is a replica of that partition of it.
std::optional<uuid> find_assigned_id(const metadata_image& metadata, const std::string& topic,
                                     std::int32_t partition, std::int32_t node);

/// A topic's config, or else `broker_name` of the node or of all brokers. A default in a broker's
/// `server.properties` does not show here.
std::optional<std::string> find_topic_config(const metadata_image& metadata,
                                             const std::string& topic, const std::string& name,
                                             std::int32_t node, const std::string& broker_name);

}  // namespace kwire::cli
