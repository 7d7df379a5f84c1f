// What an open partition keeps in memory, and the lookups that readers and the writer share.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <kwire/io/detail/aborting_segments.hpp>
#include <kwire/io/detail/cached_file.hpp>
#include <kwire/io/detail/checkpoint_cache.hpp>
#include <kwire/io/detail/partition_layout.hpp>
#include <kwire/io/partition_options.hpp>
#include <kwire/log/leader_epoch_cache.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Which file a reader found under a segment's name. A broker may replace it at any time.
struct segment_origin {
  segment_files files;
  std::uint64_t inode = 0;
  batch_mark last_batch{};
};

struct partition_contents {
  std::string directory{};
  partition_options options{};
  std::vector<segment_summary> segments{};           ///< Never empty once the partition is open.
  std::map<std::int64_t, segment_origin> origins{};  ///< A writer needs none.
  std::set<std::int64_t> snapshots{};
  aborting_segments aborting{};
  leader_epoch_cache epochs{};
  std::int64_t start_offset = 0;
  /// Where the log starts, if it may go on in tiered storage below the local segments.
  std::optional<std::int64_t> tiered_start{};
  std::shared_ptr<cached_file> active_log{};

  [[nodiscard]] std::int64_t end_offset() const noexcept { return segments.back().next_offset; }

  /// The segment whose range has `offset`, or else the first.
  [[nodiscard]] std::size_t slot_of(std::int64_t offset) const noexcept {
    const std::size_t count = count_leading(
        segments.size(), [&](std::size_t slot) { return segments[slot].base_offset <= offset; });
    return count == 0 ? 0 : count - 1;
  }

  [[nodiscard]] segment_files files(std::size_t slot) const {
    const auto origin = origins.find(segments[slot].base_offset);
    if (origin != origins.end()) return origin->second.files;
    return {directory, segments[slot].base_offset};
  }

  [[nodiscard]] std::string snapshot_path(std::int64_t offset) const {
    return path_of(directory, {file_kind::producer_snapshot, offset});
  }

  [[nodiscard]] std::string epochs_path() const {
    return path_of(directory, {file_kind::leader_epoch_checkpoint});
  }

  file_result<shared_file> open_log(std::size_t slot) const {
    if (!active_log || slot + 1 < segments.size()) return open_log_by_name(slot);
    if (origins.empty()) return active_log->get();
    if (shared_file held = active_log->get_if_open()) return held;
    return open_log_by_name(slot);
  }

  file_result<shared_file> open_log_by_name(std::size_t slot) const {
    const std::string path = files(slot).path(file_kind::log);
    const auto origin = origins.find(segments[slot].base_offset);
    const bool may_change = origin != origins.end();
    const auto log = shared_files::open(path);
    if (!log) return may_change && log.error().error_number() == ENOENT ? stale(path) : log.error();
    if (!may_change) return log->source;
    const file_result<bool> is_same = is_as_found(*log->source, slot, origin->second);
    if (!is_same) return is_same.error();
    if (!*is_same) return stale(path);
    return log->source;
  }

  /// A file that is not held open may give its inode's number to its replacement. So a closed
  /// segment is also known by its time, and the last, which grows, by the batch that it ended in.
  file_result<bool> is_as_found(const file& log, std::size_t slot,
                                const segment_origin& origin) const {
    const file_result<file_info> info = log.info();
    if (!info) return info.error();
    if (info->inode != origin.inode || info->size < segments[slot].size) return false;
    if (slot + 1 < segments.size()) return info->modified_time == segments[slot].modified_time;
    if (segments[slot].size == 0) return true;
    std::array<char, batch_header_size> room{};
    const auto header = read_header_at(log, origin.last_batch.position, room);
    if (!header) return header.error();
    return header->has_value() && (*header)->base_offset() == origin.last_batch.base_offset &&
           (*header)->crc() == origin.last_batch.crc;
  }

  static file_error stale(const std::string& path) {
    return {error(errc::io_failure, "it has changed since the last refresh"), path, ESTALE};
  }

  [[nodiscard]] segment_scanner scan(
      const file& log, std::size_t slot, std::uint64_t position,
      std::size_t read_size = segment_scanner_options().read_size) const {
    return segment_scanner(log, {.position = position,
                                 .end_position = segments[slot].size,
                                 .read_size = read_size,
                                 .check_padding = false,
                                 .limits = options.limits});
  }

  /// For a scan that gave nothing more: it has to have reached the end of its segment.
  file_result<> check_end(const segment_scanner& scanner, std::size_t slot) const {
    if (!scanner.status() || scanner.position() == segments[slot].size) return scanner.status();
    const error cause(errc::truncated, "the batches stop short of byte {}", segments[slot].size);
    return file_error(cause.at(scanner.position()), files(slot).path(file_kind::log));
  }

  /// The position of the last indexed batch for which `holds` is true, or else 0.
  template <class Predicate>
  file_result<std::uint64_t> indexed_position(const file& log, std::size_t slot,
                                              const Predicate& holds) const {
    const auto index = files(slot).offset_index();
    if (!index) return index.error();
    const auto found = index->search([&](const offset_index_entry& entry) {
      return static_cast<std::uint64_t>(entry.position) < segments[slot].size && holds(entry);
    });
    if (!found) return found.error();
    return checked_position(log, segments[slot].base_offset, found->last);
  }

