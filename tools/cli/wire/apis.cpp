// Looks APIs up in the tables of every message.
#include "wire/apis.hpp"

#include <cctype>
#include <charconv>
#include <string>

#include <kwire/messages/all.hpp>
#include <kwire/protocol/header.hpp>

#include "common/failure.hpp"

namespace kwire::cli {

namespace {

std::string folded_name(std::string_view name) {
  std::string folded;
  for (const char symbol : name) {
    if (symbol != '_' && symbol != '-')
      folded += static_cast<char>(std::tolower(static_cast<unsigned char>(symbol)));
  }
  return folded;
}

}  // namespace

const struct_info* find_body(api_key key, api_version version, direction way) {
  if (!is_known(key, version)) return nullptr;
  const api_schema& schema = api_schemas[static_cast<std::size_t>(key)];
  return way == direction::request ? &schema.request : &schema.response;
}

std::string_view description_of(api_key key) {
  return api_schemas[static_cast<std::size_t>(key)].description;
}

bool names_match(std::string_view left, std::string_view right) {
  return folded_name(left) == folded_name(right);
}

std::optional<std::int16_t> parse_int16(std::string_view text) {
  std::int16_t number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<api_key> parse_api(std::string_view text) {
  if (const api_info* api = find_api(text)) return api->key;
  if (const auto number = parse_int16(text)) return api_key{*number};
  for (const api_info& api : known_apis) {
    if (names_match(api.name, text)) return api.key;
  }
  return std::nullopt;
}

api_choice parse_api_choice(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::string api(text.substr(0, colon));
  const std::optional<api_key> key = parse_api(api);
  if (!key) throw usage_failure("no API is named \"" + api + "\"; kwire describe lists them");
  if (colon == std::string_view::npos) return {*key, std::nullopt};

  const std::string_view version = text.substr(colon + 1);
  const auto number = parse_int16(version.substr(version.starts_with('v') ? 1 : 0));
  if (!number || *number < 0)
    throw usage_failure("\"" + std::string(version) + "\" is not a version");
  return {*key, api_version{*number}};
}

}  // namespace kwire::cli
