// The one walk over a batch's records, which every way of reading them shares.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/detail/reader.hpp>
#include <kwire/core/limits.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/batch_header.hpp>
#include <kwire/record/codec.hpp>
#include <kwire/record/detail/legacy_message.hpp>
#include <kwire/record/record.hpp>

namespace KWIRE_NAMESPACE::detail {

enum class record_part : std::uint8_t {
  none,
  length,
  attributes,
  timestamp_delta,
  offset_delta,
  key,
  value,
  header_count,
  header_key,
  header_value,
  spare_bytes
};

/// Where a parse stopped. It is put into words only if something is wrong.
struct record_stop {
  record_part fault;
  const char* next;
  const char* end;
};

KWIRE_INLINE constexpr record_stop parse_headers(const char* next, const char* end,
                                                 record_header_range& headers) noexcept {
  const char* const count_position = next;
  std::uint32_t bits = 0;
  if (!take_zigzag(next, end, bits) || (bits & 1) != 0 ||
      bits / 2 > static_cast<std::size_t>(end - next)) {
    return {record_part::header_count, count_position, end};
  }
  headers = header_wire::view({next, static_cast<std::size_t>(end - next)}, bits / 2);
  for (std::uint32_t left = bits / 2; left != 0; --left) {
    const char* const key_position = next;
    nullable<bytes_view> bytes;
    if (!take_sized(next, end, bytes) || !bytes) {
      return {record_part::header_key, key_position, end};
    }
    if (!take_sized(next, end, bytes)) return {record_part::header_value, next, end};
  }
  return {next == end ? record_part::none : record_part::spare_bytes, next, end};
}

/// Reads a magic 2 record, and leaves its two deltas in `offset` and `timestamp`.
KWIRE_INLINE constexpr record_stop parse_record(const char* next, const char* end,
                                                record_view& record) noexcept {
  const char* const start = next;
  std::uint32_t bits = 0;
  if (!take_zigzag(next, end, bits) || (bits & 1) != 0 ||
      bits / 2 > static_cast<std::size_t>(end - next)) [[unlikely]] {
    return {record_part::length, start, end};
  }
  end = next + bits / 2;
  if (next == end) return {record_part::attributes, next, end};
  record.attributes = static_cast<std::int8_t>(*next++);

  std::uint64_t time_bits = 0;
  if (!take_zigzag(next, end, time_bits)) return {record_part::timestamp_delta, next, end};
  record.timestamp = unzigzag(time_bits);
  if (!take_zigzag(next, end, bits)) return {record_part::offset_delta, next, end};
  record.offset = unzigzag(bits);
  if (!take_sized(next, end, record.key)) return {record_part::key, next, end};
  if (!take_sized(next, end, record.value)) return {record_part::value, next, end};
  if (end - next == 1 && *next == 0) [[likely]] {
    record.headers = {};
    return {record_part::none, end, end};
  }
  return parse_headers(next, end, record.headers);
}

KWIRE_COLD constexpr error explain_record_stop(const record_stop& stop) noexcept {
  constexpr const char* names[] = {
      "",    "length", "attributes", "timestamp_delta", "offset_delta",
      "key", "value",  "headers",    "headers.key",     "headers.value"};
  reader in({stop.next, static_cast<std::size_t>(stop.end - stop.next)});
  if (stop.fault == record_part::spare_bytes) {
    return {errc::bad_length, "{} bytes follow the record's last field", in.left()};
  }
  const char* const name = names[static_cast<std::size_t>(stop.fault)];
  if (in.left() == 0) return error(errc::truncated, "the bytes end before this field").in(name);

  const std::int64_t number = stop.fault == record_part::timestamp_delta
                                  ? in.varint<std::int64_t>(name)
                                  : in.varint<std::int32_t>(name);
  if (in.failed()) return in.failure();
  if (stop.fault == record_part::header_count) {
    return error(errc::bad_count, "count {} does not fit the {} bytes left", number, in.left())
        .in(name);
  }
  if (stop.fault == record_part::header_key && number < 0) {
    return error(errc::unexpected_null, "a header's key is null").in(name);
  }
  return error(errc::bad_length, "length {} does not fit the {} bytes left", number, in.left())
      .in(name);
}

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
    cursor.has_one_timestamp_ = header.log_append_time().has_value();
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
      const std::size_t size =
          entry_layout::prefix_size + load<std::uint32_t>(next_ + entry_layout::length);
      record = checked_legacy_message({next_, size});
      next_ += size;
      if (has_one_timestamp_ && magic_of(next_ - size) == 1) record.timestamp = timestamp_;
    } else {
      const record_stop stop = parse_record(next_, end_, record);
      if (stop.fault != record_part::none) [[unlikely]] {
        return false;
      }
      next_ = stop.next;
      record.timestamp =
          has_one_timestamp_ ? timestamp_ : wrapping_sum(timestamp_, record.timestamp);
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
  /// The fewest bytes of a magic 2 record: one for each field.
  static constexpr std::size_t least_record_size = 7;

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
    record_view record;
    const record_stop stop = parse_record(at.next_, at.end_, record);
    return explain_record_stop(stop).at(position_of(stop.next)).in("records", at.count_ - at.left_);
  }

  const char* first_ = nullptr;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::size_t position_ = 0;  // Of the records, or of their compressed form, in the batch.
  std::int64_t base_offset_ = 0;
  std::int64_t timestamp_ = 0;
  std::int32_t count_ = 0;
  std::int32_t left_ = 0;
  bool is_legacy_ = false;
  bool is_decompressed_ = false;
  bool has_one_timestamp_ = false;
  bool has_other_magic_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
