// Reads a stored partition batch by batch: all of it, or what a read_committed consumer gets.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <kwire/io/detail/read_history.hpp>
#include <kwire/io/detail/stored_transactions.hpp>
#include <kwire/io/partition_reader.hpp>

namespace KWIRE_NAMESPACE {

/// Which batches a `partition_cursor` gives.
struct partition_cursor_options {
  /// Only data that is committed or in no transaction, from the start offset up to the last stable
  /// offset. Otherwise, every batch of the segments.
  bool read_committed = false;
  /// For `read_committed`. By default it is from `replication-offset-checkpoint`, which a broker
  /// writes every few seconds and when it stops. Without that file, it is the end of the log.
  std::optional<std::int64_t> high_watermark{};
  /// Reading ends with the batch that holds the offset before this one.
  std::int64_t end_offset = INT64_MAX;
  /// Its codecs, limits and start offset count. The codecs must outlive the cursor.
  partition_options partition{};
};

/// A move of a cursor that a broker caused: back if it truncated the log, and forward if it
/// deleted records before they were read.
struct cursor_jump {
  std::int64_t from = 0;  ///< Where the cursor was.
  std::int64_t to = 0;    ///< Where it goes on.
};

/// Walks a partition from segment to segment. It takes no lock and changes nothing, so it can
/// follow a live broker: call `refresh` whenever `next` gives nothing. Its memory is a few batches,
/// the open transactions, and the markers within the longest transaction.
class partition_cursor {
 public:
  /// Starts at the first offset. For `read_committed`, it reads the batches between the last
  /// producer snapshot and the high watermark, and fails if one of them is damaged.
  static file_result<partition_cursor> open(std::string directory,
                                            const partition_cursor_options& options = {}) {
    // Deleted records may belong to a transaction that is still open, so the reader keeps them.
    partition_options whole = options.partition;
    whole.start_offset = 0;
    auto log = partition_reader::open(std::move(directory), whole);
    if (!log) return log.error();
    partition_cursor cursor(std::move(*log), options);
    if (const auto found = cursor.find_bounds(); !found) return found.error();
    cursor.seek(0);
    return cursor;
  }

  /// The next batch, or nothing at the end. It lasts until the cursor is next changed, and its CRC
  /// is checked only when its records are read. If a segment has changed meanwhile, the cursor
  /// refreshes itself. After an error, it goes on with the next segment.
  file_result<std::optional<batch_view>> next() {
    constexpr int max_attempts = 20;
    detail::maybe_batch batch = step();
    // Bytes that were read during a truncation look like damage, so that is tried twice too.
    for (int attempt = 1; !batch && attempt < max_attempts; ++attempt) {
      const bool is_stale = batch.error().error_number() == ESTALE;
      if ((attempt > 1 && !is_stale) || !refresh()) break;
      batch = step();
    }
    if (!batch) skip_segment();
    return batch;
  }

  /// Goes to `offset`, or to the start offset if that is later. It may be past the end.
  void seek(std::int64_t offset) {
    history_ = {};
    move_to(offset);
  }

  /// Goes forward to where `count` data records are left for which `counts(record)` is true, or
  /// stays if there are fewer. It reads backwards from the end, a few times as much as it leaves.
  /// It fails as `next` does, and then stays.
  template <class Predicate>
  file_result<> seek_to_last(std::uint64_t count, const Predicate& counts) {
    const std::int64_t floor = position();
    std::int64_t high = (std::max)(floor, (std::min)(stable_offset_, options_.end_offset));
    for (std::uint64_t span = 16; count > 0 && high > floor; span *= 2) {
      const auto rest = static_cast<std::uint64_t>(high - floor);
      const std::int64_t low = high - static_cast<std::int64_t>((std::min)(span, rest));
      std::uint64_t found = 0;
      file_result<> read = for_each_between(low, high, [&](const record_view& record) {
        if (counts(record)) ++found;
      });
      std::int64_t first = low;
      if (read && found >= count) {
        std::uint64_t left = found;
        read = for_each_between(low, high, [&](const record_view& record) {
          if (counts(record) && left-- == count) first = record.offset;
        });
      }
      if (!read) {
        seek(floor);
        return read;
      }
      count -= (std::min)(count, found);
      high = first;
    }
    seek(high);
    return {};
  }

