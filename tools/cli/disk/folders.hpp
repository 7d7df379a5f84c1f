// Turns the paths on a command line into the files that Kafka keeps there.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <kwire/core/limits.hpp>
#include <kwire/io/file_error.hpp>
#include <kwire/log/file_names.hpp>
#include <kwire/log/segment.hpp>

#include "common/console.hpp"

namespace kwire::cli {

struct stored_file {
  std::string path;
  file_name name;
  std::uint64_t size = 0;
  bool is_renamed = false;  ///< Only its extension is Kafka's, so `name.offset` says nothing.
};

/// A partition, the top of a log directory, or one file of either.
struct folder {
  std::filesystem::path path;
  std::optional<directory_name> partition;
  std::vector<stored_file> files;      ///< By kind, and then by offset.
  std::vector<stored_file> leftovers;  ///< Those with a suffix such as `.deleted`.
  bool is_whole = true;
  bool is_in_log_directory = false;  ///< It was found in one, and not named by itself.
  bool is_index_cache = false;       ///< It is `remote-log-index-cache`, named by itself.

  [[nodiscard]] std::string path_of(const file_name& name) const;
  [[nodiscard]] bool has(const file_name& name) const;
  [[nodiscard]] bool holds_a_log() const;
  /// Its `.log` files, by offset.
  [[nodiscard]] std::span<const stored_file> logs() const;
  [[nodiscard]] directory_state state() const;
  /// Whether a compaction has yet to put a finished file in its place.
  [[nodiscard]] bool is_being_swapped() const;
  [[nodiscard]] bool is_metadata_log() const;
  /// Whether it is the top of a log directory.
  [[nodiscard]] bool is_log_directory() const;
  /// The log directory above a partition.
  [[nodiscard]] folder parent() const;
};

/// A log directory gives its partitions, and then itself. A path that holds nothing of Kafka's, or
/// cannot be read, is a fault.
std::vector<folder> find_folders(const std::vector<std::string>& paths, console& screen);

/// Whether a broker is appending to the log that starts at `base_offset`, or was when it died or
/// was copied. Then the log may end inside a batch, and be out of step with its indexes.
bool was_being_written(const folder& partition, std::int64_t base_offset);

/// Whether `fault` is only that such a log ends inside its last batch.
bool is_unfinished_append(const folder& partition, const stored_file& log, const file_error& fault,
                          const limits& bounds);

/// Whether a running broker has deleted the file since its folder was listed.
bool was_removed_by_broker(const folder& place, const stored_file& source);

/// What closing a segment should have tidied: zeros after its last batch, and a time index that
/// stops short of its greatest timestamp. Its batches have to be sound.
std::vector<file_error> find_loose_ends(const folder& partition, const stored_file& log,
                                        const segment_summary& segment);

/// Throws a `data_failure` in place of an error.
template <class T>
T value_of(file_result<T>&& outcome) {
  if (!outcome) throw data_failure(outcome.error().message());
  return std::move(outcome).value();
}

}  // namespace kwire::cli
