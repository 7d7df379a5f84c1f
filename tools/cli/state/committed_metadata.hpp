// The metadata that a quorum had committed, from the logs of some of its nodes.
#pragma once

#include <vector>

#include "disk/metadata_log.hpp"
#include "state/doubts.hpp"
#include "state/replicas.hpp"

namespace kwire::cli {

/// `logs` must not be empty. Tells `unsure` what was left out, and what may not be committed.
replayed_metadata read_committed_metadata(const std::vector<replica_folder>& logs,
                                          const limits& bounds, doubts& unsure);

}  // namespace kwire::cli
