// Tells the reader of `dump --committed` about records that the partition once had.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>

#include <kwire/io/partition_cursor.hpp>

#include "disk/missing_records.hpp"

namespace kwire::cli {

/// It replays the metadata of a log directory once, and only if a gap needs explaining.
class lost_records {
 public:
  lost_records(const limits& bounds, console& screen) : bounds_(bounds), screen_(screen) {}

  /// Of the offsets from `first` on. A gap past `end` counts too, since a marker may be in it.
  /// `place` is a partition, or one of its segments.
  void report(const folder& place, const partition_cursor& cursor, std::int64_t first,
              std::int64_t end);

 private:
  struct surroundings {
    folder top;
    log_directory directory;
    std::optional<broker> owner;
  };

  surroundings& surroundings_of(const folder& partition);
  const broker& owner_of(surroundings& around);
  void report_gaps(const folder& partition, const partition_reader& log, std::int64_t first);
  void report_lost_end(const folder& partition, const partition_reader& log);

  limits bounds_;
  console& screen_;
  std::map<std::filesystem::path, surroundings> by_log_directory_;
};

}  // namespace kwire::cli
