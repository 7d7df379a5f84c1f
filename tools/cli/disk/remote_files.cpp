// Reads the names of remote segments, and lists the folders that hold them.
#include "disk/remote_files.hpp"

#include <algorithm>
#include <tuple>

namespace kwire::cli {

namespace {

constexpr std::size_t id_text_size = 22;

/// Removes `-<id>` from the end of `text`.
std::optional<uuid> take_trailing_id(std::string_view& text) {
  if (text.size() <= id_text_size || text[text.size() - id_text_size - 1] != '-') {
    return std::nullopt;
  }
  const result<uuid> id = parse_uuid(text.substr(text.size() - id_text_size));
  if (!id) return std::nullopt;
  text.remove_suffix(id_text_size + 1);
  return *id;
}

/// From a folder called `<topic>-<partition>-<topic id>`, or else as a partition's is.
std::optional<directory_name> remote_partition_at(const std::filesystem::path& path) {
  std::error_code unknown;
  const std::string name = std::filesystem::canonical(path / ".", unknown).filename().string();
  std::string_view without_id = name;
  if (take_trailing_id(without_id)) {
    if (auto partition = parse_directory_name(without_id)) return partition;
  }
  return parse_directory_name(name);
}

std::optional<stored_file> remote_file_at(const std::filesystem::path& path) {
  const std::optional<remote_name> name = parse_remote_name(path.filename().string());
  if (!name) return std::nullopt;
  std::error_code is_no_file;
  const std::uint64_t size = std::filesystem::file_size(path, is_no_file);
  if (is_no_file) return std::nullopt;
  return stored_file{.path = path.string(), .name = name->local, .size = size, .is_renamed = true};
}

}  // namespace

std::optional<remote_name> parse_remote_name(std::string_view name) {
  if (const auto cached = parse_remote_index_name(name)) {
    return remote_name{cached->index, cached->segment_id};
  }
  std::string_view digits = name.substr(0, name.find('.'));
  const std::string_view suffix = name.substr(digits.size());
  const std::optional<uuid> id = take_trailing_id(digits);
  const auto offset = detail::parse_digits<std::int64_t>(digits);
  if (!id || !offset) return std::nullopt;
  if (suffix == ".leader_epoch_checkpoint") {
    return remote_name{{file_kind::leader_epoch_checkpoint, *offset}, *id};
  }
  std::optional<file_name> local = parse_file_name(std::string(20, '0').append(suffix));
  if (!local) return std::nullopt;
  local->offset = *offset;
  return remote_name{*local, *id};
}

std::optional<folder> find_remote_files(const std::filesystem::path& path, console& screen) {
  namespace fs = std::filesystem;
  folder found;
  if (const std::optional<stored_file> single = remote_file_at(path)) {
    found.path = path.parent_path();
    found.partition = remote_partition_at(found.path);
    found.files = {*single};
    found.is_whole = false;
    return found;
  }
  std::error_code unknown;
  const bool is_cache = fs::canonical(path, unknown).filename() == remote_index_cache_name;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      if (!is_cache && parse_file_name(entry.path().filename().string())) return std::nullopt;
      const std::optional<stored_file> each = remote_file_at(entry.path());
      if (each && each->name.state == file_state::live) found.files.push_back(*each);
    }
  } catch (const fs::filesystem_error& failure) {
    if (!is_cache) return std::nullopt;
    screen.fault(path.string() + ": " + failure.code().message());
  }
  if (!is_cache && found.files.empty()) return std::nullopt;
  found.path = path;
  found.partition = remote_partition_at(path);
  std::ranges::sort(found.files, {}, [](const stored_file& each) {
    return std::tie(each.name.offset, each.name.kind, each.path);
  });
  return found;
}

}  // namespace kwire::cli
