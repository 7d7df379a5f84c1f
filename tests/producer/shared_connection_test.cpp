// Parts that speak the same API share a connection.
#include <kwire/cluster/exchange.hpp>
#include <kwire/producer/producer.hpp>
#include <kwire/protocol/advertise.hpp>

#include "producer/scripted.hpp"

namespace kwire::test {
namespace {

struct shared_connection : scripted_cluster {
  static constexpr api_range apis[] = {
      {api_key::api_versions, 0, 0}, producer::apis[0], metadata_cache::apis[0]};

  shared_connection() {
    cache.add_topic("t");
    describe(1);
    std::string out;
    ok(answer_api_versions(out, next_header(), apis));
    connection.input().feed(out);
    REQUIRE_FALSE(ok(connection.next_response()));
    first.emplace(cache, settings);
    second.emplace(cache, settings);
  }

  request_header next_header() {
    const bytes_view frame = ok(read_frame(connection.output()));
    request_header header = ok(parse_request(frame)).header;
    header.client_id = null;
    connection.consume_output(frame_prefix_size + frame.size());
    return header;
  }

  template <class Response>
  response_frame answer(const Response& response) {
    std::string out;
    ok(encode_response(out, reply_to(next_header()), response));
    connection.input().feed(out);
    return ok(connection.next_response()).value();
  }

  void send_record(producer& sender) {
    ok(sender.send({.topic = "t"}, now));
    REQUIRE(ok(send_requests(sender, 1, connection, now)) == 1);
  }

  void route(const response_frame& frame) {
    ok(receive_response(is_response_for(*first, frame) ? *first : *second, 1, frame, now));
  }

  std::string result_of(producer& sender) {
    std::string text;
    sender.take_results(now, [&](const record_result& each) {
      text += each.error != nullptr ? to_string(each.error->code()) : std::to_string(each.offset);
    });
    return text;
  }

  const producer_settings settings{.acks = 1, .linger_ms = std::chrono::milliseconds(0)};
  client_connection connection{apis};
  std::optional<producer> first;
  std::optional<producer> second;
};

TEST_CASE_FIXTURE(shared_connection, "each producer gets its own answer") {
  send_record(*second);
  send_record(*first);
  route(answer(response_of({.base_offset = 5})));
  route(answer(response_of({.error_code = error_code::message_too_large})));
  CHECK(result_of(*first) == "MESSAGE_TOO_LARGE");
  CHECK(result_of(*second) == "5");
}

TEST_CASE_FIXTURE(shared_connection, "a producer does not get the answer to the one it replaced") {
  send_record(*second);
  second.emplace(cache, settings);
  send_record(*second);
  route(answer(response_of({.base_offset = 5})));
  CHECK(result_of(*second).empty());
  route(answer(response_of({.base_offset = 6})));
  CHECK(result_of(*second) == "6");
}

TEST_CASE_FIXTURE(shared_connection, "the answer to the program's own request is for no part") {
  ok(send_requests(cache, 1, connection, now));
  ok(connection.send(metadata_request{}));
  CHECK_FALSE(is_response_for(cache, answer(metadata_response{})));
}

TEST_CASE_FIXTURE(shared_connection, "a part whose requests are sent by hand gets their answers") {
  ok(first->send({.topic = "t"}, now));
  const auto next = std::get<1>(first->next_request(1, versions, now).value());
  ok(connection.send(next.request, next.version));
  route(answer(response_of({.base_offset = 5})));
  CHECK(result_of(*first) == "5");
}

}  // namespace
}  // namespace kwire::test
