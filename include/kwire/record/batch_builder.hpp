// Builds a magic 2 batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/batch.hpp>
#include <kwire/record/codec.hpp>
#include <kwire/record/detail/building.hpp>
#include <kwire/record/detail/put_record.hpp>
#include <kwire/record/record.hpp>

namespace KWIRE_NAMESPACE {

/// The header fields that do not follow from the records. They are written as they are given,
/// even where a broker would refuse them, such as a producer without a sequence.
struct batch_options {
  /// By default the first record's offset, or 0 if it names none.
  std::optional<std::int64_t> base_offset{};
  std::int32_t partition_leader_epoch = -1;
  std::int64_t producer_id = -1;
  std::int16_t producer_epoch = -1;
  std::int32_t base_sequence = -1;
  bool is_transactional = false;
  bool is_control = false;
  /// The broker's time, which then stands for every record's.
  std::optional<std::int64_t> log_append_time{};
  /// When compaction may remove the batch's tombstones or its marker.
  std::optional<std::int64_t> delete_horizon{};
  /// For a compacted batch, whose last records are gone. With it a batch may have no record.
  std::optional<std::int64_t> last_offset{};
  /// By default the records' greatest timestamp.
  std::optional<std::int64_t> max_timestamp{};
};

/// Builds one magic 2 batch, and copies each record as it is appended. While it is open, nothing
/// else may change its buffer. One that was moved from or released may only be assigned to or
/// destroyed.
class batch_builder {
 public:
  /// Adds the batch to the end of `out`, which must stay where it is.
  constexpr explicit batch_builder(byte_buffer& out, const batch_options& options = {})
      : borrowed_(&out), options_(options) {
    start();
  }

  /// Keeps its own buffer, so that it can be stored and moved. `release()` gives the buffer up.
  constexpr explicit batch_builder(byte_buffer&& out = {}, const batch_options& options = {})
      : owned_(std::move(out)), options_(options) {
    start();
  }

  constexpr batch_builder(batch_builder&&) noexcept = default;
  constexpr batch_builder& operator=(batch_builder&&) noexcept = default;

  [[nodiscard]] constexpr bool empty() const noexcept { return count_ == 0; }
  /// How many records have been appended.
  [[nodiscard]] constexpr std::int32_t record_count() const noexcept { return count_; }

  /// The batch's bytes so far, with the header. Compression counts only once it is finished.
  [[nodiscard]] constexpr std::size_t size() const noexcept { return end_ - start_; }

  /// Copies a record into the batch. Offsets must rise. If a record cannot be appended, `finish`
  /// returns the error.
  KWIRE_INLINE constexpr void append(const record_view& record) {
    if (append_if_roomy(record, detail::entry_layout::max_size)) return;
    append_or_keep_error(detail::copy_of(record));
  }

  /// Appends unless `size()` would pass `max_size`, which gives errc::output_too_small, even for
  /// the first record. After any error the batch is as it was.
  KWIRE_INLINE constexpr result<> try_append(const record_view& record, std::size_t max_size) {
    if (max_size > detail::entry_layout::max_size) max_size = detail::entry_layout::max_size;
    if (append_if_roomy(record, max_size)) return {};
    return append_measured(detail::copy_of(record), max_size);
  }

  /// Replaces the options' producer id, epoch and base sequence. Allowed after `finish` too: call
  /// `finish()` again, and it seals the same records anew.
  constexpr void set_producer(std::int64_t id, std::int16_t epoch,
                              std::int32_t base_sequence) noexcept {
    options_.producer_id = id;
    options_.producer_epoch = epoch;
    options_.base_sequence = base_sequence;
  }

  /// Writes the header and the CRC. The view lasts until the buffer changes, so a temporary
  /// builder, which may own that buffer, is refused. It fails if an `append` did, or if there is
  /// neither a record nor a last offset, and then takes the batch out of the buffer.
  constexpr result<batch_view> finish() & { return finish({}, compression_type::none); }

  /// Compresses the records with `codec`, and writes the header and the CRC. The view lasts until
  /// the buffer changes. It fails if an `append` or the codec did, or if there is neither a record
  /// nor a last offset, and then takes the batch out of the buffer.
  template <compression_codec Codec>
  result<batch_view> finish(Codec& codec) & {
    return finish(codec, Codec::type);
  }

