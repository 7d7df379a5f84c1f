// kwire describe: APIs and error codes, from the library's tables.
#include <algorithm>
#include <string>
#include <string_view>

#include <kwire/messages/error_code.hpp>
#include <kwire/schema/json_writer.hpp>

#include "commands.hpp"
#include "wire/apis.hpp"
#include "wire/field_notes.hpp"

namespace kwire::cli {

namespace {

/// As in Kafka's schemas: `3`, `3-5`, `3+` if it reaches the newest version, or `none`.
std::string range_text(version_range range, std::int16_t newest = INT16_MAX) {
  if (range.empty()) return "none";
  const std::string first = std::to_string(range.min);
  if (range.max >= newest) return first + "+";
  return range.min == range.max ? first : first + "-" + std::to_string(range.max);
}

std::string type_text(const field_info& field) {
  constexpr const char* names[] = {"bool",  "int8",    "int16", "uint16", "int32", "uint32",
                                   "int64", "float64", "uuid",  "string", "bytes", "records"};
  const std::string element(field.type == field_type::structure
                                ? field.nested->name
                                : names[static_cast<std::size_t>(field.type)]);
  return field.is_array ? "[]" + element : element;
}

/// Empty for zero, false and empty.
std::string default_text(const field_info& field) {
  if (field.null_by_default) return "null";
  if (field.default_value == 0) return "";
  return field.type == field_type::boolean ? "true" : std::to_string(field.default_value);
}

std::string column(std::string text, std::size_t width) {
  text.resize(std::max(width, text.size() + 1), ' ');
  return text;
}

/// What the field at `path` means. Empty if its name says it all.
std::string_view note_on(std::string_view path) {
  for (const field_note& note : field_notes) {
    if (note.path == path) return note.text;
  }
  return {};
}

std::string path_to(const field_info& field, std::string_view parent) {
  return std::string(parent) + '.' + std::string(field.name);
}

class describer {
 public:
  describer(output& out, bool as_json) : out_(out), as_json_(as_json) {}

  void error_code_line(const error_code_info& known) {
    const auto code = static_cast<std::int16_t>(known.code);
    if (!as_json_) {
      return line(column(std::to_string(code), 5) + column(std::string(known.name), 42) +
                  (known.retriable ? "retriable" : "not retriable"));
    }
    json_writer json(out_.buffer());
    json.begin_object();
    json.key("errorCode").integer(code);
    json.key("name").text(known.name);
    json.key("retriable").boolean(known.retriable);
    json.end_object();
    out_.end_line();
  }

  void api_line(const api_info& api) {
    if (as_json_) return api_json(api, no_versions);
    line(column(key_text(api), 4) + column(std::string(api.name), 39) +
         column(range_text(api.versions), 6) + std::string(description_of(api.key)));
  }

  /// With the fields that any of `shown` has.
  void api_in_full(const api_info& api, version_range shown) {
    if (as_json_) return api_json(api, shown);
    line(std::string(api.name) + " (key " + key_text(api) +
         "): " + std::string(description_of(api.key)));
    line("Versions " + range_text(api.versions) + "; flexible " +
         range_text(api.flexible_versions) +
         (api.last_version_is_unstable ? "; the last is unstable" : ""));
    for (const direction way : {direction::request, direction::response}) {
      const struct_info& body = *find_body(api.key, api_version{shown.min}, way);
      line("");
      line(std::string(body.name));
      field_lines(body, body.name, shown, "  ");
    }
  }

 private:
  static std::string key_text(const api_info& api) {
    return std::to_string(static_cast<int>(api.key));
  }

  void line(std::string text) {
    text.erase(text.find_last_not_of(' ') + 1);
    out_.write(text);
    out_.end_line();
  }

  /// Breaks `text` between words. Each line starts with `#`, which sets it apart from the fields.
  void note_lines(std::string_view text, const std::string& indent) {
    constexpr std::size_t screen_width = 100;
    const std::string start = indent + "# ";
    const std::size_t room = screen_width - start.size();
    while (!text.empty()) {
      const std::size_t end = text.size() <= room ? std::string_view::npos : text.rfind(' ', room);
      line(start + std::string(text.substr(0, end)));
      if (end == std::string_view::npos) return;
      text.remove_prefix(end + 1);
    }
  }

