// Sorts the given log directories into the brokers that they belong to.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include <kwire/core/limits.hpp>
#include <kwire/core/uuid.hpp>

#include "disk/findings.hpp"
#include "disk/folders.hpp"
#include "disk/metadata_log.hpp"

namespace kwire::cli {

using partition_key = std::pair<std::string, std::int32_t>;
using partition_offsets = std::map<partition_key, std::int64_t>;

partition_key key_of(const folder& partition);
std::string name_of(const partition_key& key);

/// A folder of partitions. It points into the list of folders that it was found in.
struct log_directory {
  const folder* top = nullptr;
  std::vector<const folder*> partitions;  ///< Without the metadata log.
  const folder* metadata_log = nullptr;
  /// Whether it is a Kafka broker's, and not a backup or a copy of some partitions.
  bool is_kafkas = false;
  bool is_running = false;
  bool stopped_cleanly = false;

  // From `meta.properties`.
  std::optional<std::string> cluster_id;
  std::optional<std::int32_t> node_id;
  std::optional<uuid> directory_id;

  // From the checkpoints.
  partition_offsets reached;  ///< The greater of the recovery point and the high watermark.
  partition_offsets high_watermarks;
  partition_offsets starts;
  partition_offsets cleaned;
};

/// Fills in what the files of `top` say. One that cannot be read counts as empty here;
/// `check_text_file` reports it.
void read_own_files(log_directory& directory, const limits& bounds);

struct broker {
  std::vector<log_directory> directories;  ///< The one with the metadata log comes first.
  std::int32_t node_id = -1;
  std::optional<metadata_image> metadata;   ///< Only if it is whole, and knows this broker.
  std::unordered_set<uuid> removed_topics;  ///< Since the snapshot that `metadata` starts from.
};

/// A directory that is not Kafka's is a broker by itself. Adds to `found` what is wrong with the
/// ids of the directories, and with their metadata logs.
std::vector<broker> find_brokers(const std::vector<folder>& folders, const limits& bounds,
                                 std::vector<finding>& found);

}  // namespace kwire::cli
