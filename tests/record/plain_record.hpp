// A record written in the plainest way, to hold the builder and the reader to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <kwire/record/record.hpp>

namespace kwire::test {

inline std::string plain_varint(std::int64_t number) {
  std::string bytes;
  std::uint64_t bits = detail::zigzag(number);
  for (; bits >= 0x80; bits >>= 7) bytes += static_cast<char>(bits | 0x80);
  return bytes + static_cast<char>(bits);
}

inline std::string plain_sized(const nullable<bytes_view>& bytes) {
  if (!bytes) return plain_varint(-1);
  return plain_varint(static_cast<std::int64_t>(bytes->size())) + std::string(*bytes);
}

/// In a batch whose base offset and base timestamp are 0.
inline std::string plainly_written(const record_view& record) {
  std::string body(1, static_cast<char>(record.attributes));
  body += plain_varint(record.timestamp) + plain_varint(record.offset);
  body += plain_sized(record.key) + plain_sized(record.value);
  body += plain_varint(static_cast<std::int64_t>(record.headers.size()));
  for (const record_header_view header : record.headers) {
    body += plain_sized(header.key) + plain_sized(header.value);
  }
  return plain_sized(body);
}

/// In a block of exactly that size, so that a sanitizer sees a read past either end.
inline std::vector<char> seeded_bytes(std::size_t size) {
  std::minstd_rand random(static_cast<std::uint32_t>(size + 1));
  std::vector<char> bytes(size);
  for (char& byte : bytes) byte = static_cast<char>(random() >> 8);
  return bytes;
}

/// Calls `check` with records that have each varint on both sides of each change in its size.
/// Their offsets are above 0.
template <class Check>
void for_each_edge_record(const Check& check) {
  for (int bits = 6; bits < 63; bits += 7) {
    const std::int64_t edge = std::int64_t{1} << bits;
    for (const std::int64_t time : {edge - 1, edge, -edge, -edge - 1, INT64_MIN, INT64_MAX}) {
      check({.offset = 1, .timestamp = time});
    }
    if (edge > INT32_MAX) continue;
    for (const std::int64_t offset : {edge - 1, edge, std::int64_t{INT32_MAX}}) {
      check({.offset = offset, .timestamp = edge, .key = empty, .attributes = -1});
    }
  }

  // The record's own length reaches an edge some bytes before a field's does.
  const auto check_sizes = [&check](std::size_t least, std::size_t most) {
    for (std::size_t size = least; size <= most; ++size) {
      const std::vector<char> bytes = seeded_bytes(size);
      const record_header_view long_key[] = {{bytes, null}};
      const record_header_view long_value[] = {{"", empty}, {"h", bytes}};
      check({.offset = 1, .timestamp = 0, .key = bytes});
      check({.offset = 64, .timestamp = 64, .value = bytes});
      check({.offset = INT32_MAX, .timestamp = INT64_MIN, .key = "k", .value = bytes});
      check({.offset = 1, .timestamp = 8192, .headers = long_key});
      check({.offset = 1, .timestamp = 0, .headers = long_value});
    }
  };
  check_sizes(0, 66);
  check_sizes(8168, 8193);
  for (const std::size_t short_by : {9U, 8U, 7U, 6U, 1U, 0U}) {
    const std::string value((std::size_t{1} << 20) - short_by, 'v');
    check({.offset = 1, .timestamp = 0, .value = value});
  }

  for (const std::size_t count : {63U, 64U, 8191U, 8192U}) {
    const std::vector<record_header_view> headers(count);
    check({.offset = 1, .timestamp = 0, .headers = headers});
  }
}

}  // namespace kwire::test
