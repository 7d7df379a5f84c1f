// What recovery does to a partition, or would do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kwire/io/file_error.hpp>

namespace KWIRE_NAMESPACE {

/// The end of a log that recovery removes.
struct log_cut {
  file_error reason;           ///< Names the file, and the byte that is wrong.
  std::uint64_t position = 0;  ///< That file is cut here, where its first bad batch starts.
  std::uint64_t size = 0;      ///< All the bytes that go, with the later segments.
  std::vector<std::string> later_segments{};  ///< The paths of their logs.
  bool is_torn_tail = false;                  ///< No intact batch goes with it.
};

/// From `plan_recovery`, or `partition_writer::recovery`. The lists hold paths.
struct recovery_plan {
  std::int64_t end_offset = 0;   ///< Of the log once it is recovered.
  std::optional<log_cut> cut{};  ///< Nothing if no batch is bad.
  /// Logs that are read whole, to rebuild their indexes and to drop their preallocated zeros.
  std::vector<std::string> reindexed{};
  /// Finished output of a compaction, which takes the place of what it replaces.
  std::vector<std::string> swapped{};
  /// Files that hold nothing of the log: deleted, replaced, half-written or orphaned.
  std::vector<std::string> leftovers{};
  /// What is wrong with `leader-epoch-checkpoint`. Every segment is then read, to write it again.
  /// An epoch that has no batch left is lost, so this needs `cut_policy::any_damage`.
  /// If the epochs of remote segments could be lost, there is an error and no plan.
  std::optional<file_error> damaged_epochs{};
};

}  // namespace KWIRE_NAMESPACE
