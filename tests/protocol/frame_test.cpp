#include <string>
#include <vector>

#include <kwire/protocol/frame_reader.hpp>

#include "support/check.hpp"
#include "support/hex.hpp"

namespace {

using namespace kwire;
using namespace kwire::test;

void drain(frame_reader& reader, std::vector<std::string>& frames) {
  while (const auto frame = ok(reader.next())) frames.emplace_back(*frame);
}

TEST_CASE("a stream gives the same frames wherever it is cut") {
  const std::vector<std::string> frames{"abc", "", std::string(300, 'x'), "z"};
  std::string stream;
  for (const std::string& frame : frames) ok(encode_frame(stream, frame));
  CHECK(to_hex(stream.substr(0, 11)) == "00 00 00 03 61 62 63 00 00 00 00");

  for (std::size_t piece = 1; piece <= stream.size(); ++piece) {
    frame_reader reader;
    std::vector<std::string> seen;
    for (std::size_t at = 0; at < stream.size(); at += piece) {
      reader.feed(stream.substr(at, piece));
      drain(reader, seen);
    }
    CHECK(seen == frames);
    CHECK(reader.position() == stream.size());
    CHECK(reader.finish().has_value());
  }
}

TEST_CASE("a stream that ends inside a frame says where") {
  frame_reader reader;
  reader.feed(from_hex("00 00 00 01 61  00 00 00 09 62 62"));
  CHECK(ok(reader.next()) == "a");
  CHECK_FALSE(ok(reader.next()).has_value());
  CHECK(failure(reader.finish()).code() == errc::need_more_bytes);
  CHECK(failure(reader.finish()).message() == "a frame of 9 bytes is cut off after 2, at byte 5");
}

TEST_CASE("a bad size fails at once, and for ever") {
  frame_reader reader({.max_frame_size = 10});
  reader.feed(from_hex("00 00 00 0a") + std::string(10, 'x') + from_hex("00 00 00 0b"));
  CHECK(ok(reader.next())->size() == 10);
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK(failure(reader.next()).message() ==
          "frame size 11 is over the 10 bytes of limits::max_frame_size, at byte 14");
  }
  const std::string negative = from_hex("ff ff ff fe");
  CHECK(failure(read_frame(negative, {.max_frame_size = SIZE_MAX})).code() == errc::bad_length);
}

TEST_CASE("a reader that was moved from starts again") {
  frame_reader first;
  first.feed(from_hex("00 00 00 01 61 00 00 00 01"));
  CHECK(ok(first.next()) == "a");
  frame_reader second = std::move(first);
  second.feed("b");
  CHECK(ok(second.next()) == "b");
  first.feed(from_hex("00 00 00 01 63"));  // NOLINT(bugprone-use-after-move)
  CHECK(ok(first.next()) == "c");
}

TEST_CASE("other protocols are named") {
  CHECK(failure(read_frame("\x16\x03\x01\x02")).cause().ends_with("looks like TLS"));
  CHECK(failure(read_frame("GET / HTTP/1.1")).cause().ends_with("looks like HTTP"));
}

TEST_CASE("memory follows the bytes that arrive, not the size that is claimed") {
  frame_reader reader;
  reader.feed(from_hex("06 00 00 00 61"));
  CHECK_FALSE(ok(reader.next()).has_value());
  CHECK(reader.prepare(16).size() < 1000);
}

TEST_CASE("memory stays flat when a read never ends on a frame") {
  frame_reader reader;
  const std::string frame = from_hex("00 00 00 04 61 62 63 64");
  reader.feed(frame.substr(0, 3));
  for (int round = 0; round < 5000; ++round) {
    reader.feed(frame.substr(3) + frame.substr(0, 3));
    REQUIRE(ok(reader.next()) == "abcd");
  }
  CHECK(reader.prepare(1).size() < 100);
}

}  // namespace
