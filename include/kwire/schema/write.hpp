// The one encoder: puts a struct of any form into a sink. Only a counting sink can fail.
//
// As in the decoder, functions that are not inlined take a sink in pieces, so that it stays in
// registers, and the levels of inlining are few on purpose.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <kwire/schema/defaults.hpp>
#include <kwire/schema/layout.hpp>
#include <kwire/schema/message_traits.hpp>
#include <kwire/schema/sinks.hpp>
#include <kwire/schema/write_tags.hpp>

namespace kwire::inline v1::detail {

/// Its `put(sink, value)` puts one struct.
template <bool Flexible, class T, class Members = members_of<T>, class Indexes = indexes_of<T>>
struct struct_writer;

/// A length or a count; SIZE_MAX for null. One that is too large is caught by the total size.
template <bool Flexible, bool Short, class Sink>
KWIRE_INLINE constexpr void put_length(Sink& out, std::size_t length) {
  if constexpr (Flexible) {
    out.varint(static_cast<std::uint32_t>(length + 1));
  } else if constexpr (Short) {
    out.fixed(static_cast<std::int16_t>(length));
  } else {
    out.fixed(static_cast<std::int32_t>(length));
  }
}

/// Anything but a struct, an array or a null, with the interface of a `struct_writer`.
template <field_type Type, bool Flexible>
struct plain_writer {
  template <class Sink, class T>
  KWIRE_INLINE static constexpr bool put(Sink& out, const T& value) {
    constexpr bool is_string = Type == field_type::string;
    if constexpr (fixed_member<T>) {
      out.fixed(value);
    } else if constexpr (Type == field_type::records) {
      put_length<Flexible, false>(out, value.size());
      return out.payload(value);
    } else {
      if (Sink::checks && is_string && value.size() > max_string_size) {
        return out.context->fail(errc::bad_length, "a string of {} bytes is over the limit of {}",
                                 static_cast<std::int64_t>(value.size()), max_string_size);
      }
      put_length<Flexible, is_string>(out, value.size());
      out.bytes(bytes_of(value));
    }
    return true;
  }
};

template <field_type Type, bool Flexible, class T>
struct pick_writer {
  using type = plain_writer<Type, Flexible>;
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
                                                        [[maybe_unused]] const char* name) {
  using writer = typename pick_writer<Type, Flexible, typename Array::value_type>::type;
  Sink out{position, context, version};
  put_length<Flexible, false>(out, array.size());
  [[maybe_unused]] std::int64_t index = 0;
  for (const auto& element : array) {
    [[maybe_unused]] const bool accepted = writer::put(out, element);
    if constexpr (Sink::checks) {
      if (!accepted) {
        context->blame(name, index);
        return Sink::failed;
      }
      ++index;
    }
  }
  return out.position;
}

template <field_shape Shape, class Sink, class T>
KWIRE_INLINE constexpr bool put_value(Sink& out, const T& member, const field_info& field) {
  if constexpr (optional_member<T>) {
    const bool may_be_null = applies<Shape.nullable>(field.nullable_versions, out.version);
    if (Sink::checks && !may_be_null && !member.has_value()) {
      return out.context->fail(errc::unexpected_null, "cannot be null in version {}", out.version,
                               0, field.name.data());
    }
    if constexpr (Shape.is_struct()) {
      constexpr std::int8_t null_marker = Shape.tagged ? 0 : -1;
      if (may_be_null) out.fixed(member.has_value() ? std::int8_t{1} : null_marker);
    } else if (!member.has_value()) {
      put_length<Shape.flexible, Shape.has_short_length()>(out, SIZE_MAX);
    }
    if (!member.has_value()) return true;
  }

  const auto& value = unwrap(member);
  if constexpr (Shape.is_fixed()) {
    out.fixed(value);
    return true;
  } else if constexpr (!Shape.is_array) {
    using writer = typename pick_writer<Shape.type, Shape.flexible, unwrapped<T>>::type;
    const bool accepted = writer::put(out, value);
    return !Sink::checks || accepted || out.context->blame(field.name.data());
  } else if constexpr (Shape.element().is_fixed()) {
    put_length<Shape.flexible, false>(out, value.size());
    out.fixed_array(value);
    return true;
  } else {
    out.position = put_elements<Shape.type, Shape.flexible, Sink>(
        out.position, out.context, out.version, value, field.name.data());
    return out.is_sound();
  }
}

/// Puts a field that is not tagged, and counts in `tags` one that is.
template <field_shape Shape, class Sink, class T>
KWIRE_INLINE constexpr bool put_field([[maybe_unused]] Sink& out, [[maybe_unused]] const T& member,
                                      [[maybe_unused]] const field_info& field,
                                      [[maybe_unused]] std::size_t& tags) {
  if constexpr (Shape.present != when::never) {
    if (applies<Shape.present>(field.versions, out.version)) {
      if constexpr (!Shape.tagged) {
        return put_value<Shape>(out, member, field);
      } else if (!is_default(member, field)) {
        ++tags;
      }
      return true;
    }
  }
  if constexpr (Sink::checks && Shape.present != when::always && !Shape.ignorable) {
    if (!is_default(member, field))
      return out.context->refuse_field(field.name.data(), out.version);
  }
  return true;
}

/// Kafka would drop the name in silence, and the request would then name no topic at all.
template <std::size_t Name, class T>
KWIRE_INLINE constexpr bool check_topic_is_named(counting_sink& out, const T& value) {
  constexpr const field_info& field = schema_of<T>::fields[Name];
  constexpr auto name = member_at<Name>(members_of<T>{});
  constexpr auto id = member_at<field.replaced_by>(members_of<T>{});
  if (out.version <= field.versions.max || !(value.*id).is_zero()) return true;
  if (is_null(value.*name) || unwrap(value.*name).empty()) return true;
  return out.context->fail(errc::not_in_version,
                           "version {} names topics by id, and the id is zero", out.version, 0,
                           field.name.data());
}

/// The value of a tag, alone. Returns the new position.
template <field_shape Shape, class Sink, class T>
KWIRE_NOINLINE constexpr position_in<Sink> put_tag_value(position_in<Sink> position,
                                                         encode_context* context,
                                                         std::int16_t version, const T& member,
                                                         const field_info& field) {
  Sink out{position, context, version};
  [[maybe_unused]] const bool accepted = put_value<Shape>(out, member, field);
  if constexpr (Sink::checks) {
    if (!accepted) return Sink::failed;
  }
  return out.position;
}

template <field_shape Shape, class Sink, class T>
KWIRE_INLINE constexpr bool put_known_tag(Sink& out, const T& member, const field_info& field) {
  if (!applies<Shape.present>(field.versions, out.version) || is_default(member, field))
    return true;
  const std::uint64_t size =
      put_tag_value<Shape, counting_sink>(0, out.context, out.version, member, field);
  out.position = put_tag_start<Sink>(out.position, static_cast<std::uint32_t>(field.tag), size);
  if constexpr (Sink::checks) {
    out.position += size;
    return size != Sink::failed;
  } else {
    out.position =
        put_tag_value<Shape, Sink>(out.position, out.context, out.version, member, field);
    return true;
  }
}

/// Puts every tag above `Above`, known and unknown, in ascending order.
template <std::int32_t Above, class Sink, class T>
KWIRE_INLINE constexpr bool put_tags_above(Sink& out, const T& value) {
  constexpr const auto& layout = layout_of<&info_of<T>, true>;
  constexpr std::size_t index = next_tagged(info_of<T>, Above);
  if constexpr (index == layout.count) {
    out.position = put_unknown_tags<Sink>(out.position, value.unknown_tags, Above, past_every_tag);
    return true;
  } else {
    constexpr const field_info& field = schema_of<T>::fields[index];
    if constexpr (field.tag > Above + 1) {
      out.position = put_unknown_tags<Sink>(out.position, value.unknown_tags, Above, field.tag);
    }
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
  Sink out{start_tags<Sink>(position, *context, value.unknown_tags, known_tags, known), context,
           version};
  [[maybe_unused]] const bool accepted = out.is_sound() && put_tags_above<-1>(out, value);
  if constexpr (Sink::checks) {
    if (!accepted) return Sink::failed;
  }
  return out.position;
}

template <bool Flexible, class T, auto... Member, std::size_t... I>
struct struct_writer<Flexible, T, member_list<Member...>, std::index_sequence<I...>> {
  using described = schema_of<T>;
  static constexpr const auto& layout = layout_of<&described::info, Flexible>;
  static constexpr std::size_t name = replaced_name(described::info);

  template <class Sink>
  KWIRE_INLINE static constexpr bool put(Sink& out, const T& value) {
    if constexpr (Sink::checks && name < layout.count) {
      if (!check_topic_is_named<name>(out, value)) return false;
    }
    std::size_t tags = 0;
    if (!(put_field<layout.shapes[I]>(out, value.*Member, described::fields[I], tags) && ...))
      return false;

    if (tags == 0 && value.unknown_tags.empty()) [[likely]] {
      if constexpr (Flexible) out.fixed(std::int8_t{0});
      return true;
    }
    if constexpr (!Flexible) {
      return !Sink::checks || out.context->refuse_field("unknown_tags", out.version);
    } else if constexpr (layout.known_tags == 0) {
      out.position = put_only_unknown_tags<Sink>(out.position, *out.context, value.unknown_tags);
    } else {
      out.position = put_mixed_tags<Sink>(out.position, out.context, out.version, value, tags);
    }
    return out.is_sound();
  }
};

/// Puts a whole message, in the encoding that its version has. Returns the new position.
template <class Sink, class Message>
constexpr position_in<Sink> put_message(position_in<Sink> position, encode_context& context,
                                        api_version version, const Message& message) {
  constexpr const struct_info& info = info_of<Message>;
  constexpr bool has_no_choice = has_one_encoding(info);
  Sink out{position, &context, version.value};
  if (has_no_choice || info.flexible_versions.contains(version)) {
    struct_writer<nearest_encoding(info, true), Message>::put(out, message);
  } else {
    struct_writer<nearest_encoding(info, false), Message>::put(out, message);
  }
  return out.position;
}

}  // namespace kwire::inline v1::detail
