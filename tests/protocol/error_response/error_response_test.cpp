#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include <kwire/protocol/error_response.hpp>

#include "support/check.hpp"
#include "support/hex.hpp"

namespace {

using namespace kwire;
using namespace kwire::test;

constexpr error_code code = error_code::policy_violation;

/// A request with two elements in every array, and a different value in nearly every field.
class sample_request {
 public:
  sample_request(api_key api, api_version at) : key(api), version(at) {
    put_struct(api_schemas[static_cast<std::size_t>(api)].request);
  }

  [[nodiscard]] request_frame frame() const { return {{.key = key, .version = version}, body}; }
  [[nodiscard]] std::string name() const {
    return to_string(key) + " v" + std::to_string(version.value);
  }

  api_key key;
  api_version version;
  std::string body;

 private:
  [[nodiscard]] bool is_flexible() const {
    return find_api(key)->flexible_versions.contains(version);
  }

  void put_number(int number, std::size_t size) {
    if (size > 1) body.append(size - 2, '\0').push_back(static_cast<char>(number >> 8));
    body.push_back(static_cast<char>(number));
  }

  void put_length(int length, std::size_t classic_size) {
    put_number(is_flexible() ? length + 1 : length, is_flexible() ? 1 : classic_size);
  }

  void put_struct(const struct_info& info) {
    for (const field_info& field : info.fields) {
      if (field.is_tagged() || !field.versions.contains(version)) continue;
      if (field.is_array) put_length(2, 4);
      for (int i = 0; i < (field.is_array ? 2 : 1); ++i) put_value(field);
    }
    if (is_flexible()) put_number(0, 1);
  }

  void put_value(const field_info& field) {
    const std::size_t size = detail::fixed_size(field.type);
    if (field.nested != nullptr) {
      if (!field.is_array && field.nullable_versions.contains(version)) put_number(1, 1);
      put_struct(*field.nested);
    } else if (size == 1 || field.name == "security_protocol") {
      put_number(field.type == field_type::boolean ? 1 : 3, size);  // 3 is valid in Kafka's enums.
    } else if (size != 0) {
      put_number(++next_, size);
    } else {
      const std::string text = "s" + std::to_string(++next_);
      put_length(static_cast<int>(text.size()), field.type == field_type::string ? 2 : 4);
      body += text;
    }
  }

  int next_ = 100;
};

std::vector<sample_request> every_request() {
  std::vector<sample_request> requests;
  for (const api_info& api : known_apis) {
    for (std::int16_t version = api.versions.min; version <= api.versions.max; ++version) {
      requests.emplace_back(api.key, api_version{version});
    }
  }
  return requests;
}

/// A response as text, with its arrays sorted, since Kafka builds some from hash maps. Texts for
/// people are left out, and null counts as empty.
struct outline : detail::wire_listener {
  std::vector<std::vector<std::string>> open{{}};

