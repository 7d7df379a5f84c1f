// Walks fetched bytes record by record, and gives what a consumer should see.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/batch_reader.hpp>
#include <kwire/record/detail/iterators.hpp>
#include <kwire/record/read_committed.hpp>

namespace KWIRE_NAMESPACE {

/// What the fetch asked for, and what its response says.
struct record_reader_options {
  /// A fetch starts at a batch, so it may bring records below the offset that was asked for.
  std::int64_t fetch_offset = -1;
  /// For read_committed, the partition's `aborted_transactions`.
  read_committed_filter aborted_transactions{};
};

/// Walks fetched bytes record by record. It checks every CRC, and skips control records, aborted
/// transactions and records below the fetch offset. When the walk stops, `status()` and
/// `partial_tail()` tell why. One that was moved from may only be assigned to or destroyed.
class record_reader {
 public:
  constexpr record_reader() noexcept = default;

  /// Borrows `bytes`, which must outlive the reader and its records. A compressed batch stops the
  /// walk with errc::missing_codec.
  constexpr explicit record_reader(bytes_view bytes, record_reader_options options = {}) noexcept
      : batches_(bytes), options_(std::move(options)), next_offset_(options_.fetch_offset) {}

  /// Borrows `bytes`, the codecs and `scratch`, which must outlive the reader. Compressed records
  /// borrow `scratch`, and last until `next` moves on to another batch.
  constexpr record_reader(bytes_view bytes, record_reader_options options, codec_ref codecs,
                          byte_buffer& scratch, const limits& bounds = {}) noexcept
      : record_reader(bytes, std::move(options)) {
    codecs_ = codecs;
    scratch_ = &scratch;
    limits_ = bounds;
  }

  // A copy would decompress over the records that the original is still reading.
  constexpr record_reader(record_reader&&) noexcept = default;
  constexpr record_reader& operator=(record_reader&&) noexcept = default;

  /// The next record, or nothing once the walk has stopped. It borrows the reader's bytes or, if it
  /// was compressed, lasts until the reader moves on to another batch. A range-for loop calls this
  /// for you.
  [[nodiscard]] KWIRE_INLINE constexpr std::optional<record_view> next() {
    std::optional<record_view> record(std::in_place);
    if (!advance(*record)) record.reset();
    return record;
  }

  [[nodiscard]] KWIRE_INLINE constexpr auto begin() {
    return detail::record_iterator<record_reader>(*this);
  }
  [[nodiscard]] constexpr std::default_sentinel_t end() const noexcept { return {}; }

  /// The batch of the record that was given last, for its leader epoch or its producer. The
  /// reference is to the reader's own copy, which changes as it moves on. Aborts before the first
  /// batch.
  [[nodiscard]] constexpr const batch_view& batch() const noexcept {
    detail::precondition(batch_.has_value(), "the reader has not reached a batch");
    return *batch_;
  }

  /// An error if the walk stopped at bad bytes. A cut-off batch is not one.
  constexpr result<> status() const noexcept { return status_ ? batches_.status() : status_; }

  /// The start of a batch that the walk found cut off, as fetches often end; otherwise empty.
  [[nodiscard]] constexpr bytes_view partial_tail() const noexcept {
    return batches_.partial_tail();
  }

  /// Where to fetch so as to miss and repeat nothing, at any point of the walk and after an error.
  [[nodiscard]] constexpr std::int64_t next_offset() const noexcept { return next_offset_; }

 private:
  friend detail::record_iterator<record_reader>;

  KWIRE_INLINE constexpr bool advance(record_view& record) {
    while (status_) {
      if (!cursor_.next(record)) {
        if (!close_batch() || !open_batch()) return false;
      } else if (record.offset >= options_.fetch_offset) {
        // The batch's own end counts after its last record, as compaction may have left a gap. It
        // also counts for a record that claims an offset of a later batch, which Kafka would store.
        const bool ends_batch = cursor_.is_finished();
        reach(ends_batch || record.offset >= batch_end_ ? batch_end_ : record.offset + 1);
        return true;
      }
    }
    return false;
  }

  constexpr void reach(std::int64_t offset) noexcept {
    if (offset > next_offset_) next_offset_ = offset;
  }

  constexpr bool fail(const error& cause) noexcept {
    status_ = cause.shifted_by(batches_.batch_position());
    return false;
  }

  KWIRE_NOINLINE constexpr bool close_batch() noexcept {
    if (const result<> walked = cursor_.finish(); !walked) return fail(walked.error());
    if (batch_) reach(batch_end_);
    return true;
  }

  /// A batch that is skipped leaves the cursor with nothing to give.
  KWIRE_NOINLINE constexpr bool open_batch() {
    const std::optional<batch_view> found = batches_.next();
    if (!found) return false;
    batch_ = found;
    batch_end_ = found->next_offset();
    if (const result<> crc = found->check_crc(); !crc) return fail(crc.error());
    const auto verdict = options_.aborted_transactions.judge(*found, codecs_, limits_);
    if (!verdict) return fail(verdict.error());
    if (*verdict != read_committed_filter::verdict::deliver) return true;

    byte_buffer unused;
    const auto opened = detail::record_cursor::open(
        *found, found->bytes(), codecs_, scratch_ != nullptr ? *scratch_ : unused, limits_);
    if (!opened) return fail(opened.error());
    cursor_ = *opened;
    return true;
  }

  batch_reader batches_;
  record_reader_options options_;
  std::int64_t next_offset_ = -1;
  codec_ref codecs_;
  byte_buffer* scratch_ = nullptr;
  limits limits_;
  std::optional<batch_view> batch_;
  std::int64_t batch_end_ = 0;  // Its next offset.
  detail::record_cursor cursor_;
  result<> status_;
};

}  // namespace KWIRE_NAMESPACE
