// Tells when a checkpoint's high watermark is behind, and the end of the log is the true one.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "disk/brokers.hpp"

namespace kwire::cli {

/// From the metadata log in the log directory `top`. Nothing if it is not there, or has a fault.
std::optional<metadata_image> read_metadata_in(const folder& top, const limits& bounds,
                                               console& screen);

/// A partition with one replica commits what it appends. It replays the metadata of a log
/// directory once, and only if its broker did not stop cleanly.
class sole_replicas {
 public:
  sole_replicas(const limits& bounds, console& screen) : bounds_(bounds), screen_(screen) {}

  /// Whether all of the partition's log is committed, whatever the checkpoint says.
  bool is_ahead_of_checkpoint(const folder& partition);

 private:
  [[nodiscard]] std::set<partition_key> find_in(const folder& top) const;

  limits bounds_;
  console& screen_;
  std::map<std::filesystem::path, std::set<partition_key>> by_log_directory_;
};

}  // namespace kwire::cli
