// The one writer of a partition.
#pragma once

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <kwire/io/detail/compaction_round.hpp>
#include <kwire/io/detail/log_append_info.hpp>
#include <kwire/io/detail/partition_recovery.hpp>
#include <kwire/io/detail/partition_setup.hpp>
#include <kwire/io/detail/truncation.hpp>
#include <kwire/io/partition_lock.hpp>
#include <kwire/io/partition_log.hpp>
#include <kwire/io/recovery.hpp>
#include <kwire/log/retention.hpp>

namespace KWIRE_NAMESPACE {

/// An append survives the death of the process once it returns, and a power cut once `flush` has.
/// Every other change is durable when it returns. After any error the directory opens again as a
/// whole log, and `status()` tells whether this writer can go on.
class partition_writer : public partition_log {
 public:
  /// Makes the directory if there is none, locks it, and recovers it. Fails if it is locked, if it
  /// has another `topic_id`, if recovery would remove more than `may_cut` allows or lose the epochs
  /// of remote segments, and if the system does. In a broker's directory, run as the broker's user:
  /// it has to be able to write the files that this makes.
  static file_result<partition_writer> open(std::string directory,
                                            const partition_options& options = {}) {
    partition_writer writer;
    writer.log_.directory = std::move(directory);
    writer.log_.options = options;
    if (const auto loaded = writer.load(); !loaded) return loaded.error();
    return writer;
  }

  /// What `open` did to recover the log. It lasts until the writer is moved or dropped.
  [[nodiscard]] const recovery_plan& recovery() const noexcept { return recovery_; }
  /// The producers as of the end of the log. Check a batch's sequence against them before
  /// appending. The reference follows each change, until the writer is moved or dropped.
  [[nodiscard]] const producer_state& producers() const noexcept { return producers_; }

  /// The error that every change now fails with, if any: after `close`, a failed sync, or a change
  /// that stopped half-way. Drop the writer, and open the directory again.
  [[nodiscard]] const file_result<>& status() const noexcept { return status_; }

  /// The offset below which records are committed. It follows the end offset until
  /// `set_high_watermark` is first called.
  [[nodiscard]] std::int64_t high_watermark() const noexcept {
    return std::clamp(high_watermark_, start_offset(), end_offset());
  }

  /// As far as a read_committed fetch may go.
  [[nodiscard]] std::int64_t last_stable_offset() const noexcept {
    const std::int64_t unstable = producers_.first_unstable_offset().value_or(INT64_MAX);
    return std::clamp(unstable, start_offset(), high_watermark());
  }

  /// Says which records are committed; retention and compaction stay below `offset`. One outside
  /// the log counts as its nearer end.
  void set_high_watermark(std::int64_t offset) {
    high_watermark_ = std::clamp(offset, start_offset(), end_offset());
    producers_.set_high_watermark(high_watermark_);
  }

  /// Adds whole batches with the offsets and leader epochs that they have, and returns the first
  /// offset. Offsets must rise, but may leave gaps. Fails, and adds none of them, if a batch is
  /// damaged, out of order or over a limit, or if a write fails.
  file_result<std::int64_t> append(any_bytes batches) {
    if (!status_) return status_.error();
    if (batches.empty()) return end_offset();
    const bytes_view bytes(batches.data(), batches.size());
    auto info = detail::analyze_append(bytes, end_offset(), log_.epochs, log_.options);
    if (!info) return refusal(info.error());
    if (const auto written = write(bytes, *info); !written) return written.error();
    return info->first_offset;
  }

  /// Adds whole batches, numbered from the end offset and with `leader_epoch`, and returns the
  /// first offset. It fails as `append` does.
  file_result<std::int64_t> append_as_leader(any_bytes batches, std::int32_t leader_epoch) {
    numbered_.clear();
    numbered_.append(batches);
    const result<> assigned = detail::assign_offsets(numbered_, end_offset(), leader_epoch);
    if (!assigned) return refusal(assigned.error());
    return append(numbered_);
  }

  /// Notes that an epoch starts at the end offset, as a new leader does before its first append.
  /// Fails, and notes nothing, if `leader-epoch-checkpoint` cannot be written.
  file_result<> begin_epoch(std::int32_t leader_epoch) {
    if (auto ready = begin_change(); !ready) return ready;
    leader_epoch_cache epochs = log_.epochs;
    if (!epochs.assign(leader_epoch, end_offset())) return {};
    if (auto saved = save_epochs(epochs); !saved) return saved;
    log_.epochs = std::move(epochs);
    are_epochs_saved_ = true;
    return {};
  }

  /// Makes the appends so far survive a power cut. If the sync fails, the writer stops: see
  /// `status()`.
  file_result<> flush() { return status_ ? check_active(active_.sync_log()) : status_; }

