// JSON to messages. One copy of the code serves them all. Link kwire::json.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/json/parse.hpp>
#include <kwire/json/values.hpp>
#include <kwire/schema/to_json.hpp>

namespace kwire::inline v1 {

namespace detail {

inline const field_info* find_json_field(const struct_info& info, std::string_view key) noexcept {
  for (const field_info& field : info.fields) {
    if (field.json_name == key) return &field;
  }
  return nullptr;
}

/// `recordsExpanded` and its like spell out the bytes beside them, and are not read.
inline bool is_expansion(const struct_info& info, std::string_view key) noexcept {
  constexpr std::string_view suffix = "Expanded";
  if (!key.ends_with(suffix)) return false;
  return find_json_field(info, key.substr(0, key.size() - suffix.size())) != nullptr;
}

inline bool is_default_json(const nlohmann::json& value, const field_info& field);

inline bool is_default_json_struct(const nlohmann::json& value, const struct_info& info) {
  const auto* members = value.get_ptr<const nlohmann::json::object_t*>();
  if (members == nullptr) return false;
  return std::all_of(members->begin(), members->end(), [&](const auto& member) {
    const auto& [key, inner] = member;
    if (key == unknown_tags_json_key) return inner.is_array() && inner.empty();
    const field_info* field = find_json_field(info, key);
    return field != nullptr ? is_default_json(inner, *field) : is_expansion(info, key);
  });
}

/// A value of the wrong type is not the default, so it goes on to be refused.
inline bool is_default_json(const nlohmann::json& value, const field_info& field) {
  if (value.is_null() || field.null_by_default) return value.is_null() && field.null_by_default;
  if (field.is_array) return value.is_array() && value.empty();
  switch (field.type) {
    case field_type::boolean:
      return value.is_boolean() && value.get<bool>() == (field.default_value != 0);
    case field_type::float64:
      return value.is_number() && value.get<double>() == static_cast<double>(field.default_value);
    case field_type::uuid:
      return read_json_uuid(value).value_or({1, 1}).is_zero();
    case field_type::string:
    case field_type::bytes:
    case field_type::records: {
      const auto contents =
          field.type == field_type::string ? read_json_text(value) : read_json_bytes(value);
      return contents && contents->empty();
    }
    case field_type::structure:
      return is_default_json_struct(value, *field.nested);
    default: {
      const auto number = read_json_integer<std::int64_t>(value);
      return number && *number == field.default_value;
    }
  }
}

inline nlohmann::json default_json(const field_info& field) {
  using kind = nlohmann::json::value_t;
  if (field.null_by_default) return nullptr;
  if (field.is_array) return kind::array;
  if (field.type == field_type::structure) return kind::object;
  if (field.type == field_type::boolean) return field.default_value != 0;
  if (field.type == field_type::uuid) return to_string(uuid{});
  if (fixed_size(field.type) == 0) return kind::string;
  return field.default_value;
}

/// Appends what Kafka would write. It recurses as deep as the schema, however deep the JSON is.
class json_encoder {
  using json = nlohmann::json;

 public:
  json_encoder(byte_buffer& out, api_version version, bool flexible) noexcept
      : out_(out), version_(version), flexible_(flexible) {}

  json_result<> put_struct(const struct_info& info, const json& object) {
    if (!object.is_object()) return json_mistake("must be an object");
    std::vector<unknown_tag> tags;
    std::size_t keys_used = 0;
    if (const json* list = json_member(object, unknown_tags_json_key)) {
      ++keys_used;
      if (auto read = read_unknown_tags(tags, info, *list); !read)
        return read.error().in(unknown_tags_json_key.data());
    }
    for (const field_info& field : info.fields) {
      const json* value = json_member(object, field.json_name);
      keys_used += value != nullptr ? 1 : 0;
      json_result<> outcome;
      if (!field.versions.contains(version_)) {
        if (value != nullptr) outcome = check_droppable(info, object, field, *value);
      } else if (!field.is_tagged()) {
        outcome =
            value != nullptr ? put_field(field, *value) : put_field(field, default_json(field));
      } else if (value != nullptr && !is_default_json(*value, field)) {
        outcome = add_tag(tags, field, *value);
      }
      if (!outcome) return outcome;
    }
    if (flexible_) put_tags(tags);
    return keys_used == object.size() ? json_result<>() : check_other_keys(info, object);
  }

