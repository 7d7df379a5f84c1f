// Lists remote-log-index-cache.
#include "disk/index_cache.hpp"

#include <algorithm>
#include <tuple>

namespace kwire::cli {

namespace {

std::optional<stored_file> cached_index_at(const std::filesystem::path& path) {
  const std::optional<remote_index_name> name = parse_remote_index_name(path.filename().string());
  std::error_code is_no_file;
  const std::uint64_t size = std::filesystem::file_size(path, is_no_file);
  if (!name || is_no_file) return std::nullopt;
  return stored_file{.path = path.string(), .name = name->index, .size = size};
}

}  // namespace

std::optional<folder> find_cached_indexes(const std::filesystem::path& path, console& screen) {
  namespace fs = std::filesystem;
  folder found;
  if (const std::optional<stored_file> index = cached_index_at(path)) {
    found.path = path.parent_path();
    found.files = {*index};
    found.is_whole = false;
    return found;
  }
  std::error_code unknown;
  if (fs::canonical(path, unknown).filename() != remote_index_cache_name) return std::nullopt;
  found.path = path;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      const std::optional<stored_file> index = cached_index_at(entry.path());
      if (index && index->name.state == file_state::live) found.files.push_back(*index);
    }
  } catch (const fs::filesystem_error& failure) {
    screen.fault(path.string() + ": " + failure.code().message());
  }
  std::ranges::sort(found.files, {},
                    [](const stored_file& each) { return std::tie(each.name.offset, each.path); });
  return found;
}

}  // namespace kwire::cli
