// What `kwire verify` can tell from one file, or from one log with its indexes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "disk/findings.hpp"
#include "disk/folders.hpp"

namespace kwire::cli {

struct checked_log {
  std::string path;
  std::int64_t base_offset = 0;
  std::optional<std::int64_t> end_offset = {};  ///< If its batches are sound.
};

struct file_outcome {
  std::vector<finding> found;
  std::uint64_t batch_count = 0;
  std::optional<checked_log> log;
  /// Of a KRaft snapshot. It is not among the findings, since `check_start_up` may say more of it.
  std::optional<file_error> damaged_snapshot;
};

/// Prints nothing, so several threads may call it at a time.
file_outcome check_one_file(const folder& place, const stored_file& source, const limits& bounds);

}  // namespace kwire::cli
