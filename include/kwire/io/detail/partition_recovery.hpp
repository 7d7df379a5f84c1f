// Brings a partition back to a whole log after a crash, or only says what that would take.
#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <kwire/io/detail/epoch_recovery.hpp>
#include <kwire/io/detail/partition_contents.hpp>
#include <kwire/io/detail/partition_setup.hpp>
#include <kwire/io/detail/producer_loading.hpp>
#include <kwire/io/detail/segment_recovery.hpp>
#include <kwire/io/detail/torn_tail.hpp>
#include <kwire/io/recovery_plan.hpp>

namespace KWIRE_NAMESPACE::detail {

inline file_result<> save_snapshot(partition_contents& log, const producer_state& producers,
                                   std::int64_t offset) {
  byte_buffer bytes;
  const std::string path = log.snapshot_path(offset);
  const auto written = write_producer_snapshot(bytes, producers.snapshot());
  if (!written) return file_error(written.error(), path);
  log.snapshots.insert(offset);
  return update_file(path, bytes);
}

inline file_result<> save_epochs(const partition_contents& log, const leader_epoch_cache& epochs) {
  byte_buffer text;
  const auto written = write_leader_epoch_checkpoint(text, epochs.entries());
  if (!written) return file_error(written.error(), log.epochs_path());
  if (const std::size_t most = most_checkpoint_bytes(log.options.limits); text.size() > most) {
    const error cause(errc::limit_exceeded, "{} epochs are over the {} bytes that can be read back",
                      epochs.entries().size(), most);
    return file_error(cause, log.epochs_path());
  }
  return update_file(log.epochs_path(), text);
}

/// Those after the offset `after`, up to and with `last`.
inline file_result<> remove_snapshots(partition_contents& log, std::int64_t after,
                                      std::int64_t last = INT64_MAX) {
  auto next = log.snapshots.upper_bound(after);
  while (next != log.snapshots.end() && *next <= last) {
    if (auto removed = remove_if_present(log.snapshot_path(*next)); !removed) return removed;
    next = log.snapshots.erase(next);
  }
  return {};
}

/// One pass serves both the plan and the repair, so that the two cannot disagree.
class partition_recovery {
 public:
  enum class mode : std::uint8_t { plan, repair };

  partition_recovery(partition_contents& log, producer_state& producers, mode chosen) noexcept
      : log_(&log), producers_(&producers), repairs_(chosen == mode::repair) {}

  file_result<recovery_plan> run() {
    file_result<> done = prepare();
    if (done && repairs_) done = finish_compactions();
    for (const auto& [base_offset, files] : layout_.segments) {
      if (done && !plan_.cut) done = recover(files);
    }
    if (log_->segments.empty()) log_->segments.emplace_back();
    plan_.end_offset = log_->end_offset();
    if (done && repairs_ && rebuilds_epochs_) done = save_epochs(*log_, log_->epochs);
    if (done && repairs_) done = remove_stray_snapshots();
    if (done && repairs_) done = bring_producers_to(plan_.end_offset);
    if (!done) return done.error();
    return std::move(plan_);
  }

 private:
  file_result<> prepare() {
    const limits& bounds = log_->options.limits;
    const auto names = list_partition_files(log_->directory);
    if (!names) return names.error();
    auto layout = read_layout(log_->directory, *names, bounds);
    if (!layout) return layout.error();
    layout_ = std::move(*layout);
    log_->snapshots = layout_.snapshots;
    plan_.leftovers = layout_.abandoned;
    for (const std::string& path : layout_.leftovers) plan_.leftovers.push_back(path);
    for (const file_name& name : layout_.swaps) {
      plan_.swapped.push_back(path_of(log_->directory, name));
    }

    recovery_point_ = log_->options.recovery_point;
    if (!recovery_point_) {
      const auto saved =
          read_checkpoint_line(log_->directory, file_kind::recovery_point_checkpoint, bounds);
      if (!saved) return saved.error();
      if (saved->has_file) recovery_point_ = saved->offset.value_or(0);
    }
    return load_or_rebuild_epochs();
  }

