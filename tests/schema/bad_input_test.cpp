#include <kwire/messages/fetch.hpp>
#include <kwire/messages/metadata.hpp>

#include "schema/helpers.hpp"

namespace {

using namespace kwire;
using namespace kwire::test;

std::string complaint(std::string_view hex, int version) {
  return failure(from_wire<metadata_request>(hex, version)).message();
}

TEST_CASE("bad bytes give a cause, a field and a place") {
  CHECK(complaint("", 1) == "topics: needs 4 bytes, but 0 are left, at byte 0");
  CHECK(complaint("7f ff ff ff 00", 1) ==
        "topics: count 2147483647 exceeds the 1 bytes left, at byte 0");
  CHECK(complaint("ff ff ff ff 0f 00", 12) ==
        "topics: count 4294967294 exceeds the 1 bytes left, at byte 0");
  CHECK(complaint("80 80 80 80 80 00", 12) == "topics: varint is over 5 bytes long, at byte 0");
  CHECK(complaint("00 00 00 02 00 00 00 05 61", 1) ==
        "topics[1].name: length 5 exceeds the 1 bytes left, at byte 6");
  CHECK(complaint("00 00 00 01 ff ff", 1) ==
        "topics[0].name: cannot be null in version 1, at byte 4");
  CHECK(complaint("00", 99) == "MetadataRequest: version 99 is above the highest known, 13");
  CHECK(complaint("00", -1) == "MetadataRequest: version -1 is below the lowest known, 0");
}

TEST_CASE("a string is at most 32767 bytes, in flexible versions too") {
  metadata_request request{.topics = {{{.name = std::string(32767, 'x')}}}};
  std::string hex = hex_of(request, 9);
  CHECK(ok(from_wire<metadata_request>(hex, 9)) == request);
  hex.replace(0, 11, "02 81 80 02 78");
  CHECK(complaint(hex, 9) ==
        "topics[0].name: a string of 32768 bytes is over the limit of 32767, at byte 1");
  *request.topics->front().name += 'x';
  CHECK(refusal(request, 1).field() == "topics[0].name");
  CHECK(refusal(request, 9).code() == errc::bad_length);
}

TEST_CASE("tags may be out of order, but not repeated") {
  const auto request = ok(from_wire<metadata_request>("01 01 00  02 05 01 aa 02 01 bb", 12));
  CHECK(hex_of(request, 12) == "01 01 00 02 02 01 bb 05 01 aa");
  CHECK(complaint("01 01 00  02 05 00 05 00", 12) == "unknown_tags: tag 5 is repeated, at byte 6");
  CHECK(complaint("01 01 00  7f 05 00", 12) ==
        "unknown_tags: count 127 exceeds the 2 bytes left, at byte 3");
  CHECK(refusal(metadata_request{.unknown_tags = {{1, ""}, {1, ""}}}, 12).code() == errc::bad_tag);
  CHECK(refusal(metadata_request{.unknown_tags = {{1, ""}}}, 8).code() == errc::not_in_version);
  CHECK(refusal(fetch_request{.unknown_tags = {{1, ""}}}, 12).message() ==
        "unknown_tags: tag 1 belongs to a member of its own");
}

TEST_CASE("a long list of tags must be ascending") {
  metadata_request request;
  for (std::uint32_t tag = 0; tag < 65; ++tag) request.unknown_tags.push_back({tag, ""});
  std::string hex = hex_of(request, 12);
  CHECK(ok(from_wire<metadata_request>(hex, 12)) == request);
  hex.replace(12, 2, "7f");
  CHECK(complaint(hex, 12) == "unknown_tags: tag 1 is out of order in a list of 65, at byte 6");
  request.unknown_tags.front().tag = 127;
  CHECK(refusal(request, 12).code() == errc::bad_tag);
}

TEST_CASE("a known tag must have the size that it claims") {
  std::string hex = hex_of(fetch_request{.cluster_id = "c"}, 12);
  REQUIRE(hex.ends_with("01 00 02 02 63"));
  hex.replace(hex.size() - 8, 8, "03 02 63 00");
  CHECK(failure(from_wire<fetch_request>(hex, 12)).message() ==
        "cluster_id: the tag claims 3 bytes, but its value has 2, at byte 30");
}

TEST_CASE("a value that the version cannot carry is an error, unless it is ignorable") {
  CHECK(refusal(metadata_request{.allow_auto_topic_creation = false}, 3).message() ==
        "allow_auto_topic_creation: is set, but version 3 cannot carry it");
  CHECK(hex_of(fetch_request{.rack_id = "r"}, 10) == hex_of(fetch_request{}, 10));
}

TEST_CASE("a topic's name is not dropped while its id is zero") {
  fetch_request request{.topics = {{.topic = "orders"}}};
  CHECK(refusal(request, 13).message() ==
        "topics[0].topic: version 13 names topics by id, and the id is zero");
  request.topics[0].topic_id = {1, 2};
  CHECK(ok(from_wire<fetch_request>(hex_of(request, 13), 13)).topics[0].topic.empty());
}

TEST_CASE("the memory limit names the field that passed it") {
  const std::string bytes = from_hex(
      hex_of(metadata_request{.topics = {{{.name = "a"}, {.name = std::string(900, 'x')}}}}, 1));
  const error why = failure(decode<metadata_request>(bytes, v(1), {.max_message_memory = 900}));
  CHECK(why.code() == errc::limit_exceeded);
  CHECK(why.message() ==
        "topics[1].name: the message needs more than the 900 bytes of limits::max_message_memory, "
        "at byte 7");
  CHECK(failure(decode<metadata_request>(bytes, v(1), {.max_message_memory = 10})).field() ==
        "topics");
  CHECK(decode<metadata_request_view>(bytes, v(1), {.max_message_memory = 0}).has_value());

  const std::string tagged =
      from_hex(hex_of(metadata_request{.unknown_tags = {{1, std::string(900, 'x')}}}, 12));
  for (const std::size_t memory : {std::size_t{0}, std::size_t{500}}) {
    CHECK(
        failure(decode<metadata_request>(tagged, v(12), {.max_message_memory = memory})).field() ==
        "unknown_tags");
  }
}

TEST_CASE("no series of messages grows a reused object past the limit") {
  constexpr std::size_t count = 20;
  constexpr limits bounds{.max_message_memory = 6000};
  metadata_request reused;
  for (std::size_t large = 0; large < count; ++large) {
    metadata_request sent{.topics = std::vector<metadata_request_topic>(count)};
    (*sent.topics)[large].name = std::string(2000, 'x');
    ok(decode_into(reused, from_hex(hex_of(sent, 1)), v(1), bounds));
    CHECK(reused == sent);
    std::size_t held = 0;
    for (const auto& topic : *reused.topics) held += topic.name->capacity();
    CHECK(held <= bounds.max_message_memory);
  }
}

}  // namespace
