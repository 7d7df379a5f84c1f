// Compaction: which records survive it, and which segments it takes together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include <kwire/log/producer_state.hpp>
#include <kwire/log/retention.hpp>
#include <kwire/log/segment.hpp>
#include <kwire/record/rewrite.hpp>

namespace kwire::inline v1 {

struct compaction_options {
  std::int64_t now = 0;
  /// What the last round returned. No key below it appears twice.
  std::int64_t first_dirty_offset = 0;
  /// For the keys of one round. When it runs out, the round stops there.
  std::size_t max_key_memory = std::size_t{128} << 20;
};

/// How many of the oldest segments a round may touch: not the active one, none with an unstable
/// offset, and no dirty one that is younger than `min_compaction_lag_ms`.
[[nodiscard]] constexpr std::size_t count_compactable_segments(
    std::span<const segment_summary> segments, const log_settings& settings, const log_marks& marks,
    const compaction_options& options) noexcept {
  std::size_t count = 0;
  for (; count + 1 < segments.size(); ++count) {
    const std::int64_t end = segments[count + 1].base_offset;
    const std::int64_t age =
        detail::saturating_difference(options.now, detail::newest_time(segments[count]));
    const bool is_young =
        settings.min_compaction_lag_ms > 0 && age < settings.min_compaction_lag_ms;
    if (end > marks.last_stable_offset || (is_young && end > options.first_dirty_offset)) break;
  }
  return count;
}

/// How many of `segments`, from the first on, become one. `end_offset` is where the last one ends.
[[nodiscard]] constexpr std::size_t count_mergeable_segments(
    std::span<const segment_summary> segments, const log_settings& settings,
    std::int64_t end_offset) noexcept {
  std::int64_t log_room = settings.segment_bytes;
  std::int64_t offset_room = settings.segment_index_bytes;
  std::int64_t time_room = settings.segment_index_bytes;
  for (std::size_t count = 0; count < segments.size(); ++count) {
    const segment_summary& segment = segments[count];
    log_room -= static_cast<std::int64_t>(segment.size);
    offset_room -=
        static_cast<std::int64_t>(segment.offset_index_entries * offset_index_view::entry_size);
    time_room -=
        static_cast<std::int64_t>(segment.time_index_entries * time_index_view::entry_size);
    const std::int64_t end =
        count + 1 < segments.size() ? segments[count + 1].base_offset : end_offset;
    const bool is_in_reach =
        segment.size == 0 || detail::fits_segment(end - 1, segments[0].base_offset);
    if (count > 0 && (log_room < 0 || offset_room < 0 || time_room < 0 || !is_in_reach)) {
      return count;
    }
  }
  return segments.size();
}

namespace detail {

/// Follows the transactions during one walk over a log.
class transaction_walk {
 public:
  struct verdict {
    bool is_void = false;  ///< Aborted data, or the marker of a transaction that has no batch left.
    std::optional<transaction_index_entry> kept_abort{};
  };

  void expect(std::span<const transaction_index_entry> aborted) {
    for (const auto& entry : aborted) coming_.try_emplace(entry.first_offset, entry);
  }

  result<verdict> judge(const batch_view& batch, codec_ref codecs, const limits& bounds) {
    while (!coming_.empty() && coming_.begin()->first <= batch.last_offset()) {
      const transaction_index_entry entry = coming_.extract(coming_.begin()).mapped();
      aborting_.try_emplace(entry.producer_id, abort{entry});
    }
    if (!batch.is_control()) return verdict{batch.is_transactional() && note_data(batch)};
    if (batch.record_count() == 0) return verdict{true};

    const auto marker = read_transaction_marker(batch, codecs, bounds);
    if (!marker) return marker.error();
    if (!marker->has_value()) return verdict{};
    if ((*marker)->is_commit) return verdict{committing_.erase(batch.producer_id()) == 0};
    const auto ended = aborting_.extract(batch.producer_id());
    if (ended.empty() || !ended.mapped().has_batch) return verdict{true};
    return verdict{false, ended.mapped().entry};
  }

 private:
  struct abort {
    transaction_index_entry entry;
    bool has_batch = false;
  };

  /// Returns whether the batch was aborted.
  bool note_data(const batch_view& batch) {
    const auto found = aborting_.find(batch.producer_id());
    if (found != aborting_.end()) return found->second.has_batch = true;
    committing_.insert(batch.producer_id());
    return false;
  }

  std::map<std::int64_t, transaction_index_entry> coming_;  // By first offset.
  std::map<std::int64_t, abort> aborting_;                  // By producer.
  std::set<std::int64_t> committing_;
};

}  // namespace detail

/// The first walk of a round, over the dirty batches: finds the last offset of each key.
/// It keeps whole keys, so that no collision of digests can ever delete a record.
class compaction_keys {
 public:
  explicit compaction_keys(const compaction_options& options)
      : options_(options), end_offset_(options.first_dirty_offset) {}

  /// Give it the aborted transactions that overlap a segment before that segment's batches.
  void expect_aborted(std::span<const transaction_index_entry> aborted) { walk_.expect(aborted); }

  /// Returns false once the memory is used up; show it no batch after that.
  result<bool> add(const batch_view& batch, codec_ref codecs = {}, const limits& bounds = {}) {
    const auto verdict = walk_.judge(batch, codecs, bounds);
    if (!verdict) return verdict.error();
    bool has_room = true;
    if (!batch.is_control() && !verdict->is_void) {
      const auto note = [&](const record_view& record) { return has_room = note_key(record); };
      const result<> walked = batch.for_each_record(note, codecs, scratch_, bounds);
      if (!walked) return walked.error();
    }
    if (has_room) reach(batch.next_offset());
    return has_room;
  }

