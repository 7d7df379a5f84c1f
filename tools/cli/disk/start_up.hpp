// What a Kafka 4.4 broker would make of the given folders as it starts. The bytes of segments and
// indexes are checked elsewhere.
#pragma once

#include <vector>

#include "disk/findings.hpp"
#include "disk/folders.hpp"
#include "disk/missing_records.hpp"

namespace kwire::cli {

/// Each thing that stops a broker or hides records, as far as `folders` can show. Changes nothing.
std::vector<finding> check_start_up(const std::vector<folder>& folders, const segment_ends& ends,
                                    const limits& bounds);

}  // namespace kwire::cli
