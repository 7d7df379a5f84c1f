// Where each field of a batch lies, in every magic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <kwire/checksum/crc32.hpp>
#include <kwire/checksum/crc32c.hpp>
#include <kwire/core/detail/endian.hpp>

namespace KWIRE_NAMESPACE::detail {

/// What every magic starts with.
namespace entry_layout {
inline constexpr std::size_t offset = 0;
inline constexpr std::size_t length = 8;
inline constexpr std::size_t prefix_size = 12;  // The length counts what follows these bytes.
inline constexpr std::size_t magic = 16;
inline constexpr std::size_t max_size = INT32_MAX;
}  // namespace entry_layout

/// Magic 0 and 1.
namespace legacy_layout {
inline constexpr std::size_t crc = 12;
inline constexpr std::size_t attributes = 17;
inline constexpr std::size_t timestamp = 18;  // Not in magic 0.

constexpr std::size_t key(std::int8_t magic) noexcept {
  return magic == 0 ? timestamp : timestamp + sizeof(std::int64_t);
}
/// The size of a message whose key and value are null.
constexpr std::size_t overhead(std::int8_t magic) noexcept {
  return key(magic) + 2 * sizeof(std::int32_t);
}
}  // namespace legacy_layout

/// Magic 2.
namespace batch_layout {
inline constexpr std::size_t leader_epoch = 12;
inline constexpr std::size_t crc = 17;
inline constexpr std::size_t attributes = 21;
inline constexpr std::size_t last_offset_delta = 23;
inline constexpr std::size_t base_timestamp = 27;
inline constexpr std::size_t max_timestamp = 35;
inline constexpr std::size_t producer_id = 43;
inline constexpr std::size_t producer_epoch = 51;
inline constexpr std::size_t base_sequence = 53;
inline constexpr std::size_t record_count = 57;
inline constexpr std::size_t records = 61;
}  // namespace batch_layout

namespace batch_attribute {
inline constexpr unsigned compression = 0x07;
inline constexpr unsigned log_append_time = 0x08;
inline constexpr unsigned transactional = 0x10;
inline constexpr unsigned control = 0x20;
inline constexpr unsigned delete_horizon = 0x40;
inline constexpr unsigned known = 0x7f;
}  // namespace batch_attribute

constexpr std::int8_t magic_of(const char* entry) noexcept {
  return load<std::int8_t>(entry + entry_layout::magic);
}

constexpr std::size_t crc_position(std::int8_t magic) noexcept {
  return magic == 2 ? batch_layout::crc : legacy_layout::crc;
}

/// In every magic the CRC covers all that follows it.
constexpr std::uint32_t compute_entry_crc(std::string_view entry) noexcept {
  const std::int8_t magic = magic_of(entry.data());
  entry.remove_prefix(crc_position(magic) + sizeof(std::uint32_t));
  return magic == 2 ? crc32c(entry) : crc32(entry);
}

/// Writes the length and the CRC of an entry whose other bytes are in place.
constexpr void seal_entry(char* entry, std::size_t size) noexcept {
  store(entry + entry_layout::length, static_cast<std::int32_t>(size - entry_layout::prefix_size));
  store(entry + crc_position(magic_of(entry)), compute_entry_crc({entry, size}));
}

// Offsets and timestamps come from the input, and Kafka lets their sums wrap.

constexpr std::int64_t wrapping_sum(std::int64_t left, std::int64_t right) noexcept {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) +
                                   static_cast<std::uint64_t>(right));
}

constexpr std::int64_t wrapping_difference(std::int64_t left, std::int64_t right) noexcept {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) -
                                   static_cast<std::uint64_t>(right));
}

}  // namespace KWIRE_NAMESPACE::detail