  /// Says that no batch is left below `offset`, as at the end of a segment.
  void reach(std::int64_t offset) noexcept {
    if (offset > end_offset_) end_offset_ = offset;
  }

  /// How far the keys are known: the next round's `first_dirty_offset`.
  [[nodiscard]] std::int64_t end_offset() const noexcept { return end_offset_; }

  /// Whether a later record has the same key.
  [[nodiscard]] bool is_superseded(std::string_view key, std::int64_t offset) const {
    const auto found = last_offsets_.find(key);
    return found != last_offsets_.end() && found->second > offset;
  }

 private:
  friend class compactor;
  static constexpr std::size_t bytes_per_node = 80;

  bool note_key(const record_view& record) {
    if (!record.key || record.offset < options_.first_dirty_offset) return true;
    const std::string_view key = *record.key;
    const auto next = last_offsets_.lower_bound(key);
    if (next != last_offsets_.end() && next->first == key) {
      next->second = record.offset;
    } else {
      // The first key always fits, so that every round gets somewhere.
      memory_ += key.size() + bytes_per_node;
      if (memory_ > options_.max_key_memory && !last_offsets_.empty()) return false;
      last_offsets_.emplace_hint(next, key, record.offset);
    }
    reach(detail::saturating_sum(record.offset, 1));
    return true;
  }

  compaction_options options_;
  std::int64_t end_offset_;
  std::uint64_t memory_ = 0;
  // A tree, because producers choose the keys and could make those of a hash table collide.
  std::map<std::string, std::int64_t, std::less<>> last_offsets_;
  detail::transaction_walk walk_;
  byte_buffer scratch_;
};

/// The second walk of a round, from the start of the log: writes what is left of each batch.
/// It borrows the keys and the producers.
class compactor {
 public:
  compactor(const compaction_keys& keys, const producer_state& producers,
            const log_settings& settings, const log_marks& marks) noexcept
      : keys_(&keys),
        producers_(&producers),
        now_(keys.options_.now),
        new_horizon_(detail::saturating_sum(now_, settings.delete_retention_ms)),
        high_watermark_(marks.high_watermark) {}

  /// Give it the aborted transactions that overlap a segment before that segment's batches.
  void expect_aborted(std::span<const transaction_index_entry> aborted) { walk_.expect(aborted); }

  /// Magic 0 and 1 have no delete horizon, so their tombstones go by the age of their segment.
  void drop_legacy_tombstones(bool drop) noexcept { drops_legacy_tombstones_ = drop; }

  /// Adds at most one batch to the end of `out`. Returns what to add to the new `.txnindex`.
  result<std::optional<transaction_index_entry>> add(byte_buffer& out, const batch_view& batch,
                                                     codec_ref codecs = {},
                                                     const limits& bounds = {}) {
    const auto verdict = walk_.judge(batch, codecs, bounds);
    if (!verdict) return verdict.error();
    // Like a tombstone, a marker stays for a while, for consumers that have read what it ends.
    const bool drops_all = verdict->is_void && (!batch.is_control() || is_past_horizon(batch));
    const auto keeps = [&](const record_view& record) {
      return !drops_all && (batch.is_control() || is_live(batch, record));
    };

    bool keeps_all = true;
    bool keeps_any = false;
    bool needs_horizon = verdict->is_void && !drops_all;
    const auto survey = [&](const record_view& record) {
      const bool is_kept = keeps(record);
      keeps_all = keeps_all && is_kept;
      keeps_any = keeps_any || is_kept;
      needs_horizon = needs_horizon || (is_kept && !record.value);
    };
    const result<> surveyed = batch.for_each_record(survey, codecs, scratch_, bounds);
    if (!surveyed) return surveyed.error();

    // As Kafka has done since 4.0, what is left of an older magic becomes magic 2.
    rewrite_options options{
        .magic = 2, .keep_empty = must_keep_header(batch), .edit_control_records = true};
    if (needs_horizon && !batch.delete_horizon()) {
      options.delete_horizon = new_horizon_;
    }
    if (keeps_any && keeps_all && !options.delete_horizon && batch.magic() == 2) {
      out.append(batch.bytes());
    } else if (keeps_any || options.keep_empty) {
      const auto written = rewrite_batch(out, batch, keeps, options, codecs, scratch_, bounds);
      if (!written) return written.error();
    }
    return verdict->kept_abort;
  }

 private:
  [[nodiscard]] bool is_past_horizon(const batch_view& batch) const noexcept {
    if (batch.magic() < 2) return drops_legacy_tombstones_;
    return batch.delete_horizon() && *batch.delete_horizon() <= now_;
  }

  [[nodiscard]] bool is_live(const batch_view& batch, const record_view& record) const {
    if (record.offset >= keys_->end_offset()) return true;
    if (!record.key || keys_->is_superseded(*record.key, record.offset)) return false;
    return record.value || !is_past_horizon(batch);
  }

  /// A header alone still tells where the log ends, or a producer's last sequence or epoch.
  [[nodiscard]] bool must_keep_header(const batch_view& batch) const {
    if (batch.next_offset() == high_watermark_) return true;
    const producer_entry* producer = producers_->find(batch.producer_id());
    if (producer == nullptr) return false;
    if (producer->batches().empty()) {
      return batch.is_control() && batch.producer_epoch() == producer->epoch();
    }
    return batch.last_offset() == producer->batches().back().last_offset;
  }

  const compaction_keys* keys_;
  const producer_state* producers_;
  std::int64_t now_;
  std::int64_t new_horizon_;
  std::int64_t high_watermark_;
  bool drops_legacy_tombstones_ = false;
  detail::transaction_walk walk_;
  byte_buffer scratch_;
};

}  // namespace kwire::inline v1
