// The one encoder: checks a struct of any form and puts it into a sink, in one pass.
//
// It mirrors the decoder. Before each field, the sink has room for the least size of the rest of
// its struct, and a field whose size varies reserves its contents and the `after` bytes behind
// them. Functions that are not inlined take a sink in pieces, so that it stays in registers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <kwire/schema/detail/defaults.hpp>
#include <kwire/schema/detail/layout.hpp>
#include <kwire/schema/detail/refusals.hpp>
#include <kwire/schema/detail/sinks.hpp>
#include <kwire/schema/detail/write_tags.hpp>
#include <kwire/schema/message_traits.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Its `put(sink, value, after)` puts one struct.
template <bool Flexible, class T, class Members = members_of<T>, class Indexes = indexes_of<T>>
struct struct_writer;

/// Puts a length that is not null, and reserves the bytes that must follow it.
template <length_form Form, class Sink>
KWIRE_INLINE constexpr bool open_value(Sink& out, std::size_t length, std::uint64_t following) {
  if constexpr (Form == length_form::compact) {
    if (length >= 0x7f) [[unlikely]] {
      return advance(out, put_varint<Sink>(out.position, out.context, length + 1, following));
    }
    if (!out.reserve(1 + following)) return false;
    out.fixed(static_cast<std::uint8_t>(length + 1));
  } else {
    constexpr std::size_t size = least_length_size(Form);
    if (!out.reserve(size + following)) return false;
    put_length(out, Form, static_cast<std::int64_t>(length));
  }
  return true;
}

/// A string, bytes or records that are not null, with the interface of a `struct_writer`.
template <field_type Type, bool Flexible>
struct bytes_writer {
  static constexpr bool is_string = Type == field_type::string;
  static constexpr length_form form = length_form_of(Type, Flexible);

  template <class Sink, class T>
  KWIRE_INLINE static constexpr bool put(Sink& out, const T& value, std::size_t after) {
    const std::size_t size = value.size();
    if constexpr (Type == field_type::records) {
      const payload_view payload = value;
      if (size > INT32_MAX) return out.context->admits(size);
      if (out.refers_to(payload)) {
        if (!open_value<form>(out, size, after)) return false;
        out.refer(payload);
        return true;
      }
      if (payload.in_file() && size != 0) {
        return out.context->fail(errc::bad_value,
                                 "a range of a file can only go into a gather_list");
      }
    } else if (is_string && size > max_string_size) {
      return out.context->refuse(string_too_long, static_cast<std::int64_t>(size));
    }
    if (!open_value<form>(out, size, std::uint64_t{size} + after)) return false;
    if (size != 0) out.bytes(bytes_of(value));
    return true;
  }
};

template <field_type Type, bool Flexible, class T>
struct pick_writer {
  using type = bytes_writer<Type, Flexible>;
};

template <bool Flexible, class T>
struct pick_writer<field_type::structure, Flexible, T> {
  using type = struct_writer<Flexible, T>;
};

/// Returns the new position.
template <field_type Type, bool Flexible, class Sink, class Array>
KWIRE_NOINLINE constexpr position_in<Sink> put_elements(position_in<Sink> position,
                                                        encode_context* context,
                                                        std::int16_t version, const Array& array,
                                                        const char* name, std::size_t after) {
  using writer = typename pick_writer<Type, Flexible, typename Array::value_type>::type;
  Sink out{position, context, version};
  if (!open_value<count_form(Flexible)>(out, array.size(), 0)) return Sink::failed;
  std::int64_t index = 0;
  for (const auto& element : array) {
    if (!writer::put(out, element, 0)) [[unlikely]] {
      context->blame(name, index);
      return Sink::failed;
    }
    ++index;
  }
  return out.reserve(after) ? out.position : Sink::failed;
}

