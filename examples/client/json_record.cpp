#include "json_record.hpp"

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

#include <kwire/json/parse.hpp>
#include <kwire/json/values.hpp>

namespace client {
namespace {

using nlohmann::json;

/// One object of the line. What it reads lasts as long as `kept`.
struct json_members {
  const json& object;
  std::string path;
  std::deque<kwire::byte_buffer>& kept;

  [[noreturn]] void refuse(const char* name, const std::string& why) const {
    throw std::invalid_argument(path + name + ": " + why);
  }

  [[nodiscard]] const json& required(const char* name) const {
    if (!object.contains(name)) refuse(name, "is missing");
    return object[name];
  }

  [[nodiscard]] kwire::bytes_view keep(const char* name,
                                       kwire::json_result<kwire::byte_buffer> read) const {
    if (!read) refuse(name, read.error().message());
    return kept.emplace_back(std::move(*read)).view();
  }

  [[nodiscard]] kwire::nullable<kwire::bytes_view> bytes(const char* name) const {
    if (required(name).is_null()) return kwire::null;
    return keep(name, kwire::read_json_bytes(object[name]));
  }
};

kwire::record_header_view read_header(const json_members& header) {
  // A key that is not UTF-8 has its exact bytes beside it.
  if (header.object.contains("keyBytes")) {
    return {header.keep("keyBytes", kwire::read_json_bytes(header.object["keyBytes"])),
            header.bytes("value")};
  }
  return {header.keep("key", kwire::read_json_text(header.required("key"))), header.bytes("value")};
}

}  // namespace

std::optional<kwire::record_view> json_record_reader::read(std::string_view line) {
  if (line.find_first_not_of(" \t\r") == std::string_view::npos) return std::nullopt;
  const auto parsed = kwire::parse_json(line);
  if (!parsed) throw std::invalid_argument(parsed.error().message());
  const json& object = *parsed;
  if (!object.is_object()) throw std::invalid_argument("the line is not a JSON object");
  if (object.contains("type") && object["type"] != "record") return std::nullopt;

  bytes_.clear();
  headers_.clear();
  const json_members members{object, "", bytes_};
  // A tombstone has to say null, so that a misspelt `value` deletes nothing.
  kwire::record_view record{.value = members.bytes("value")};
  if (object.contains("key")) record.key = members.bytes("key");
  if (object.contains("timestamp")) {
    const auto time = kwire::read_json_integer<std::int64_t>(object["timestamp"]);
    if (!time) members.refuse("timestamp", time.error().message());
    record.timestamp = *time;
  }
  if (!object.contains("headers")) return record;
  if (!object["headers"].is_array()) members.refuse("headers", "must be an array");
  for (const json& header : object["headers"]) {
    const std::string path = "headers[" + std::to_string(headers_.size()) + "].";
    headers_.push_back(read_header({header, path, bytes_}));
  }
  record.headers = headers_;
  return record;
}

}  // namespace client
