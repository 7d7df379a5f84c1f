// The one walk over a batch's records, which every way of reading them shares.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/limits.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/batch_header.hpp>
#include <kwire/record/codec.hpp>
#include <kwire/record/detail/legacy_message.hpp>
#include <kwire/record/detail/record_fault.hpp>
#include <kwire/record/detail/take_record.hpp>
#include <kwire/record/record.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Call `next` until it returns false, then `finish`. Its few members live in registers, as long
/// as no call that is not inlined takes its address.
class record_cursor {
 public:
  /// `entry` is the whole batch. Its CRC is the caller's to check.
  static constexpr result<record_cursor> open(const batch_header_view& header,
                                              std::string_view entry, codec_ref codecs,
                                              byte_buffer& scratch, const limits& bounds) {
    record_cursor cursor;
    cursor.is_legacy_ = header.magic() < 2;
    cursor.is_decompressed_ = header.is_compressed();
    cursor.time_mask_ = header.log_append_time() ? 0 : -1;
    cursor.timestamp_ = header.log_append_time().value_or(header.base_timestamp());

    std::string_view bytes = entry;
    if (cursor.is_legacy_) {
      const result<record_view> message = read_legacy_message(entry);
      if (!message) return message.error();
      if (header.is_compressed()) {
        cursor.position_ = entry.size() - message->value.value_or({}).size();
        if (!message->value || header.compression() == compression_type::zstd) {
          return error(errc::bad_value, "a compressed message may be neither null nor zstd")
              .at(legacy_layout::attributes);
        }
        bytes = *message->value;
      }
    } else {
      cursor.position_ = batch_layout::records;
      bytes.remove_prefix(batch_layout::records);
      if (bytes.empty() && header.record_count() == 0) return cursor;
    }

    if (header.is_compressed()) {
      require_apart(entry, scratch);
      scratch.clear();
      const result<> done = codecs.decompress(header.compression(), bytes, scratch,
                                              bounds.max_decompressed_size, header.magic());
      if (!done) return done.error().at(cursor.position_).in("records");
      bytes = scratch.view();
    }
    const result<> started = cursor.is_legacy_ && header.is_compressed()
                                 ? cursor.start_in_wrapper(header, bytes)
                                 : cursor.start(header, bytes);
    if (!started) return started.error();
    return cursor;
  }

  [[nodiscard]] constexpr std::int32_t left() const noexcept { return left_; }
  [[nodiscard]] constexpr bool has_other_magic() const noexcept { return has_other_magic_; }

  KWIRE_INLINE constexpr bool next(record_view& record) noexcept {
    if (left_ == 0) return false;
    if (is_legacy_) [[unlikely]] {
      take_legacy_message(record);
    } else {
      if (!take_record(next_, end_, record)) [[unlikely]] {
        return false;
      }
      record.timestamp = wrapping_sum(timestamp_, record.timestamp & time_mask_);
    }
    record.offset = wrapping_sum(base_offset_, record.offset);
    --left_;
    return true;
  }

  [[nodiscard]] constexpr bool is_finished() const noexcept { return left_ == 0 && next_ == end_; }

  KWIRE_INLINE constexpr result<> finish() const noexcept {
    if (is_finished()) [[likely]] {
      return {};
    }
    return failure(*this);
  }

 private:
  constexpr void walk(std::string_view bytes, std::int32_t count) noexcept {
    first_ = next_ = bytes.data();
    end_ = first_ + bytes.size();
    count_ = left_ = count;
  }

  constexpr result<> start(const batch_header_view& header, std::string_view bytes) noexcept {
    const std::int32_t count = *header.record_count();
    if (count < 0 || static_cast<std::size_t>(count) > bytes.size() / least_record_size) {
      return error(errc::bad_count, "count {} does not fit the {} bytes left", count, bytes.size())
          .at(batch_layout::record_count)
          .in("record_count");
    }
    base_offset_ = is_legacy_ ? 0 : header.base_offset();
    walk(bytes, count);
    return {};
  }

  constexpr result<> start_in_wrapper(const batch_header_view& header,
                                      std::string_view bytes) noexcept {
    const result<inner_messages> inner = check_inner_messages(bytes, header.magic());
    if (!inner) return inner.error().at(position_);
    // Some producers leave the wrapper's offset at 0, and then the inner ones stand as they are.
    if (header.magic() == 1 && header.last_offset() != 0) {
      if (header.last_offset() < inner->last_offset) {
        return error(errc::bad_value, "the wrapper's offset {} is below its last message's, {}",
                     header.last_offset(), inner->last_offset)
            .at(entry_layout::offset)
            .in("offset");
      }
      base_offset_ = wrapping_difference(header.last_offset(), inner->last_offset);
    }
    has_other_magic_ = inner->has_other_magic;
    walk(inner->bytes, inner->count);
    return {};
  }

  /// Member by member: after a copy of the whole, GCC would keep every record in memory.
  KWIRE_INLINE constexpr void take_legacy_message(record_view& record) noexcept {
    const std::size_t size =
        entry_layout::prefix_size + load<std::uint32_t>(next_ + entry_layout::length);
    const record_view message = checked_legacy_message({next_, size});
    record.offset = message.offset;
    record.timestamp = time_mask_ == 0 && magic_of(next_) == 1 ? timestamp_ : message.timestamp;
    record.key = message.key;
    record.value = message.value;
    record.headers = {};
    record.attributes = 0;
    next_ += size;
  }

  KWIRE_NOINLINE static constexpr record_view checked_legacy_message(
      std::string_view entry) noexcept {
    return *read_legacy_message(entry);
  }

  /// A fault in decompressed bytes is placed at the start of the compressed ones.
  KWIRE_COLD static constexpr error failure(record_cursor at) noexcept {
    const auto position_of = [&at](const char* byte) {
      return at.position_ + (at.is_decompressed_ ? 0 : static_cast<std::size_t>(byte - at.first_));
    };
    if (at.left_ == 0) {
      return error(errc::bad_count, "{} bytes follow the last of {} records", at.end_ - at.next_,
                   at.count_)
          .at(position_of(at.next_))
          .in("records");
    }
    const record_stop stop = find_record_fault(at.next_, at.end_);
    return explain_record_stop(stop).at(position_of(stop.next)).in("records", at.count_ - at.left_);
  }

  const char* first_ = nullptr;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::size_t position_ = 0;  // Of the records, or of their compressed form, in the batch.
  std::int64_t base_offset_ = 0;
  std::int64_t timestamp_ = 0;
  std::int64_t time_mask_ = 0;  // Cancels the deltas if the broker gave all records one time.
  std::int32_t count_ = 0;
  std::int32_t left_ = 0;
  bool is_legacy_ = false;
  bool is_decompressed_ = false;
  bool has_other_magic_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
