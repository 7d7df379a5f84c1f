// Appends numbers and lengths, for the code that encodes by the run-time tables.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/endian.hpp>
#include <kwire/core/varint.hpp>
#include <kwire/schema/field_info.hpp>

namespace kwire::inline v1::detail {

/// A length or a count of -1 is null. One that does not fit its field makes the whole message too
/// long, which the caller checks.
struct wire_appender {
  byte_buffer& bytes;
  bool is_flexible = false;

  template <class Integer>
  void put_fixed(Integer number) const {
    char stored[sizeof number];
    store(stored, number);
    bytes.append({stored, sizeof stored});
  }

  void put_varint(std::size_t number) const {
    char stored[max_varint_size<std::uint32_t>];
    const char* end = store_varint(stored, static_cast<std::uint32_t>(number));
    bytes.append({stored, static_cast<std::size_t>(end - stored)});
  }

  /// Of an array.
  void put_count(std::int64_t count) const {
    if (is_flexible) return put_varint(static_cast<std::size_t>(count + 1));
    put_fixed(static_cast<std::int32_t>(count));
  }

  /// Of a string, bytes or records.
  void put_length(field_type type, std::int64_t length) const {
    if (is_flexible || type != field_type::string) return put_count(length);
    put_fixed(static_cast<std::int16_t>(length));
  }
};

}  // namespace kwire::inline v1::detail