  /// Compresses the records with one of `codecs`, and writes the header and the CRC. Only the first
  /// call compresses, and never a batch with no record. The view lasts until the buffer changes. It
  /// fails if an `append` did, if the codec is missing or fails, or if there is neither a record
  /// nor a last offset, and then takes the batch out of the buffer.
  constexpr result<batch_view> finish(codec_ref codecs, compression_type compression) & {
    if (!is_finished_) {
      require_untouched_buffer();
      is_finished_ = true;
      offset_limit_ = INT64_MIN;
      if (status_) status_ = close(codecs, compression);
      if (!status_) buffer().resize(end_ = start_);
    }
    if (!status_) return status_.error();
    detail::precondition(buffer().size() >= end_, "a builder's batch has left its buffer");
    write_header();
    return read_batch({buffer().data() + start_, size()});
  }

  /// The buffer that the builder kept, or an empty one if it borrowed its buffer. Views of the
  /// batch stay valid as long as it does.
  [[nodiscard]] constexpr byte_buffer release() && noexcept { return std::move(owned_); }

 private:
  constexpr byte_buffer& buffer() noexcept { return borrowed_ != nullptr ? *borrowed_ : owned_; }

  constexpr void start() {
    start_ = buffer().size();
    buffer().resize(end_ = start_ + batch_header_size);
    base_offset_ = next_offset_ = options_.base_offset.value_or(0);
  }

  KWIRE_INLINE constexpr void require_untouched_buffer() noexcept {
    detail::precondition(buffer().size() == end_, "the buffer of an open batch was changed");
  }

  [[nodiscard]] KWIRE_INLINE constexpr std::int64_t offset_of(
      const record_view& record) const noexcept {
    return record.offset == -1 ? next_offset_ : record.offset;
  }

  /// A record that would fit even if all its varints were of the longest need not be measured.
  KWIRE_INLINE constexpr bool append_if_roomy(const record_view& record,
                                              std::size_t max_size) noexcept {
    const std::uint64_t contents = detail::contents_size(record);
    const std::uint64_t furthest_end = end_ + contents + detail::max_record_overhead;
    const std::int64_t offset = offset_of(record);
    byte_buffer& out = buffer();
    if (offset < next_offset_ || offset >= offset_limit_ || furthest_end > out.capacity() ||
        furthest_end - start_ > max_size) [[unlikely]] {
      return false;
    }
    require_untouched_buffer();
    write(out.end(), record, offset, contents);
    detail::buffer_access::set_size(out, end_);
    return true;
  }

  /// For the first record, which sets the bases, and for one that may not fit or may be refused.
  KWIRE_NOINLINE constexpr result<> append_measured(const record_view& record,
                                                    std::size_t max_size) {
    detail::precondition(!is_finished_, "a record was appended to a finished batch");
    const std::int64_t offset = offset_of(record);
    const std::int64_t base_offset = empty() ? options_.base_offset.value_or(offset) : base_offset_;
    const std::int64_t base_timestamp =
        empty() ? options_.delete_horizon.value_or(record.timestamp) : base_timestamp_;
    const std::int64_t offset_limit =
        base_offset < INT64_MAX - INT32_MAX ? base_offset + INT32_MAX + 1 : INT64_MAX;
    if (offset < next_offset_ || offset >= offset_limit) return bad_offset(offset, base_offset);

    const std::uint64_t contents = detail::contents_size(record);
    const detail::record_deltas deltas{
        detail::wrapping_difference(record.timestamp, base_timestamp), offset - base_offset};
    const std::uint64_t added = detail::exact_record_size(record, deltas, contents);
    if (size() + added > max_size) return detail::batch_too_large(size() + added, max_size);

    require_untouched_buffer();
    base_offset_ = base_offset;
    base_timestamp_ = base_timestamp;
    offset_limit_ = offset_limit;
    detail::append_written(buffer(), static_cast<std::size_t>(added),
                           [&](char* to) { write(to, record, offset, contents); });
    return {};
  }

  KWIRE_NOINLINE constexpr void append_or_keep_error(const record_view& record) {
    const result<> appended = append_measured(record, detail::entry_layout::max_size);
    if (!appended && status_) status_ = appended;
  }

