#include <string>
#include <vector>

#include <kwire/messages/heartbeat.hpp>
#include <kwire/messages/produce.hpp>
#include <kwire/protocol/advertise.hpp>
#include <kwire/protocol/client_connection.hpp>

#include "support/check.hpp"
#include "support/hex.hpp"

namespace {

using namespace kwire;
using namespace kwire::test;

constexpr api_range client_apis[] = {{api_key::api_versions, 0, 4},
                                     {api_key::produce, 3, 11},
                                     {api_key::heartbeat, 3, 4},
                                     {api_key::fetch, 4, 12}};

/// Answers ApiVersions until the client is ready, and returns the versions that it asked at.
std::vector<int> negotiate_with(client_connection& client, std::span<const api_range> offered) {
  std::vector<int> asked;
  while (!client.ready()) {
    const request_frame request = ok(parse_request(ok(read_frame(client.output()))));
    asked.push_back(request.header.version.value);
    std::string reply;
    ok(answer_api_versions(reply, request.header, offered));
    client.consume_output(client.output().size());
    client.input().feed(reply);
    CHECK_FALSE(ok(client.next_response()).has_value());
  }
  return asked;
}

result<> answer(version_negotiation& negotiation, const char* body_hex) {
  const std::string frame = from_hex("00 00 00 00") + from_hex(body_hex);
  return negotiation.on_response(
      ok(parse_response(frame, api_key::api_versions, negotiation.request_version())));
}

TEST_CASE("both ends agree on the highest common version, after a fallback") {
  constexpr api_range offered[] = {{api_key::api_versions, 0, 2},
                                   {api_key::produce, 0, 7},
                                   {api_key::heartbeat, 0, 2},
                                   {api_key::metadata, 0, 9}};
  client_connection client(client_apis);
  CHECK(negotiate_with(client, offered) == std::vector{4, 2});
  const negotiated_versions& versions = client.versions();
  CHECK(ok(versions.highest(api_key::produce)) == api_version{7});
  CHECK(versions.common(api_key::produce) == version_range{3, 7});
  CHECK(failure(client.send(heartbeat_request_view{})).message() ==
        "Heartbeat: the peer offers versions 0 to 2, and this program none of those");
  CHECK(failure(versions.highest(api_key::fetch)).message() ==
        "Fetch: the peer does not offer API 1");
  CHECK(failure(versions.highest(api_key::metadata)).message() ==
        "Metadata: this program names no versions of API 3");
}

TEST_CASE("a server refuses a newer ApiVersions as Kafka does") {
  constexpr api_range offered[] = {{api_key::produce, 3, 9}, {api_key::api_versions, 0, 3}};
  std::string reply;
  ok(answer_api_versions(reply, {.version = api_version{99}, .correlation_id = 1}, offered));
  CHECK(to_hex(reply) == "00 00 00 10 00 00 00 01 00 23 00 00 00 01 00 12 00 00 00 03");
  CHECK(check_offered(offered, {.key = api_key::produce, .version = api_version{9}}).has_value());
  CHECK(failure(check_offered(offered, {.key = api_key::produce})).code() ==
        errc::unsupported_version);
  CHECK(failure(check_offered(offered, {.key = api_key::fetch})).code() == errc::unsupported_api);
}

TEST_CASE("a refusal that says nothing useful is retried at v0, and only once") {
  const char* no_ranges = "00 23 00 00 00 00";
  const char* unparsable = "00 23 7f";
  const char* offers_the_refused = "00 23 00 00 00 01 00 12 00 00 00 09";
  for (const char* body : {no_ranges, unparsable, offers_the_refused}) {
    version_negotiation negotiation(client_apis);
    ok(answer(negotiation, body));
    CHECK_FALSE(negotiation.done());
    CHECK(negotiation.request_version() == api_version{0});
    CHECK(failure(answer(negotiation, body)).code() == errc::unsupported_version);
  }
}

TEST_CASE("other failures of ApiVersions reach the caller") {
  version_negotiation negotiation(client_apis);
  CHECK(failure(answer(negotiation, "00 2a 01 00 00 00 00 00")).code() == errc::refused);
  CHECK(failure(answer(negotiation, "00 00 09")).field() == "api_keys");
}

TEST_CASE("responses are matched in order, past acks=0 and bare SASL tokens") {
  client_connection client(client_apis);
  negotiate_with(client, client_apis);
  ok(client.send_bare_sasl_token("token"));
  CHECK(to_hex(client.output()) == "00 00 00 05 74 6f 6b 65 6e");
  ok(client.send(produce_request_view{.acks = 0}));
  const std::int32_t id = ok(client.send(heartbeat_request_view{}));
  CHECK(client.waiting() == 2);

  std::string replies;
  ok(encode_frame(replies, "ok"));
  ok(encode_response(replies, {.version = api_version{4}, .correlation_id = id},
                     heartbeat_response_view{.error_code = error_code{9999}}));
  client.input().feed(replies);
  const response_frame token = *ok(client.next_response());
  CHECK(token.header.key == bare_sasl_token);
  CHECK(token.body == "ok");
  CHECK(ok(decode_body<heartbeat_response_view>(*ok(client.next_response()))).error_code ==
        error_code{9999});
  CHECK(client.waiting() == 0);

  client.input().feed(replies);
  for (int attempt = 0; attempt < 3; ++attempt) {
    CHECK(failure(client.next_response()).code() == errc::unexpected_response);
  }
}

TEST_CASE("output can be written in pieces, or taken whole") {
  client_connection client(client_apis);
  const std::string whole(client.output());
  client.consume_output(3);
  CHECK(client.output() == whole.substr(3));
  byte_buffer taken("stale");
  client.take_output(taken);
  CHECK(taken.view() == whole.substr(3));
  CHECK(client.output().empty());
}

TEST_CASE("a response with the wrong correlation id is refused") {
  request_tracker tracker;
  tracker.sent({.version = api_version{4}, .correlation_id = 5}, heartbeat_request_view{});
  const std::string stray = from_hex("00 00 00 06");
  CHECK(failure(tracker.match(stray)).message() ==
        "header.correlation_id: is 6, but the oldest waiting request has 5, at byte 0");
  CHECK(failure(tracker.match("ab")).code() == errc::truncated);
}

TEST_CASE("acks=0 is seen without decoding, in every version") {
  for (std::int16_t version = 0; version <= info_of<produce_request>.versions.max; ++version) {
    for (const std::int16_t acks : std::initializer_list<std::int16_t>{0, 1, -1}) {
      produce_request_view request{.acks = acks};
      if (version >= 3 && version % 2 == 1) request.transactional_id = "id";
      std::string bytes;
      ok(encode_request(bytes, {.version = api_version{version}}, request));
      CHECK(expects_response(ok(parse_request(ok(read_frame(bytes))))) == (acks != 0));
    }
  }
  const std::string newer = from_hex("00 00 00 63 00 00 00 01 ff ff  01 05 01 aa  00  00 00");
  CHECK_FALSE(expects_response(ok(parse_request(newer))));
}

}  // namespace
