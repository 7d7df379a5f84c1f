// Finds the indexes that a broker has fetched from tiered storage.
#pragma once

#include <filesystem>
#include <optional>

#include "disk/folders.hpp"

namespace kwire::cli {

/// For `remote-log-index-cache` or one file of it, and nothing for any other path. A folder that
/// cannot be listed is a fault.
std::optional<folder> find_cached_indexes(const std::filesystem::path& path, console& screen);

}  // namespace kwire::cli
