// Holds the entries of checkpoints against each other, and against the logs that they speak of.
#pragma once

#include <vector>

#include "disk/brokers.hpp"
#include "disk/missing_records.hpp"

namespace kwire::cli {

/// For a `leader-epoch-checkpoint` in `partition`.
void check_epochs(const folder& partition, const stored_file& source, const segment_ends& ends,
                  const limits& bounds, std::vector<finding>& found);

/// After a clean stop, an offset past the end of its log shows that records have been lost.
void check_offsets(const log_directory& directory, const segment_ends& ends, const limits& bounds,
                   std::vector<finding>& found);

}  // namespace kwire::cli