  void field_lines(const struct_info& info, std::string_view parent, version_range shown,
                   const std::string& indent) {
    const std::int16_t newest = info.versions.max;
    for (const field_info& field : info.fields) {
      const version_range present = intersect(field.versions, shown);
      if (present.empty()) continue;
      std::string notes;
      if (!intersect(field.nullable_versions, present).empty())
        notes += ", nullable " + range_text(field.nullable_versions, newest);
      if (field.is_tagged()) notes += ", tag " + std::to_string(field.tag);
      if (const auto usual = default_text(field); !usual.empty()) notes += ", default " + usual;
      if (field.ignorable) notes += ", ignorable";
      line(column(indent + std::string(field.json_name), 36) + column(type_text(field), 30) +
           column(range_text(field.versions, newest), 6) + notes.erase(0, 2));
      const std::string path = path_to(field, parent);
      note_lines(note_on(path), indent + "    ");
      if (field.nested != nullptr) field_lines(*field.nested, path, present, indent + "  ");
    }
  }

  void api_json(const api_info& api, version_range shown) {
    json_writer json(out_.buffer());
    json.begin_object();
    json.key("api").text(api.name);
    json.key("apiKey").integer(static_cast<std::int16_t>(api.key));
    json.key("minVersion").integer(api.versions.min);
    json.key("maxVersion").integer(api.versions.max);
    json.key("flexibleVersions").text(range_text(api.flexible_versions));
    json.key("description").text(description_of(api.key));
    for (const direction way : {direction::request, direction::response}) {
      if (shown.empty()) break;
      const struct_info& body = *find_body(api.key, api_version{shown.min}, way);
      fields_json(json.key(name_of(way)), body, body.name, shown);
    }
    json.end_object();
    out_.end_line();
  }

  static void fields_json(json_writer& json, const struct_info& info, std::string_view parent,
                          version_range shown) {
    json.begin_array();
    for (const field_info& field : info.fields) {
      const version_range present = intersect(field.versions, shown);
      if (present.empty()) continue;
      json.begin_object();
      json.key("name").text(field.json_name);
      json.key("type").text(type_text(field));
      json.key("versions").text(range_text(field.versions, info.versions.max));
      json.key("nullableVersions").text(range_text(field.nullable_versions, info.versions.max));
      if (field.is_tagged()) json.key("tag").integer(field.tag);
      if (const auto usual = default_text(field); !usual.empty()) json.key("default").text(usual);
      json.key("ignorable").boolean(field.ignorable);
      const std::string path = path_to(field, parent);
      if (const auto note = note_on(path); !note.empty()) json.key("description").text(note);
      if (field.nested != nullptr) fields_json(json.key("fields"), *field.nested, path, present);
      json.end_object();
    }
    json.end_array();
  }

  output& out_;
  bool as_json_;
};

const error_code_info* find_named_error(const describe_options& options) {
  const auto number = parse_int16(options.subject);
  if (number) return options.is_error ? find_error_code(error_code{*number}) : nullptr;
  for (const error_code_info& known : known_error_codes) {
    if (names_match(known.name, options.subject)) return &known;
  }
  return nullptr;
}

}  // namespace

void run_describe(const describe_options& options, console& screen) {
  describer print(screen.out, options.as_json);
  if (options.subject.empty() && options.is_error) {
    for (const error_code_info& known : known_error_codes) print.error_code_line(known);
    return;
  }
  if (options.subject.empty()) {
    for (const api_info& api : known_apis) print.api_line(api);
    return;
  }
  if (const error_code_info* known = find_named_error(options))
    return print.error_code_line(*known);
  if (options.is_error)
    throw usage_failure("no error \"" + options.subject + "\"; kwire describe --error lists them");

  const auto [key, version] = parse_api_choice(options.subject);
  const api_info* api = find_api(key);
  if (api == nullptr)
    throw usage_failure("no API has the key " + to_string(key) +
                        "; for an error code, add --error");
  if (version && !api->versions.contains(*version))
    throw usage_failure(to_string(key) + " has versions " + range_text(api->versions));
  print.api_in_full(*api, version ? version_range{version->value, version->value} : api->versions);
}

}  // namespace kwire::cli
