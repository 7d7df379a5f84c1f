// The two walks of a round of compaction, which decide what records survive it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <kwire/log/compaction.hpp>
#include <kwire/log/detail/cleaned_transactions.hpp>
#include <kwire/log/producer_state.hpp>
#include <kwire/record/rewrite.hpp>

namespace KWIRE_NAMESPACE {

/// The first walk of a round, over the dirty batches: finds the last offset of each key.
/// It keeps whole keys, so that no collision of digests can ever delete a record.
class compaction_keys {
 public:
  /// Starts with no keys, at `options.first_dirty_offset`.
  explicit compaction_keys(const compaction_options& options)
      : options_(options), end_offset_(options.first_dirty_offset) {}

  /// Call it before a segment's batches, with the aborted transactions that overlap it. It copies
  /// them.
  void begin_segment(std::span<const transaction_index_entry> aborted) {
    transactions_.add_aborted(aborted);
  }

  /// Notes the keys of the next batch, from the start of the segment that holds
  /// `first_dirty_offset`. Returns false once the memory is used up; the walk ends there. Fails if
  /// the batch is damaged, or needs a missing codec.
  result<bool> add(const batch_view& batch, codec_ref codecs = {}, const limits& bounds = {}) {
    const auto verdict = transactions_.on_batch_read(batch, codecs, bounds);
    if (!verdict) return verdict.error();
    bool has_room = true;
    if (!batch.is_control() && !verdict->can_discard) {
      const auto note = [&](const record_view& record) { return has_room = note_key(record); };
      const result<> walked = batch.for_each_record(note, codecs, scratch_, bounds);
      if (!walked) return walked.error();
    }
    if (has_room) reach(batch.next_offset());
    return has_room;
  }

  /// Call it after a segment's last batch, with the base offset of the next segment.
  void end_segment(std::int64_t next_base_offset) noexcept { reach(next_base_offset); }

  /// How far the keys are known: the next round's `first_dirty_offset`.
  [[nodiscard]] std::int64_t end_offset() const noexcept { return end_offset_; }

 private:
  friend class compactor;
  static constexpr std::size_t bytes_per_node = 80;

  void reach(std::int64_t offset) noexcept {
    if (offset > end_offset_) end_offset_ = offset;
  }

  /// Whether a later record has the same key.
  [[nodiscard]] bool is_superseded(std::string_view key, std::int64_t offset) const {
    const auto found = last_offsets_.find(key);
    return found != last_offsets_.end() && found->second > offset;
  }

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
  detail::cleaned_transactions transactions_;
  byte_buffer scratch_;
};

/// The second walk of a round, from the start of the log: writes what is left of each batch.
class compactor {
 public:
  /// Borrows `keys` and `producers`, which must outlive it, so temporaries are refused. `segments`
  /// are all of the log's, and are not kept.
  compactor(const compaction_keys& keys, const producer_state& producers,
            std::span<const segment_summary> segments, const log_settings& settings,
            const log_marks& marks, std::int64_t now) noexcept
      : keys_(&keys),
        producers_(&producers),
        now_(now),
        new_horizon_(detail::saturating_sum(now, settings.delete_retention_ms)),
        high_watermark_(marks.high_watermark) {
    for (const segment_summary& segment : segments) {
      if (segment.base_offset >= keys.options_.first_dirty_offset) break;
      legacy_horizon_ =
          detail::saturating_difference(segment.modified_time, settings.delete_retention_ms);
    }
  }
  compactor(const compaction_keys&&, const producer_state&, std::span<const segment_summary>,
            const log_settings&, const log_marks&, std::int64_t) = delete;
  compactor(const compaction_keys&, const producer_state&&, std::span<const segment_summary>,
            const log_settings&, const log_marks&, std::int64_t) = delete;

  /// Call it before a segment's batches, with the aborted transactions that overlap it. It copies
  /// them.
  void begin_segment(const segment_summary& segment,
                     std::span<const transaction_index_entry> aborted) {
    transactions_.add_aborted(aborted);
    drops_legacy_tombstones_ =
        segment.modified_time >= 0 && segment.modified_time <= legacy_horizon_;
  }

  /// Adds what survives of `batch` to the end of `out`, as at most one batch. Returns what to add
  /// to the new `.txnindex`. Fails if the batch is damaged or needs a missing codec, or if it has
  /// to lose records and would then be over a limit.
  result<std::optional<transaction_index_entry>> add(byte_buffer& out, const batch_view& batch,
                                                     codec_ref codecs = {},
                                                     const limits& bounds = {}) {
    const auto verdict = transactions_.on_batch_read(batch, codecs, bounds);
    if (!verdict) return verdict.error();
    // Like a tombstone, a marker stays for a while, for consumers that have read what it ends.
    const bool drops_all = verdict->can_discard && (!batch.is_control() || is_past_horizon(batch));
    const auto keeps = [&](const record_view& record) {
      return !drops_all && (batch.is_control() || is_live(batch, record));
    };

    bool keeps_all = true;
    bool keeps_any = false;
    bool needs_horizon = verdict->can_discard && !drops_all;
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
      const auto edit = [&keeps](record_view& record) {
        record.attributes = 0;  // Kafka does not carry them over.
        return keeps(record);
      };
      const std::size_t start = out.size();
      const auto written = rewrite_batch(out, batch, edit, options, codecs, scratch_, bounds);
      if (!written) return written.error();
      if (const result<> fits = check_limits(out.view().substr(start), codecs, bounds); !fits) {
        out.resize(start);
        // A batch that loses no record can stay as it is. Its tombstones then stay too.
        if (!keeps_all) return fits.error();
        out.append(batch.bytes());
      }
    }
    return verdict->kept_abort;
  }

 private:
  /// A newer magic, a delete horizon or another compressor can make a batch grow, and one that has
  /// grown past a limit could not be read again. `scratch_` has the records that it was made from.
  result<> check_limits(bytes_view rewritten, codec_ref codecs, const limits& bounds) {
    if (rewritten.size() > bounds.max_frame_size) {
      return error(
          errc::limit_exceeded,
          "compaction would make a batch of {} bytes, over the {} of limits::max_frame_size",
          rewritten.size(), bounds.max_frame_size);
    }
    // A record has 7 bytes or more, and its time grows by 9 at most.
    if (rewritten.empty() || scratch_.size() <= bounds.max_decompressed_size / 3) return {};
    const result<batch_view> batch = read_batch(rewritten);
    if (!batch) return batch.error();
    const auto stop = [](const record_view& /*record*/) { return false; };
    return batch->for_each_record(stop, codecs, scratch_, bounds);
  }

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
  // Magic 0 and 1 have no delete horizon, so their tombstones go by the age of their segment.
  std::int64_t legacy_horizon_ = 0;
  bool drops_legacy_tombstones_ = false;
  detail::cleaned_transactions transactions_;
  byte_buffer scratch_;
};

}  // namespace KWIRE_NAMESPACE