  file_result<> load_or_rebuild_epochs() {
    const file_result<byte_buffer> text =
        read_if_present(log_->epochs_path(), log_->options.limits);
    if (!text) return text.error();
    const auto entries = read_leader_epoch_checkpoint(*text);
    std::optional<std::string_view> damaged;
    if (!entries) {
      plan_.damaged_epochs = file_error(entries.error(), log_->epochs_path());
      if (repairs_ && log_->options.may_cut != cut_policy::any_damage) return *plan_.damaged_epochs;
      damaged = text->view();
    } else if (text->size() >= checkpoint_heading(0).size()) {
      log_->epochs = leader_epoch_cache(*entries);
      return {};
    }

    const auto first_local = first_local_epoch(layout_);
    if (!first_local) return first_local.error();
    if (!damaged && !first_local->has_value()) return {};
    auto earlier = epochs_before_segments(*log_, layout_, *first_local, damaged);
    if (!earlier) return earlier.error();
    log_->epochs = std::move(*earlier);
    rebuilds_epochs_ = true;
    recovery_point_ = 0;
    return {};
  }

  file_result<> remove_all(const std::vector<std::string>& paths) const {
    for (const std::string& path : paths) {
      if (auto removed = remove_if_present(path); !removed) return removed;
    }
    return paths.empty() ? file_result<>() : sync_path(log_->directory);
  }

  file_result<> finish_compactions() {
    if (auto removed = remove_all(layout_.abandoned); !removed) return removed;
    if (auto removed = remove_all(layout_.leftovers); !removed) return removed;
    for (const file_name& name : layout_.swaps) {
      const segment_files live{log_->directory, name.offset};
      auto renamed = rename_file(path_of(log_->directory, name), live.path(name.kind));
      if (renamed) renamed = sync_path(log_->directory);
      if (!renamed) return renamed;
      layout_.segments[name.offset] = live;
    }
    return {};
  }

  file_result<> bring_producers_to(std::int64_t offset) {
    if (producers_offset_ == offset) return {};
    file_result<producer_state> loaded = load_producers(*log_, offset);
    if (!loaded) return loaded.error();
    *producers_ = std::move(*loaded);
    return {};
  }

  /// A writer's last act is a snapshot at the end offset, and it seals a segment before the next.
  [[nodiscard]] bool can_trust(const segment_probe& probe, std::int64_t offset_limit) const {
    const std::int64_t end = probe.summary.next_offset;
    const bool is_closed = offset_limit != INT64_MAX || log_->snapshots.contains(end);
    return probe.is_sealed && is_closed && end <= offset_limit &&
           end <= recovery_point_.value_or(INT64_MAX);
  }

  file_result<> recover(const segment_files& files) {
    const auto next = layout_.segments.upper_bound(files.base_offset);
    const bool is_last = next == layout_.segments.end();
    const std::int64_t offset_limit = is_last ? INT64_MAX : next->first;
    const file_result<file> source = file::open(files.path(file_kind::log));
    if (!source) return source.error();
    const file_result<file_info> info = source->info();
    if (!info) return info.error();
    if (files.base_offset < recovery_point_.value_or(INT64_MAX) || (is_last && info->size == 0)) {
      const auto probe = probe_segment(files, *source, is_last, log_->options.limits);
      if (!probe) return probe.error();
      if (can_trust(*probe, offset_limit)) {
        log_->segments.push_back(probe->summary);
        if (layout_.abort_indexes.contains(files.base_offset))
          log_->aborting.add(files.base_offset);
        return {};
      }
    }

    if (repairs_) {
      if (auto loaded = bring_producers_to(files.base_offset); !loaded) return loaded;
    }
    auto replay = segment_replayer(log_->options, *producers_, log_->epochs)
                      .run(*source, files.base_offset, offset_limit);
    if (!replay) return replay.error();
    replay->summary.modified_time = info->modified_time;
    log_->segments.push_back(replay->summary);
    if (!replay->indexes.aborts.empty()) log_->aborting.add(files.base_offset);
    plan_.reindexed.push_back(source->path());
    if (replay->damage) {
      if (auto planned = plan_cut(*source, info->size, *replay); !planned) return planned;
    }
    const bool ends_log = is_last || plan_.cut;
    producers_offset_ = ends_log ? replay->summary.next_offset : offset_limit;
    if (!repairs_) return {};
    file_result<> done = plan_.cut ? remove_later_files(*plan_.cut) : file_result<>();
    if (done) done = save(files, info->size, *replay);
    if (done && !ends_log) done = renew_snapshot(offset_limit);
    return done;
  }

