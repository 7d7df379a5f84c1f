// The one encoder: puts a struct of any form into a sink. Only a counting sink can fail.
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

template <bool Flexible, class Sink, class T>
KWIRE_INLINE constexpr bool put_struct(Sink& out, const T& value);

/// A length or a count; -1 for null. One that is too large is caught by the total size.
template <field_shape Shape, class Sink>
KWIRE_INLINE constexpr void put_length(Sink& out, std::size_t length) {
  if constexpr (Shape.flexible) {
    out.varint(static_cast<std::uint32_t>(length + 1));
  } else if constexpr (Shape.has_short_length()) {
    out.fixed(static_cast<std::int16_t>(length));
  } else {
    out.fixed(static_cast<std::int32_t>(length));
  }
}

/// Anything but an array or a null.
template <field_shape Shape, class Sink, class T>
KWIRE_INLINE constexpr bool put_single(Sink& out, const T& value) {
  if constexpr (Shape.is_fixed()) {
    out.fixed(value);
    return true;
  } else if constexpr (Shape.is_struct()) {
    return put_struct<Shape.flexible>(out, value);
  } else {
    if (Sink::checks && Shape.has_short_length() && value.size() > max_string_size) {
      return out.context->fail(errc::bad_length, "a string of {} bytes is over the limit of {}",
                               static_cast<std::int64_t>(value.size()), max_string_size);
    }
    put_length<Shape>(out, value.size());
    if constexpr (Shape.type == field_type::records) {
      return out.payload(value);
    } else {
      out.bytes(bytes_of(value));
      return true;
    }
  }
}

/// This is where inlining may stop, so it takes a sink in pieces. Returns the new position.
template <field_shape Element, class Sink, class Array>
constexpr auto put_elements(decltype(Sink::position) position, encode_context* context,
                            std::int16_t version, const Array& array, const char* name) {
  Sink out{position, context, version};
  std::int64_t index = 0;
  for (const auto& element : array) {
    [[maybe_unused]] const bool accepted = put_single<Element>(out, element);
    if constexpr (Sink::checks) {
      if (!accepted) {
        context->blame(name, index);
        return Sink::failed;
      }
    }
    ++index;
  }
  return out.position;
}

template <field_shape Shape, class Sink, class T>
KWIRE_INLINE constexpr bool put_value(Sink& out, const T& member, const field_info& field) {
  if constexpr (optional_member<T>) {
    const bool may_be_null = applies<Shape.nullable>(field.nullable_versions, out.version);
    if (Sink::checks && !may_be_null && !member.has_value()) {
      out.context->fail(errc::unexpected_null, "cannot be null in version {}", out.version);
      return out.context->blame(field.name.data());
    }
    if constexpr (Shape.is_struct()) {
      constexpr std::int8_t null_marker = Shape.tagged ? 0 : -1;
      if (may_be_null) out.fixed(member.has_value() ? std::int8_t{1} : null_marker);
    } else if (!member.has_value()) {
      put_length<Shape>(out, SIZE_MAX);
    }
    if (!member.has_value()) return true;
  }

  const auto& value = unwrap(member);
  if constexpr (!Shape.is_array) {
    return put_single<Shape>(out, value) || out.context->blame(field.name.data());
  } else if constexpr (Shape.element().is_fixed()) {
    put_length<Shape>(out, value.size());
    out.fixed_array(value);
    return true;
  } else {
    put_length<Shape>(out, value.size());
    out.position = put_elements<Shape.element(), Sink>(out.position, out.context, out.version,
                                                       value, field.name.data());
    if constexpr (Sink::checks) return out.position != Sink::failed;
    return true;
  }
}

KWIRE_COLD constexpr bool refuse_field(encode_context& context, const char* name,
                                       std::int16_t version) noexcept {
  context.fail(errc::not_in_version, "is set, but version {} cannot carry it", version);
  return context.blame(name);
}

/// Puts a field that is not tagged, and counts in `tags` one that is.
template <field_shape Shape, class Sink, class T>
KWIRE_INLINE constexpr bool put_field(Sink& out, const T& member, const field_info& field,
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
  if constexpr (Sink::checks && Shape.present != when::always) {
    if (!field.ignorable && !is_default(member, field)) {
      return refuse_field(*out.context, field.name.data(), out.version);
    }
  }
  return true;
}

template <std::size_t Index, auto First, auto... Rest>
constexpr auto member_at(member_list<First, Rest...> /*members*/) noexcept {
  if constexpr (Index == 0) {
    return First;
  } else {
    return member_at<Index - 1>(member_list<Rest...>{});
  }
}

/// The index of the first field that `matches`, or the number of fields.
constexpr std::size_t find_field(const struct_info& info, auto matches) noexcept {
  std::size_t index = 0;
  while (index < info.fields.size() && !matches(info.fields[index])) ++index;
  return index;
}