 private:
  static json_result<> check_other_keys(const struct_info& info, const json& object) {
    for (const auto& [key, value] : *object.get_ptr<const json::object_t*>()) {
      if (key == unknown_tags_json_key || find_json_field(info, key) != nullptr) continue;
      if (!is_expansion(info, key))
        return json_error(json_mistake("has no such field"), quoted_key(key));
    }
    return {};
  }

  [[nodiscard]] json_error not_in_this_version() const {
    return error(errc::not_in_version, "is set, but version {} cannot carry it", version_.value);
  }

  json_result<> check_droppable(const struct_info& info, const json& object,
                                const field_info& field, const json& value) const {
    if (is_default_json(value, field)) return {};
    if (!field.ignorable) return not_in_this_version().in(field.json_name.data());
    if (field.replaced_by < 0 || version_.value < field.versions.min || value.is_null()) return {};
    const field_info& id_field = info.fields[static_cast<std::size_t>(field.replaced_by)];
    const json* id = json_member(object, id_field.json_name);
    if (id != nullptr && !is_default_json(*id, id_field)) return {};
    return json_error(error(errc::not_in_version,
                            "version {} names topics by id, and the id is zero", version_.value)
                          .in(field.json_name.data()));
  }

  json_result<> read_unknown_tags(std::vector<unknown_tag>& tags, const struct_info& info,
                                  const json& list) const {
    auto read = read_json_unknown_tags(list);
    if (!read) return read.error();
    tags = std::move(*read);
    if (!flexible_ && !tags.empty()) return not_in_this_version();
    for (const field_info& field : info.fields) {
      const auto is_its_tag = [&](const unknown_tag& each) {
        return std::int64_t{each.tag} == field.tag;
      };
      if (std::any_of(tags.begin(), tags.end(), is_its_tag))
        return json_error(error(errc::bad_tag, "tag {} belongs to a member of its own", field.tag));
    }
    return {};
  }

  /// Keeps `tags` ascending.
  json_result<> add_tag(std::vector<unknown_tag>& tags, const field_info& field,
                        const json& value) const {
    byte_buffer data;
    if (auto put = json_encoder(data, version_, true).put_field(field, value); !put) return put;
    const auto tag = static_cast<std::uint32_t>(field.tag);
    const auto is_higher = [tag](const unknown_tag& other) { return other.tag > tag; };
    tags.insert(std::find_if(tags.begin(), tags.end(), is_higher),
                unknown_tag{tag, {data.begin(), data.end()}});
    return {};
  }

  void put_tags(const std::vector<unknown_tag>& tags) {
    put_varint(tags.size());
    for (const unknown_tag& each : tags) {
      put_varint(each.tag);
      put_varint(each.data.size());
      out_.append(each.data);
    }
  }

  json_result<> put_field(const field_info& field, const json& value) {
    const char* name = field.json_name.data();
    if (value.is_null()) {
      const json_result<> put = put_null(field);
      return put ? put : put.error().in(name);
    }
    if (!field.is_array) {
      const bool has_marker =
          field.type == field_type::structure && field.nullable_versions.contains(version_);
      if (has_marker) put_fixed(std::int8_t{1});
      const json_result<> put = put_value(field, value);
      return put ? put : put.error().in(name);
    }

    const auto* elements = value.get_ptr<const json::array_t*>();
    if (elements == nullptr) return json_mistake("must be an array").in(name);
    put_length(static_cast<std::int64_t>(elements->size()), false);
    std::int64_t index = 0;
    for (const json& element : *elements) {
      if (auto put = put_value(field, element); !put) return put.error().in(name, index);
      ++index;
    }
    return {};
  }

  json_result<> put_null(const field_info& field) {
    if (!field.nullable_versions.contains(version_)) {
      return json_error(
          error(errc::unexpected_null, "cannot be null in version {}", version_.value));
    }
    if (!field.is_array && field.type == field_type::structure) {
      put_fixed(static_cast<std::int8_t>(field.is_tagged() ? 0 : -1));
    } else {
      put_length(-1, !field.is_array && field.type == field_type::string);
    }
    return {};
  }