  /// Compaction may have removed the marker of a transaction that an earlier snapshot has as open.
  /// A replay would then keep it open for ever, so the snapshot that saw it end is believed.
  file_result<> renew_snapshot(std::int64_t offset) {
    if (open_transactions_of(*producers_).first_offset()) {
      const auto entries = load_snapshot(*log_, offset);
      if (!entries) return entries.error();
      if (entries->has_value()) {
        producer_state saved(**entries);
        if (has_ended_more(saved)) *producers_ = std::move(saved);
      }
    }
    return save_snapshot(*log_, *producers_, offset);
  }

  [[nodiscard]] bool has_ended_more(const producer_state& saved) const {
    for (const auto& [id, producer] : producers_->entries()) {
      const auto open = producers_->transaction_first_offset(id);
      if (open && saved.transaction_first_offset(id).value_or(INT64_MAX) > *open) return true;
    }
    return false;
  }

  file_result<> plan_cut(const file& source, std::uint64_t size, const segment_replay& replay) {
    const segment_summary& sound = replay.summary;
    log_cut cut{*replay.damage, sound.size, size - sound.size};
    const auto later = layout_.segments.upper_bound(sound.base_offset);
    for (auto next = later; next != layout_.segments.end(); ++next) {
      const file_result<file> log = file::open(next->second.path(file_kind::log));
      if (!log) return log.error();
      const file_result<file_info> info = log->info();
      if (!info) return info.error();
      cut.size += info->size;
      cut.later_segments.push_back(log->path());
    }
    if (cut.size == size - sound.size) {
      const auto loses_batch = tail_inspector(source, size, sound, log_->snapshots)
                                   .holds_intact_batch(layout_.segments.at(sound.base_offset));
      if (!loses_batch) return loses_batch.error();
      cut.is_torn_tail = !*loses_batch;
    }

    const cut_policy needed = cut.is_torn_tail ? cut_policy::torn_tail : cut_policy::any_damage;
    if (repairs_ && log_->options.may_cut < needed) return cut.reason;
    plan_.cut = std::move(cut);
    return {};
  }

  /// Newest first and before the damage itself, so that a crash never leaves a hole unexplained.
  file_result<> remove_later_files(const log_cut& cut) {
    const std::int64_t end = log_->end_offset();
    // A broker that has lost records must not tell its controller that it stopped cleanly.
    file_result<> done = withdraw_clean_shutdown(log_->directory);
    if (done) done = remove_snapshots(*log_, end);
    auto last = layout_.segments.rbegin();
    for (std::size_t i = 0; done && i < cut.later_segments.size(); ++i) {
      done = (last++)->second.remove();
    }
    return done ? sync_path(log_->directory) : done;
  }

  /// The epochs go first: once the segment looks sealed, nothing would find them again.
  /// But a rebuilt file comes last, so that after a crash all of them are looked for again.
  file_result<> save(const segment_files& files, std::uint64_t size, const segment_replay& replay) {
    if (!log_->epochs.entries().empty() && !rebuilds_epochs_) {
      if (auto saved = save_epochs(*log_, log_->epochs); !saved) return saved;
    }
    const file_result<file> target = file::open(files.path(file_kind::log), O_RDWR);
    if (!target) return target.error();
    file_result<> done = save_indexes(files, replay.indexes);
    if (done && size != replay.summary.size) done = target->resize(replay.summary.size);
    return done ? target->sync() : done;
  }

  /// Keeps those at the start of a segment, and the newest of the others if it is in the last.
  file_result<> remove_stray_snapshots() {
    const auto beyond = log_->snapshots.upper_bound(plan_.end_offset);
    const std::int64_t newest = beyond == log_->snapshots.begin() ? -1 : *std::prev(beyond);
    const bool has_beyond = beyond != log_->snapshots.end();
    file_result<> done;
    for (auto next = log_->snapshots.begin(); done && next != log_->snapshots.end();) {
      const std::int64_t offset = *next++;
      if (offset == newest || log_->segments[log_->slot_of(offset)].base_offset == offset) continue;
      done = remove_snapshots(*log_, offset - 1, offset);
    }
    return done && has_beyond ? sync_path(log_->directory) : done;
  }

  partition_contents* log_;
  producer_state* producers_;
  bool repairs_;
  bool rebuilds_epochs_ = false;
  partition_layout layout_;
  recovery_plan plan_;
  std::optional<std::int64_t> recovery_point_;
  std::optional<std::int64_t> producers_offset_;
};

}  // namespace KWIRE_NAMESPACE::detail
