// `meta.properties`, which ties a log directory to its cluster and its node.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>
#include <kwire/core/uuid.hpp>
#include <kwire/log/detail/java_properties.hpp>
#include <kwire/log/detail/text.hpp>
#include <kwire/schema/json_writer.hpp>

namespace KWIRE_NAMESPACE {

/// One line of a properties file, as UTF-8 and without its escapes.
struct java_property {
  std::string name = {};
  std::string value = {};

  friend bool operator==(const java_property&, const java_property&) = default;
};

/// The contents of `meta.properties`.
struct meta_properties_file {
  std::int32_t version = 1;                 ///< 0 under ZooKeeper, and 1 under KRaft.
  std::optional<std::string> cluster_id{};  ///< Version 1 needs it.
  std::optional<std::int32_t> node_id{};    ///< Version 1 needs it. 0 calls it `broker.id`.
  std::optional<uuid> directory_id{};
  std::vector<std::string> comments = {};  ///< Without their `#`. Java puts the date in one.
  /// The lines as they were read. The writer follows their order, and keeps the values of those
  /// that have no member above.
  std::vector<java_property> lines = {};

  friend bool operator==(const meta_properties_file&, const meta_properties_file&) = default;
};

namespace detail {

/// Which of the two ids counts depends on the version, and that may come later in the file.
struct meta_properties_reader {
  meta_properties_file file{.version = 0};
  result<std::optional<std::int32_t>> broker_id{std::in_place};
  result<std::optional<std::int32_t>> node_id{std::in_place};

  result<> take(const parsed_property& property, const line_reader& lines) {
    const auto& [name, value] = property;
    const std::optional<std::int32_t> number = parse_integer<std::int32_t>(trim(value));
    result<std::optional<std::int32_t>> checked = number;
    if (!number) checked = lines.fault("line {}: expected a number");
    if (name == "version") {
      if (!checked) return checked.error();
      file.version = *number;
      if (*number == 0 || *number == 1) return {};
      return lines.fault("line {}: version {} is unknown", *number, errc::unsupported_version);
    }
    if (name == "node.id") node_id = checked;
    if (name == "broker.id") broker_id = checked;
    if (name == "cluster.id") file.cluster_id = value;
    if (name != "directory.id") return {};
    const result<uuid> id = parse_uuid(trim(value));
    if (!id) return lines.fault("line {}: expected 22 base64 digits");
    file.directory_id = *id;
    return {};
  }
};

inline result<> check_meta_properties(const meta_properties_file& file) {
  if (file.version == 0) return {};
  if (file.version != 1) {
    return error(errc::unsupported_version, "version {} is unknown", file.version);
  }
  if (file.cluster_id && file.node_id) return {};
  return error(errc::bad_value, "version 1 needs it").in(file.node_id ? "cluster.id" : "node.id");
}

/// A null value removes the property.
inline void set_property(std::vector<java_property>& properties, std::string_view name,
                         const std::optional<std::string>& value) {
  const auto has_name = [&](const java_property& property) { return property.name == name; };
  if (!value) return static_cast<void>(std::erase_if(properties, has_name));
  bool is_listed = false;
  for (java_property& property : properties) {
    if (has_name(property)) property.value = *value;
    is_listed = is_listed || has_name(property);
  }
  if (!is_listed) properties.push_back({std::string(name), *value});
}

inline std::vector<java_property> properties_of(const meta_properties_file& file) {
  std::optional<std::string> directory_id;
  std::optional<std::string> node_id;
  if (file.directory_id) directory_id = to_string(*file.directory_id);
  if (file.node_id) node_id = decimal(*file.node_id).text();
  std::vector<java_property> properties = file.lines;
  set_property(properties, "cluster.id", file.cluster_id);
  set_property(properties, "directory.id", directory_id);
  set_property(properties, file.version == 0 ? "broker.id" : "node.id", node_id);
  set_property(properties, "version", std::string(decimal(file.version).text()));
  return properties;
}

}  // namespace detail

/// Reads `meta.properties`, in the whole syntax of Java's properties. A file that names no version
/// has version 0. Fails for a malformed line or id, an unknown version, and version 1 without its
/// cluster id or its node id.
inline result<meta_properties_file> read_meta_properties(any_bytes text) {
  if (const auto readable = detail::refuse_utf16(text); !readable) return readable.error();
  detail::meta_properties_reader reader;
  meta_properties_file& file = reader.file;
  detail::line_reader lines(text);
  while (auto line = detail::next_logical_line(lines, detail::trailing_blanks::kept)) {
    if (line->is_comment) {
      file.comments.push_back(std::move(line->text));
      continue;
    }
    auto property = detail::parse_property(detail::latin1_to_utf8(line->text));
    if (!property) return lines.fault("line {}: a \\u escape is malformed");
    if (const result<> taken = reader.take(*property, lines); !taken) return taken.error();
    file.lines.push_back({std::move(property->name), std::move(property->value)});
  }
  const auto& node_id = file.version == 0 ? reader.broker_id : reader.node_id;
  if (!node_id) return node_id.error();
  file.node_id = *node_id;
  if (const result<> sound = detail::check_meta_properties(file); !sound) {
    return sound.error().at(text.size());
  }
  return std::move(file);
}

/// Writes `meta.properties` to `out`, and returns its size. Fails for an unknown version, version 1
/// without its ids, a comment of several lines, text that is not UTF-8, and an `out` with no room.
template <byte_output Out>
result<std::size_t> write_meta_properties(Out&& out, const meta_properties_file& file) {
  if (const result<> sound = detail::check_meta_properties(file); !sound) return sound.error();
  std::string text;
  for (const std::string& comment : file.comments) {
    if (comment.find_first_of("\r\n") != std::string::npos) {
      return error(errc::bad_value, "each must be one line").in("comments");
    }
    text.append("#").append(comment).append("\n");
  }
  for (const auto& [name, value] : detail::properties_of(file)) {
    if (!is_utf8(name) || !is_utf8(value)) return error(errc::bad_value, "a property is not UTF-8");
    detail::append_property(text, name, value);
  }
  return detail::write_bytes(out, text);
}

}  // namespace KWIRE_NAMESPACE
