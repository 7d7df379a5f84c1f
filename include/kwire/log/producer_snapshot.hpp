// `.snapshot`: what a partition knew of its producers below the offset in the file's name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <kwire/checksum/crc32c.hpp>
#include <kwire/core/detail/endian.hpp>
#include <kwire/core/detail/reader.hpp>
#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE {

/// A producer and its last batch. One that has written only markers has no batch: its
/// `last_sequence` and `last_offset` are -1.
struct producer_snapshot_entry {
  std::int64_t producer_id = -1;
  std::int16_t producer_epoch = -1;
  std::int32_t last_sequence = -1;
  std::int64_t last_offset = -1;
  std::int32_t offset_delta = 0;  ///< The batch's last offset minus its first.
  std::int64_t timestamp = -1;
  std::int32_t coordinator_epoch = -1;
  std::int64_t transaction_first_offset = -1;  ///< -1 unless a transaction is open.

  friend constexpr bool operator==(const producer_snapshot_entry&,
                                   const producer_snapshot_entry&) = default;
};

namespace detail {

inline constexpr std::int16_t producer_snapshot_version = 1;
inline constexpr std::size_t producer_snapshot_crc_at = 2;
inline constexpr std::size_t producer_snapshot_count_at = 6;
inline constexpr std::size_t producer_snapshot_entries_at = 10;
inline constexpr std::size_t producer_snapshot_entry_size = 46;

/// Calls `visit` with each member, in the order of the file.
template <class Entry, class Visitor>
constexpr void for_each_snapshot_member(Entry& entry, Visitor visit) {
  visit(entry.producer_id);
  visit(entry.producer_epoch);
  visit(entry.last_sequence);
  visit(entry.last_offset);
  visit(entry.offset_delta);
  visit(entry.timestamp);
  visit(entry.coordinator_epoch);
  visit(entry.transaction_first_offset);
}

}  // namespace detail

/// Reads a `.snapshot`: its entries in the order of the file, which Kafka does not sort. Fails if
/// its version is unknown, or its size or its CRC is wrong.
inline result<std::vector<producer_snapshot_entry>> read_producer_snapshot(any_bytes bytes) {
  detail::reader in(bytes);
  const auto version = in.fixed<std::int16_t>("version");
  const auto stored_crc = in.fixed<std::uint32_t>("crc");
  const auto count = in.fixed<std::int32_t>("entries");
  if (in.failed()) return in.failure();
  if (version != detail::producer_snapshot_version) {
    return error(errc::unsupported_version, "version {} is unknown", version).at(0);
  }
  if (std::int64_t{count} * std::int64_t{detail::producer_snapshot_entry_size} !=
      static_cast<std::int64_t>(in.left())) {
    return error(errc::bad_count, "count {} does not match the {} bytes left", count, in.left())
        .at(detail::producer_snapshot_count_at)
        .in("entries");
  }
  const std::uint32_t crc = crc32c(bytes.substr(detail::producer_snapshot_count_at));
  if (crc != stored_crc) {
    return error(errc::bad_checksum, "the stored CRC is {}, but the bytes give {}", stored_crc, crc)
        .at(detail::producer_snapshot_crc_at);
  }

  std::vector<producer_snapshot_entry> entries(static_cast<std::size_t>(count));
  for (producer_snapshot_entry& entry : entries) {
    detail::for_each_snapshot_member(
        entry, [&]<class Integer>(Integer& member) { member = in.fixed<Integer>("entries"); });
  }
  return entries;
}

/// Writes a `.snapshot` to `out`, and returns its size. Fails if it would pass 2 GiB, which Kafka
/// cannot load, or if `out` has no room.
template <byte_output Out>
constexpr result<std::size_t> write_producer_snapshot(
    Out&& out, std::span<const producer_snapshot_entry> entries) {
  constexpr std::size_t most =
      (INT32_MAX - detail::producer_snapshot_entries_at) / detail::producer_snapshot_entry_size;
  if (entries.size() > most) {
    return error(errc::limit_exceeded, "{} producers are more than the {} that Kafka can load",
                 entries.size(), most);
  }
  const std::size_t size =
      detail::producer_snapshot_entries_at + entries.size() * detail::producer_snapshot_entry_size;
  const result<char*> room = detail::claim(out, size);
  if (!room) return room.error();

  char* const checked = *room + detail::producer_snapshot_count_at;
  char* to = detail::store(checked, static_cast<std::int32_t>(entries.size()));
  for (const producer_snapshot_entry& entry : entries) {
    detail::for_each_snapshot_member(entry, [&](auto member) { to = detail::store(to, member); });
  }
  const std::uint32_t crc = crc32c({checked, size - detail::producer_snapshot_count_at});
  detail::store(detail::store(*room, detail::producer_snapshot_version), crc);
  return size;
}

}  // namespace KWIRE_NAMESPACE
