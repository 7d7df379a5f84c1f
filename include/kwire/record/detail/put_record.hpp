// Measures and writes one magic 2 record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <kwire/record/detail/record_fields.hpp>
#include <kwire/record/record.hpp>

namespace KWIRE_NAMESPACE::detail {

/// How far a record lies from its batch's bases. The offset's is from 0 to INT32_MAX.
struct record_deltas {
  std::int64_t timestamp;
  std::int64_t offset;
};

/// The least that a record's body adds to its contents: its attributes and five varints.
inline constexpr std::uint64_t least_body_overhead = 6;

/// The most that a record adds to its contents: its attributes, a varlong and five varints.
inline constexpr std::uint64_t max_record_overhead =
    1 + max_varint_size<std::int64_t> + 5 * max_varint_size<std::int32_t>;

/// The bytes of the key, the value and the headers.
KWIRE_INLINE constexpr std::uint64_t contents_size(const record_view& record) noexcept {
  return header_wire::size(record.headers) + record.key.value_or({}).size() +
         record.value.value_or({}).size();
}

constexpr std::uint64_t exact_record_size(const record_view& record, record_deltas deltas,
                                          std::uint64_t contents) noexcept {
  const auto length_size = [](std::uint64_t length) { return zigzag_size(length * 2); };
  const std::uint64_t body =
      1 + zigzag_size(zigzag(deltas.timestamp)) + zigzag_size(zigzag(deltas.offset)) +
      length_size(record.key.value_or({}).size()) + length_size(record.value.value_or({}).size()) +
      length_size(record.headers.size()) + contents;
  return length_size(body) + body;
}

/// Puts the length at `first`, and moves the body up if too little room was left for it.
KWIRE_NOINLINE constexpr char* put_long_record_length(char* first, const char* body,
                                                      std::size_t size) noexcept {
  const std::uint64_t bits = std::uint64_t{size} * 2;
  char* const place = first + zigzag_size(bits);
  if (place != body) std::char_traits<char>::move(place, body, size);
  return put_zigzag(first, bits) + size;
}

/// The size of a record's length, or perhaps one less if the body is just past 8 KiB, 1 MiB or 128
/// MiB.
KWIRE_INLINE constexpr std::uint64_t room_for_length(std::uint64_t contents,
                                                     record_deltas deltas) noexcept {
  std::uint64_t body = contents + least_body_overhead;
  // Just short of a length of two bytes, the deltas decide. Elsewhere they are not worth measuring.
  if (body >= 0x30 && body < 0x40) [[unlikely]] {
    body += zigzag_size(zigzag(deltas.timestamp)) + zigzag_size(zigzag(deltas.offset)) - 2;
  }
  return zigzag_size(body * 2);
}

/// Returns the record's end, and writes nothing past it. The length comes first but is written
/// last, so that the other varints need not be measured.
KWIRE_INLINE constexpr char* put_record(char* first, const record_view& record,
                                        record_deltas deltas, std::uint64_t contents) noexcept {
  char* const body = first + room_for_length(contents, deltas);
  *body = static_cast<char>(record.attributes);
  char* to = put_zigzag(body + 1, zigzag(deltas.timestamp));
  to = put_zigzag(to, static_cast<std::uint64_t>(deltas.offset) * 2);
  to = put_sized(to, record.key);
  to = put_sized(to, record.value);
  if (record.headers.empty()) [[likely]] {
    to = put_short(to, 0);
  } else {
    to = put_zigzag(to, std::uint64_t{record.headers.size()} * 2);
    to = header_wire::put(to, record.headers);
  }

  const auto size = static_cast<std::size_t>(to - body);
  const std::uint64_t bits = std::uint64_t{size} * 2;
  if (bits >= least_long_bits) [[unlikely]] {
    return put_long_record_length(first, body, size);
  }
  put_short(first, bits);
  return to;
}

}  // namespace KWIRE_NAMESPACE::detail
