// Lists log directories and partitions, and tells a live one from a closed one.
#include "disk/folders.hpp"

#include <algorithm>
#include <tuple>

#include <kwire/io/partition_lock.hpp>
#include <kwire/io/recovery.hpp>
#include <kwire/io/stored_file.hpp>
#include <kwire/log/index.hpp>

namespace kwire::cli {

namespace fs = std::filesystem;

namespace {

/// By its real name, since the path may be `.` or a link.
folder folder_at(const fs::path& path) {
  std::error_code unknown;
  const fs::path real = fs::canonical(path.empty() ? "." : path, unknown);
  return {.path = path,
          .partition = parse_directory_name(real.filename().string()),
          .files = {},
          .leftovers = {},
          .is_index_cache = real.filename() == remote_index_cache_name};
}

/// Zero for a file that has gone, which opening it then reports.
std::uint64_t size_on_disk(const fs::path& path) {
  std::error_code failure;
  const std::uint64_t size = fs::file_size(path, failure);
  return failure ? 0 : size;
}

folder single_file(const fs::path& path) {
  if (!fs::is_regular_file(path)) throw data_failure(path.string() + ": not a regular file");
  std::optional<file_name> name = parse_file_name(path.filename().string());
  const bool is_renamed = !name;
  if (!name && path.extension() == ".log") name = {file_kind::log};
  if (!name && path.extension() == ".snapshot") name = {file_kind::producer_snapshot};
  if (!name && path.extension() == ".checkpoint") name = {file_kind::kraft_snapshot};
  if (!name) {
    throw data_failure(path.string() + ": Kafka has no file of this name; give it back its own");
  }
  folder found = folder_at(path.parent_path());
  found.files = {{path.string(), *name, size_on_disk(path), is_renamed}};
  found.is_whole = false;
  return found;
}

/// Returns the partitions in it. Beside segments, a directory is none, whatever its name.
std::vector<folder> list_files(folder& place) {
  std::vector<folder> partitions;
  for (const fs::directory_entry& entry : fs::directory_iterator(place.path)) {
    const std::string text = entry.path().filename().string();
    if (const std::optional<file_name> name = parse_file_name(text)) {
      auto& list = name->state == file_state::live ? place.files : place.leftovers;
      list.push_back({entry.path().string(), *name, size_on_disk(entry.path())});
    } else if (const auto partition = parse_directory_name(text);
               partition && partition->state != directory_state::deleted && entry.is_directory()) {
      partitions.push_back({entry.path(), partition, {}, {}, true, true});
    }
  }
  const auto file_order = [](const stored_file& each) {
    return std::tie(each.name.kind, each.name.offset, each.path);
  };
  std::ranges::sort(place.files, {}, file_order);
  std::ranges::sort(place.leftovers, {}, file_order);
  if (place.holds_a_log() && !place.has({file_kind::meta_properties})) return {};
  std::ranges::sort(partitions, {}, [](const folder& each) {
    return std::tie(each.partition->topic, each.partition->partition, each.path);
  });
  return partitions;
}

void report_unlisted(const fs::filesystem_error& failure, console& screen) {
  screen.fault(failure.path1().string() + ": " + failure.code().message());
}

void add_directory(const fs::path& path, std::vector<folder>& found, console& screen) {
  folder top = folder_at(path);
  if (top.is_index_cache) return found.push_back(std::move(top));
  std::vector<folder> partitions = list_files(top);
  const bool holds_own_files = !top.files.empty() || !top.leftovers.empty();
  if (!partitions.empty() || top.has({file_kind::meta_properties})) top.partition.reset();
  bool holds_anything = holds_own_files || top.partition;
  for (folder& partition : partitions) {
    try {
      // A log directory named like a partition must not pass for an empty one.
      if (list_files(partition).empty() || top.has({file_kind::meta_properties})) {
        holds_anything = true;
        found.push_back(std::move(partition));
      } else {
        screen.fault(partition.path.string() + ": not read; name this log directory itself");
      }
    } catch (const fs::filesystem_error& failure) {
      report_unlisted(failure, screen);
    }
  }
  if (!holds_anything) throw data_failure(path.string() + ": not a log directory or a partition");
  found.push_back(std::move(top));
}

bool is_last_segment(const folder& partition, std::int64_t base_offset) {
  return std::ranges::none_of(fs::directory_iterator(partition.path / "."), [&](const auto& entry) {
    const std::optional<file_name> name = parse_file_name(entry.path().filename().string());
    return name && *name == file_name{file_kind::log, name->offset} && name->offset > base_offset;
  });
}

template <class Index>
bool is_padded(const std::string& path) {
  const file_result<byte_buffer> bytes = read_stored_file(path);
  return bytes && Index(*bytes, 0).size() < bytes->size() / Index::entry_size;
}

/// A broker trims the indexes when it closes their segment.
bool has_padded_index(const folder& partition, std::int64_t base_offset) {
  return is_padded<offset_index_view>(partition.path_of({file_kind::offset_index, base_offset})) ||
         is_padded<time_index_view>(partition.path_of({file_kind::time_index, base_offset}));
}

}  // namespace

std::string folder::path_of(const file_name& name) const {
  return (path / to_string(name)).string();
}

bool folder::has(const file_name& name) const {
  std::error_code unknown;
  return fs::exists(path_of(name), unknown);
}

bool folder::holds_a_log() const {
  return !files.empty() && files.front().name.kind == file_kind::log;
}

std::span<const stored_file> folder::logs() const {
  const auto end = std::ranges::partition_point(
      files, [](const stored_file& each) { return each.name.kind == file_kind::log; });
  return {files.begin(), end};
}

directory_state folder::state() const {
  return partition ? partition->state : directory_state::live;
}

bool folder::is_being_swapped() const {
  return std::ranges::any_of(
      leftovers, [](const stored_file& each) { return each.name.state == file_state::swap; });
}

bool folder::is_metadata_log() const {
  return partition == directory_name{"__cluster_metadata", 0};
}

bool folder::is_log_directory() const {
  return is_whole && !partition && !is_index_cache &&
         (!holds_a_log() || has({file_kind::meta_properties}));
}

folder folder::parent() const {
  return folder_at(log_directory_of(path.string()));
}

std::vector<folder> find_folders(const std::vector<std::string>& paths, console& screen) {
  std::vector<folder> found;
  for (const std::string& path : paths) {
    try {
      if (fs::is_directory(fs::canonical(path))) {
        add_directory(path, found, screen);
      } else {
        found.push_back(single_file(path));
      }
    } catch (const fs::filesystem_error& failure) {
      report_unlisted(failure, screen);
    } catch (const data_failure& failure) {
      screen.fault(failure.what());
    }
  }
  return found;
}

bool was_being_written(const folder& partition, std::int64_t base_offset) {
  const folder log_directory = partition.parent();
  if (is_held_by_broker(log_directory.path.string()).value_or(false)) {
    return is_last_segment(partition, base_offset);
  }
  if (log_directory.has({file_kind::clean_shutdown})) return false;
  return is_last_segment(partition, base_offset) && has_padded_index(partition, base_offset);
}

bool is_unfinished_append(const folder& partition, const stored_file& log, const file_error& fault,
                          const limits& bounds) {
  if (fault.code() != errc::need_more_bytes || log.is_renamed || log.name.kind != file_kind::log ||
      !was_being_written(partition, log.name.offset)) {
    return false;
  }
  // A damaged length looks the same, until one looks for sound batches after it.
  const auto plan = plan_recovery((partition.path / ".").string(),
                                  {.limits = bounds, .recovery_point = log.name.offset});
  return plan && (!plan->cut || plan->cut->is_torn_tail);
}

bool was_removed_by_broker(const folder& place, const stored_file& source) {
  std::error_code failure;
  if (fs::exists(source.path, failure) || failure) return false;
  return is_held_by_broker(place.parent().path.string()).value_or(false);
}

std::vector<file_error> find_loose_ends(const folder& partition, const stored_file& log,
                                        const segment_summary& segment) {
  std::vector<file_error> found;
  if (size_on_disk(log.path) > segment.size) {
    const error zeros(errc::bad_value, "the segment is closed, but ends in zeros");
    found.emplace_back(zeros.at(segment.size), log.path);
  }
  const file_name times{file_kind::time_index, segment.base_offset, 0, log.name.state};
  if (segment.last_indexed_timestamp < segment.max_timestamp && partition.has(times)) {
    const error behind(errc::bad_value, "it lacks the log's greatest timestamp, {}",
                       segment.max_timestamp);
    found.emplace_back(behind.at(segment.time_index_entries * time_index_view::entry_size),
                       partition.path_of(times));
  }
  // Kafka 4.4 can leave its metadata log unclosed, even after a clean stop.
  if (!found.empty() && (has_padded_index(partition, segment.base_offset) ||
                         was_being_written(partition, segment.base_offset))) {
    found.clear();
  }
  return found;
}

}  // namespace kwire::cli
