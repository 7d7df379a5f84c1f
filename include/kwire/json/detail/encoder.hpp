// Encodes parsed JSON by the run-time tables.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/json/values.hpp>
#include <kwire/schema/detail/refusals.hpp>
#include <kwire/schema/detail/wire_appender.hpp>
#include <kwire/schema/to_json.hpp>

namespace KWIRE_NAMESPACE::detail {

inline const field_info* find_json_field(const struct_info& info, std::string_view key) noexcept {
  for (const field_info& field : info.fields) {
    if (field.json_name == key) return &field;
  }
  return nullptr;
}

/// `recordsExpanded` and its like spell out the bytes beside them, and are not read. Gives the
/// field of those bytes, or null for any other key.
inline const field_info* find_expanded_field(const struct_info& info,
                                             std::string_view key) noexcept {
  constexpr std::string_view suffix = "Expanded";
  if (!key.ends_with(suffix)) return nullptr;
  return find_json_field(info, key.substr(0, key.size() - suffix.size()));
}

/// Whether an expansion holds something while `object` has no bytes for it, so that skipping it
/// would lose its contents.
inline bool stands_alone(const nlohmann::json& expansion, const nlohmann::json& object,
                         const field_info& field) {
  if (expansion.empty()) return false;
  const nlohmann::json* value = json_member(object, field.json_name);
  if (value == nullptr) return true;
  const bool holds_bytes = field.type == field_type::bytes || field.type == field_type::records;
  const auto* text = value->get_ptr<const std::string*>();
  return holds_bytes && (text == nullptr || text->empty());
}

inline bool is_default_json(const nlohmann::json& value, const field_info& field);

inline bool is_default_json_struct(const nlohmann::json& value, const struct_info& info) {
  const auto* members = value.get_ptr<const nlohmann::json::object_t*>();
  if (members == nullptr) return false;
  return std::all_of(members->begin(), members->end(), [&](const auto& member) {
    const auto& [key, inner] = member;
    if (key == unknown_tags_json_key) return inner.is_array() && inner.empty();
    if (const field_info* field = find_json_field(info, key)) return is_default_json(inner, *field);
    const field_info* expanded = find_expanded_field(info, key);
    return expanded != nullptr && !stands_alone(inner, value, *expanded);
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
  json_encoder(wire_appender out, api_version version) noexcept : out_(out), version_(version) {}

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
    if (out_.is_flexible) put_tags(tags);
    return keys_used == object.size() ? json_result<>() : check_other_keys(info, object);
  }

 private:
  static json_result<> check_other_keys(const struct_info& info, const json& object) {
    for (const auto& [key, value] : *object.get_ptr<const json::object_t*>()) {
      if (key == unknown_tags_json_key || find_json_field(info, key) != nullptr) continue;
      const field_info* field = find_expanded_field(info, key);
      if (field == nullptr) return json_error(json_mistake("has no such field"), quoted_key(key));
      if (stands_alone(value, object, *field)) {
        return json_error(
            json_mistake("has no bytes, and none are built from").in(field->json_name.data()),
            quoted_key(key));
      }
    }
    return {};
  }

  [[nodiscard]] json_error not_in_this_version() const {
    return field_not_in_version(version_.value);
  }

  json_result<> check_droppable(const struct_info& info, const json& object,
                                const field_info& field, const json& value) const {
    if (is_default_json(value, field)) return {};
    if (!field.ignorable) return not_in_this_version().in(field.json_name.data());
    if (field.replaced_by < 0 || version_.value < field.versions.min || value.is_null()) return {};
    const field_info& id_field = info.fields[static_cast<std::size_t>(field.replaced_by)];
    const json* id = json_member(object, id_field.json_name);
    if (id != nullptr && !is_default_json(*id, id_field)) return {};
    return json_error(topic_id_missing(version_.value).in(field.json_name.data()));
  }

  json_result<> read_unknown_tags(std::vector<unknown_tag>& tags, const struct_info& info,
                                  const json& list) const {
    auto read = read_json_unknown_tags(list);
    if (!read) return read.error();
    tags = std::move(*read);
    if (!out_.is_flexible && !tags.empty()) return not_in_this_version();
    for (const field_info& field : info.fields) {
      const auto is_its_tag = [&](const unknown_tag& each) {
        return std::int64_t{each.tag} == field.tag;
      };
      if (std::any_of(tags.begin(), tags.end(), is_its_tag))
        return json_error(tag_of_member(field.tag));
    }
    return {};
  }

  /// Keeps `tags` ascending.
  json_result<> add_tag(std::vector<unknown_tag>& tags, const field_info& field,
                        const json& value) const {
    byte_buffer data;
    if (auto put =
            json_encoder({.bytes = data, .is_flexible = true}, version_).put_field(field, value);
        !put)
      return put;
    const auto tag = static_cast<std::uint32_t>(field.tag);
    const auto is_higher = [tag](const unknown_tag& other) { return other.tag > tag; };
    tags.insert(std::find_if(tags.begin(), tags.end(), is_higher),
                unknown_tag{tag, {data.begin(), data.end()}});
    return {};
  }

  void put_tags(const std::vector<unknown_tag>& tags) {
    out_.varint(tags.size());
    for (const unknown_tag& each : tags) {
      out_.varint(each.tag);
      out_.varint(each.data.size());
      out_.bytes.append(each.data);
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
      if (has_marker) out_.fixed(struct_marker(true, field.is_tagged()));
      const json_result<> put = put_value(field, value);
      return put ? put : put.error().in(name);
    }

    const auto* elements = value.get_ptr<const json::array_t*>();
    if (elements == nullptr) return json_mistake("must be an array").in(name);
    out_.count(static_cast<std::int64_t>(elements->size()));
    std::int64_t index = 0;
    for (const json& element : *elements) {
      if (auto put = put_value(field, element); !put) return put.error().in(name, index);
      ++index;
    }
    return {};
  }

  json_result<> put_null(const field_info& field) {
    if (!field.nullable_versions.contains(version_))
      return json_error(null_in_version(version_.value));
    out_.null(field);
    return {};
  }

  json_result<> put_value(const field_info& field, const json& value) {
    switch (field.type) {
      case field_type::boolean:
        if (!value.is_boolean()) return json_mistake("must be true or false");
        out_.fixed(static_cast<std::int8_t>(value.get<bool>()));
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
        return put_sized(field.type, read_json_text(value));
      case field_type::structure:
        return put_struct(*field.nested, value);
      default:
        return put_sized(field.type, read_json_bytes(value));
    }
  }

  template <class Integer>
  json_result<> put_number(const json_result<Integer>& number) {
    if (!number) return number.error();
    out_.fixed(*number);
    return {};
  }

  json_result<> put_uuid(const json_result<uuid>& id) {
    if (!id) return id.error();
    out_.fixed(id->high);
    out_.fixed(id->low);
    return {};
  }

  json_result<> put_sized(field_type type, const json_result<byte_buffer>& contents) {
    if (!contents) return contents.error();
    if (type == field_type::string && contents->size() > max_string_size) {
      return json_error(string_too_long(static_cast<std::int64_t>(contents->size())));
    }
    out_.length(type, static_cast<std::int64_t>(contents->size()));
    out_.bytes.append(*contents);
    return {};
  }

  wire_appender out_;
  api_version version_;
};

}  // namespace KWIRE_NAMESPACE::detail