template <field_shape Shape, class Sink, class T>
KWIRE_INLINE constexpr bool put_value(Sink& out, const T& member, const field_info& field,
                                      [[maybe_unused]] std::size_t after) {
  if constexpr (optional_member<T>) {
    const bool may_be_null = applies<Shape.nullable>(field.nullable_versions, out.version);
    if (!may_be_null && !member.has_value()) {
      return out.context->refuse(null_in_version, out.version, field.name.data());
    }
    if constexpr (Shape.is_struct()) {
      if (may_be_null) {
        if (!out.reserve(1 + after)) return false;
        out.fixed(struct_marker(member.has_value(), Shape.tagged));
      }
    } else if (!member.has_value()) {
      constexpr length_form form = Shape.length();
      put_length(out, form, null_length);
    }
    if (!member.has_value()) return true;
  }

  const auto& value = unwrap(member);
  if constexpr (Shape.is_fixed()) {
    out.fixed(value);
    return true;
  } else if constexpr (!Shape.is_array) {
    using writer = typename pick_writer<Shape.type, Shape.flexible, unwrapped<T>>::type;
    return writer::put(out, value, after) || out.context->blame(field.name.data());
  } else if constexpr (Shape.element().is_fixed()) {
    constexpr std::uint64_t each = fixed_size(Shape.type);
    const std::size_t count = value.size();
    if (!open_value<Shape.length()>(out, count, count * each + after)) return false;
    out.fixed_array(value);
    return true;
  } else {
    return advance(
        out, put_elements<Shape.type, Shape.flexible, Sink>(out.position, out.context, out.version,
                                                            value, field.name.data(), after));
  }
}

/// Puts a field that is not tagged, and counts in `tags` one that is.
template <field_shape Shape, class Sink, class T>
KWIRE_INLINE constexpr bool put_field([[maybe_unused]] Sink& out, [[maybe_unused]] const T& member,
                                      [[maybe_unused]] const field_info& field,
                                      [[maybe_unused]] std::size_t after,
                                      [[maybe_unused]] std::size_t& tags) {
  if constexpr (Shape.present != when::never) {
    if (applies<Shape.present>(field.versions, out.version)) {
      if constexpr (!Shape.tagged) {
        constexpr std::size_t least = Shape.least_size();
        if (Shape.present == when::sometimes && !out.reserve(least + after)) return false;
        return put_value<Shape>(out, member, field, after);
      } else if (!is_default(member, field)) {
        ++tags;
      }
      return true;
    }
  }
  if constexpr (Shape.present != when::always && !Shape.ignorable) {
    if (!is_default(member, field))
      return out.context->refuse(field_not_in_version, out.version, field.name.data());
  }
  return true;
}

template <std::size_t Name, class Sink, class T>
KWIRE_INLINE constexpr bool check_topic_is_named(Sink& out, const T& value) {
  constexpr const field_info& field = schema_of<T>::fields[Name];
  constexpr auto name = member_at<Name>(members_of<T>{});
  constexpr auto id = member_at<field.replaced_by>(members_of<T>{});
  if (out.version <= field.versions.max || !(value.*id).is_zero()) return true;
  if (is_null(value.*name) || unwrap(value.*name).empty()) return true;
  return out.context->refuse(topic_id_missing, out.version, field.name.data());
}

template <field_shape Shape, class Sink, class T>
KWIRE_INLINE constexpr bool put_known_tag(Sink& out, const T& member, const field_info& field) {
  static_assert(!holds_records(Shape.type, Shape.nested), "a value that moves must be all copied");
  if (!applies<Shape.present>(field.versions, out.version) || is_default(member, field))
    return true;
  constexpr std::size_t least = Shape.least_size();
  const auto tag = static_cast<std::uint32_t>(field.tag);
  if (!advance(out, put_varint<Sink>(out.position, out.context, tag, least))) return false;
  const std::uint64_t start = out.offset();
  return put_value<Shape>(out, member, field, 0) &&
         advance(out, insert_size<Sink>(out.position, out.context, start));
}

