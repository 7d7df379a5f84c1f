// Walks a body by its tables, and reads the consumer protocol's expansions back.
#include "wire/body_settler.hpp"

#include <kwire/json/from_json.hpp>

#include "common/member_json.hpp"
#include "wire/big_endian.hpp"
#include "wire/expanded_batches.hpp"
#include "wire/expander.hpp"

namespace kwire::cli {

namespace {

[[noreturn]] void refuse_difference(const std::string& path, const field_info& field) {
  const std::string name(field.json_name);
  throw line_failure(path, "differs from the bytes in " + name + "; remove " + name +
                               " to have them built, or " + name + "Expanded to keep them");
}

std::string left_out(const std::string& path, const field_info& field) {
  return path + ": left out, since it differs from the bytes in " + std::string(field.json_name) +
         "; remove those to have it built";
}

byte_buffer build_member_bytes(const json_object& given, const struct_info& format) {
  given.allow_only({"version", "value", "error"});
  const std::optional<std::int16_t> version = given.integer<std::int16_t>("version");
  const nlohmann::json* value = given.find("value");
  if (!version || value == nullptr || given.find("error") != nullptr) {
    throw line_failure(given.path(), R"(needs "version" and "value", and no "error")");
  }
  byte_buffer bytes;
  bytes.resize(sizeof *version);
  detail::store(bytes.data(), *version);
  value_at(given.path_of("value"), encode_json(bytes, format, *value, api_version{*version}));
  return bytes;
}

/// Both sides are encoded, so that a default may be stated or left out.
bool agrees_with_member_bytes(const nlohmann::json& given, const struct_info& format,
                              bytes_view bytes) {
  const bool has_value = given.contains("value") && !given["value"].is_null();
  if (bytes.size() < 2) return !given.contains("version") && !has_value;
  const auto version = big_endian_at<std::int16_t>(bytes, 0);
  if (!given.contains("version") || given["version"] != version) return false;

  const api_version known{std::min(version, format.versions.max)};
  byte_buffer scratch;
  byte_buffer text;
  json_writer json(text);
  if (!write_json(json, format, member_fields(format, bytes, scratch), known)) return !has_value;
  const auto shown = parse_json(text);
  byte_buffer actual;
  byte_buffer stated;
  return has_value && shown && encode_json(actual, format, *shown, known) &&
         encode_json(stated, format, given["value"], known) && stated.view() == actual.view();
}

nlohmann::json as_base64(bytes_view bytes) {
  byte_buffer quoted;
  json_writer(quoted).bytes(bytes);
  return std::string(quoted.begin() + 1, quoted.end() - 1);
}

}  // namespace

void body_settler::settle(nlohmann::json& body, const std::string& path, const struct_info& info,
                          api_key api, api_version version, const limits& bounds) {
  api_ = api;
  version_ = version;
  bounds_ = bounds;
  settle_struct(body, path, info);
}

void body_settler::settle_struct(nlohmann::json& object, const std::string& path,
                                 const struct_info& info) {
  if (!object.is_object()) return;
  for (const field_info& field : info.fields) {
    settle_expansion(object, path, field);
    const auto found = object.find(field.json_name);
    if (found == object.end()) continue;
    const auto place = [&] { return path + '.' + std::string(field.json_name); };
    if (field.versions.contains(version_)) {
      if (field.nested != nullptr) settle_nested(*found, place(), field);
    } else if (field.ignorable && !detail::is_default_json(*found, field)) {
      note_once(field, place() + ": left out, since version " + std::to_string(version_.value) +
                           " has no such field");
    }
  }
}

void body_settler::settle_nested(nlohmann::json& value, const std::string& path,
                                 const field_info& field) {
  if (!value.is_array()) return settle_struct(value, path, *field.nested);
  for (std::size_t i = 0; i < value.size(); ++i) {
    settle_struct(value[i], path + '[' + std::to_string(i) + ']', *field.nested);
  }
}

void body_settler::settle_expansion(nlohmann::json& object, const std::string& path,
                                    const field_info& field) {
  const std::string name(field.json_name);
  const std::string key = name + "Expanded";
  const auto expansion = object.find(key);
  if (expansion == object.end() || expansion->is_null()) return;

  const json_object parent(object, path);
  const std::string place = parent.path_of(key.c_str());
  const struct_info* format = consumer_format(api_, field);
  if (format == nullptr && field.type != field_type::records) {
    throw line_failure(place, name + " holds no other format");
  }
  const std::optional<byte_buffer> bytes = parent.bytes(name.c_str());
  if (!bytes) {
    const byte_buffer built = format != nullptr
                                  ? build_member_bytes({*expansion, place}, *format)
                                  : expanded_batches(parent, key.c_str(), codecs_).build();
    object[name] = as_base64(built);
  } else if (format == nullptr) {
    check_batches(parent, key, field, *bytes);
  } else if (!agrees_with_member_bytes(*expansion, *format, *bytes)) {
    // With no CRC, nothing shows which of the two was edited.
    note_once(field, left_out(place, field));
  }
  object.erase(key);
}

void body_settler::check_batches(const json_object& parent, const std::string& key,
                                 const field_info& field, bytes_view bytes) {
  const expanded_batches batches(parent, key.c_str(), codecs_);
  if (!batches.find_difference(bytes, bounds_)) return;
  if (const auto edited = batches.find_edit(bytes, bounds_)) refuse_difference(*edited, field);
  note_once(field, left_out(parent.path_of(key.c_str()), field));
}

void body_settler::note_once(const field_info& field, const std::string& text) {
  if (noted_.insert(&field).second) note_(text);
}

}  // namespace kwire::cli
