// What a broker stumbles over as it lists its folders: names, owners, and its cache of indexes.
#pragma once

#include <vector>

#include <kwire/core/limits.hpp>

#include "disk/findings.hpp"
#include "disk/folders.hpp"

namespace kwire::cli {

/// Files that a broker takes for its own by their ending, but whose names it cannot read.
void check_file_names(const folder& partition, std::vector<finding>& found);

/// Folders in a broker's log directory that are no partitions, what it loads from those that wait
/// to be deleted, and files that the directory's owner may not use.
void check_folders(const folder& top, const limits& bounds, std::vector<finding>& found);

/// The files of `remote-log-index-cache`.
void check_index_cache(const std::filesystem::path& cache, const limits& bounds,
                       std::vector<finding>& found);

}  // namespace kwire::cli
