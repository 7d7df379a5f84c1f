// Checks and reads one magic 2 record. It only says yes or no: `find_record_fault` tells why not.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/record/detail/field_cursor.hpp>
#include <kwire/record/record.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The fewest bytes of a magic 2 record: one for each field.
inline constexpr std::size_t least_record_size = 7;

/// The headers have to fill the bytes of `in`, of which there is at least one.
KWIRE_INLINE constexpr bool take_headers(field_cursor in, record_header_range& headers) noexcept {
  if (in.at + 1 == in.end && *in.at == 0) [[likely]] {
    headers = {};
    return true;
  }
  std::size_t count = 0;
  if (!in.take_size(count, 0)) [[unlikely]] {
    return false;
  }
  headers = header_wire::view({in.at, in.end}, count);
  for (record_header_view header; count != 0; --count) {
    if (!in.take_header(header.key, header.value)) [[unlikely]] {
      return false;
    }
  }
  return in.at == in.end;
}

/// Leaves the record's two deltas in `offset` and `timestamp`, and moves `next` past it. After a
/// failure `next` is as it was.
KWIRE_INLINE constexpr bool take_record(const char*& next, const char* end,
                                        record_view& record) noexcept {
  // The least record has room for the attributes and for two bytes each of the length and the
  // deltas. So one check covers those four, and only then are they held to the record's own end.
  field_cursor in{next, end};
  std::size_t length = 0;
  if (!in.has(least_record_size) || !in.take_size(length, 5)) [[unlikely]] {
    return false;
  }
  const char* const record_end = in.at + length;
  record.attributes = static_cast<std::int8_t>(*in.at++);
  if (!in.take_varlong(record.timestamp, 2) || !in.take_varint(record.offset, 3) ||
      record_end - in.at < 3) [[unlikely]] {
    return false;
  }

  in.end = record_end;
  if (!in.take_bytes(record.key, 2) || !in.take_bytes(record.value, 1) ||
      !take_headers(in, record.headers)) [[unlikely]] {
    return false;
  }
  next = record_end;
  return true;
}

}  // namespace KWIRE_NAMESPACE::detail
