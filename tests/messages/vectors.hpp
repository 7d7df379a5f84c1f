// What Kafka said about each message, as read from the files that README.md describes.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/schema/api_version.hpp>

namespace kwire::test {

struct kafka_api {
  std::int16_t key = 0;
  std::string name;
  version_range versions;
  std::string request_headers;  ///< A digit for each version.
  std::string response_headers;
};

struct kafka_error {
  std::int16_t code = 0;
  std::string name;
  bool retriable = false;
};

/// One value of a message.
struct kafka_case {
  std::string where;  ///< For failure messages: file, line, message and version.
  api_version version;
  std::string digest;
  std::vector<std::string> conversions;  ///< The outcome of encoding it in each version.
  std::string bytes;
};

using field_paths = std::set<std::string, std::less<>>;

struct kafka_message {
  std::string name;
  version_range versions;
  field_paths fields;
  kafka_case untouched;  ///< Default-constructed, so without a version and bytes.
  std::vector<kafka_case> cases;
};

struct kafka_release {
  std::string name;
  std::vector<kafka_api> apis;
  std::vector<kafka_error> errors;
  std::vector<kafka_message> messages;
};

/// The newest release, then the legacy one. They are read from vectors/, or from the folder that
/// the variable KWIRE_VECTORS names.
const std::vector<kafka_release>& kafka_releases();

/// Every version in the range, in order.
std::vector<api_version> each_of(version_range versions);

}  // namespace kwire::test
