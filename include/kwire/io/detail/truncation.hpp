// Cuts the end off a partition's files, in an order that any crash can interrupt.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <kwire/io/detail/partition_contents.hpp>
#include <kwire/io/detail/partition_recovery.hpp>

namespace KWIRE_NAMESPACE::detail {

inline file_result<> shrink_file(const std::string& path, std::uint64_t size) {
  const file_result<file> target = open_if_present(path, O_RDWR);
  if (!target) return target.error();
  if (!target->is_open()) return {};
  const file_result<> resized = target->resize(size);
  return resized ? target->sync() : resized;
}

/// Keeps the entries for which `stays` is true.
template <class Entry, class Predicate>
file_result<> shrink_index(const file_result<index_file<Entry>>& index, const Predicate& stays) {
  if (!index) return index.error();
  if (!index->exists()) return {};
  const auto kept = index->search(stays);
  if (!kept) return kept.error();
  return shrink_file(index->path(), kept->count * index_format<Entry>::size);
}

/// Cuts the log and its indexes, and reads again what they then hold.
inline file_result<> cut_last_segment_at(partition_contents& log, const file& source,
                                         std::uint64_t position, std::int64_t offset) {
  const segment_files files = log.files(log.segments.size() - 1);
  const auto is_below = [&](const auto& entry) { return entry.offset < offset; };
  const auto ends_below = [&](const auto& entry) { return entry.last_offset < offset; };
  file_result<> done = shrink_file(files.path(file_kind::log), position);
  if (done) done = shrink_index(files.offset_index(), is_below);
  if (done) done = shrink_index(files.time_index(), is_below);
  if (done) done = shrink_index(files.transaction_index(), ends_below);
  if (!done) return done;
  const auto probe = probe_segment(files, source, false, log.options.limits);
  if (!probe) return probe.error();
  log.segments.back() = probe->summary;
  return probe->tail;
}

/// Removes every batch that reaches `offset`, which is not below the first segment.
inline file_result<> cut_files_at(partition_contents& log, std::int64_t offset) {
  const std::size_t slot = log.slot_of(offset);
  const file_result<shared_file> source = log.open_log(slot);
  if (!source) return source.error();
  const file_result<std::uint64_t> position = log.position_of(**source, slot, offset);
  if (!position) return position.error();

  // Snapshots go first: one that outlived its batches would later pass for their successors'.
  file_result<> done = remove_snapshots(log, offset);
  if (done) done = sync_path(log.directory);
  for (log.active_log.reset(); done && log.segments.size() > slot + 1;) {
    done = log.files(log.segments.size() - 1).remove();
    if (done) done = sync_path(log.directory);
    if (!done) break;
    log.aborting.remove(log.segments.back().base_offset, INT64_MAX);
    log.segments.pop_back();
  }
  if (done) done = cut_last_segment_at(log, **source, *position, offset);
  if (done) done = remove_snapshots(log, log.end_offset());
  return done ? sync_path(log.directory) : done;
}

}  // namespace KWIRE_NAMESPACE::detail