/// Puts every tag above `Above`, known and unknown, in ascending order.
template <std::int32_t Above, class Sink, class T>
KWIRE_INLINE constexpr bool put_tags_above(Sink& out, const T& value) {
  constexpr const auto& layout = layout_of<&info_of<T>, true>;
  constexpr std::size_t index = next_tagged(info_of<T>, Above);
  constexpr std::int64_t next =
      index < layout.count ? info_of<T>.fields[index].tag : past_every_tag;
  if constexpr (next > Above + 1) {
    if (!advance(out, put_unknown_tags<Sink>(out.position, out.context, value.unknown_tags, Above,
                                             next)))
      return false;
  }
  if constexpr (index == layout.count) {
    return true;
  } else {
    constexpr const field_info& field = schema_of<T>::fields[index];
    if constexpr (layout.shapes[index].present != when::never) {
      constexpr auto member = member_at<index>(members_of<T>{});
      if (!put_known_tag<layout.shapes[index]>(out, value.*member, field)) return false;
    }
    return put_tags_above<field.tag>(out, value);
  }
}

/// A tag section that is not empty, with `known` members set. Returns the new position.
template <class Sink, class T>
KWIRE_NOINLINE constexpr position_in<Sink> put_mixed_tags(position_in<Sink> position,
                                                          encode_context* context,
                                                          std::int16_t version, const T& value,
                                                          std::size_t known) {
  constexpr std::uint32_t known_tags = layout_of<&info_of<T>, true>.known_tags;
  Sink out{position, context, version};
  const bool accepted =
      advance(out, start_tags<Sink>(position, context, value.unknown_tags, known_tags, known)) &&
      put_tags_above<-1>(out, value);
  return accepted ? out.position : Sink::failed;
}

template <bool Flexible, class T, auto... Member, std::size_t... I>
struct struct_writer<Flexible, T, member_list<Member...>, std::index_sequence<I...>> {
  using described = schema_of<T>;
  static constexpr const auto& layout = layout_of<&described::info, Flexible>;
  static constexpr std::size_t name = replaced_name(described::info);

  template <class Sink>
  KWIRE_INLINE static constexpr bool put(Sink& out, const T& value, std::size_t after) {
    if constexpr (name < layout.count) {
      if (!check_topic_is_named<name>(out, value)) return false;
    }
    std::size_t tags = 0;
    const bool accepted = out.reserve(layout.least_from[0] + after) &&
                          (put_field<layout.shapes[I]>(out, value.*Member, described::fields[I],
                                                       layout.least_from[I + 1] + after, tags) &&
                           ...);
    if (!accepted) return false;

    if (tags == 0 && value.unknown_tags.empty()) [[likely]] {
      if constexpr (Flexible) out.fixed(no_tags);
      return true;
    }
    if constexpr (!Flexible) {
      return out.context->refuse(field_not_in_version, out.version, "unknown_tags");
    } else if constexpr (layout.known_tags == 0) {
      out.position = put_only_unknown_tags<Sink>(out.position, out.context, value.unknown_tags);
    } else {
      out.position = put_mixed_tags<Sink>(out.position, out.context, out.version, value, tags);
    }
    return out.position != Sink::failed && (after == 0 || out.reserve(after));
  }
};

/// Puts a whole message, in the encoding that its version has. Returns the new position, which
/// means nothing if `context.failure` is set.
template <class Sink, class Message>
constexpr position_in<Sink> put_message(position_in<Sink> position, encode_context& context,
                                        api_version version, const Message& message) {
  constexpr const struct_info& info = info_of<Message>;
  constexpr bool has_no_choice = has_one_encoding(info);
  Sink out{position, &context, version.value};
  if (!info.versions.contains(version)) {
    context.failure = unknown_version(info, version);
  } else if (has_no_choice || info.flexible_versions.contains(version)) {
    struct_writer<nearest_encoding(info, true), Message>::put(out, message, 0);
  } else {
    struct_writer<nearest_encoding(info, false), Message>::put(out, message, 0);
  }
  return out.position;
}

}  // namespace KWIRE_NAMESPACE::detail