  /// Where the first batch that reaches `offset` starts; the segment's size if there is none.
  file_result<std::uint64_t> position_of(const file& log, std::size_t slot,
                                         std::int64_t offset) const {
    if (offset <= segments[slot].base_offset) return std::uint64_t{0};
    file_result<std::uint64_t> hint = indexed_position(
        log, slot, [&](const offset_index_entry& entry) { return entry.offset <= offset; });
    if (!hint) return hint;
    segment_scanner scanner = scan(log, slot, *hint, lookup_read_size);
    while (const std::optional<batch_header_view> header = scanner.next_header()) {
      if (header->last_offset() >= offset) return scanner.batch_position();
    }
    if (const auto ended = check_end(scanner, slot); !ended) return ended.error();
    return scanner.position();
  }

  /// Shows `visit` the batches of a segment that reach `offset`. It returns a `result<bool>`:
  /// whether to go on. So does this.
  template <class Visitor>
  file_result<bool> for_each_batch(std::size_t slot, std::int64_t offset,
                                   const Visitor& visit) const {
    if (segments[slot].size == 0) return true;
    const file_result<shared_file> log = open_log(slot);
    if (!log) return log.error();
    const file_result<std::uint64_t> position = position_of(**log, slot, offset);
    if (!position) return position.error();
    segment_scanner scanner = scan(**log, slot, *position);
    for (const batch_view& batch : scanner) {
      const result<bool> goes_on = visit(batch);
      if (!goes_on) return scanner.locate(goes_on.error());
      if (!*goes_on) return false;
    }
    if (const auto ended = check_end(scanner, slot); !ended) return ended.error();
    return true;
  }
};

/// Reads the start offset and the leader epochs, and fits them to the segments.
/// Returns whether the epochs then differ from their file.
inline file_result<bool> load_checkpoints(partition_contents& log) {
  const auto saved =
      read_checkpoint_line(log.directory, file_kind::log_start_checkpoint, log.options.limits);
  if (!saved && !log.options.start_offset) return saved.error();
  const std::optional<std::int64_t> line = saved ? saved->offset : std::nullopt;
  const std::int64_t first = log.segments[0].base_offset;
  const std::int64_t start = std::clamp(log.options.start_offset.value_or(line.value_or(0)),
                                        std::int64_t{0}, log.end_offset());
  log.start_offset = (std::max)(start, first);

  // Not at the first segment: a broker deletes the remote segments whose epochs it does not find.
  const bool is_end_cut = log.epochs.truncate_from_end(log.end_offset());
  const bool is_start_cut = log.epochs.truncate_from_start((std::min)(start, line.value_or(start)));
  // A broker gives every tiered partition a line.
  if (!saved || line || log.epochs.epoch_at(first - 1)) log.tiered_start = start;
  return is_start_cut || is_end_cut;
}

inline file_result<> load_epochs(partition_contents& log) {
  const file_result<byte_buffer> text = read_if_present(log.epochs_path(), log.options.limits);
  if (!text) return text.error();
  const auto entries = read_leader_epoch_checkpoint(*text);
  if (!entries) return file_error(entries.error(), log.epochs_path());
  log.epochs = leader_epoch_cache(*entries);
  return {};
}

/// What `collect_aborted` has seen of one index.
struct abort_search {
  bool goes_on = true;                      ///< Whether a later segment may hold more.
  std::int64_t earliest_start = INT64_MAX;  ///< Of the transactions that it has read.
};

/// Adds those of one segment's index.
inline file_result<abort_search> collect_aborted(const segment_files& files, std::int64_t from,
                                                 std::int64_t to,
                                                 std::vector<transaction_index_entry>& aborted) {
  const auto index = files.transaction_index();
  if (!index) return index.error();
  const auto before = index->search([&](const auto& entry) { return entry.last_offset < from; });
  if (!before) return before.error();
  abort_search seen;
  // The entries that are passed over may start anywhere.
  if (before->count > 0) seen.earliest_start = INT64_MIN;
  byte_buffer block;
  for (std::size_t slot = before->count; slot < index->slot_count(); slot += index->block_slots) {
    if (const auto read = index->read(slot, index->block_slots, block); !read) return read.error();
    const transaction_index_view entries(block, files.base_offset);
    if (const result<> sound = entries.check(); !sound) {
      return file_error(sound.error().shifted_by(slot * entries.entry_size), index->path());
    }
    for (const transaction_index_entry entry : entries) {
      if (entry.first_offset < to) aborted.push_back(entry);
      if (entry.last_stable_offset >= to) return abort_search{false, INT64_MIN};
      seen.earliest_start = (std::min)(seen.earliest_start, entry.first_offset);
    }
  }
  return seen;
}

inline file_result<std::vector<transaction_index_entry>> collect_aborted(
    const partition_contents& log, std::int64_t from, std::int64_t to) {
  std::vector<transaction_index_entry> aborted;
  const std::size_t last = log.segments.size() - 1;
  for (std::size_t slot = log.slot_of(from);;) {
    const std::int64_t base_offset = log.segments[slot].base_offset;
    const file_result<abort_search> seen = collect_aborted(log.files(slot), from, to, aborted);
    if (!seen) return seen.error();
    // An index that went with its segment must not pass for one with no entries.
    if (log.origins.contains(base_offset)) {
      if (const auto same = log.open_log_by_name(slot); !same) return same.error();
    }
    if (!seen->goes_on || slot == last) return aborted;
    if (base_offset >= to) log.aborting.note_earliest_start(base_offset, seen->earliest_start);
    // The last is always asked, since a broker writes a marker before it makes the index.
    const std::optional<std::int64_t> next = log.aborting.next_after(base_offset, to);
    slot = next ? (std::max)(log.slot_of(*next), slot + 1) : last;
  }
}

}  // namespace KWIRE_NAMESPACE::detail