constexpr std::size_t replaced_name(const struct_info& info) noexcept {
  return find_field(info, [](const field_info& field) { return field.replaced_by >= 0; });
}

/// The field that has the lowest known tag above `above`.
constexpr std::size_t next_tagged(const struct_info& info, std::int32_t above) noexcept {
  std::size_t index = info.fields.size();
  for (std::int32_t tag = above + 1; tag < 32 && index == info.fields.size(); ++tag) {
    index = find_field(info, [tag](const field_info& field) { return field.tag == tag; });
  }
  return index;
}

/// Kafka would drop the name in silence, and the request would then name no topic at all.
template <std::size_t Name, class T>
KWIRE_INLINE constexpr bool check_topic_is_named(counting_sink& out, const T& value) {
  constexpr const field_info& field = schema_of<T>::fields[Name];
  constexpr auto name = member_at<Name>(members_of<T>{});
  constexpr auto id = member_at<field.replaced_by>(members_of<T>{});
  if (out.version <= field.versions.max || !(value.*id).is_zero()) return true;
  if (is_null(value.*name) || unwrap(value.*name).empty()) return true;
  out.context->fail(errc::not_in_version, "version {} names topics by id, and the id is zero",
                    out.version);
  return out.context->blame(field.name.data());
}

template <field_shape Shape, class T>
constexpr std::uint64_t tagged_size(encode_context& context, std::int16_t version, const T& member,
                                    const field_info& field) {
  counting_sink counter{0, &context, version};
  return put_value<Shape>(counter, member, field) ? counter.position : counting_sink::failed;
}

template <field_shape Shape, class Sink, class T>
KWIRE_INLINE constexpr bool put_tagged(Sink& out, const T& member, const field_info& field) {
  if (!applies<Shape.present>(field.versions, out.version) || is_default(member, field))
    return true;
  const std::uint64_t size = tagged_size<Shape>(*out.context, out.version, member, field);
  out.varint(static_cast<std::uint32_t>(field.tag));
  out.varint(static_cast<std::uint32_t>(size));
  if constexpr (Sink::checks) {
    out.position += size;
    return size != counting_sink::failed;
  } else {
    return put_value<Shape>(out, member, field);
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
      if (!put_tagged<layout.shapes[index]>(out, value.*member, field)) return false;
    }
    return put_tags_above<field.tag>(out, value);
  }
}

template <bool Flexible, class Sink, class T>
KWIRE_INLINE constexpr bool put_tags(Sink& out, const T& value,
                                     [[maybe_unused]] std::size_t known) {
  const auto& unknown = value.unknown_tags;
  if constexpr (!Flexible) {
    return !Sink::checks || unknown.empty() ||
           refuse_field(*out.context, "unknown_tags", out.version);
  } else {
    if (known == 0 && unknown.empty()) [[likely]] {
      out.varint(0);
      return true;
    }
    if constexpr (Sink::checks) {
      constexpr std::uint32_t known_tags = layout_of<&info_of<T>, true>.known_tags;
      if (!check_unknown_tags(*out.context, unknown, known_tags))
        return out.context->blame("unknown_tags");
    }
    out.varint(static_cast<std::uint32_t>(known + unknown.size()));
    return put_tags_above<-1>(out, value);
  }
}

template <bool Flexible, class Sink, class T, auto... Member, std::size_t... I>
KWIRE_INLINE constexpr bool put_fields(Sink& out, const T& value,
                                       member_list<Member...> /*members*/,
                                       std::index_sequence<I...> /*indexes*/) {
  using described = schema_of<T>;
  [[maybe_unused]] constexpr const auto& layout = layout_of<&described::info, Flexible>;
  std::size_t tags = 0;
  return (put_field<layout.shapes[I]>(out, value.*Member, described::fields[I], tags) && ...) &&
         put_tags<Flexible>(out, value, tags);
}

template <bool Flexible, class Sink, class T>
KWIRE_INLINE constexpr bool put_struct(Sink& out, const T& value) {
  constexpr std::size_t name = replaced_name(info_of<T>);
  if constexpr (Sink::checks && name < info_of<T>.fields.size()) {
    if (!check_topic_is_named<name>(out, value)) return false;
  }
  return put_fields<Flexible>(out, value, members_of<T>{}, indexes_of<T>{});
}

/// Puts a whole message, in the encoding that its version has. Returns the new position.
template <class Sink, class Message>
constexpr auto put_message(decltype(Sink::position) position, encode_context& context,
                           api_version version, const Message& message) {
  constexpr const struct_info& info = info_of<Message>;
  Sink out{position, &context, version.value};
  if constexpr (versions_in(info, false).empty()) {
    put_struct<true>(out, message);
  } else if constexpr (versions_in(info, true).empty()) {
    put_struct<false>(out, message);
  } else if (info.flexible_versions.contains(version)) {
    put_struct<true>(out, message);
  } else {
    put_struct<false>(out, message);
  }
  return out.position;
}

}  // namespace kwire::inline v1::detail
