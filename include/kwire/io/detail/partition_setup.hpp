// What a writer does to a directory before it changes the log in it.
#pragma once

#include <cerrno>
#include <string>

#include <sys/stat.h>
#include <unistd.h>

#include <kwire/io/partition_lock.hpp>
#include <kwire/io/partition_options.hpp>
#include <kwire/io/stored_file.hpp>
#include <kwire/log/partition_metadata.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The parent is synced either way: whoever made the directory may have died before that.
inline file_result<> make_directory(const std::string& directory) {
  // The lock needs the directory, but a broker would take one that is left behind for a partition.
  if (::access(directory.c_str(), F_OK) != 0) {
    const std::string parent = parent_of(without_end_slashes(directory));
    const file_result<bool> is_held = is_held_by_broker(parent);
    if (!is_held) return is_held.error();
    if (*is_held) return file_error({errc::io_failure, broker_is_running}, parent, EWOULDBLOCK);
  }
  if (::mkdir(directory.c_str(), 0777) != 0 && errno != EEXIST) {
    return system_failure("cannot create", directory);
  }
  return sync_path(log_directory_of(directory));
}

inline file_result<> claim_for_topic(const std::string& directory,
                                     const partition_options& options) {
  if (!options.topic_id) return {};
  const std::string path = path_of(directory, {file_kind::partition_metadata});
  file_result<byte_buffer> text = read_if_present(path, options.limits);
  if (!text) return text.error();
  if (text->empty()) {
    const auto written = write_partition_metadata(*text, {.topic_id = *options.topic_id});
    if (!written) return file_error(written.error(), path);
    return replace_file(path, *text);
  }
  const result<partition_metadata_file> metadata = read_partition_metadata(*text);
  if (!metadata) return file_error(metadata.error(), path);
  if (metadata->topic_id == *options.topic_id) return {};
  return file_error({errc::bad_value, "the partition belongs to another topic id"}, path);
}

/// A broker that finds this file checks no log, so it would serve what a crash here tears.
inline file_result<> withdraw_clean_shutdown(const std::string& directory) {
  const std::string parent = log_directory_of(directory);
  const std::string path = path_of(parent, {file_kind::clean_shutdown});
  if (::unlink(path.c_str()) == 0) return sync_path(parent);
  if (errno == ENOENT) return {};
  return system_failure("cannot remove", path);
}

}  // namespace KWIRE_NAMESPACE::detail
