// Appends numbers and lengths, for the code that encodes by the run-time tables.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/detail/endian.hpp>
#include <kwire/core/detail/varint.hpp>
#include <kwire/schema/detail/wire_rules.hpp>
#include <kwire/schema/field_info.hpp>

namespace KWIRE_NAMESPACE::detail {

struct wire_appender {
  byte_buffer& bytes;
  bool is_flexible = false;

  template <class Integer>
  void fixed(Integer number) const {
    char stored[sizeof number];
    store(stored, number);
    bytes.append({stored, sizeof stored});
  }

  void varint(std::size_t number) const {
    char stored[max_varint_size<std::uint32_t>];
    const char* end = store_varint(stored, static_cast<std::uint32_t>(number));
    bytes.append({stored, static_cast<std::size_t>(end - stored)});
  }

  /// Of an array.
  void count(std::int64_t count) const { put_length(*this, count_form(is_flexible), count); }

  /// Of a string, bytes or records.
  void length(field_type type, std::int64_t length) const {
    put_length(*this, length_form_of(type, is_flexible), length);
  }

  /// Of a field that may be null in this version.
  void null(const field_info& field) const {
    if (field.is_array) return count(null_length);
    if (field.type != field_type::structure) return length(field.type, null_length);
    fixed(struct_marker(false, field.is_tagged()));
  }
};

}  // namespace KWIRE_NAMESPACE::detail
