// APIs as the command line and JSON name them, and their tables.
#pragma once

#include <optional>
#include <string_view>

#include <kwire/messages/api_key.hpp>
#include <kwire/schema/field_info.hpp>

namespace kwire::cli {

enum class direction { request, response };

/// Also the key of the body in a line of JSON.
constexpr const char* name_of(direction way) {
  return way == direction::request ? "request" : "response";
}

/// Null if this release does not know the API at that version.
const struct_info* find_body(api_key key, api_version version, direction way);

/// One sentence, for a known API.
std::string_view description_of(api_key key);

/// Names match in any case, with or without `_` and `-`: `ListOffsets`, `LIST_OFFSETS`.
bool names_match(std::string_view left, std::string_view right);

std::optional<std::int16_t> parse_int16(std::string_view text);

/// A known name, or any number.
std::optional<api_key> parse_api(std::string_view text);

struct api_choice {
  api_key key;
  std::optional<api_version> version;
};

/// `API` or `API:VERSION`. Throws `usage_failure`.
api_choice parse_api_choice(std::string_view text);

}  // namespace kwire::cli
