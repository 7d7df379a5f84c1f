// Reads the oracle's files.
#include "messages/vectors.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include <kwire/core/base64.hpp>

#include "support/check.hpp"

namespace kwire::test {
namespace {

void read_outcomes(std::istream& words, kafka_case& into) {
  std::string list;
  words >> into.digest >> list;
  std::istringstream outcomes(list);
  for (std::string next; std::getline(outcomes, next, ',');) into.conversions.push_back(next);
}

void read_case(std::istream& words, kafka_case& into) {
  words >> into.version.value;
  into.where += " v" + std::to_string(into.version.value);
  read_outcomes(words, into);

  std::string text;  // A message can have no bytes at all.
  words >> text;
  into.bytes.resize(text.size());
  into.bytes.resize(*detail::load_base64(into.bytes.data(), text));
}

void read_line(const std::string& line, const std::string& where, kafka_release& release) {
  std::istringstream words(line);
  std::string kind;
  words >> kind;
  if (kind == "api") {
    kafka_api& api = release.apis.emplace_back();
    words >> api.key >> api.name >> api.versions.min >> api.versions.max;
    words >> api.request_headers >> api.response_headers;
  } else if (kind == "error") {
    kafka_error& error = release.errors.emplace_back();
    std::string retry;
    words >> error.code >> error.name >> retry;
    error.retriable = retry == "retriable";
  } else if (kind == "message") {
    kafka_message& message = release.messages.emplace_back();
    words >> message.name >> message.versions.min >> message.versions.max;
  } else if (release.messages.empty()) {
    FAIL(where, ": no message has begun");
  } else if (kafka_message& message = release.messages.back(); kind == "fields") {
    for (std::string path; words >> path;) message.fields.insert(path);
  } else if (kind == "default") {
    message.untouched.where = where + " " + message.name;
    read_outcomes(words, message.untouched);
  } else if (kind == "case") {
    message.cases.emplace_back().where = where + " " + message.name;
    read_case(words, message.cases.back());
  } else {
    FAIL(where, ": unknown kind of line");
  }
}

kafka_release read_release(const std::string& name) {
  const char* chosen = std::getenv("KWIRE_VECTORS");
  const std::string folder =
      chosen != nullptr ? chosen : KWIRE_SOURCE_DIR "/tests/messages/vectors";
  std::ifstream file(folder + "/" + name + ".txt");

  kafka_release release;
  release.name = name;
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    read_line(line, name + ".txt:" + std::to_string(++number), release);
  }
  if (release.messages.empty()) FAIL("no vectors for ", name, " in ", folder);
  return release;
}

}  // namespace

const std::vector<kafka_release>& kafka_releases() {
  static const std::vector<kafka_release> releases{read_release("newest"), read_release("legacy")};
  return releases;
}

std::vector<api_version> each_of(version_range versions) {
  std::vector<api_version> all;
  for (std::int16_t number = versions.min; number <= versions.max; ++number)
    all.emplace_back(number);
  return all;
}

}  // namespace kwire::test
