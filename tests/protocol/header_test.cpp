#include <string>
#include <vector>

#include <kwire/messages/controlled_shutdown.hpp>
#include <kwire/messages/heartbeat.hpp>
#include <kwire/protocol/dispatch.hpp>
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/protocol/frame_reader.hpp>

#include "support/check.hpp"
#include "support/hex.hpp"

namespace {

using namespace kwire;
using namespace kwire::test;

static_assert([] {
  byte_buffer bytes;
  const unknown_tag_view tags[] = {{7, "trace"}};
  const heartbeat_request_view sent{.group_id = "g", .generation_id = 3, .member_id = "m"};
  const request_header header{
      .version = api_version{4}, .correlation_id = 9, .client_id = "c", .unknown_tags = tags};
  frame_reader reader;
  if (!encode_request(bytes, header, sent)) return false;
  reader.feed(bytes);
  const request_frame frame = *parse_request(**reader.next());
  return frame.header.key == api_key::heartbeat && frame.header.correlation_id == 9 &&
         frame.header.client_id == "c" && frame.header.unknown_tags == header.unknown_tags &&
         *decode_body<heartbeat_request_view>(frame) == sent;
}());

template <class Request>
std::string request_hex(const request_header& header, const Request& request) {
  std::string bytes;
  const std::size_t size = ok(encode_request(bytes, header, request));
  CHECK(size == bytes.size());
  return to_hex(bytes);
}

TEST_CASE("the client id keeps its 16-bit length in a flexible header") {
  const heartbeat_request_view request;
  CHECK(request_hex({.version = api_version{4}, .correlation_id = 1, .client_id = "c"}, request) ==
        "00 00 00 14 00 0c 00 04 00 00 00 01 00 01 63 00 01 00 00 00 00 01 00 00");
  CHECK(request_hex({.version = api_version{0}, .correlation_id = 1}, request) ==
        "00 00 00 12 00 0c 00 00 00 00 00 01 ff ff 00 00 00 00 00 00 00 00");
}

TEST_CASE("ControlledShutdown v0 has no client id") {
  const controlled_shutdown_request_view request{.broker_id = 5};
  CHECK(request_hex({.correlation_id = 1, .client_id = "c"}, request) ==
        "00 00 00 0c 00 07 00 00 00 00 00 01 00 00 00 05");
  const std::string frame = from_hex("00 07 00 00 00 00 00 01 00 00 00 05");
  CHECK(ok(decode_body<controlled_shutdown_request_view>(ok(parse_request(frame)))) == request);
}

TEST_CASE("an ApiVersions response has no tags in its header") {
  const std::string frame = from_hex("00 00 00 01 00 00 01 00 00 00 00 00");
  const response_frame response = ok(parse_response(frame, api_key::api_versions, api_version{3}));
  CHECK(response.body.size() == 8);
  const auto body = ok(decode_body<api_versions_response_view>(response));
  CHECK(body.error_code == error_code::none);
  CHECK(body.api_keys.empty());
}

TEST_CASE("a refused ApiVersions request is answered in v0") {
  const std::string frame = from_hex("00 00 00 01  00 23 00 00 00 01 00 12 00 00 00 03");
  for (const std::int16_t asked : std::initializer_list<std::int16_t>{1, 2, 3, 4, 99}) {
    const response_frame response =
        ok(parse_response(frame, api_key::api_versions, api_version{asked}));
    CHECK(response.header.version == api_version{0});
    const auto body = ok(decode_body<api_versions_response_view>(response));
    CHECK(body.error_code == error_code::unsupported_version);
    CHECK(body.api_keys.front().api_key == api_key::api_versions);
    CHECK(body.api_keys.front().max_version == 3);
  }
}

TEST_CASE("any frame passes through unchanged, known or not") {
  for (const char* hex : {"00 0c 00 04 00 00 00 01 00 01 63 02 01 01 aa 09 00 de ad",
                          "7f 00 00 01 00 00 00 01 ff ff 05 de ad",
                          "00 0c 00 63 00 00 00 01 00 00 05", "ff ff ff ff 00 00 00 01 00 00"}) {
    const std::string frame = from_hex(hex);
    std::string again;
    ok(encode_request(again, ok(parse_request(frame))));
    CHECK(to_hex(ok(read_frame(again))) == hex);
  }
  const std::string frame = from_hex("00 00 00 07 01 03 01 bb de ad");
  for (const api_key key : {api_key::heartbeat, api_key{999}}) {
    response_frame response = ok(parse_response(frame, key, api_version{4}));
    CHECK(response.body.size() == (key == api_key::heartbeat ? 2 : 6));
    response.header.correlation_id = 8;
    std::string again;
    ok(encode_response(again, response));
    CHECK(to_hex(again) == "00 00 00 0a 00 00 00 08 01 03 01 bb de ad");
  }
}

TEST_CASE("every prefix of a header fails with its field") {
  const std::string frame = from_hex("00 0c 00 04 00 00 00 01 00 01 63 01 01 01 aa");
  for (std::size_t size = 0; size < frame.size(); ++size) {
    const error why = failure(parse_request(bytes_view(frame.data(), size)));
    CHECK(why.field().starts_with("header."));
    CHECK(why.offset() <= size);
  }
  CHECK(failure(parse_request(bytes_view(frame.data(), 14))).message() ==
        "header.unknown_tags: length 1 exceeds the 0 bytes left, at byte 13");
}

TEST_CASE("a header that cannot be written leaves the output alone") {
  std::string out = "kept";
  const std::string long_id(32768, 'x');
  const unknown_tag_view tags[] = {{1, "a"}, {1, "b"}};
  const heartbeat_request_view request;
  CHECK(failure(encode_request(out, {.client_id = long_id}, request)).field() ==
        "header.client_id");
  CHECK(failure(encode_request(out, {.unknown_tags = tags}, request)).code() ==
        errc::not_in_version);
  CHECK(failure(encode_request(out, {.version = api_version{4}, .unknown_tags = tags}, request))
            .code() == errc::bad_tag);
  CHECK(failure(encode_request(out, {.version = api_version{99}}, request)).code() ==
        errc::unsupported_version);
  CHECK(out == "kept");
}

TEST_CASE("a header that names another API than its message's is refused") {
  std::string out;
  for (const api_key other : {api_key::produce, api_key::fetch}) {
    const request_header asked{.key = other};
    CHECK(failure(encode_request(out, asked, heartbeat_request_view{})).code() ==
          errc::unsupported_api);
    CHECK(failure(encode_response(out, reply_to(asked), heartbeat_response_view{})).code() ==
          errc::unsupported_api);
  }
  CHECK(out.empty());

  std::string unnamed;
  ok(encode_request(unnamed, {}, heartbeat_request_view{}));
  ok(encode_request(out, {.key = api_key::heartbeat}, heartbeat_request_view{}));
  CHECK(out == unnamed);
}

TEST_CASE("a header of 2 GiB or more is refused, whatever the width of size_t") {
  const std::string data(std::size_t{1} << 20, 'x');
  for (const std::uint32_t count : {2048U, 4096U}) {
    std::vector<unknown_tag_view> tags(count);
    for (std::uint32_t tag = 0; tag < count; ++tag) tags[tag] = {tag, data};
    const request_frame frame{
        {.key = api_key::heartbeat, .version = api_version{4}, .unknown_tags = tags}};
    std::vector<char> room(std::size_t{64} << 10);
    const error why = failure(encode_request(std::span(room), frame));
    CHECK(why.code() == errc::limit_exceeded);
    CHECK(why.field() == "header");
  }
}

TEST_CASE("dispatch calls the handler of the frame's API") {
  const std::string bytes = from_hex("00 07 00 00 00 00 00 01 00 00 00 05 ee");
  request_frame frame = ok(parse_request(bytes));
  std::string seen;
  const auto route = [&](const auto& handler) {
    return dispatch<heartbeat_request_view, controlled_shutdown_request_view>(frame, handler);
  };
  const auto note = [&](const request_header& /*header*/, const auto& request) {
    seen = to_string(request);
  };

  const decoded<> outcome = route(note);
  ok(outcome);
  CHECK(outcome.spare_bytes() == 1);
  CHECK(seen == "ControlledShutdownRequest{broker_id=5, broker_epoch=-1}");

  const auto refuse = [](const auto&...) -> result<> { return error(errc::refused, "no"); };
  CHECK(failure(route(refuse)).code() == errc::refused);

  frame.header.key = api_key::heartbeat;
  CHECK(failure(route(note)).field() == "generation_id");
  frame.header.key = api_key::fetch;
  CHECK(failure(route(note)).message() == "API 1 is not among those handled");
  CHECK(failure(decode_body<heartbeat_request_view>(frame)).code() == errc::unsupported_api);
}

}  // namespace
