// What to do without a sound `leader-epoch-checkpoint`. Local batches tell only their own epochs,
// and a broker deletes each remote segment whose epochs are below the first in that file.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <kwire/io/detail/partition_contents.hpp>
#include <kwire/io/partition_lock.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The epoch and the offset of the first batch that starts a segment and has an epoch.
inline file_result<std::optional<leader_epoch_entry>> first_local_epoch(
    const partition_layout& layout) {
  for (const auto& [base_offset, files] : layout.segments) {
    const file_result<file> log = file::open(files.path(file_kind::log));
    if (!log) return log.error();
    std::array<char, batch_header_size> room{};
    const auto header = read_header_at(*log, 0, room);
    if (!header) return header.error();
    if (!header->has_value() || (*header)->partition_leader_epoch() < 0) continue;
    return leader_epoch_entry{(*header)->partition_leader_epoch(), (*header)->base_offset()};
  }
  return std::nullopt;
}

/// The entries before the damage. None if lines are missing and nothing shows where.
inline std::vector<leader_epoch_entry> legible_epochs(std::string_view text) {
  const std::size_t whole_lines = text.find_last_of("\r\n") + 1;
  line_reader lines(text.substr(0, whole_lines));
  if (lines.next_filled_line() != "0") return {};
  const auto count = parse_integer<std::int32_t>(lines.next_filled_line().value_or(""));
  if (!count) return {};

  std::vector<leader_epoch_entry> entries;
  leader_epoch_entry last{-1, 0};
  while (const auto line = lines.next_filled_line()) {
    leader_epoch_entry entry;
    const bool follows = parse_checkpoint_line(*line, entry) && entry.epoch > last.epoch &&
                         entry.start_offset >= last.start_offset;
    if (!follows) return entries;
    entries.push_back(last = entry);
  }
  if (whole_lines == text.size() && std::ssize(entries) < *count) entries.clear();
  return entries;
}

/// Whether the files show that a partition has no remote segments, given that it has no line in
/// `log-start-offset-checkpoint`. `has_checkpoint` is whether that file could be read.
inline bool is_known_to_be_local(const partition_contents& log, bool has_checkpoint) {
  const std::string top = log_directory_of(log.directory);
  const bool has_tiers = exists(join_path(top, "remote-log-index-cache"));
  // A broker lists every tiered partition there, but only once a minute and as it stops.
  if (has_checkpoint) return !has_tiers || exists(path_of(top, {file_kind::clean_shutdown}));
  if (has_tiers || is_broker_directory(top)) return false;
  // It may be a copy that goes back to a broker, unless the program keeps it as its own topic's.
  // Remote segments are found by topic id, so a partition that has none has no such segments.
  return log.options.topic_id.has_value() ||
         !exists(path_of(log.directory, {file_kind::partition_metadata}));
}

/// The epochs below the first local segment, which a rebuilt file has to start with. Fails if there
/// may be some that cannot be known. `damaged` is the file's text, or nothing if it is missing.
inline file_result<leader_epoch_cache> epochs_before_segments(
    const partition_contents& log, const partition_layout& layout,
    const std::optional<leader_epoch_entry>& first_local, std::optional<std::string_view> damaged) {
  const std::int64_t first = layout.segments.empty() ? 0 : layout.segments.begin()->first;
  if (first <= (std::max)(log.options.start_offset.value_or(0), std::int64_t{0})) {
    return leader_epoch_cache();
  }
  const auto saved =
      read_checkpoint_line(log.directory, file_kind::log_start_checkpoint, log.options.limits);
  if (!saved && !is_damage(saved.error().code())) return saved.error();
  const checkpoint_line line = saved.value_or({});
  const std::int64_t start = line.offset.value_or(0);
  if (first <= start) return leader_epoch_cache();

  leader_epoch_cache earlier(legible_epochs(damaged.value_or("")));
  if (first_local && earlier.epoch_at(first_local->start_offset) == first_local->epoch) {
    earlier.truncate_from_end(first);
    return earlier;
  }
  if (!line.offset && is_known_to_be_local(log, line.has_file)) return leader_epoch_cache();
  if (first_local && first_local->epoch == 0) {
    // Epochs never fall, so every earlier batch has this one too.
    const std::array<leader_epoch_entry, 1> only{{{0, (std::max)(start, std::int64_t{0})}}};
    return leader_epoch_cache(only);
  }
  return file_error({errc::bad_value,
                     "it is damaged or missing, and offsets {} to {} may be in tiered storage, "
                     "from which a broker deletes what has no epoch here; copy it from another "
                     "replica or, if the topic is not tiered, run kwire repair --not-tiered",
                     start, first - 1},
                    log.epochs_path());
}

}  // namespace KWIRE_NAMESPACE::detail
