// How lengths and nulls are spelt on the wire. Every reader and writer of messages goes by these.
//
// An `Input` has `take<Integer>()` and `take_unsigned_varint()`. An `Output` has `fixed(number)`
// and `varint(number)`.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/config.hpp>
#include <kwire/schema/field_info.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Flexible versions could spell a longer one, but Kafka refuses it there too.
inline constexpr std::size_t max_string_size = INT16_MAX;

/// What stands in front of a string, bytes, records or an array.
enum class length_form : std::uint8_t {
  compact,  ///< An unsigned varint of the length plus one, with 0 for null.
  int16,    ///< Any negative number is null.
  int32,    ///< Any negative number is null.
};

inline constexpr std::int64_t null_length = -1;

constexpr length_form count_form(bool flexible) noexcept {
  return flexible ? length_form::compact : length_form::int32;
}

constexpr length_form length_form_of(field_type type, bool flexible) noexcept {
  return type == field_type::string && !flexible ? length_form::int16 : count_form(flexible);
}

/// The bytes of a null, or of a short length.
constexpr std::size_t least_length_size(length_form form) noexcept {
  if (form == length_form::compact) return 1;
  return form == length_form::int16 ? 2 : 4;
}

/// Takes a length as the compact form has it, whatever its own form: plus one, and 0 for null.
template <class Input>
KWIRE_INLINE constexpr std::uint32_t take_length_plus_one(Input& in, length_form form) {
  if (form == length_form::compact) return in.take_unsigned_varint();
  const std::int32_t length = form == length_form::int16 ? in.template take<std::int16_t>()
                                                         : in.template take<std::int32_t>();
  return length < 0 ? 0 : static_cast<std::uint32_t>(length) + 1;
}

/// Gives a length, or `null_length`.
template <class Input>
constexpr std::int64_t take_length(Input&& in, length_form form) {
  return std::int64_t{take_length_plus_one(in, form)} - 1;
}

/// A length that does not fit its form makes the whole message too long, which the caller checks.
template <class Output>
KWIRE_INLINE constexpr void put_length(Output&& out, length_form form, std::int64_t length) {
  if (form == length_form::compact) {
    out.varint(static_cast<std::uint32_t>(length + 1));
  } else if (form == length_form::int16) {
    out.fixed(static_cast<std::int16_t>(length));
  } else {
    out.fixed(static_cast<std::int32_t>(length));
  }
}

/// The byte in front of a struct that may be null. In a tagged field it is a varint.
constexpr std::int8_t struct_marker(bool is_present, bool is_tagged) noexcept {
  if (is_present) return 1;
  return is_tagged ? std::int8_t{0} : std::int8_t{-1};
}

/// Takes that marker, and returns whether the struct follows.
template <class Input>
KWIRE_INLINE constexpr bool take_struct_marker(Input&& in, bool is_tagged) {
  return is_tagged ? in.take_unsigned_varint() != 0 : in.template take<std::int8_t>() >= 0;
}

/// A flexible struct that has no tagged fields ends in this byte.
inline constexpr std::int8_t no_tags = 0;

}  // namespace KWIRE_NAMESPACE::detail
