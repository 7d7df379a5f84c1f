// The generated tables hold what the two releases have between them, and nothing else.
#include <map>

#include <kwire/messages/api_key.hpp>
#include <kwire/messages/error_code.hpp>

#include "messages/any_message.hpp"
#include "support/check.hpp"

namespace kwire::test {
namespace {

/// The versions that have each field, by its path.
void list_fields(const struct_info& info, const std::string& prefix, version_range outer,
                 std::map<std::string, version_range>& found) {
  for (const field_info& field : info.fields) {
    const std::string path = prefix + std::string(field.json_name);
    const version_range versions = found[path] = intersect(outer, field.versions);
    if (field.nested != nullptr) list_fields(*field.nested, path + ".", versions, found);
  }
}

TEST_CASE("the APIs have Kafka's keys, names and versions") {
  std::map<std::int16_t, std::set<api_version>> versions;
  for (const kafka_release& release : kafka_releases()) {
    for (const kafka_api& kafka : release.apis) {
      INFO(release.name, " ", kafka.name);
      const api_info* ours = find_api(api_key{kafka.key});
      REQUIRE(ours != nullptr);
      CHECK(ours->key == api_key{kafka.key});
      CHECK(find_api(kafka.name) == ours);
      for (const api_version version : each_of(kafka.versions)) versions[kafka.key].insert(version);
    }
  }
  for (const api_info& ours : known_apis) {
    const auto& kafka = versions[static_cast<std::int16_t>(ours.key)];
    CHECK_MESSAGE((each_of(ours.versions) == std::vector(kafka.begin(), kafka.end())), ours.name);
  }
}

TEST_CASE("the error codes have Kafka's names, and are retriable when Kafka's are") {
  const std::vector<kafka_error>& errors = kafka_releases().front().errors;
  CHECK(errors.size() == std::size(known_error_codes));
  for (const kafka_error& kafka : errors) {
    INFO(kafka.name);
    CHECK(kwire::to_string(error_code{kafka.code}) == kafka.name);
    CHECK(is_retriable(error_code{kafka.code}) == kafka.retriable);
  }
}

// A digest leaves out the fields that a release lacks. This shows that nothing hides there.
TEST_CASE("a message has Kafka's fields, and others only in versions that the release lacks") {
  for (const auto& [release, kafka, ours] : pairings()) {
    INFO(release.name, " ", kafka.name);
    std::map<std::string, version_range> fields;
    list_fields(*ours.info, "", ours.info->versions, fields);
    for (const std::string& path : kafka.fields) CHECK_MESSAGE(fields.contains(path), path);
    for (const auto& [path, versions] : fields) {
      CHECK_MESSAGE((kafka.fields.contains(path) || intersect(versions, kafka.versions).empty()),
                    path);
    }
  }
}

}  // namespace
}  // namespace kwire::test
