// The one decoder: fills a struct of any form, or only checks or steps over one.
//
// Before each field, the input is known to hold the least size of the rest of its struct. So fixed
// fields and the start of a length need no check, and each field whose size varies makes one check
// that covers its own contents and the `after` bytes behind them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <kwire/schema/cursor.hpp>
#include <kwire/schema/defaults.hpp>
#include <kwire/schema/fill.hpp>
#include <kwire/schema/layout.hpp>
#include <kwire/schema/message_traits.hpp>

namespace kwire::inline v1::detail {

template <const struct_info* Info, bool Flexible, bool Checked, class T>
KWIRE_INLINE constexpr bool read_struct(cursor<Checked>& in, T& value);

template <field_shape Shape, class Form, bool Checked, class T>
KWIRE_INLINE constexpr bool read_value(cursor<Checked>& in, T& member, version_range nullable,
                                       std::size_t after);

/// The least bytes of one element of an array. The generator checks that none can be empty.
template <field_shape Element>
constexpr std::size_t least_element_size() noexcept {
  if constexpr (Element.is_struct()) {
    const std::size_t least = layout_of<Element.nested, Element.flexible>.least_from[0];
    return least > 0 ? least : 1;
  } else {
    return Element.least_size();
  }
}

template <field_shape Element, class Form, bool Checked, class T>
KWIRE_INLINE constexpr bool read_element(cursor<Checked>& in, T& element) {
  if constexpr (Element.is_struct()) {
    return read_struct<Element.nested, Element.flexible>(in, element);
  } else {
    return in.has(Element.least_size()) && read_value<Element, Form>(in, element, no_versions, 0);
  }
}

// The two loops below are where inlining may stop, so they take a cursor in pieces.
// Each returns the end of the array, or null.

template <field_shape Element, class Form, bool Checked, class Array>
constexpr const char* read_elements(const char* at, const char* end, decode_context* context,
                                    std::int16_t version, Array& array) {
  cursor<Checked> in{at, end, context, version};
  for (auto& element : array) {
    if (!read_element<Element, Form>(in, element)) return nullptr;
  }
  return in.at;
}

template <field_shape Element, bool Checked>
constexpr const char* skip_elements(const char* at, const char* end, decode_context* context,
                                    std::int16_t version, bool untagged, std::size_t count) {
  cursor<Checked> in{at, end, context, version, untagged};
  for (ignored nothing; count > 0; --count) {
    if (!read_element<Element, void>(in, nothing)) return nullptr;
  }
  return in.at;
}

/// The size of an element that has only fixed fields and no tags.
template <const struct_info* Info, bool Flexible, std::size_t... I>
KWIRE_INLINE constexpr std::size_t stride([[maybe_unused]] std::int16_t version,
                                          std::index_sequence<I...> /*indexes*/) noexcept {
  constexpr const auto& layout = layout_of<Info, Flexible>;
  return (layout.least_from[0] + ... +
          (!layout.shapes[I].tagged && layout.shapes[I].present == when::sometimes &&
                   applies<when::sometimes>(Info->fields[I].versions, version)
               ? fixed_size(layout.shapes[I].type)
               : 0));
}

/// `count` elements of the least size are known to fit.
template <field_shape Element, bool Checked>
KWIRE_INLINE constexpr bool skip_array(cursor<Checked>& in, std::size_t count) {
  if constexpr (Element.is_fixed()) {
    in.at += count * fixed_size(Element.type);
    return true;
  } else {
    if constexpr (Element.is_struct() && !Checked) {
      constexpr const auto& layout = layout_of<Element.nested, Element.flexible>;
      if (layout.has_stride && (in.untagged || !Element.flexible)) {
        using indexes = std::make_index_sequence<layout.count>;
        in.at += count * stride<Element.nested, Element.flexible>(in.version, indexes{});
        return true;
      }
    }
    in.at =
        skip_elements<Element, Checked>(in.at, in.end, in.context, in.version, in.untagged, count);
    return !Checked || in.at != nullptr;
  }
}

template <field_shape Element, class Form, bool Checked, class Array>
KWIRE_INLINE constexpr bool read_array(cursor<Checked>& in, Array& array, std::size_t count) {
  if constexpr (std::same_as<Array, ignored>) {
    return skip_array<Element>(in, count);
  } else if constexpr (lazy_array<Array>) {
    const char* first = in.at;
    if (!skip_array<Element>(in, count)) return false;
    const bool untagged = Checked ? !in.context->saw_tags : in.untagged;
    array =
        Array(typename Array::lazy_tag{}, first, count, {in.version, Element.flexible, untagged});
    return true;
  } else if constexpr (Element.is_fixed()) {
    if (!make_room<Form>(in, array, count)) return false;
    for (auto& element : array) read_value<Element, Form>(in, element, no_versions, 0);
    return true;
  } else {
    if (!make_room<Form>(in, array, count)) return false;
    in.at = read_elements<Element, Form, Checked>(in.at, in.end, in.context, in.version, array);
    return in.at != nullptr;
  }
}

template <class T>
KWIRE_INLINE constexpr void set_null([[maybe_unused]] T& member) noexcept {
  if constexpr (optional_member<T>) member.reset();
}

template <field_shape Shape, bool Checked, class T>
KWIRE_INLINE constexpr bool read_nested(cursor<Checked>& in, T& member, version_range nullable) {
  if (applies<Shape.nullable>(nullable, in.version)) {
    if (!in.has(1)) return false;
    // Tagged values are always checked beforehand.
    const bool present =
        Shape.tagged ? take_checked_varint(in.at) != 0 : in.template take<std::int8_t>() >= 0;
    if (!present) {
      set_null(member);
      return true;
    }
  }
  return read_struct<Shape.nested, Shape.flexible>(in, engage(member));
}

template <field_shape Shape, class Form, bool Checked, class T>
KWIRE_INLINE constexpr bool read_value(cursor<Checked>& in, T& member,
                                       [[maybe_unused]] version_range nullable,
                                       [[maybe_unused]] std::size_t after) {
  if constexpr (Shape.is_fixed()) {
    if constexpr (!std::same_as<T, ignored>) member = load_fixed<T>(in.at);
    in.at += fixed_size(Shape.type);
    return true;
  } else if constexpr (Shape.is_struct()) {
    return read_nested<Shape>(in, member, nullable) && in.has(after);
  } else {
    std::uint32_t prefix = 0;
    if (!in.template take_prefix<Shape.flexible, Shape.has_short_length()>(prefix)) return false;
    if ((Checked || Shape.nullable != when::never) && prefix == 0) {
      set_null(member);
      return applies<Shape.nullable>(nullable, in.version) && in.has(after);
    }
    const std::uint64_t count = prefix - 1;
    if constexpr (Shape.is_array) {
      constexpr field_shape element = Shape.element();
      constexpr std::size_t least = least_element_size<element>();
      return in.has(count * least + after) &&
             read_array<element, Form>(in, engage(member), static_cast<std::size_t>(count)) &&
             (element.is_fixed() || in.has(after));
    } else {
      if (Checked && Shape.flexible && Shape.has_short_length() && count > max_string_size)
        return false;
      return in.has(count + after) &&
             fill_bytes<Form>(in, engage(member), static_cast<std::size_t>(count));
    }
  }
}

template <field_shape Shape, class Form, bool Checked, class T>
KWIRE_INLINE constexpr bool read_field([[maybe_unused]] cursor<Checked>& in,
                                       [[maybe_unused]] T& member,
                                       [[maybe_unused]] const field_info& field,
                                       [[maybe_unused]] std::size_t after) {
  if constexpr (!Shape.tagged && Shape.present != when::never) {
    if (applies<Shape.present>(field.versions, in.version)) {
      if (Shape.present == when::sometimes && !in.has(Shape.least_size() + after)) return false;
      return read_value<Shape, Form>(in, member, field.nullable_versions, after);
    }
  }
  if constexpr (!Shape.tagged && !std::same_as<T, ignored>) reset(member, field);
  return true;
}

/// `section` has been checked, so only memory can run out.
template <field_shape Shape, class Form, class T>
KWIRE_INLINE constexpr bool read_tagged([[maybe_unused]] cursor<false> section,
                                        [[maybe_unused]] T& member,
                                        [[maybe_unused]] const field_info& field) {
  if constexpr (Shape.tagged && Shape.present != when::never) {
    if (section.at != nullptr) [[unlikely]] {
      section.at = find_tag(section.at, field.tag);
      if (section.at != nullptr)
        return read_value<Shape, Form>(section, member, field.nullable_versions, 0);
    }
  }
  if constexpr (Shape.tagged) reset(member, field);
  return true;
}

template <const struct_info* Info, bool Flexible, bool Checked, std::size_t... I>
KWIRE_INLINE constexpr bool skip_fields(cursor<Checked>& in,
                                        std::index_sequence<I...> /*indexes*/) {
  [[maybe_unused]] constexpr const auto& layout = layout_of<Info, Flexible>;
  [[maybe_unused]] ignored nothing;
  const char* tags = nullptr;
  return (read_field<layout.shapes[I], void>(in, nothing, Info->fields.data()[I],
                                             layout.least_from[I + 1]) &&
          ...) &&
         (!Flexible || in.take_tags(*Info, tags));
}

template <bool Flexible, bool Checked, class T, auto... Member, std::size_t... I>
KWIRE_INLINE constexpr bool read_fields(cursor<Checked>& in, T& value,
                                        member_list<Member...> /*members*/,
                                        std::index_sequence<I...> /*indexes*/) {
  using form = form_of<T>;
  using described = schema_of<T>;
  constexpr const auto& layout = layout_of<&described::info, Flexible>;
  if (!(read_field<layout.shapes[I], form>(in, value.*Member, described::fields[I],
                                           layout.least_from[I + 1]) &&
        ...)) {
    return false;
  }

  cursor<false> tags{nullptr, nullptr, in.context, in.version};
  if (Flexible && !in.take_tags(described::info, tags.at)) return false;
  if constexpr (layout.known_tags != 0) {
    if (!(read_tagged<layout.shapes[I], form>(tags, value.*Member, described::fields[I]) && ...))
      return false;
  }
  if (tags.at != nullptr) [[unlikely]] {
    return fill_unknown_tags<form>(value.unknown_tags, tags.at, layout.known_tags, in.context);
  }
  make_empty(value.unknown_tags, true);
  return true;
}

template <const struct_info* Info, bool Flexible, bool Checked, class T>
KWIRE_INLINE constexpr bool read_struct(cursor<Checked>& in, [[maybe_unused]] T& value) {
  constexpr const auto& layout = layout_of<Info, Flexible>;
  using indexes = std::make_index_sequence<layout.count>;
  if (!in.has(layout.least_from[0])) return false;
  if constexpr (std::same_as<T, ignored>) {
    return skip_fields<Info, Flexible>(in, indexes{});
  } else {
    return read_fields<Flexible>(in, value, members_of<T>{}, indexes{});
  }
}

/// Reads a struct in whichever encoding `flexible` names, compiling only those that it has.
template <const struct_info* Info, bool Checked, class T>
KWIRE_INLINE constexpr bool read_either(cursor<Checked>& in, T& value,
                                        [[maybe_unused]] bool flexible) {
  if constexpr (versions_in(*Info, false).empty()) {
    return read_struct<Info, true>(in, value);
  } else if constexpr (versions_in(*Info, true).empty()) {
    return read_struct<Info, false>(in, value);
  } else {
    return flexible ? read_struct<Info, true>(in, value) : read_struct<Info, false>(in, value);
  }
}

}  // namespace kwire::inline v1::detail
