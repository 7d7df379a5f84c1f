// Reads and writes one magic 0 or 1 message.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <kwire/core/detail/reader.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/batch_header.hpp>
#include <kwire/record/record.hpp>

namespace KWIRE_NAMESPACE::detail {

/// `entry` is one whole message whose header has been read. Kafka ignores bytes after the value.
constexpr result<record_view> read_legacy_message(std::string_view entry) noexcept {
  reader in(entry);
  const auto take_bytes = [&in](const char* field) -> nullable<bytes_view> {
    const auto length = in.fixed<std::int32_t>(field);
    if (length < 0) return null;
    return in.take(static_cast<std::size_t>(length), field);
  };
  record_view record;
  record.offset = in.fixed<std::int64_t>("offset");
  in.take(legacy_layout::timestamp - in.position(), "attributes");
  if (magic_of(entry.data()) == 1) record.timestamp = in.fixed<std::int64_t>("timestamp");
  record.key = take_bytes("key");
  record.value = take_bytes("value");
  if (in.failed()) return in.failure();
  return record;
}

constexpr std::uint64_t legacy_message_size(std::int8_t magic, const record_view& record) noexcept {
  return std::uint64_t{legacy_layout::overhead(magic)} + record.key.value_or({}).size() +
         record.value.value_or({}).size();
}

constexpr void put_legacy_message(char* to, std::int8_t magic, unsigned attributes,
                                  const record_view& record) noexcept {
  store(to + entry_layout::offset, record.offset);
  store(to + entry_layout::magic, magic);
  char* next = store(to + legacy_layout::attributes, static_cast<std::uint8_t>(attributes));
  if (magic == 1) next = store(next, record.timestamp);
  const auto put_bytes = [&next](const nullable<bytes_view>& bytes) {
    next = store(next, bytes ? static_cast<std::int32_t>(bytes->size()) : -1);
    next = copy_bytes(next, bytes.value_or({}));
  };
  put_bytes(record.key);
  put_bytes(record.value);
  seal_entry(to, static_cast<std::size_t>(next - to));
}

/// `entry` is one whole batch of any magic.
constexpr result<> check_entry_crc(std::string_view entry) noexcept {
  const std::size_t position = crc_position(magic_of(entry.data()));
  const auto stored = load<std::uint32_t>(entry.data() + position);
  const std::uint32_t computed = compute_entry_crc(entry);
  if (stored == computed) return {};
  return error(errc::bad_checksum, "the stored CRC is {}, but the bytes give {}", stored, computed)
      .at(position)
      .in("crc");
}

/// The messages inside a compressed one.
struct inner_messages {
  std::string_view bytes;
  std::int32_t count = 0;
  std::int64_t last_offset = 0;
  bool has_other_magic = false;  ///< An old log cleaner wrote such sets, so readers accept them.
};

constexpr result<std::int64_t> check_inner_message(std::string_view entry,
                                                   const batch_header_view& header) noexcept {
  if (header.magic() == 2) return error(errc::bad_magic, "a magic 2 batch is inside a message");
  if (const result<> crc = check_entry_crc(entry); !crc) return crc.error();
  if (header.is_compressed()) return error(errc::bad_value, "compressed messages are nested");
  const result<record_view> record = read_legacy_message(entry);
  if (!record) return record.error();
  return record->offset;
}

/// Checks them all, because the first one's offset depends on the last one's.
/// Like Kafka, stops quietly at a message that is cut off.
constexpr result<inner_messages> check_inner_messages(std::string_view bytes,
                                                      std::int8_t wrapper_magic) noexcept {
  inner_messages inner;
  std::string_view rest = bytes;
  for (; inner.count < INT32_MAX; ++inner.count) {
    const result<batch_header_view> header = read_batch_header(rest);
    if (!header && header.error().code() != errc::need_more_bytes) {
      return header.error().in("records", inner.count);
    }
    if (!header || header->size() > rest.size()) break;
    const result<std::int64_t> offset = check_inner_message({rest.data(), header->size()}, *header);
    if (!offset) return offset.error().in("records", inner.count);
    inner.last_offset = *offset;
    inner.has_other_magic |= header->magic() != wrapper_magic;
    rest.remove_prefix(header->size());
  }
  if (inner.count == 0) return error(errc::bad_count, "the compressed message holds no message");
  inner.bytes = {bytes.data(), bytes.size() - rest.size()};
  return inner;
}

}  // namespace KWIRE_NAMESPACE::detail
