// Messages as JSON, in the shape of Kafka's converters. One copy of the code serves them all.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/core/nullable.hpp>
#include <kwire/schema/detail/cursor.hpp>
#include <kwire/schema/detail/wire_walker.hpp>
#include <kwire/schema/encode.hpp>
#include <kwire/schema/json_writer.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

inline constexpr std::string_view unknown_tags_json_key = "_unknownTaggedFields";

struct no_annotations {
  void operator()(const field_info& /*field*/, nullable<bytes_view> /*contents*/) const noexcept {}
};

inline void write_unknown_tag(json_writer& json, const raw_tag& unknown) {
  json.begin_object();
  json.key("tag").integer(unknown.tag);
  json.key("data").bytes(unknown.data);
  json.end_object();
}

/// Prints bytes that have been checked. It follows the schema's order, in which a tagged field may
/// stand anywhere, so it cannot be a listener of the walker, which follows the wire's.
template <class Annotate>
class json_printer {
 public:
  json_printer(json_writer& json, std::string_view bytes, const struct_info& message,
               api_version version, Annotate& annotate) noexcept
      : json_(json),
        in_{bytes.data(), bytes.data() + bytes.size(), nullptr, version.value},
        version_(version),
        flexible_(message.flexible_versions.contains(version)),
        annotate_(annotate) {}

  void print_struct(const struct_info& info) {
    json_.begin_object();
    const char* tags = nullptr;
    std::uint32_t known_tags = 0;
    for (std::size_t i = 0; i < info.fields.size(); ++i) {
      const field_info& field = info.fields[i];
      if (!field.versions.contains(version_)) continue;
      if (!field.is_tagged()) {
        print_member(field);
      } else if (flexible_) {
        if (tags == nullptr) tags = position_after(info.fields.subspan(i));
        known_tags |= std::uint32_t{1} << field.tag;
        print_tagged(field, tags);
      }
    }
    if (flexible_) print_unknown_tags(known_tags);
    json_.end_object();
  }

 private:
  [[nodiscard]] const char* position_after(std::span<const field_info> fields) const {
    wire_listener nobody;
    wire_walker<> walker({in_.at, static_cast<std::size_t>(in_.end - in_.at)}, version_, flexible_,
                         nobody);
    walker.walk_untagged(fields);
    return in_.at + walker.position();
  }

  void print_tagged(const field_info& field, const char* tags) {
    const char* value = find_tag(tags, field.tag);
    if (value == nullptr) return;
    const char* resume = std::exchange(in_.at, value);
    print_member(field);
    in_.at = resume;
  }

  void print_unknown_tags(std::uint32_t known_tags) {
    auto [next, count] = find_unknown_tags(in_.at, known_tags);
    in_.at = end_of_tags(in_.at);
    if (count == 0) return;
    json_.key(unknown_tags_json_key).begin_array();
    for (; count > 0; --count) write_unknown_tag(json_, take_unknown_tag(next, known_tags));
    json_.end_array();
  }

  void print_member(const field_info& field) {
    json_.key(field.json_name);
    nullable<bytes_view> contents;
    if (field.is_array) {
      print_array(field);
    } else if (is_null_struct(field)) {
      json_.null();
    } else {
      contents = print_value(field);
    }
    annotate_(field, contents);
  }

  void print_array(const field_info& field) {
    std::int64_t left = take_length(in_, count_form(flexible_));
    if (left < 0) return json_.null();
    json_.begin_array();
    for (; left > 0; --left) print_value(field);
    json_.end_array();
  }

  nullable<bytes_view> print_value(const field_info& field) {
    if (field.type == field_type::structure) {
      print_struct(*field.nested);
    } else if (fixed_size(field.type) != 0) {
      print_fixed(field.type);
    } else {
      return print_sized(field.type);
    }
    return null;
  }

  nullable<bytes_view> print_sized(field_type type) {
    const std::int64_t length = take_length(in_, length_form_of(type, flexible_));
    if (length < 0) {
      json_.null();
      return null;
    }
    const bytes_view contents(in_.at, static_cast<std::size_t>(length));
    in_.at += contents.size();
    if (type == field_type::string) {
      json_.text(contents);
    } else {
      json_.bytes(contents);
    }
    return contents;
  }

  void print_fixed(field_type type) {
    switch (type) {
      case field_type::boolean:
        return json_.boolean(in_.take<std::int8_t>() != 0);
      case field_type::int8:
        return json_.integer(in_.take<std::int8_t>());
      case field_type::int16:
        return json_.integer(in_.take<std::int16_t>());
      case field_type::uint16:
        return json_.integer(in_.take<std::uint16_t>());
      case field_type::int32:
        return json_.integer(in_.take<std::int32_t>());
      case field_type::uint32:
        return json_.integer(in_.take<std::uint32_t>());
      case field_type::int64:
        return json_.integer(in_.take<std::int64_t>());
      case field_type::float64:
        return json_.number(std::bit_cast<double>(in_.take<std::uint64_t>()));
      default:
        return json_.id(uuid{in_.take<std::int64_t>(), in_.take<std::int64_t>()});
    }
  }

  bool is_null_struct(const field_info& field) noexcept {
    if (field.type != field_type::structure) return false;
    const bool has_marker = field.nullable_versions.contains(version_);
    return has_marker && !take_struct_marker(in_, field.is_tagged());
  }

  json_writer& json_;
  cursor<false> in_;
  api_version version_;
  bool flexible_;
  Annotate& annotate_;
};

}  // namespace detail

/// Checks a message whose type is known only at run time, and returns how many bytes it takes. Bad
/// bytes give an error with their field and offset, and an unknown version
/// errc::unsupported_version.
constexpr result<std::size_t> check_encoded(const struct_info& info, any_bytes bytes,
                                            api_version version) {
  if (!info.versions.contains(version)) return detail::unknown_version(info, version);
  detail::wire_listener nobody;
  detail::wire_walker<> walker(bytes, version, info.flexible_versions.contains(version), nobody);
  if (!walker.walk_struct(info)) return walker.failure();
  return walker.position();
}

/// Writes the message that `bytes` start with as one object, and returns how many bytes it takes.
/// If it is malformed, it returns the error and writes nothing. `annotate(field, contents)` is
/// called after each member and may add members of its own; `contents` are those of a string, bytes
/// or records, or null.
template <class Annotate = detail::no_annotations>
result<std::size_t> write_json(json_writer& json, const struct_info& info, any_bytes bytes,
                               api_version version, Annotate annotate = {}) {
  const result<std::size_t> size = check_encoded(info, bytes, version);
  if (size) detail::json_printer(json, bytes, info, version, annotate).print_struct(info);
  return size;
}

/// Writes the tags of a header as a JSON array, in the shape that those of a message have.
inline void write_json(json_writer& json, const array_view<unknown_tag_view>& tags) {
  json.begin_array();
  for (const unknown_tag_view each : tags) detail::write_unknown_tag(json, {each.tag, each.data});
  json.end_array();
}

/// A message as one line of JSON, with the fields of `version`. It fails where `encode` would.
/// Unlike `to_string`, it does not mask credentials.
template <message_struct Message>
result<std::string> to_json(const Message& message, api_version version) {
  byte_buffer encoded;
  if (const auto size = encode(encoded, message, version); !size) return size.error();
  byte_buffer text;
  json_writer json(text);
  const auto written = write_json(json, info_of<Message>, encoded, version);
  if (!written) return written.error();
  return std::string(text.view());
}

}  // namespace KWIRE_NAMESPACE