  /// The record is allowed, and there is room for it at `to`, the end of the batch.
  KWIRE_INLINE constexpr void write(char* to, const record_view& record, std::int64_t offset,
                                    std::uint64_t contents) noexcept {
    next_offset_ = offset + 1;
    if (record.timestamp > max_timestamp_) max_timestamp_ = record.timestamp;
    ++count_;

    const detail::record_deltas deltas{
        detail::wrapping_difference(record.timestamp, base_timestamp_), offset - base_offset_};
    end_ += static_cast<std::size_t>(detail::put_record(to, record, deltas, contents) - to);
  }

  [[nodiscard]] KWIRE_COLD constexpr error bad_offset(std::int64_t offset,
                                                      std::int64_t base) const noexcept {
    if (offset < next_offset_) {
      return detail::offset_out_of_order(offset, next_offset_).in("records", count_);
    }
    return error(errc::bad_value, "offset {} is out of reach of the base offset {}", offset, base)
        .in("offset")
        .in("records", count_);
  }

  constexpr result<> close(codec_ref codecs, compression_type compression) {
    if (options_.last_offset) {
      const std::int64_t last = *options_.last_offset;
      const std::int64_t least = empty() ? base_offset_ : next_offset_ - 1;
      const auto delta =
          static_cast<std::uint64_t>(detail::wrapping_difference(last, base_offset_));
      if (last < least || last == INT64_MAX || delta > INT32_MAX) {
        return error(errc::bad_value, "{} cannot be the last offset of a batch that reaches {}",
                     last, least)
            .in("last_offset");
      }
      next_offset_ = last + 1;
    } else if (empty()) {
      return error(errc::bad_count, "a batch needs a record, or else a last offset");
    }
    if (empty()) base_timestamp_ = options_.delete_horizon.value_or(-1);
    if (empty() || compression == compression_type::none) return {};

    const std::size_t records_start = start_ + batch_header_size;
    byte_buffer compressed;
    const result<> done = codecs.compress(
        compression, {buffer().data() + records_start, end_ - records_start}, compressed);
    if (!done) return done;
    if (compressed.size() > detail::entry_layout::max_size - batch_header_size) {
      return detail::batch_too_large(batch_header_size + compressed.size(), 0);
    }
    buffer().resize(records_start);
    buffer().append(compressed);
    end_ = buffer().size();
    compression_ = compression;
    return {};
  }

  constexpr void write_header() noexcept {
    namespace layout = detail::batch_layout;
    auto attributes = static_cast<unsigned>(compression_);
    if (options_.log_append_time) attributes |= detail::batch_attribute::log_append_time;
    if (options_.is_transactional) attributes |= detail::batch_attribute::transactional;
    if (options_.is_control) attributes |= detail::batch_attribute::control;
    if (options_.delete_horizon) attributes |= detail::batch_attribute::delete_horizon;

    char* const batch = buffer().data() + start_;
    detail::store(batch + detail::entry_layout::offset, base_offset_);
    detail::store(batch + layout::leader_epoch, options_.partition_leader_epoch);
    detail::store(batch + detail::entry_layout::magic, std::int8_t{2});
    detail::store(batch + layout::attributes, static_cast<std::uint16_t>(attributes));
    detail::store(batch + layout::last_offset_delta,
                  static_cast<std::int32_t>(next_offset_ - 1 - base_offset_));
    detail::store(batch + layout::base_timestamp, base_timestamp_);
    detail::store(
        batch + layout::max_timestamp,
        options_.log_append_time.value_or(options_.max_timestamp.value_or(max_timestamp_)));
    detail::store(batch + layout::producer_id, options_.producer_id);
    detail::store(batch + layout::producer_epoch, options_.producer_epoch);
    detail::store(batch + layout::base_sequence, options_.base_sequence);
    detail::store(batch + layout::record_count, count_);
    detail::seal_entry(batch, size());
  }

  byte_buffer* borrowed_ = nullptr;
  byte_buffer owned_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::int64_t base_offset_ = 0;
  std::int64_t next_offset_ = 0;
  /// The first offset out of reach. Below all others before the first record and after `finish`.
  std::int64_t offset_limit_ = INT64_MIN;
  std::int64_t base_timestamp_ = -1;
  std::int64_t max_timestamp_ = -1;
  std::int32_t count_ = 0;
  bool is_finished_ = false;
  compression_type compression_ = compression_type::none;
  batch_options options_;
  result<> status_;
};

}  // namespace KWIRE_NAMESPACE
