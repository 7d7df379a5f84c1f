// Goes over a magic 2 record that `take_record` refused, to say what is wrong and where.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/detail/reader.hpp>
#include <kwire/core/error.hpp>
#include <kwire/record/detail/record_fields.hpp>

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

/// The part of a record that is at fault, where it starts, and where its bytes end.
struct record_stop {
  record_part fault;
  const char* next;
  const char* end;
};

/// Takes a length or a count, unless it is negative or more than the bytes left.
constexpr bool take_fitting(const char*& next, const char* end, std::uint32_t& number) noexcept {
  const auto [after, bits] = load_varint<std::uint32_t>(next, end);
  number = bits / 2;
  if (after == nullptr || bits % 2 != 0 || number > static_cast<std::size_t>(end - after)) {
    return false;
  }
  next = after;
  return true;
}

/// Steps over a length and that many bytes, or over a negative length.
constexpr bool skip_sized(const char*& next, const char* end) noexcept {
  std::uint32_t size = 0;
  if (take_fitting(next, end, size)) {
    next += size;
    return true;
  }
  const auto [after, bits] = load_varint<std::uint32_t>(next, end);
  if (after == nullptr || bits % 2 == 0) return false;
  next = after;
  return true;
}

KWIRE_COLD constexpr record_stop find_record_fault(const char* next, const char* end) noexcept {
  std::uint32_t size = 0;
  if (!take_fitting(next, end, size)) return {record_part::length, next, end};
  end = next + size;
  if (next == end) return {record_part::attributes, next, end};
  ++next;

  std::uint64_t time_bits = 0;
  if (!take_zigzag(next, end, time_bits)) return {record_part::timestamp_delta, next, end};
  std::uint32_t offset_bits = 0;
  if (!take_zigzag(next, end, offset_bits)) return {record_part::offset_delta, next, end};
  if (!skip_sized(next, end)) return {record_part::key, next, end};
  if (!skip_sized(next, end)) return {record_part::value, next, end};

  std::uint32_t headers = 0;
  if (!take_fitting(next, end, headers)) return {record_part::header_count, next, end};
  for (; headers != 0; --headers) {
    if (!take_fitting(next, end, size)) return {record_part::header_key, next, end};
    next += size;
    if (!skip_sized(next, end)) return {record_part::header_value, next, end};
  }
  return {next == end ? record_part::none : record_part::spare_bytes, next, end};
}

KWIRE_COLD constexpr error explain_record_stop(const record_stop& stop) noexcept {
  precondition(stop.fault != record_part::none, "a record was refused that has no fault");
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

}  // namespace KWIRE_NAMESPACE::detail
