// Checks a segment's indexes against its batches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>

#include <kwire/core/result.hpp>
#include <kwire/log/index.hpp>
#include <kwire/record/control.hpp>

namespace KWIRE_NAMESPACE {

/// The first fault of each index, at a byte of that index. It is errc::need_more_bytes if the index
/// is only ahead of its log or behind it, as it may be in a copy taken from a live broker.
struct index_verdicts {
  result<> offset_index{};
  result<> time_index{};
  result<> transaction_index{};
};

/// Checks a segment's indexes against its batches. It asks whether the entries are true, not
/// whether kwire would have chosen them: releases of Kafka differ in that, and so do a log that was
/// reopened and one that was not.
class index_checker {
 public:
  /// Borrows the bytes of the views, which must outlive it. An index that does not exist is an
  /// empty view.
  index_checker(offset_index_view offsets, time_index_view times, transaction_index_view aborts)
      : offsets_(offsets),
        times_(times),
        aborts_(aborts),
        verdicts_{offsets.check(), times.check(), aborts.check()} {}

  /// Takes the next batch of the segment. What is wrong shows in `finish`.
  void add(const batch_view& batch) { take(batch, true); }

  /// In place of `add`, for a batch that a live broker may have written after the indexes were
  /// read, so that they need not list it.
  void add_unindexed(const batch_view& batch) { take(batch, false); }

  /// The first fault of each index, if any. Call it after the last batch.
  [[nodiscard]] index_verdicts finish() const {
    index_verdicts verdicts = verdicts_;
    if (verdicts.offset_index) verdicts.offset_index = check_reached();
    expect_used_up(verdicts.offset_index, offsets_, offset_slot_,
                   [&](const auto& entry) { return entry.offset > last_offset_; });
    expect_used_up(verdicts.time_index, times_, time_slot_,
                   [&](const auto& entry) { return entry.timestamp >= max_timestamp_; });
    expect_used_up(verdicts.transaction_index, aborts_, abort_slot_,
                   [&](const auto& entry) { return entry.last_offset > last_offset_; });
    return verdicts;
  }

 private:
  void take(const batch_view& batch, bool is_indexed) {
    if (batch.max_timestamp() > max_timestamp_) max_timestamp_ = batch.max_timestamp();
    if (verdicts_.offset_index) verdicts_.offset_index = check_offsets(batch);
    if (verdicts_.time_index) verdicts_.time_index = check_times(batch);
    if (verdicts_.transaction_index) verdicts_.transaction_index = check_aborts(batch, is_indexed);
    position_ += static_cast<std::int64_t>(batch.size());
    last_offset_ = batch.last_offset();
  }

  template <class Index>
  static error fault(const Index& /*index*/, std::size_t slot, static_text cause,
                     std::int64_t first = 0, std::int64_t second = 0,
                     errc code = errc::bad_value) noexcept {
    return error(code, cause, first, second)
        .at(slot * Index::entry_size)
        .in("entries", static_cast<std::int64_t>(slot));
  }

  template <class Index, class Predicate>
  static void expect_used_up(result<>& verdict, const Index& index, std::size_t slot,
                             const Predicate& fits_longer_log) noexcept {
    if (!verdict || slot == index.size()) return;
    const errc code = fits_longer_log(index[slot]) ? errc::need_more_bytes : errc::bad_value;
    verdict = fault(index, slot, "it is past the log's end", 0, 0, code);
  }

  /// Older brokers pair the start of an append with the last offset of all its batches.
  result<> check_reached() const noexcept {
    if (offset_slot_ == 0 || offsets_[offset_slot_ - 1].offset <= last_offset_) return {};
    const offset_index_entry entry = offsets_[offset_slot_ - 1];
    return fault(offsets_, offset_slot_ - 1, "offset {} is not at byte {} of the log", entry.offset,
                 entry.position);
  }

  result<> check_offsets(const batch_view& batch) noexcept {
    if (offset_slot_ == offsets_.size()) return {};
    const offset_index_entry entry = offsets_[offset_slot_];
    if (entry.position >= position_ + static_cast<std::int64_t>(batch.size())) return {};
    if (entry.position != position_) {
      return fault(offsets_, offset_slot_, "no batch starts at byte {} of the log", entry.position);
    }
    if (entry.offset <= last_offset_) {
      return fault(offsets_, offset_slot_, "offset {} lies before byte {} of the log", entry.offset,
                   entry.position);
    }
    const result<> previous = check_reached();
    ++offset_slot_;
    return previous;
  }

  result<> check_times(const batch_view& batch) noexcept {
    for (; time_slot_ < times_.size(); ++time_slot_) {
      const time_index_entry entry = times_[time_slot_];
      if (entry.offset > batch.last_offset()) break;
      if (entry.timestamp == max_timestamp_) continue;
      return fault(times_, time_slot_, "its timestamp is {}, but the log's greatest there is {}",
                   entry.timestamp, max_timestamp_);
    }
    return {};
  }

  result<> check_aborts(const batch_view& batch, bool is_indexed) {
    bool is_abort = false;
    bool has_data = false;
    if (batch.is_control()) {
      const auto marker = read_transaction_marker(batch);
      // A marker that cannot be read is a fault of the log, so the index gets the benefit.
      is_abort = !marker || (marker->has_value() && !(*marker)->is_commit);
      has_data = open_producers_.erase(batch.producer_id()) != 0 && marker;
    } else if (batch.is_transactional() && batch.producer_id() >= 0) {
      open_producers_.insert(batch.producer_id());
    }

    if (abort_slot_ == aborts_.size() || aborts_[abort_slot_].last_offset > batch.last_offset()) {
      if (!is_abort || !has_data || !is_indexed) return {};
      const errc code = abort_slot_ == aborts_.size() ? errc::need_more_bytes : errc::bad_value;
      return fault(aborts_, abort_slot_, "the abort at offset {} is missing", batch.last_offset(),
                   0, code);
    }
    const transaction_index_entry entry = aborts_[abort_slot_++];
    if (is_abort && entry.last_offset == batch.base_offset() &&
        entry.producer_id == batch.producer_id()) {
      return {};
    }
    return fault(aborts_, abort_slot_ - 1, "producer {} has no abort marker at offset {}",
                 entry.producer_id, entry.last_offset);
  }

  offset_index_view offsets_;
  time_index_view times_;
  transaction_index_view aborts_;
  index_verdicts verdicts_;
  std::size_t offset_slot_ = 0;
  std::size_t time_slot_ = 0;
  std::size_t abort_slot_ = 0;
  std::int64_t position_ = 0;
  std::int64_t last_offset_ = -1;
  std::int64_t max_timestamp_ = -1;
  std::set<std::int64_t> open_producers_;
};

}  // namespace KWIRE_NAMESPACE
