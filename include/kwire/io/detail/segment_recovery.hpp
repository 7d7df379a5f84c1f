// Reads one segment from end to end, to find its first bad batch and to index what comes before.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <kwire/io/detail/segment_writer.hpp>
#include <kwire/io/partition_options.hpp>
#include <kwire/io/stored_file.hpp>
#include <kwire/log/leader_epoch_cache.hpp>
#include <kwire/log/producer_state.hpp>

namespace KWIRE_NAMESPACE::detail {

struct segment_replay {
  segment_summary summary{};
  index_bytes indexes{};
  std::optional<file_error> damage{};
};

/// Feeds the sound batches of one segment to all that follows a log.
class segment_replayer {
 public:
  segment_replayer(const partition_options& options, producer_state& producers,
                   leader_epoch_cache& epochs) noexcept
      : options_(&options), producers_(&producers), epochs_(&epochs) {}

  /// `offset_limit` is where the next segment starts.
  file_result<segment_replay> run(const file& log, std::int64_t base_offset,
                                  std::int64_t offset_limit) {
    segment_replay replay;
    segment_indexer indexer({.base_offset = base_offset}, options_->settings);
    segment_scanner scanner(log, {.limits = options_->limits});
    while (const std::optional<batch_view> batch = scanner.next()) {
      const result<> taken = take(*batch, offset_limit, indexer, replay.indexes);
      if (taken) continue;
      replay.damage = scanner.locate(taken.error());
      break;
    }
    if (!replay.damage && !scanner.status()) replay.damage = scanner.status().error();
    if (replay.damage && !is_damage(replay.damage->code())) return *replay.damage;
    index_bytes::put(replay.indexes.times, indexer.seal(), base_offset);
    replay.summary = indexer.segment();
    return replay;
  }

 private:
  KWIRE_INLINE result<> take(const batch_view& batch, std::int64_t offset_limit,
                             segment_indexer& indexer, index_bytes& indexes) {
    const std::int64_t base_offset = indexer.segment().base_offset;
    if (const result<> crc = batch.check_crc(); !crc) return crc;
    if (batch.last_offset() >= offset_limit) {
      return outside_segment(batch.last_offset(), base_offset);
    }
    if (batch.is_control()) {
      const auto marker = read_transaction_marker(batch, options_->codecs, options_->limits);
      if (!marker) return marker.error();
    }
    const result<index_update> update = indexer.add(batch);
    if (!update) return update.error();
    indexes.add(*update, base_offset);

    if (batch.partition_leader_epoch() > epochs_->latest_epoch().value_or(-1)) {
      epochs_->assign(batch.partition_leader_epoch(), batch.base_offset());
    }
    if (batch.producer_id() < 0) return {};
    const auto aborted = producers_->add(batch, options_->codecs, options_->limits);
    if (!aborted) return aborted.error();
    if (!batch.is_control()) return {};
    index_bytes::put(indexes.aborts, *aborted, base_offset);
    producers_->set_high_watermark(batch.next_offset());
    return {};
  }

  const partition_options* options_;
  producer_state* producers_;
  leader_epoch_cache* epochs_;
};

/// Leaves a file that is right alone, so that a sound log opens on a full disk. Whoever wrote
/// it may have failed before syncing it or its name.
inline file_result<> update_file(const std::string& path, const byte_buffer& bytes) {
  const file_result<byte_buffer> present = read_file(path, {.max_frame_size = bytes.size()});
  if (!present || *present != bytes) return replace_file(path, bytes);
  const file_result<> synced = sync_path(path);
  return synced ? sync_path(parent_of(path)) : synced;
}

/// The offset index goes first and comes back last, so a crash in between brings recovery back.
inline file_result<> save_indexes(const segment_files& files, const index_bytes& indexes) {
  const std::string aborts = files.path(file_kind::transaction_index);
  const std::string offsets = files.path(file_kind::offset_index);
  const auto old_aborts = read_if_present(aborts, {.max_frame_size = indexes.aborts.size()});
  file_result<> done;
  if (!old_aborts || *old_aborts != indexes.aborts) {
    done = remove_if_present(offsets);
    if (done && indexes.aborts.empty()) done = remove_if_present(aborts);
  }
  if (done && !indexes.aborts.empty()) done = update_file(aborts, indexes.aborts);
  if (done) done = update_file(files.path(file_kind::time_index), indexes.times);
  if (done) done = update_file(offsets, indexes.offsets);
  return done;
}

}  // namespace KWIRE_NAMESPACE::detail
