// Opens a replica, and walks its batches.
#include "state/replicas.hpp"

#include <algorithm>

#include <kwire/io/stored_file.hpp>
#include <kwire/log/index.hpp>

#include "disk/metadata_log.hpp"

namespace kwire::cli {

namespace {

std::int64_t entry_of(const partition_offsets& checkpoint, const folder& partition) {
  if (!partition.partition) return 0;
  const auto found = checkpoint.find(key_of(partition));
  return found == checkpoint.end() ? 0 : found->second;
}

/// A snapshot stands for the log below it, and holds only what is committed.
void add_snapshot(stored_replica& replica, const folder& metadata_log) {
  const stored_file* snapshot = snapshots_of(metadata_log).front();
  if (snapshot == nullptr) return;
  replica.high_watermark = snapshot->name.offset;
  if (replica.end_offset > snapshot->name.offset) return;
  replica.end_offset = snapshot->name.offset;
  replica.epochs.assign(snapshot->name.epoch, replica.end_offset - 1);
}

/// How far the log had come when `source` was written. 0 if that file does not tell.
std::int64_t end_shown_by(const stored_file& source, const limits& bounds) {
  if (source.name.kind == file_kind::producer_snapshot) return source.name.offset;
  if (source.name.kind != file_kind::offset_index) return 0;
  const file_result<byte_buffer> bytes = read_stored_file(source.path, bounds);
  if (!bytes) return 0;
  const offset_index_view index(*bytes, source.name.offset);
  if (index.empty() || !index.check()) return 0;
  const std::int64_t last = index[index.size() - 1].offset;
  return last < INT64_MAX ? last + 1 : last;
}

/// No checkpoint has the high watermark of the metadata log. But a node that truncates it cuts its
/// indexes and producer snapshots too, so one that reaches further shows a loss.
void check_metadata_end(const folder& metadata_log, std::int64_t end_offset, const limits& bounds,
                        fault_list& faults) {
  const std::int64_t last_base =
      metadata_log.holds_a_log() ? metadata_log.logs().back().name.offset : 0;
  for (const stored_file& source : metadata_log.files) {
    if (source.name.offset < last_base) continue;
    const std::int64_t shown = end_shown_by(source, bounds);
    if (shown <= end_offset) continue;
    const error cause(errc::truncated, "it is of a log that reached {}, but the log ends at {}",
                      shown, end_offset);
    faults.add({cause, source.path});
  }
}

std::optional<std::int64_t> find_gap(const partition_reader& log, const replica_folder& replica) {
  if (!replica.directory->top->has({file_kind::cleaner_checkpoint})) return std::nullopt;
  std::int64_t reached = std::max(entry_of(replica.directory->starts, *replica.place),
                                  entry_of(replica.directory->cleaned, *replica.place));
  for (const segment_summary& segment : log.segments()) {
    if (segment.base_offset > reached) return reached;
    reached = std::max(reached, segment.next_offset);
  }
  return std::nullopt;
}

void walk_segment(const log_slice& slice, std::int64_t end_offset, const limits& bounds,
                  const batch_visitor& visit, fault_list& faults) {
  segment_scanner scanner(*slice.source, {.position = slice.range.offset,
                                          .end_position = slice.range.offset + slice.range.size,
                                          .limits = bounds});
  std::int64_t reached = 0;
  for (const batch_view& batch : scanner) {
    // No CRC covers an offset, and a damaged one must not end the walk.
    if (batch.base_offset() < reached || batch.next_offset() > slice.next_offset) {
      const error cause(errc::bad_value, "offset {} is out of order", batch.base_offset());
      faults.add(scanner.locate(cause.at(0)));
    } else {
      reached = batch.next_offset();
      if (reached > end_offset) continue;
    }
    if (const result<> done = visit(batch); !done) faults.add(scanner.locate(done.error()));
  }
  if (!scanner.status()) faults.add(scanner.status().error());
}

}  // namespace

file_result<partition_reader> replica_folder::open(const limits& bounds, codec_ref codecs) const {
  // With a start offset, the reader does not parse the directory's checkpoint once more.
  const std::int64_t start_offset = entry_of(directory->starts, *place);
  return partition_reader::open(place->path.string(),
                                {.codecs = codecs, .limits = bounds, .start_offset = start_offset});
}

stored_replica replica_folder::measure(const limits& bounds, fault_list& faults) const {
  stored_replica replica{.node_id = directory->node_id.value_or(-1),
                         .high_watermark = entry_of(directory->high_watermarks, *place)};
  const std::size_t faults_before = faults.count;
  if (const file_result<partition_reader> log = open(bounds)) {
    replica.end_offset = log->end_offset();
    replica.epochs = log->leader_epochs();
    const file_result<>& tail = log->tail_status();
    const bool is_torn = !tail && place->holds_a_log() &&
                         is_unfinished_append(*place, place->logs().back(), tail.error(), bounds);
    if (!tail && !is_torn) faults.add(tail.error());
  } else {
    faults.add(log.error());
  }
  if (place->is_metadata_log()) {
    add_snapshot(replica, *place);
    if (faults.count == faults_before && !directory->is_running) {
      check_metadata_end(*place, replica.end_offset, bounds, faults);
    }
  }
  if (faults.count == faults_before && replica.end_offset < replica.high_watermark) {
    faults.add({{errc::truncated, "it ends at offset {}, but its high watermark was {}",
                 replica.end_offset, replica.high_watermark},
                place->path.string()});
  }
  replica.is_damaged = faults.count != faults_before;
  return replica;
}

log_walk walk_log(const replica_folder& replica, std::int64_t end_offset, const limits& bounds,
                  const batch_visitor& visit) {
  log_walk walk;
  const file_result<partition_reader> log = replica.open(bounds);
  if (!log) {
    walk.faults.add(log.error());
    return walk;
  }
  walk.gap = find_gap(*log, replica);
  for (const segment_summary& segment : log->segments()) {
    const std::int64_t from = std::max(segment.base_offset, log->start_offset());
    if (from >= std::min(segment.next_offset, end_offset)) continue;
    const file_result<log_slice> slice = log->read(from, {.max_bytes = SIZE_MAX});
    if (!slice) walk.faults.add(slice.error());
    if (slice && !slice->empty()) walk_segment(*slice, end_offset, bounds, visit, walk.faults);
  }
  return walk;
}

}  // namespace kwire::cli
