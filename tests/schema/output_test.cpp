#include <array>
#include <stdexcept>
#include <string>
#include <vector>

#include <kwire/messages/fetch.hpp>
#include <kwire/messages/metadata.hpp>

#include "schema/helpers.hpp"

namespace {

using namespace kwire;
using namespace kwire::test;

TEST_CASE("a span is filled from its start, and a container is appended to") {
  const metadata_request request{.topics = null};
  std::array<std::byte, 5> room{};
  CHECK(ok(encode(room, request, v(1))) == 4);
  CHECK(to_hex(room) == "ff ff ff ff 00");
  CHECK(failure(encode(std::span(room).first(3), request, v(1))).message() ==
        "needs 4 bytes, but the output holds 3");
  std::vector<unsigned char> grown{7};
  ok(encode(grown, request, v(1)));
  CHECK(to_hex(grown) == "07 ff ff ff ff");
}

TEST_CASE("a gather list refers to large records and to files") {
  const std::string large(2000, 'x');
  const std::string in_file(30, 'f');
  fetch_response_partition_view partitions[] = {
      {.records = large}, {.records = "small"}, {.records = in_file}};
  const fetch_response_topic_view topics[] = {{.topic = "t", .partitions = partitions}};
  const fetch_response_view response{.responses = topics};
  const std::string expected = from_hex(hex_of(response, 12));

  partitions[2].records = file_range{.file = 5, .offset = 100, .size = 30};
  gather_list list;
  CHECK(ok(encode(list, response, v(12))) == expected.size());
  CHECK(ok(encoded_size(response, v(12))) == expected.size());
  std::vector<payload_view> pieces;
  std::string joined;
  list.for_each_piece([&](const payload_view& piece) {
    pieces.push_back(piece);
    joined += piece.in_file() ? in_file : std::string(piece.bytes());
  });
  CHECK(joined == expected);
  REQUIRE(pieces.size() == 5);
  CHECK(pieces[1].bytes().data() == large.data());
  CHECK(pieces[3].file() == file_range{5, 100, 30});

  CHECK(refusal(response, 12).message() ==
        "responses[0].partitions[2].records: a range of a file can only go into a gather_list");
  partitions[0].records = file_range{.size = INT32_MAX};
  CHECK(failure(encode(list, response, v(12))).code() == errc::limit_exceeded);
  CHECK(list.size() == expected.size());
}

/// Has each thing that reserves room, with lengths of one byte and of two.
fetch_response with_every_shape(int version) {
  const std::string long_text(200, 'x');
  fetch_response_partition partition{.aborted_transactions = {{{.producer_id = 4}}},
                                     .records = long_text};
  fetch_response response;
  if (version >= 12) {
    partition.current_leader = {.leader_id = 2, .unknown_tags = {{7, long_text}}};
    partition.unknown_tags = {{300, "b"}, {9, long_text}};
  }
  if (version >= 16) response.node_endpoints = {{.host = long_text}, {.rack = "r"}};
  const fetch_response_partition nulls{.aborted_transactions = null, .records = null};
  response.responses = {{.topic = "t", .topic_id = {1, 2}, .partitions = {partition, nulls}}};
  return response;
}

TEST_CASE("no byte is written past a span, wherever it ends") {
  for (const int version : {4, 11, 12, 16}) {
    const fetch_response response = with_every_shape(version);
    const std::string expected = from_hex(hex_of(response, version));
    for (std::size_t size = 0; size <= expected.size(); ++size) {
      std::string memory(expected.size() + 8, '#');
      const auto written = encode(std::span(memory).first(size), response, v(version));
      CHECK(memory.find_first_not_of('#', size) == std::string::npos);
      if (size == expected.size()) {
        CHECK(memory.substr(0, ok(written)) == expected);
      } else {
        CHECK(failure(written).message() == "needs " + std::to_string(expected.size()) +
                                                " bytes, but the output holds " +
                                                std::to_string(size));
      }
    }
  }
}

TEST_CASE("a container may move at any point of an encode, and stays put if it has the capacity") {
  const fetch_response response = with_every_shape(16);
  const std::string expected = from_hex(hex_of(response, 16));
  for (std::size_t capacity = 3; capacity <= expected.size() + 3; ++capacity) {
    byte_buffer out("abc");
    out.reserve(capacity);
    ok(encode(out, response, v(16)));
    CHECK(out.view() == "abc" + expected);
    CHECK((out.capacity() == capacity) == (capacity == out.size()));
  }
}

/// Throws when it is asked to grow past `most`.
struct bounded_output : std::vector<char> {
  std::size_t most = 0;

  void resize(std::size_t count) {
    if (count > most) throw std::length_error("full");
    vector::resize(count);
  }
};

TEST_CASE("a container that throws keeps only what it held") {
  bounded_output out{{'k'}, 700};
  CHECK_THROWS_AS(ok(encode(out, with_every_shape(16), v(16))), std::length_error);
  CHECK(bytes_view(out) == "k");
}

TEST_CASE("a late failure takes back all that was written") {
  fetch_response response = with_every_shape(12);
  response.responses[0].partitions[0].records = std::string(2000, 'x');
  response.unknown_tags = {{5, "a"}, {5, "b"}};
  CHECK(refusal(response, 12).message() == "unknown_tags: tag 5 is repeated");

  gather_list list;
  list.append("kept");
  CHECK(failure(encode(list, response, v(12))).code() == errc::bad_tag);
  CHECK(list.size() == 4);
  CHECK(list.front().bytes() == "kept");

  std::array<char, 1> room{};
  CHECK(failure(encode(room, response, v(12))).code() == errc::bad_tag);
}

}  // namespace
