// The limits and the costs of docs/untrusted-input.md, measured by counting what is allocated.
#include <kwire/compression/all_codecs.hpp>
#include <kwire/io/file.hpp>
#include <kwire/json/parse.hpp>
#include <kwire/log/meta_properties.hpp>
#include <kwire/messages/all.hpp>
#include <kwire/protocol/error_response.hpp>
#include <kwire/protocol/frame_reader.hpp>
#include <kwire/record/batch_builder.hpp>

#include "project/limits/cost_per_byte.hpp"
#include "support/allocations.hpp"
#include "support/check.hpp"

namespace kwire::test {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

struct memory_use {
  std::size_t total;
  std::size_t largest;
};

template <class Work>
memory_use memory_for(const Work& work) {
  const std::size_t before = allocated_bytes();
  take_largest_allocation();
  static_cast<void>(work());
  return {allocated_bytes() - before, take_largest_allocation()};
}

template <class Result>
void check_refused_by(std::string_view limit, const Result& outcome) {
  const auto refusal = failure(outcome);
  CAPTURE(refusal.message());
  CHECK(refusal.code() == errc::limit_exceeded);
  CHECK(refusal.message().find(limit) != std::string::npos);
}

std::string repeated(std::string_view piece, std::size_t count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

/// The start of a flexible array of `count` elements.
std::string compact_count(std::uint32_t count) {
  char bytes[detail::max_varint_size<std::uint32_t>];
  return {bytes, detail::store_varint(bytes, count + 1)};
}

template <class... Requests>
struct worst_costs {
  static constexpr std::size_t request = std::max({cost_of<Requests>...});
  static constexpr std::size_t response = std::max({cost_of<response_to<Requests>>...});
};

TEST_CASE("the defaults are the documented ones") {
  CHECK(limits{}.max_frame_size == 100 * mebibyte);
  CHECK(limits{}.max_decompressed_size == 128 * mebibyte);
  CHECK(limits{}.max_message_memory == 1024 * mebibyte);
  CHECK(json_limits{}.max_size == 512 * mebibyte);
  CHECK(json_limits{}.max_depth == 64);
  CHECK(json_limits{}.max_memory == 1024 * mebibyte);
}

TEST_CASE("no owning message costs more for each byte than is documented") {
  CHECK(all_requests<worst_costs>::request <= 450);
  CHECK(all_requests<worst_costs>::response <= 450);
}

TEST_CASE("false counts inside each other stay within the derived cost, and within the limit") {
  constexpr api_version version{12};
  constexpr std::size_t filler = 40000;
  constexpr auto topics = filler / least_bytes<fetch_response_topic, true>() - 1;
  constexpr auto partitions = filler / least_bytes<fetch_response_partition, true>() - 1;
  const std::string body = std::string(10, '\0') + compact_count(topics) + compact_count(0) +
                           compact_count(partitions) + std::string(filler, '\xff');

  const auto owning = memory_for([&] { failure(decode<fetch_response>(body, version)); });
  CHECK(owning.total <= cost_of<fetch_response> * body.size());
  CHECK(owning.total > cost_of<fetch_response> * body.size() / 4);
  CHECK(memory_for([&] { failure(decode<fetch_response_view>(body, version)); }).total == 0);

  const limits bounds{.max_message_memory = 64 << 10};
  const auto capped = [&] { return decode<fetch_response>(body, version, bounds); };
  CHECK(memory_for([&] { failure(capped()); }).total <= bounds.max_message_memory);
  check_refused_by("limits::max_message_memory", capped());
}

TEST_CASE("a frame costs what has arrived, and not what it claims") {
  const std::string piece(1000, 'x');
  frame_reader reader;
  const auto claim = memory_for([&] { reader.feed(std::string_view("\x06\x40\0\0", 4)); });
  CHECK(claim.total == 4);
  CHECK_FALSE(ok(reader.next()).has_value());
  for (int i = 0; i < 300; ++i) {
    reader.feed(piece);
    REQUIRE(reader.capacity() <= 2 * reader.unread().size());
  }
  check_refused_by("limits::max_frame_size", read_frame(std::string_view("\x06\x40\0\1", 4)));
}

TEST_CASE("a file that is read whole is refused by its size") {
  const auto read = [] { return read_file(KWIRE_SOURCE_DIR "/LICENSE", {.max_frame_size = 4096}); };
  CHECK(memory_for(read).largest <= 4096);
  check_refused_by("limits::max_frame_size", read());
}

TEST_CASE("a compression bomb takes no more than the limit, with any codec") {
  const std::string zeros(8 * mebibyte, '\0');
  const limits bounds{.max_decompressed_size = 300000};
  all_codecs codecs;
  for (const auto type : {compression_type::gzip, compression_type::snappy, compression_type::lz4,
                          compression_type::zstd}) {
    CAPTURE(to_string(type));
    batch_builder builder;
    builder.append({.value = zeros});
    const batch_view bomb = ok(builder.finish(codecs, type));
    const auto open = [&] {
      byte_buffer scratch;
      return bomb.for_each_record([](const record_view& /*record*/) {}, codecs, scratch, bounds);
    };
    CHECK(memory_for(open).largest <= bounds.max_decompressed_size);
    check_refused_by("limits::max_decompressed_size", open());
  }
}

TEST_CASE("refusing a request of many small values stays within the limit") {
  const std::string body = compact_count(20000) + std::string(20000, '\1') + '\0';
  const request_frame request{{.key = api_key::delete_groups, .version = api_version{2}}, body};
  const limits bounds{.max_message_memory = 400000};
  const auto refuse = [&] {
    byte_buffer out;
    return encode_error_response(out, request, error_code::invalid_request, {}, bounds);
  };
  CHECK(memory_for(refuse).largest <= bounds.max_message_memory);
  check_refused_by("limits::max_message_memory", refuse());
}

TEST_CASE("JSON is refused by its size, its depth and its memory") {
  check_refused_by("json_limits::max_size", parse_json("[1,2]", {.max_size = 4}));

  const std::string deep(mebibyte, '[');
  CHECK(memory_for([&] { failure(parse_json(deep)); }).total < 16 << 10);
  check_refused_by("json_limits::max_depth", parse_json(deep));

  const json_limits bounds{.max_memory = 100000};
  for (const std::string_view element : {"0,", "{},", "[],", "\"\",", "[[0]],", "{\"\":0},"}) {
    CAPTURE(element);
    const std::string text = "[" + repeated(element, 4000) + "0]";
    CHECK(memory_for([&] { ok(parse_json(text)); }).total <= 128 * text.size());
    CHECK(memory_for([&] { failure(parse_json(text, bounds)); }).largest <= bounds.max_memory);
    check_refused_by("json_limits::max_memory", parse_json(text, bounds));
  }
}

TEST_CASE("the costliest text file is one of short lines") {
  const std::string text = repeated("a\n", 4097);
  // The vector may be half empty.
  CHECK(memory_for([&] { ok(read_meta_properties(text)); }).largest <= 64 * text.size());
}

}  // namespace
}  // namespace kwire::test
