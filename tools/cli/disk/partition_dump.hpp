// `dump --committed`, `--last` and `--follow`, which read a partition as one log.
#pragma once

#include <vector>

#include "disk/match_printer.hpp"

namespace kwire::cli {

/// Each folder is a partition, or one of its segments under its own name. With `--follow`, this
/// returns only once they have all been deleted, or have reached `--to-offset`.
void dump_partitions(const std::vector<folder>& folders, const dump_options& options,
                     match_printer& printer, console& screen);

}  // namespace kwire::cli
