// The samples of docs/scanning.md, and what the page says around them.
#include <string>
#include <vector>

#include <kwire/messages/metadata.hpp>
#include <kwire/messages/produce.hpp>
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/protocol/recognise.hpp>
#include <kwire/record/batch_builder.hpp>
#include <kwire/record/unchecked.hpp>
#include <kwire/schema/scan.hpp>

#include "support/check.hpp"

namespace scanning_page {

using kwire::test::ok;
using names = std::vector<std::string>;

constexpr kwire::api_version version{12};

std::string metadata_body() {
  const kwire::metadata_response response{
      .topics = {{.name = "__consumer_offsets", .is_internal = true, .partitions = {{}, {}, {}}},
                 {.name = "orders", .partitions = {{.leader_id = 7}, {.leader_id = -1}}},
                 {.name = "refunds", .partitions = {{.leader_id = -1}}}}};
  std::string body;
  ok(kwire::encode(body, response, version));
  return body;
}

kwire::result<std::vector<std::string>> find_offline(kwire::bytes_view body) {
  std::vector<std::string> offline;
  const auto on_partition = [&](const kwire::metadata_response_topic_view& topic,
                                const kwire::metadata_response_partition_view& partition) {
    if (partition.leader_id < 0) offline.emplace_back(topic.name.value_or(""));
  };
  const auto ended =
      kwire::scan<kwire::metadata_response>(body, kwire::api_version{12}, on_partition);
  if (!ended) return ended.error();
  return offline;
}

TEST_CASE("scanning.md: the first sample") {
  std::string body = metadata_body();
  CHECK(ok(find_offline(body)) == names{"orders", "refunds"});
  body.pop_back();
  CHECK_FALSE(find_offline(body).has_value());
}

TEST_CASE("scanning.md: skipping, stopping and a fault") {
  std::string body = metadata_body();
  names leaderless;
  int visits = 0;
  const auto find_leaderless = [&](const kwire::metadata_response_topic_view& topic,
                                   const kwire::metadata_response_partition_view& partition) {
    if (topic.is_internal) return kwire::scan_step::skip;
    if (partition.leader_id < 0) leaderless.emplace_back(topic.name.value_or(""));
    return kwire::scan_step::next;
  };
  const auto count = [&](const kwire::metadata_response_partition_view& /*partition*/) {
    return ++visits == 6 ? kwire::scan_step::stop : kwire::scan_step::next;
  };
  const auto run = [&] {
    return kwire::scan<kwire::metadata_response>(body, version, find_leaderless, count);
  };
  CHECK(ok(run()) == kwire::scan_end::whole);
  CHECK(leaderless == names{"orders", "refunds"});
  CHECK(visits == 4);

  body.pop_back();
  CHECK(ok(run()) == kwire::scan_end::stopped);
  CHECK(leaderless.size() == 2);
  CHECK(kwire::test::failure(run()).message() ==
        kwire::decode<kwire::metadata_response_view>(body, version).error().message());
  CHECK(leaderless.size() == 4);
}

/// `start` is what a probe copied of one write to a socket.
kwire::result<names> trace_produce(kwire::bytes_view start, std::size_t written) {
  names seen;
  if (kwire::looks_like_request(start) != kwire::likeness::yes) return seen;
  const auto request = kwire::parse_request(start.substr(kwire::frame_prefix_size));
  if (!request) return request.error();
  if (request->header.key != kwire::api_key::produce) return seen;

  const auto on_partition = [&](const kwire::produce_request_topic_view& topic,
                                const kwire::produce_request_partition_view& partition,
                                kwire::scan_extent extent) {
    if (!extent.has(&kwire::produce_request_partition_view::index)) return;
    // From v13, a request has the topic's id and not its name.
    const auto name = topic.name.empty() ? to_string(topic.topic_id) : std::string(topic.name);
    seen.push_back(name + '-' + std::to_string(partition.index));
    if (!partition.records) return;
    const auto walked = kwire::for_each_unchecked_record(
        partition.records->bytes(),
        [&](const kwire::record_view& record) { seen.emplace_back(record.key.value_or("")); });
    if (!walked) seen.push_back(walked.error().message());
  };
  const auto outcome = kwire::scan_prefix<kwire::produce_request>(
      request->body, written - start.size(), request->header.version, on_partition);
  if (!outcome) return outcome.error();
  if (*outcome == kwire::scan_end::cut) seen.emplace_back("...");
  return seen;
}

TEST_CASE("scanning.md: a tracer") {
  kwire::byte_buffer batch;
  kwire::batch_builder builder(batch);
  const std::string value(50, 'v');
  for (const char* key : {"a", "b", "c", "d"}) builder.append({.key = key, .value = value});
  ok(builder.finish());
  const kwire::produce_request request{
      .acks = 1,
      .topic_data = {{.name = "orders",
                      .partition_data = {{.index = 3, .records = std::string(batch.view())}}}}};
  std::string frame;
  ok(kwire::encode_request(frame, {.version = version, .client_id = "shop"}, request));
  const auto trace = [&](std::size_t size) {
    return trace_produce(std::string_view(frame).substr(0, size), frame.size());
  };

  CHECK(ok(trace(frame.size())) == names{"orders-3", "a", "b", "c", "d"});
  CHECK(ok(trace(256)) == names{"orders-3", "a", "b", "..."});
  CHECK(ok(trace(39)) == names{"orders-3", "..."});
  CHECK(ok(trace(38)) == names{"..."});

  // A length that reaches past the end of the frame is no cut.
  frame[40] = '\x7f';
  CHECK(kwire::test::failure(trace(256)).field() == "topic_data[0].partition_data[0].records");
}

TEST_CASE("scanning.md: a tracer shows the id of a topic that has no name") {
  const kwire::uuid id = ok(kwire::parse_uuid("a3dpcmUtdGVzdC1rYWZrYQ"));
  const kwire::produce_request request{
      .acks = 1, .topic_data = {{.topic_id = id, .partition_data = {{.index = 3}}}}};
  std::string frame;
  ok(kwire::encode_request(frame, {.version = kwire::api_version{13}, .client_id = "shop"},
                           request));
  CHECK(ok(trace_produce(frame, frame.size())) == names{"a3dpcmUtdGVzdC1rYWZrYQ-3"});
}

TEST_CASE("scanning.md: what looks like a request") {
  using kwire::likeness;
  using namespace std::string_view_literals;
  const auto at_start = [](std::string_view bytes) {
    return kwire::looks_like_request(bytes, kwire::stream_place::start);
  };
  const std::string_view nameless = "\0\0\0\x0a\0\x10\0\0\0\0\0\1\0\0"sv;
  const std::string_view later_api = "\0\0\0\x0d\x03\xe7\0\0\0\0\0\1\0\3new"sv;
  const std::string_view smpp = "\0\0\0\x15\0\0\0\2\0\0\0\0\0\0\0\1user\0"sv;
  CHECK(kwire::looks_like_request(nameless) == likeness::yes);
  CHECK(kwire::looks_like_request(nameless.substr(0, 13)) == likeness::perhaps);
  CHECK(kwire::looks_like_request(later_api) == likeness::no);
  CHECK(at_start(later_api) == likeness::yes);
  CHECK(at_start(smpp) == likeness::perhaps);
  CHECK(at_start(std::string(smpp) + std::string(4, '\0')) == likeness::no);
  CHECK(at_start("GET / HTTP/1.1\r\n") == likeness::no);
  CHECK(at_start(std::string(64, '\0')) == likeness::no);
}

}  // namespace scanning_page