  /// Starts a new segment, unless the last one is empty. After an error, `status()` says whether
  /// the writer can go on.
  file_result<> roll() {
    if (auto ready = begin_change(); !ready) return ready;
    return roll_to(end_offset());
  }

  /// Removes every batch that reaches `offset`, so the log may then end below it. An offset below
  /// the first segment empties the log, which goes on from there. It keeps the epochs of what may
  /// be in tiered storage below that. A negative offset is errc::bad_value. After any other error,
  /// see `status()`.
  file_result<> truncate(std::int64_t offset) {
    if (offset < segments().front().base_offset) {
      return restart(offset, /*keeps_remote=*/offset > log_start_offset());
    }
    if (auto ready = begin_change(); !ready) return ready;
    if (offset < end_offset() && !stop_unless(cut_at(offset))) return status_;
    log_.start_offset = (std::min)(start_offset(), end_offset());
    if (log_.tiered_start) log_.tiered_start = log_start_offset();
    if (high_watermark_ != INT64_MAX) set_high_watermark(high_watermark_);
    if (log_.epochs.truncate_from_end(end_offset())) are_epochs_saved_ = false;
    return save_changed_epochs();
  }

  /// Removes everything, and goes on from `offset`. That goes for tiered storage too: the epochs
  /// are cleared, so a broker deletes the remote segments. A negative offset is errc::bad_value.
  /// After any other error, see `status()`.
  file_result<> restart_at(std::int64_t offset) { return restart(offset, /*keeps_remote=*/false); }

  /// Raises the start offset, as DeleteRecords does, and removes the segments below it. To keep a
  /// start inside a segment or in tiered storage, write it to `log-start-offset-checkpoint`. An
  /// offset past the high watermark is errc::bad_value.
  file_result<> delete_before(std::int64_t offset) {
    if (offset > high_watermark()) {
      return refusal(
          {errc::bad_value, "offset {} is past the high watermark, {}", offset, high_watermark()});
    }
    if (auto ready = begin_change(); !ready) return ready;
    log_.start_offset = (std::max)(start_offset(), offset);
    if (log_.tiered_start) log_.tiered_start = (std::max)(*log_.tiered_start, offset);
    return remove_oldest(log_.slot_of(start_offset()));
  }

  /// Removes the segments that the configuration no longer keeps at `now`, and returns how many.
  /// `now` is in milliseconds since 1970. After an error some may be gone: see `status()`.
  file_result<std::size_t> apply_retention(std::int64_t now) {
    if (!status_) return status_.error();
    const std::size_t count = count_expired_segments(segments(), settings(), marks(), now);
    if (count == 0) return count;
    // The closed segments go first, because on a full disk the roll needs the room.
    const bool takes_active = count == segments().size();
    file_result<> done = begin_change();
    if (done) done = remove_oldest(takes_active ? count - 1 : count);
    if (done && takes_active) done = roll_to(end_offset());
    if (done && takes_active) done = remove_oldest(1);
    if (!done) return done.error();
    return count;
  }

  /// Forgets the producers that have been silent for `producer_id_expiration_ms`.
  void expire_producers(std::int64_t now) { producers_.expire(now, settings()); }

  /// Runs one round of compaction over the closed segments, and returns the next round's
  /// `first_dirty_offset`. Fails if a batch is damaged or needs a missing codec, or if the system
  /// does; the segments that it has finished stay compacted.
  file_result<std::int64_t> compact(std::int64_t now, compaction_options options = {}) {
    // A marker that is not yet durable must not decide what is deleted.
    file_result<> done = begin_change();
    if (done) done = flush();
    if (!done) return done.error();
    std::int64_t& first_dirty = options.first_dirty_offset;
    if (first_dirty < start_offset() || first_dirty > end_offset()) first_dirty = start_offset();
    const std::size_t count =
        count_compactable_segments(segments(), settings(), marks(), now, options);
    const file_result<compaction_keys> keys = detail::find_keys(log_, count, options);
    if (!keys) return keys.error();
    done = merge_segments(*keys, segments()[count].base_offset, now);
    if (!done) return done.error();
    return keys->end_offset();
  }

  /// Seals and flushes the log, so that the next `open` need not scan it, and releases the lock.
  /// Dropping a writer without this is safe, but flushes nothing. It fails if `status()` does or a
  /// write does, and releases the lock even then.
  file_result<> close() {
    file_result<> done = status_;
    if (done) done = seal_active();
    if (done) done = save_changed_epochs();
    if (done) done = detail::save_snapshot(log_, producers_, end_offset());
    status_ = refusal({errc::bad_value, "the writer is closed"});
    lock_ = {};
    return done;
  }

 private:
  partition_writer() = default;

  static std::int64_t wall_clock() noexcept {
    const auto elapsed = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count();
  }

