// The first records of a batch that is cut off, and so cannot be checked by its CRC.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <kwire/record/batch_header.hpp>
#include <kwire/record/detail/record_cursor.hpp>
#include <kwire/schema/scan_types.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

template <class Visitor>
constexpr bool goes_on_after(Visitor& visit, const record_view& record) {
  using answer = std::remove_cvref_t<std::invoke_result_t<Visitor&, const record_view&>>;
  static_assert(std::is_void_v<answer> || std::is_same_v<answer, bool>,
                "a visitor returns nothing, or whether to go on; any other answer would be lost");
  if constexpr (std::is_void_v<answer>) {
    visit(record);
    return true;
  } else {
    return visit(record);
  }
}

/// Whether the record that `rest` starts with ends among the `missing` bytes after them.
constexpr bool is_cut_record(std::string_view rest, std::size_t missing) noexcept {
  reader in(rest);
  const auto length = in.varint<std::int32_t>(nullptr);
  if (in.failed()) return in.failure().code() == errc::truncated;
  const auto size = static_cast<std::size_t>(length);
  return length >= 0 && size > in.left() && size - in.left() <= missing;
}

/// For an uncompressed batch of magic 2, of which `start` is less than the whole.
template <class Visitor>
constexpr result<scan_end> visit_cut_batch(const batch_header_view& header, std::string_view start,
                                           Visitor& visit) {
  const char* next = start.data() + batch_layout::records;
  const char* const end = start.data() + start.size();
  const std::int32_t count = *header.record_count();
  for (std::int32_t index = 0; index < count; ++index) {
    record_view record;
    if (!take_record(next, end, record)) {
      if (is_cut_record({next, end}, header.size() - start.size())) return scan_end::cut;
      const record_stop stop = find_record_fault(next, end);
      const auto position = static_cast<std::size_t>(stop.next - start.data());
      return explain_record_stop(stop).at(position).in("records", index);
    }
    record.offset = wrapping_sum(header.base_offset(), record.offset);
    record.timestamp =
        header.log_append_time().value_or(wrapping_sum(header.base_timestamp(), record.timestamp));
    if (!goes_on_after(visit, record)) return scan_end::stopped;
  }
  return error(errc::bad_count, "count {} does not fill a batch of {} bytes", count, header.size())
      .at(batch_layout::record_count)
      .in("record_count");
}

}  // namespace detail

/// Visits the whole records of the batch that `bytes` start with, which may end anywhere, as in a
/// tracer's buffer. **No CRC is checked**, so a record may be damaged; `read_batch_header` gives
/// the header on the same terms. `visit` takes a `const record_view&` that borrows from `bytes`,
/// and returns nothing, or a bool: false ends the walk. Malformed bytes give an error, after the
/// records before them, and a compressed batch errc::missing_codec.
template <class Visitor>
constexpr result<scan_end> for_each_unchecked_record(bytes_view bytes, Visitor&& visit) {
  const result<batch_header_view> header = read_batch_header(bytes);
  if (!header) {
    if (header.error().code() == errc::need_more_bytes) return scan_end::cut;
    return header.error();
  }
  if (header->is_compressed()) {
    return error(errc::missing_codec, "the records of a compressed batch cannot be read in part")
        .in("records");
  }
  if (bytes.size() < header->size()) {
    if (header->magic() < 2) return scan_end::cut;  // It is one record.
    return detail::visit_cut_batch(*header, bytes, visit);
  }

  byte_buffer unused;
  result<detail::record_cursor> cursor =
      detail::record_cursor::open(*header, bytes.substr(0, header->size()), {}, unused, {});
  if (!cursor) return cursor.error();
  for (record_view record; cursor->next(record);) {
    if (!detail::goes_on_after(visit, record)) return scan_end::stopped;
  }
  if (const result<> finished = cursor->finish(); !finished) return finished.error();
  return scan_end::whole;
}

}  // namespace KWIRE_NAMESPACE