  json_result<> put_value(const field_info& field, const json& value) {
    switch (field.type) {
      case field_type::boolean:
        if (!value.is_boolean()) return json_mistake("must be true or false");
        put_fixed(static_cast<std::int8_t>(value.get<bool>()));
        return {};
      case field_type::int8:
        return put_number(read_json_integer<std::int8_t>(value));
      case field_type::int16:
        return put_number(read_json_integer<std::int16_t>(value));
      case field_type::uint16:
        return put_number(read_json_integer<std::uint16_t>(value));
      case field_type::int32:
        return put_number(read_json_integer<std::int32_t>(value));
      case field_type::uint32:
        return put_number(read_json_integer<std::uint32_t>(value));
      case field_type::int64:
        return put_number(read_json_integer<std::int64_t>(value));
      case field_type::float64:
        return put_number(read_json_double_bits(value));
      case field_type::uuid:
        return put_uuid(read_json_uuid(value));
      case field_type::string:
        return put_sized(read_json_text(value), true);
      case field_type::structure:
        return put_struct(*field.nested, value);
      default:
        return put_sized(read_json_bytes(value), false);
    }
  }

  template <class Integer>
  json_result<> put_number(const json_result<Integer>& number) {
    if (!number) return number.error();
    put_fixed(*number);
    return {};
  }

  json_result<> put_uuid(const json_result<uuid>& id) {
    if (!id) return id.error();
    put_fixed(id->high);
    put_fixed(id->low);
    return {};
  }

  json_result<> put_sized(const json_result<byte_buffer>& contents, bool is_string) {
    if (!contents) return contents.error();
    if (is_string && contents->size() > max_string_size) {
      return json_error(error(errc::bad_length, "a string of {} bytes is over the limit of {}",
                              contents->size(), max_string_size));
    }
    put_length(static_cast<std::int64_t>(contents->size()), is_string);
    out_.append(*contents);
    return {};
  }

  /// A length that does not fit makes the whole message too long, which the caller checks.
  void put_length(std::int64_t length, bool is_string) {
    if (flexible_) return put_varint(static_cast<std::size_t>(length + 1));
    if (is_string) return put_fixed(static_cast<std::int16_t>(length));
    put_fixed(static_cast<std::int32_t>(length));
  }

  void put_varint(std::size_t number) {
    char bytes[max_varint_size<std::uint32_t>];
    const char* end = store_varint(bytes, static_cast<std::uint32_t>(number));
    out_.append({bytes, static_cast<std::size_t>(end - bytes)});
  }

  template <class Integer>
  void put_fixed(Integer number) {
    store(*claim(out_, sizeof number), number);
  }

  byte_buffer& out_;
  api_version version_;
  bool flexible_;
};

}  // namespace detail

/// Appends the message that `object` describes, and returns its size. A field that is left out has
/// its default, and a key that is no field is an error. After a failure, `out` is unchanged.
inline json_result<std::size_t> encode_json(byte_buffer& out, const struct_info& info,
                                            const nlohmann::json& object, api_version version) {
  if (!info.versions.contains(version)) return json_error(detail::unknown_version(info, version));
  const std::size_t start = out.size();
  detail::json_encoder encoder(out, version, info.flexible_versions.contains(version));
  const json_result<> put = encoder.put_struct(info, object);
  const std::size_t size = out.size() - start;
  if (put && size <= INT32_MAX) return size;
  out.resize(start);
  if (!put) return put.error();
  return json_error(
      error(errc::limit_exceeded, "a message must be under 2 GiB, but this has {} bytes", size));
}

/// Reads what `to_json` or Kafka's converters write. A view would have nothing to borrow from.
template <message_struct Message>
  requires(!detail::borrowing_form<form_of<Message>>)
json_result<Message> from_json(any_bytes text, api_version version,
                               const json_limits& bounds = {}) {
  const auto object = parse_json(text, bounds);
  if (!object) return object.error();
  byte_buffer encoded;
  if (auto size = encode_json(encoded, info_of<Message>, *object, version); !size)
    return size.error();
  auto message = decode<Message>(encoded, version, {.max_message_memory = bounds.max_memory});
  if (!message) return json_error(message.error());
  return std::move(*message);
}

}  // namespace kwire::inline v1