  [[nodiscard]] const log_settings& settings() const noexcept { return log_.options.settings; }
  [[nodiscard]] file_error refusal(const error& cause) const { return {cause, directory()}; }
  [[nodiscard]] log_marks marks() const noexcept {
    return {start_offset(), last_stable_offset(), high_watermark()};
  }

  /// For a change after which memory and the files may disagree.
  file_result<> stop_unless(const file_result<>& outcome) {
    if (!outcome) status_ = outcome;
    return outcome;
  }

  file_result<> check_active(const file_result<>& outcome) {
    return active_.is_sound() ? outcome : stop_unless(outcome);
  }

  file_result<> load() {
    using detail::partition_recovery;
    if (auto made = detail::make_directory(directory()); !made) return made;
    auto lock = partition_lock::acquire(directory());
    if (!lock) return lock.error();
    lock_ = std::move(*lock);
    if (auto claimed = detail::claim_for_topic(directory(), log_.options); !claimed) return claimed;

    auto plan = partition_recovery(log_, producers_, partition_recovery::mode::repair).run();
    if (!plan) return plan.error();
    recovery_ = std::move(*plan);
    const file_result<bool> have_epochs_changed = detail::load_checkpoints(log_);
    if (!have_epochs_changed) return have_epochs_changed.error();
    are_epochs_saved_ = !*have_epochs_changed;
    if (auto opened = open_active(); !opened) return opened;
    return detail::sync_path(directory());
  }

  file_result<> open_active() {
    const std::size_t slot = log_.segments.size() - 1;
    auto opened = detail::segment_writer::open(log_.files(slot), log_.segments[slot], settings());
    if (!opened) return opened.error();
    active_ = std::move(*opened);
    log_.active_log = active_.log();
    active_since_ = wall_clock();
    return {};
  }

  file_result<> begin_change() {
    if (!status_ || has_changed_) return status_;
    file_result<> withdrawn = detail::withdraw_clean_shutdown(directory());
    has_changed_ = withdrawn.has_value();
    return withdrawn;
  }

  /// Until its caller says otherwise, the file counts as different from memory.
  file_result<> save_epochs(const leader_epoch_cache& epochs) {
    are_epochs_saved_ = false;
    return detail::save_epochs(log_, epochs);
  }

  file_result<> save_changed_epochs() {
    if (are_epochs_saved_) return {};
    file_result<> saved = save_epochs(log_.epochs);
    are_epochs_saved_ = saved.has_value();
    return saved;
  }

  file_result<> write(bytes_view batches, detail::log_append_info& info) {
    const std::int64_t now = wall_clock();
    file_result<> done = begin_change();
    if (done && active_.indexer().must_roll(info.totals, now - active_since_)) {
      done = roll_to(info.roll_offset);
    }
    if (done) done = info.epochs ? save_epochs(*info.epochs) : save_changed_epochs();
    if (!done) return done;
    std::vector<transaction_index_entry> aborted;
    if (info.has_abort) {
      aborted =
          detail::completed_aborts(batches, detail::open_transactions_of(producers_), log_.options);
      log_.aborting.add(segments().back().base_offset);
    }
    if (done = check_active(active_.append(batches, aborted)); !done) return done;

    log_.segments.back() = active_.segment();
    log_.segments.back().modified_time = now;
    if (info.epochs) log_.epochs = std::move(*info.epochs);
    are_epochs_saved_ = true;
    for (const batch_view& batch : batch_reader(batches)) {
      producers_.add(batch, log_.options.codecs, log_.options.limits).value();
    }
    if (high_watermark_ == INT64_MAX) producers_.set_high_watermark(end_offset());
    return {};
  }

  file_result<> seal_active() {
    if (auto sealed = check_active(active_.seal()); !sealed) return sealed;
    const std::int64_t modified_time = log_.segments.back().modified_time;
    log_.segments.back() = active_.segment();
    log_.segments.back().modified_time = modified_time;
    return check_active(active_.sync_all());
  }

  /// If it fails, the old segment is still the active one.
  file_result<> start_segment(std::int64_t base_offset) {
    const detail::segment_files files{directory(), base_offset};
    if (auto absent = files.check_absent(); !absent) return absent;
    log_.segments.push_back({.base_offset = base_offset, .modified_time = wall_clock()});
    file_result<> opened = open_active();
    if (opened) return stop_unless(detail::sync_path(directory()));
    log_.segments.pop_back();
    static_cast<void>(stop_unless(files.remove()));
    return opened;
  }

  file_result<> roll_to(std::int64_t base_offset) {
    if (base_offset == segments().back().base_offset) return {};
    file_result<> done = seal_active();
    if (done) done = start_segment(base_offset);
    return done ? detail::save_snapshot(log_, producers_, base_offset) : done;
  }

