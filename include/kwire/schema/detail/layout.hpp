// What the tables imply about the wire. The codec is compiled once for a message's flexible
// versions and once for its classic ones, and within each most version tests fold away.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/config.hpp>
#include <kwire/schema/detail/wire_rules.hpp>
#include <kwire/schema/field_info.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Zero for a type whose size varies.
constexpr std::size_t fixed_size(field_type type) noexcept {
  switch (type) {
    case field_type::boolean:
    case field_type::int8:
      return 1;
    case field_type::int16:
    case field_type::uint16:
      return 2;
    case field_type::int32:
    case field_type::uint32:
      return 4;
    case field_type::int64:
    case field_type::float64:
      return 8;
    case field_type::uuid:
      return 16;
    default:
      return 0;
  }
}

/// The flexible versions of a struct, or the classic ones.
constexpr version_range versions_in(const struct_info& info, bool flexible) noexcept {
  if (flexible) return intersect(info.versions, info.flexible_versions);
  if (info.flexible_versions.empty()) return info.versions;
  return intersect(info.versions, {0, static_cast<std::int16_t>(info.flexible_versions.min - 1)});
}

/// `flexible`, unless the struct has only the other encoding. Keeps that one from being compiled.
constexpr bool nearest_encoding(const struct_info& info, bool flexible) noexcept {
  return versions_in(info, flexible).empty() ? !flexible : flexible;
}

constexpr bool has_one_encoding(const struct_info& info) noexcept {
  return nearest_encoding(info, true) == nearest_encoding(info, false);
}

enum class when : std::uint8_t { never, sometimes, always };

constexpr when how_often(version_range holds, version_range among) noexcept {
  const version_range both = intersect(holds, among);
  if (both.empty()) return when::never;
  return both == among ? when::always : when::sometimes;
}

template <when Known>
KWIRE_INLINE constexpr bool applies(version_range versions, std::int16_t version) noexcept {
  if constexpr (Known == when::sometimes) {
    return versions.min <= version && version <= versions.max;
  } else {
    return Known == when::always;
  }
}

/// The part of a field that selects code. Fields of one shape share their instantiations;
/// the rest of the field reaches that code as a constant argument.
struct field_shape {
  field_type type;
  bool flexible;
  bool is_array = false;
  bool tagged = false;
  bool ignorable = false;
  when present = when::always;
  when nullable = when::never;
  const struct_info* nested = nullptr;

  [[nodiscard]] constexpr bool is_fixed() const noexcept {
    return !is_array && fixed_size(type) != 0;
  }
  [[nodiscard]] constexpr bool is_struct() const noexcept {
    return !is_array && type == field_type::structure;
  }
  [[nodiscard]] constexpr bool is_string() const noexcept {
    return !is_array && type == field_type::string;
  }
  [[nodiscard]] constexpr length_form length() const noexcept {
    return is_array ? count_form(flexible) : length_form_of(type, flexible);
  }
  [[nodiscard]] constexpr field_shape element() const noexcept {
    return {.type = type, .flexible = flexible, .nested = nested};
  }

  /// The bytes of a fixed value, or of the shortest length prefix. A struct counts for itself.
  [[nodiscard]] constexpr std::size_t least_size() const noexcept {
    if (is_fixed() || is_struct()) return fixed_size(type);
    return least_length_size(length());
  }
};

constexpr field_shape shape_of(const struct_info& info, std::size_t index, bool flexible) noexcept {
  const field_info& field = info.fields[index];
  const version_range versions = versions_in(info, flexible);
  return {.type = field.type,
          .flexible = flexible,
          .is_array = field.is_array,
          .tagged = field.is_tagged(),
          .ignorable = field.ignorable && how_often(field.versions, versions) != when::always,
          .present = how_often(field.versions, versions),
          .nullable = how_often(field.nullable_versions, intersect(field.versions, versions)),
          .nested = field.nested};
}

/// The index of the topic name that gives way to an id in later versions, or the field count.
constexpr std::size_t replaced_name(const struct_info& info) noexcept {
  std::size_t index = 0;
  while (index < info.fields.size() && info.fields[index].replaced_by < 0) ++index;
  return index;
}

/// The index of the field that has the lowest tag above `above`, or the field count.
constexpr std::size_t next_tagged(const struct_info& info, std::int32_t above) noexcept {
  std::size_t lowest = info.fields.size();
  for (std::size_t i = 0; i < info.fields.size(); ++i) {
    const std::int32_t tag = info.fields[i].tag;
    if (tag > above && (lowest == info.fields.size() || tag < info.fields[lowest].tag)) lowest = i;
  }
  return lowest;
}

/// At any depth.
constexpr bool holds_records(field_type type, const struct_info* nested) noexcept {
  if (type != field_type::structure) return type == field_type::records;
  for (const field_info& field : nested->fields) {
    if (holds_records(field.type, field.nested)) return true;
  }
  return false;
}

/// Worked out once for each struct, and shared by all forms and directions.
template <const struct_info* Info, bool Flexible>
struct struct_layout {
  static constexpr std::size_t count = Info->fields.size();

  field_shape shapes[count + 1] = {};
  /// The bytes that must follow the start of each field, and of the tags. A decoder that has
  /// checked this reads a whole run of fixed fields with no other check.
  std::size_t least_from[count + 1] = {};
  /// Whether every value has the same size in a given version, as long as it has no tags.
  bool has_stride = true;
  /// Whether, tags aside, every field is of a fixed size or an array of such values.
  bool has_only_numbers = true;
  std::uint32_t known_tags = 0;  ///< A bit for each. The generator checks that they fit.

  constexpr struct_layout() noexcept {
    least_from[count] = Flexible ? 1 : 0;
    for (std::size_t i = count; i-- > 0;) {
      const field_shape shape = shape_of(*Info, i, Flexible);
      const bool in_line = !shape.tagged && shape.present != when::never;
      shapes[i] = shape;
      least_from[i] = least_from[i + 1];
      if (in_line && shape.present == when::always) least_from[i] += shape.least_size();
      if (in_line && !shape.is_fixed()) has_stride = false;
      if (in_line && !shape.element().is_fixed()) has_only_numbers = false;
      if (shape.tagged) known_tags |= std::uint32_t{1} << Info->fields[i].tag;
    }
  }
};

template <const struct_info* Info, bool Flexible>
inline constexpr struct_layout<Info, Flexible> layout_of{};

}  // namespace KWIRE_NAMESPACE::detail
