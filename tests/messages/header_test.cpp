// Kafka's headers, in front of every API and version that has them.
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/protocol/parse.hpp>

#include "messages/digest.hpp"
#include "support/check.hpp"
#include "support/hex.hpp"

namespace kwire::test {
namespace {

constexpr const char* body_after_header = "body";

void check_request_header(api_key key, api_version version, const kafka_message& kafka,
                          const kafka_case& sample) {
  // Kafka's key and version are random. They choose the layout, so real ones take their place.
  std::string bytes = sample.bytes + body_after_header;
  const auto random_key = detail::load<std::int16_t>(bytes.data());
  const auto random_version = detail::load<std::int16_t>(bytes.data() + 2);
  detail::store(detail::store(bytes.data(), key), version.value);

  const request_frame frame = ok(parse_request(bytes));
  CHECK(frame.header.key == key);
  CHECK(frame.header.version == version);
  CHECK(frame.body == body_after_header);

  // A header with no client id gives null in kwire, and an empty one in Kafka.
  const bool has_client_id = sample.version.value > 0;
  if (!has_client_id) CHECK_FALSE(frame.header.client_id.has_value());
  digester sum(kafka.fields);
  sum({.json_name = "requestApiKey"}, random_key);
  sum({.json_name = "requestApiVersion"}, random_version);
  sum({.json_name = "correlationId"}, frame.header.correlation_id);
  sum({.json_name = "clientId"}, has_client_id ? frame.header.client_id : kwire::empty);
  sum.add_unknown_tags(frame.header.unknown_tags);
  CHECK(sum.digest() == sample.digest);

  std::string out;
  ok(encode_request(out, frame));
  CHECK(to_hex(out.substr(frame_prefix_size)) == to_hex(bytes));
}

void check_response_header(api_key key, api_version version, const kafka_message& kafka,
                           const kafka_case& sample) {
  const std::string bytes = sample.bytes + body_after_header;
  const response_frame frame = ok(parse_response(bytes, key, version));
  CHECK(frame.body == body_after_header);

  digester sum(kafka.fields);
  sum({.json_name = "correlationId"}, frame.header.correlation_id);
  sum.add_unknown_tags(frame.header.unknown_tags);
  CHECK(sum.digest() == sample.digest);

  std::string out;
  ok(encode_response(out, frame));
  CHECK(to_hex(out.substr(frame_prefix_size)) == to_hex(bytes));
}

std::vector<kafka_case> cases_in(const kafka_message& header, int layout) {
  std::vector<kafka_case> found = header.cases;
  std::erase_if(found, [&](const kafka_case& sample) { return sample.version.value != layout; });
  REQUIRE_FALSE(found.empty());
  return found;
}

TEST_CASE("every API and version has Kafka's headers") {
  for (const kafka_release& release : kafka_releases()) {
    const kafka_message& requests = release.messages.at(0);
    const kafka_message& responses = release.messages.at(1);
    for (const kafka_api& api : release.apis) {
      const api_key key{api.key};
      for (const api_version version : each_of(api.versions)) {
        INFO(release.name, " ", api.name, " v", version.value);
        const auto index = static_cast<std::size_t>(version.value - api.versions.min);
        const int request_layout = api.request_headers.at(index) - '0';
        const int response_layout = api.response_headers.at(index) - '0';
        CHECK(request_header_version(key, version) == request_layout);
        CHECK(response_header_version(key, version) == response_layout);

        for (const kafka_case& sample : cases_in(requests, request_layout))
          check_request_header(key, version, requests, sample);
        for (const kafka_case& sample : cases_in(responses, response_layout))
          check_response_header(key, version, responses, sample);
      }
    }
  }
}

}  // namespace
}  // namespace kwire::test
