// Lists folders as a broker does, with every name in them and not only Kafka's own.
#include "disk/foreign_files.hpp"

#include <algorithm>
#include <initializer_list>

#include <sys/stat.h>

#include "disk/small_files.hpp"
#include "disk/text_files.hpp"

namespace kwire::cli {

namespace fs = std::filesystem;

namespace {

/// Sorted. Empty for a folder that cannot be listed, which `find_folders` reports.
std::vector<fs::path> entries_of(const fs::path& directory) {
  std::vector<fs::path> entries;
  std::error_code failure;
  for (fs::directory_iterator next(directory, failure), end; next != end; next.increment(failure)) {
    entries.push_back(next->path());
  }
  std::ranges::sort(entries);
  return entries;
}

bool is_folder(const fs::path& path) {
  std::error_code unknown;
  return fs::is_directory(path, unknown);
}

bool is_file(const fs::path& path) {
  std::error_code unknown;
  return fs::is_regular_file(path, unknown);
}

bool ends_with_any(std::string_view name, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view end) { return name.ends_with(end); });
}

finding stop(const fs::path& path, const std::string& cause, const std::string& remedy) {
  return {severity::fault, effect::does_not_start, path.string(), cause, remedy};
}

/// Kafka looks only at where the two numbers should be.
bool is_snapshot_name(std::string_view name) {
  using detail::epoch_digits;
  using detail::offset_digits;
  return name.size() > offset_digits + epoch_digits &&
         detail::parse_integer<std::int64_t>(name.substr(0, offset_digits)) &&
         detail::parse_integer<std::int32_t>(name.substr(offset_digits + 1, epoch_digits));
}

/// A broker reads the offset from such a name, and then opens the file that it would have named.
void check_misnamed_log(const folder& partition, const fs::path& path, std::int64_t offset,
                        std::vector<finding>& found) {
  const file_name proper{file_kind::log, offset};
  if (path.filename() == to_string(proper) || partition.has(proper)) return;
  found.push_back({severity::fault, effect::serves_less, path.string(),
                   "a broker makes an empty segment for this name, and does not read the file",
                   "rename it to " + to_string(proper) + ", or move it out of the partition"});
}

void check_deleted_partition(const folder& partition, const limits& bounds,
                             std::vector<finding>& found) {
  check_file_names(partition, found);
  for (const file_kind kind : {file_kind::leader_epoch_checkpoint, file_kind::partition_metadata}) {
    const auto damage = check_text_file({partition.path_of({kind}), {kind}}, bounds);
    if (!damage || damage->outcome != effect::does_not_start) continue;
    found.push_back(stop(damage->path, damage->cause, "remove the folder: its topic has left"));
  }
}

/// The files do not say which user a broker runs as, so this takes the owner of its directory.
class access_check {
 public:
  explicit access_check(const fs::path& top) {
    struct stat facts = {};
    // Root may do anything, and a directory that nobody may write is an archive.
    if (stat(top.c_str(), &facts) == 0 && (facts.st_mode & S_IWUSR) != 0) user_ = facts.st_uid;
  }

  /// Reports the first entry only, since one command mends them all.
  void check_folder(const fs::path& directory, std::vector<finding>& found) const {
    if (user_ == 0 || !check(directory, true, found)) return;
    for (const fs::path& path : entries_of(directory)) {
      const bool is_written = ends_with_any(path.native(), {".log", "index"});
      if (is_file(path) && !check(path, is_written, found)) return;
    }
  }

  bool check(const fs::path& path, bool is_written, std::vector<finding>& found) const {
    struct stat facts = {};
    if (user_ == 0 || stat(path.c_str(), &facts) != 0) return true;
    // The user may be in any group.
    const mode_t mode = facts.st_mode;
    const mode_t granted = facts.st_uid == user_ ? mode >> 6U : mode >> 3U | mode;
    if ((granted & S_IROTH) != 0 && (!is_written || (granted & S_IWOTH) != 0)) return true;
    found.push_back(stop(path,
                         "user " + std::to_string(user_) + ", who owns the log directory, cannot " +
                             ((granted & S_IROTH) != 0 ? "write it" : "read it"),
                         "give it to the broker's user, with chown -R and chmod -R u+rw"));
    return false;
  }

 private:
  uid_t user_ = 0;
};

}  // namespace

void check_file_names(const folder& partition, std::vector<finding>& found) {
  for (const fs::path& path : entries_of(partition.path)) {
    const std::string name = path.filename().string();
    if (partition.is_metadata_log() && !is_snapshot_name(name) &&
        ends_with_any(name, {".checkpoint", ".checkpoint.part", ".checkpoint.deleted"})) {
      found.push_back(stop(path,
                           "its name ends like a snapshot's, but lacks an offset and an epoch",
                           "move it out of the partition"));
    }
    const bool ends_like_segment = ends_with_any(
        name, {".log", ".index", ".timeindex", ".txnindex", ".snapshot", ".cleaned", ".swap"});
    if (!ends_like_segment || !is_file(path)) continue;
    const auto offset = detail::parse_integer<std::int64_t>(name.substr(0, name.find('.')));
    if (!offset) {
      found.push_back(stop(path, "its name ends like a segment's, but is not an offset",
                           "move it out of the partition"));
    } else if (name.ends_with(".log") && *offset >= 0) {
      check_misnamed_log(partition, path, *offset, found);
    }
  }
}

void check_folders(const folder& top, const limits& bounds, std::vector<finding>& found) {
  const access_check access(top.path);
  for (const fs::path& path : entries_of(top.path)) {
    const std::string text = path.filename().string();
    if (!is_folder(path)) {
      if (const auto name = parse_file_name(text); name && name->state == file_state::live) {
        access.check(path, name->kind == file_kind::lock, found);
      }
      continue;
    }
    const std::optional<directory_name> name = parse_directory_name(text);
    if (text == remote_index_cache_name) {
      check_index_cache(path, bounds, found);
    } else if (!name) {
      found.push_back(stop(path, "this folder is not named like a partition",
                           text == "lost+found"
                               ? "remove it, or keep the log directory below the mount point"
                               : "move it out of the log directory"));
      continue;
    } else if (name->state == directory_state::deleted) {
      check_deleted_partition({path, name, {}, {}}, bounds, found);
    }
    access.check_folder(path, found);
  }
}

void check_index_cache(const fs::path& cache, const limits& bounds, std::vector<finding>& found) {
  const std::string remedy = "remove it: a broker with tiered storage fetches what it needs again";
  for (const fs::path& path : entries_of(cache)) {
    const std::string name = path.filename().string();
    if (ends_with_any(name, {".deleted", ".tmp"})) continue;
    const std::string stem = name.substr(0, name.find('.'));
    if (stem == name || !parse_uuid(stem.substr(stem.find('_') + 1))) {
      found.push_back(stop(path, "it is not named by an offset and a segment's id", remedy));
      continue;
    }
    // A broker drops the indexes of a segment unless it finds all three.
    const auto is_cached = [&](const char* ending) { return is_file(cache / (stem + ending)); };
    const std::optional<remote_index_name> cached = parse_remote_index_name(name);
    if (!cached || !is_cached(".index") || !is_cached(".timeindex") || !is_cached(".txnindex")) {
      continue;
    }
    const file_result<> sound = check_small_file({path.string(), cached->index}, bounds);
    if (!sound && is_file(path)) {
      found.push_back(finding_of(sound.error(), effect::does_not_start, remedy));
    }
  }
}

}  // namespace kwire::cli