  void begin_struct(const struct_info& /*info*/) { open.emplace_back(); }
  void end_struct(const struct_info& /*info*/) {
    std::ranges::sort(open.back());
    std::string text = "{";
    for (const std::string& part : open.back()) text += part + " ";
    open.pop_back();
    open.back().push_back(text + "}");
  }
  void value(const field_info& field, bytes_view bytes) {
    if (bytes.empty() || field.name == "error_message") return;
    if (bytes == "User" || bytes == "ANONYMOUS") return;  // The owner of a token that was refused.
    open.back().push_back(std::string(field.name) + "=" + to_hex(bytes, ""));
  }
};

std::string outline_of(const sample_request& request, std::string_view body) {
  const struct_info& info = api_schemas[static_cast<std::size_t>(request.key)].response;
  outline listener;
  detail::wire_walker<outline> walker(body, request.version,
                                      info.flexible_versions.contains(request.version), listener);
  if (!walker.walk_struct(info)) FAIL(walker.failure().message());
  CHECK(walker.position() == body.size());
  return listener.open.front().front();
}

std::string our_outline(const sample_request& request) {
  std::string bytes;
  ok(encode_error_response(bytes, request.frame(), code));
  return outline_of(request,
                    ok(parse_response(ok(read_frame(bytes)), request.key, request.version)).body);
}

TEST_CASE("every version of every API carries the code") {
  for (const sample_request& request : every_request()) {
    INFO(request.name());
    // Before v3 it has a code only for each directory, and the request names none.
    const bool has_a_place =
        request.key != api_key::describe_log_dirs || request.version.value >= 3;
    CHECK((our_outline(request).find("error_code=002c") != std::string::npos) == has_a_place);
  }
}

TEST_CASE("each partition of a Produce request is refused, with the text") {
  const produce_request request{
      .acks = 1, .topic_data = {{.name = "t", .partition_data = {{.index = 4}, {.index = 7}}}}};
  const produce_response response =
      ok(error_response(request, api_version{9}, code, std::string("no")));
  const produce_response_partition refused{
      .index = 7, .error_code = code, .base_offset = -1, .error_message = "no"};
  REQUIRE(response.responses.size() == 1);
  CHECK(response.responses[0].name == "t");
  CHECK(response.responses[0].partition_responses.size() == 2);
  CHECK(response.responses[0].partition_responses[1] == refused);
}

TEST_CASE("what cannot be answered") {
  std::string out;
  const std::string no_acks = from_hex("00 00 00 00 00 00 00 00 00 00");
  CHECK(ok(encode_error_response(out, {{.key = api_key::produce}, no_acks}, code)) == 0);
  CHECK(failure(encode_error_response(out, {{.key = api_key{999}}, ""}, code)).code() ==
        errc::unsupported_api);
  CHECK(failure(encode_error_response(
                    out, {{.key = api_key::fetch, .version = api_version{99}}, ""}, code))
            .code() == errc::unsupported_version);
  CHECK(failure(encode_error_response(out, {{.key = api_key::fetch}, ""}, code)).field() ==
        "replica_id");

  const sample_request fetch(api_key::fetch, api_version{11});
  CHECK(
      failure(encode_error_response(out, fetch.frame(), code, {}, {.max_frame_size = 50})).code() ==
      errc::limit_exceeded);
  CHECK(failure(encode_error_response(out, fetch.frame(), code, {}, {.max_message_memory = 500}))
            .code() == errc::limit_exceeded);
  CHECK(out.empty());
}

/// Kafka's answer to each request: hex, or "-" if the release lacks the version.
std::vector<std::string> kafka_answers(const std::string& release,
                                       const std::vector<sample_request>& requests) {
  const std::string input = release + "-requests.txt";
  const std::string output = release + "-responses.txt";
  {
    std::ofstream lines(input);
    for (const sample_request& request : requests) {
      lines << static_cast<int>(request.key) << ' ' << request.version.value << ' '
            << to_hex(request.body, "") << '\n';
    }
  }
  const std::string command =
      "'" KWIRE_SOURCE_DIR "/tools/kafka/java' " + release +
      " '" KWIRE_SOURCE_DIR "/tests/protocol/error_response/Refuse.java' <" + input + " >" + output;
  REQUIRE(std::system(command.c_str()) == 0);
  std::vector<std::string> answers;
  std::ifstream lines(output);
  for (std::string line; std::getline(lines, line);) answers.push_back(line);
  std::filesystem::remove(input);
  std::filesystem::remove(output);
  REQUIRE(answers.size() == requests.size());
  return answers;
}

TEST_CASE("Kafka refuses every request with the same values" * doctest::test_suite("live")) {
  const std::vector<sample_request> requests = every_request();
  const std::vector<std::string> newest = kafka_answers("newest", requests);
  const std::vector<std::string> legacy = kafka_answers("legacy", requests);
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const std::string& answer = newest[i] == "-" ? legacy[i] : newest[i];
    INFO(requests[i].name());
    CHECK(our_outline(requests[i]) == outline_of(requests[i], from_hex(answer)));
  }
}

}  // namespace