  file_result<> cut_at(std::int64_t offset) {
    file_result<> done = detail::cut_files_at(log_, offset);
    if (done) done = open_active();
    if (done) done = active_.sync_all();
    if (!done) return done;
    file_result<producer_state> loaded = detail::load_producers(log_, end_offset());
    if (!loaded) return loaded.error();
    producers_ = std::move(*loaded);
    return {};
  }

  file_result<> restart(std::int64_t offset, bool keeps_remote) {
    if (offset < 0) return refusal({errc::bad_value, "offset {} is negative", offset});
    if (auto ready = begin_change(); !ready) return ready;
    if (!stop_unless(cut_at(segments().front().base_offset))) return status_;
    const detail::segment_files old = log_.files(0);
    file_result<> done = detail::remove_snapshots(log_, -1);
    log_.aborting.remove(0, INT64_MAX);
    if (done && offset != old.base_offset) {
      done = start_segment(offset);
      if (done) log_.segments.erase(log_.segments.begin());
      if (done) done = old.remove();
    }
    log_.start_offset = end_offset();
    log_.epochs.truncate_from_end(keeps_remote ? end_offset() : 0);
    if (log_.tiered_start && !keeps_remote) log_.tiered_start = end_offset();
    producers_ = {};
    if (high_watermark_ != INT64_MAX) high_watermark_ = offset;
    are_epochs_saved_ = false;
    return stop_unless(done ? save_changed_epochs() : done);
  }

  file_result<> remove_oldest(std::size_t count) {
    file_result<> done;
    for (std::size_t slot = 0; done && slot < count; ++slot) done = log_.files(slot).remove();
    log_.segments.erase(log_.segments.begin(), slot_iterator(count));
    const std::int64_t first = segments().front().base_offset;
    log_.aborting.remove(0, first - 1);
    log_.start_offset = (std::max)(start_offset(), first);
    // Remote segments need their epochs. The next `open` cuts those, at the checkpointed start.
    if (!log_.tiered_start && log_.epochs.truncate_from_start(start_offset())) {
      are_epochs_saved_ = false;
    }
    if (done) done = detail::remove_snapshots(log_, -1, first - 1);
    if (done && count > 0) done = detail::sync_path(directory());
    return stop_unless(done) ? save_changed_epochs() : done;
  }

  std::vector<segment_summary>::iterator slot_iterator(std::size_t slot) noexcept {
    return log_.segments.begin() + static_cast<std::ptrdiff_t>(slot);
  }

  /// Compacts the segments that start below both the keys' end and `limit`, group by group.
  file_result<> merge_segments(const compaction_keys& keys, std::int64_t limit, std::int64_t now) {
    compactor rules(keys, producers_, segments(), settings(), marks(), now);
    const std::int64_t end = (std::min)(keys.end_offset(), limit);
    // The summaries from `kept` up to `first` are out of date, and leave the list in one move.
    std::size_t kept = 0;
    std::size_t first = 0;
    file_result<> done;
    while (done && segments()[first].base_offset < end) {
      const auto rest = segments().subspan(first, log_.slot_of(end - 1) + 1 - first);
      const std::size_t count = count_mergeable_segments(rest, settings(), limit);
      const file_result<segment_summary> merged = merge_group(first, count, rules);
      if (!merged) {
        done = merged.error();
        break;
      }
      log_.segments[kept++] = *merged;
      first += count;
      const std::int64_t last = segments()[first].base_offset - 1;
      done = stop_unless(detail::remove_snapshots(log_, merged->base_offset, last));
    }
    log_.segments.erase(slot_iterator(kept), slot_iterator(first));
    return done;
  }

  file_result<segment_summary> merge_group(std::size_t first, std::size_t count, compactor& rules) {
    const auto cleaned = detail::write_cleaned(log_, first, count, rules);
    if (!cleaned) {
      static_cast<void>(log_.files(first).in_state(file_state::cleaned).remove());
      return cleaned.error();
    }
    if (!stop_unless(detail::swap_in_cleaned(log_, first, count))) return status_.error();
    const std::int64_t base_offset = cleaned->summary.base_offset;
    log_.aborting.remove(base_offset, segments()[first + count].base_offset - 1);
    if (cleaned->has_aborts) log_.aborting.add(base_offset);
    return cleaned->summary;
  }

  partition_lock lock_;
  detail::segment_writer active_;
  producer_state producers_;
  recovery_plan recovery_;
  byte_buffer numbered_;
  file_result<> status_;
  std::int64_t high_watermark_ = INT64_MAX;
  std::int64_t active_since_ = 0;
  bool are_epochs_saved_ = true;
  bool has_changed_ = false;
};

}  // namespace KWIRE_NAMESPACE