  /// Takes in what has changed on disk, and moves if its place is gone: see `take_jump`. It fails
  /// as `open` does, and may then be called again.
  file_result<> refresh() {
    walk_.seek(position());
    scout_.pause();
    if (auto refreshed = log_.refresh(); !refreshed) return refreshed;
    const auto cut = history_.find_truncation(log_, options_.partition.limits);
    if (!cut) return cut.error();
    if (cut->has_value()) {
      tracker_.forget();
      jump_to(**cut);
    }
    if (auto found = find_bounds(); !found) return found;
    if (position() < start_offset_) jump_to(start_offset_);
    return {};
  }

  /// How the broker has moved the cursor since the last call, if it has.
  std::optional<cursor_jump> take_jump() noexcept { return std::exchange(jump_, std::nullopt); }

  /// The next offset to read.
  [[nodiscard]] std::int64_t position() const noexcept { return walk_.position(); }
  /// Where the cursor was before the last batch. Skip that batch's records below it.
  [[nodiscard]] std::int64_t first_wanted_offset() const noexcept { return first_wanted_; }
  /// The one that is in use. Unless for `read_committed`, it is the end of the log.
  [[nodiscard]] std::int64_t high_watermark() const noexcept { return high_watermark_; }
  /// Where the oldest transaction starts that is open at the high watermark, or else that.
  [[nodiscard]] std::int64_t last_stable_offset() const noexcept { return stable_offset_; }
  /// The whole log, deleted records included. It lasts until the cursor is moved or dropped.
  [[nodiscard]] const partition_reader& log() const& noexcept { return log_; }
  void log() const&& = delete;

  /// The file of the batch that `next` has just given. It lasts as long as that batch.
  [[nodiscard]] const std::string& batch_path() const noexcept { return walk_.path(); }
  /// Where in its file the batch starts that `next` has just given.
  [[nodiscard]] std::uint64_t batch_position() const noexcept {
    return walk_.scanner().batch_position();
  }
  /// Turns an error in the batch that `next` has just given into one at that byte of its file.
  [[nodiscard]] file_error locate(const error& fault) const {
    return walk_.scanner().locate(fault);
  }

 private:
  partition_cursor(partition_reader log, const partition_cursor_options& options)
      : log_(std::move(log)),
        options_(options),
        walk_(options.partition.limits),
        tracker_(options.partition),
        scout_(options.partition) {}

  detail::maybe_batch step() {
    while (position() < options_.end_offset) {
      first_wanted_ = position();
      detail::maybe_batch batch = walk_.next(log_, stable_offset_);
      if (!batch || !batch->has_value()) return batch;
      if ((*batch)->magic() == 2 && (*batch)->base_offset() >= options_.end_offset) break;
      const file_result<bool> is_wanted = wants(**batch);
      if (!is_wanted) {
        walk_.seek(first_wanted_);
        return is_wanted.error();
      }
      history_.add(**batch);
      if (*is_wanted) return batch;
    }
    walk_.seek(position());
    return std::nullopt;
  }

  file_result<bool> wants(const batch_view& batch) {
    if (!options_.read_committed) return true;
    const bool is_empty = batch.record_count() == 0;
    if (batch.is_control()) scout_.pass(batch);
    file_result<bool> is_wanted = !batch.is_control() && !is_empty;
    if (*is_wanted && batch.is_transactional()) {
      is_wanted = scout_.is_committed(log_, high_watermark_, batch);
    }
    // Damage to a header must not make a batch vanish. Reading its records will report it.
    if (is_wanted && !*is_wanted && !batch.check_crc()) return true;
    return is_wanted;
  }

