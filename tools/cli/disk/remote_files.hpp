// Files under the names that they have in tiered storage, or in a broker's cache of it.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "disk/folders.hpp"

namespace kwire::cli {

struct remote_name {
  file_name local;  ///< What the file is called in a partition.
  uuid segment_id;
};

/// `<offset>_<segment id>.index` in the cache, or `<offset>-<segment id>.log` in the storage.
std::optional<remote_name> parse_remote_name(std::string_view name);

/// For such a file, `remote-log-index-cache`, or a folder of such files with none of a partition's
/// own. Nothing for any other path. A cache that cannot be listed is a fault.
std::optional<folder> find_remote_files(const std::filesystem::path& path, console& screen);

}  // namespace kwire::cli