  /// Records that cannot be read do not count. Whoever reads them later is told why.
  template <class Visitor>
  file_result<> for_each_between(std::int64_t low, std::int64_t high, const Visitor& visit) {
    const auto visit_in_range = [&](const record_view& record) {
      if (record.offset >= first_wanted_ && record.offset < high) visit(record);
    };
    byte_buffer scratch;
    for (seek(low); position() < high;) {
      const detail::maybe_batch batch = next();
      if (!batch) return batch.error();
      if (!batch->has_value()) break;
      if ((*batch)->is_control()) continue;
      const partition_options& reading = options_.partition;
      static_cast<void>(
          (*batch)->for_each_record(visit_in_range, reading.codecs, scratch, reading.limits));
    }
    return {};
  }

  void move_to(std::int64_t offset) {
    walk_.seek((std::max)(offset, start_offset_));
    scout_.forget();
  }

  void jump_to(std::int64_t offset) {
    jump_ = cursor_jump{jump_ ? jump_->from : position(), offset};
    walk_.seek(offset);
    scout_.forget();
  }

  void skip_segment() {
    const auto segments = log_.segments();
    const auto later =
        std::partition_point(segments.begin(), segments.end(),
                             [&](const auto& each) { return each.base_offset <= position(); });
    move_to(later != segments.end() ? later->base_offset : (std::max)(position(), stable_offset_));
  }

  file_result<> find_bounds() {
    const std::int64_t end = log_.end_offset();
    if (!options_.read_committed) {
      start_offset_ = log_.start_offset();
      high_watermark_ = stable_offset_ = end;
      return {};
    }
    const file_result<std::int64_t> start = find_start_offset();
    if (!start) return start.error();
    start_offset_ = std::clamp(*start, log_.start_offset(), end);
    const file_result<std::int64_t> replicated = find_high_watermark();
    if (!replicated) return replicated.error();
    high_watermark_ = std::clamp(*replicated, start_offset_, end);

    stable_offset_ = start_offset_;
    const file_result<std::int64_t> stable = tracker_.last_stable_offset(log_, high_watermark_);
    if (!stable) return stable.error();
    stable_offset_ = (std::max)(*stable, start_offset_);
    return {};
  }

  file_result<std::int64_t> find_high_watermark() const {
    if (options_.high_watermark) return *options_.high_watermark;
    const auto line = detail::read_checkpoint_line(
        log_.directory(), file_kind::high_watermark_checkpoint, options_.partition.limits);
    if (!line) return line.error();
    return line->has_file ? line->offset.value_or(0) : log_.end_offset();
  }

  /// A broker writes its checkpoint of start offsets once a minute, but cuts a partition's first
  /// leader epoch at once. An epoch that starts after a batch of its own has been cut so.
  file_result<std::int64_t> find_start_offset() const {
    if (options_.partition.start_offset) return *options_.partition.start_offset;
    const limits& bounds = options_.partition.limits;
    const auto line =
        detail::read_checkpoint_line(log_.directory(), file_kind::log_start_checkpoint, bounds);
    if (!line) return line.error();
    const std::int64_t saved = (std::max)(line->offset.value_or(0), log_.start_offset());
    const auto epochs = log_.leader_epochs().entries();
    if (epochs.empty() || epochs.front().start_offset <= saved) return saved;

    detail::batch_walk before(bounds);
    before.seek(epochs.front().start_offset - 1);
    const detail::maybe_batch batch = before.next(log_, log_.end_offset());
    if (!batch) return batch.error();
    const bool was_cut =
        batch->has_value() && (*batch)->partition_leader_epoch() == epochs.front().epoch;
    return was_cut ? epochs.front().start_offset : saved;
  }

  partition_reader log_;
  partition_cursor_options options_;
  detail::batch_walk walk_;
  detail::stable_offset_tracker tracker_;
  detail::marker_scout scout_;
  detail::read_history history_;
  std::optional<cursor_jump> jump_;
  std::int64_t start_offset_ = 0;
  std::int64_t high_watermark_ = 0;
  std::int64_t stable_offset_ = 0;
  std::int64_t first_wanted_ = 0;
};

}  // namespace KWIRE_NAMESPACE
