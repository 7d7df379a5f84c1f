#include <string>
#include <vector>

#include <kwire/record/batch_builder.hpp>
#include <kwire/record/patch.hpp>
#include <kwire/record/rewrite.hpp>

#include "record/plain_record.hpp"
#include "record/samples.hpp"

namespace kwire::test {
namespace {

constexpr bool batches_round_trip() {
  const record_header_view headers[] = {{"a", "1"}, {"b", null}};
  const record_view first{.offset = 5, .timestamp = 30, .key = "k", .headers = headers};
  byte_buffer bytes;
  batch_builder builder(bytes);
  builder.append(first);
  builder.append({.timestamp = 20, .value = empty});
  const batch_view batch = *builder.finish();
  if (*batch.records()->begin() != first || batch.next_offset() != 7) return false;

  byte_buffer log;
  convert_batch(log, batch, {.magic = 1, .allow_loss = true}).value();
  patch_batch(bytes, {.base_offset = 7, .log_append_time = 100}).value();
  log.append(bytes);
  write_transaction_marker(log, {.offset = 9, .producer_id = 1}).value();

  record_reader reader(log);
  std::int64_t times = 0;
  for (const record_view& record : reader) times += record.timestamp;
  return reader.status() && times == 250 && reader.next_offset() == 10;
}
static_assert(batches_round_trip());

TEST_CASE("a batch goes after what the buffer holds") {
  byte_buffer bytes("before");
  batch_builder builder(bytes);
  builder.append({.value = "v"});
  CHECK(ok(builder.finish()).bytes() == batch_of({{.value = "v"}}));
  CHECK(bytes.view() == "before" + batch_of({{.value = "v"}}));
}

TEST_CASE("lengths and deltas of every width come back") {
  const std::string text(1 << 21, 'x');
  batch_builder builder;
  std::vector<record_view> appended;
  for (int bits = 0; bits < 21; ++bits) {
    for (const int size : {(2 << bits) - 1, 2 << bits}) {
      appended.push_back({.offset = std::int64_t{size} * 512 + bits,
                          .timestamp = std::int64_t{size % 2 == 0 ? size : -size} << (2 * bits),
                          .key = bytes_view(text.data(), static_cast<std::size_t>(size % 70)),
                          .value = bytes_view(text.data(), static_cast<std::size_t>(size)),
                          .attributes = static_cast<std::int8_t>(bits)});
      builder.append(appended.back());
    }
  }
  const record_range records = ok(ok(builder.finish()).records());
  CHECK(std::vector(records.begin(), records.end()) == appended);
}

TEST_CASE("a value of every short length is copied whole") {
  std::string value;
  for (int size = 0; size < 200; ++size, value += static_cast<char>(size)) {
    CHECK(batch_of({{.value = value}}).ends_with(value + '\0'));
  }
}

TEST_CASE("a record that does not fit leaves the batch whole") {
  const record_header_view headers[] = {{"h", "1"}};
  const record_view record{.timestamp = 9, .value = "0123456789", .headers = headers};
  const std::string one = batch_of({record});
  const std::string two = batch_of({record, record});

  batch_builder builder;
  CHECK(failure(builder.try_append({.offset = 50, .timestamp = 77}, batch_header_size)).code() ==
        errc::output_too_small);
  ok(builder.try_append(record, one.size()));
  CHECK(failure(builder.try_append(record, two.size() - 1)).code() == errc::output_too_small);
  CHECK(failure(builder.try_append({.offset = 0}, 1000)).code() == errc::bad_value);
  CHECK(builder.size() == one.size());
  ok(builder.try_append(record, two.size()));
  CHECK(ok(builder.finish()).bytes() == two);
}

TEST_CASE("a message that does not fit leaves the set whole") {
  const std::string one = messages_of({{.value = "v"}});
  byte_buffer bytes;
  message_set_builder builder(bytes);
  ok(builder.try_append({.value = "v"}, one.size()));
  CHECK(failure(builder.try_append({.value = "v"}, one.size() * 2 - 1)).code() ==
        errc::output_too_small);
  CHECK(ok(builder.finish()) == one);
}

TEST_CASE("finish reports the first record that was refused, and takes the batch out") {
  const auto message_for = [](const offset_list& offsets, const batch_options& options = {}) {
    byte_buffer bytes("before");
    batch_builder builder(bytes, options);
    for (const std::int64_t offset : offsets) builder.append({.offset = offset});
    const std::string message = failure(builder.finish()).message();
    CHECK(bytes.view() == "before");
    return message;
  };
  CHECK(message_for({3, 3, 1}) ==
        "records[1].offset: offset 3 cannot follow: the next one free is 4");
  CHECK(message_for({3}, {.base_offset = 4}).starts_with("records[0].offset"));
  CHECK(message_for({0, std::int64_t{1} << 31}).ends_with("out of reach of the base offset 0"));
  CHECK(message_for({INT64_MAX}).starts_with("records[0].offset"));
  CHECK(message_for({INT64_MAX - 2, -1, -1}).starts_with("records[2].offset"));
  CHECK(message_for({INT64_MAX - 1}, {.base_offset = INT64_MIN}).starts_with("records[0].offset"));
  CHECK(message_for({5}, {.last_offset = 4}).starts_with("last_offset"));
  CHECK(message_for({}) == "a batch needs a record, or else a last offset");
}

TEST_CASE("a message set refuses what its magic cannot carry") {
  const auto code_for = [](const record_view& record, std::int8_t magic, compression_type type) {
    byte_buffer bytes;
    message_set_builder builder(bytes, {.magic = magic});
    builder.append({});
    builder.append(record);
    const errc code = failure(builder.finish(shared_codecs(), type)).code();
    CHECK(bytes.empty());
    return code;
  };
  const record_header_view headers[] = {{"h", "1"}};
  CHECK(code_for({.headers = headers}, 1, compression_type::none) == errc::not_in_version);
  CHECK(code_for({}, 1, compression_type::zstd) == errc::not_in_version);
  CHECK(code_for({}, 2, compression_type::none) == errc::bad_magic);
  CHECK(code_for({.offset = 0}, 0, compression_type::none) == errc::bad_value);
}

TEST_CASE("open builders can be stored and moved, and stamped late and again") {
  std::vector<batch_builder> open;
  for (int i = 0; i < 9; ++i) open.emplace_back().append({.value = "a"});
  batch_builder& builder = open.front();
  builder.append({.value = "b"});

  const auto expected = [](std::int16_t epoch) {
    return batch_of({{.value = "a"}, {.value = "b"}},
                    {.producer_id = 7, .producer_epoch = epoch, .base_sequence = 40},
                    compression_type::gzip);
  };
  gzip_codec gzip;
  builder.set_producer(7, 0, 40);
  CHECK(ok(builder.finish(gzip)).bytes() == expected(0));
  builder.set_producer(7, 1, 40);
  CHECK(ok(builder.finish(gzip)).bytes() == expected(1));
  const byte_buffer released = std::move(builder).release();
  CHECK(released.view() == expected(1));
}

TEST_CASE("stamping a builder leaves it transactional") {
  batch_builder builder({}, {.is_transactional = true});
  builder.append({});
  builder.set_producer(7, 0, 40);
  CHECK(ok(builder.finish()).is_transactional());
}

TEST_CASE("a record may come from the buffer that it makes grow") {
  const std::string value(500, 'v');
  byte_buffer bytes(batch_of({{.value = value}}));
  batch_builder builder(bytes);
  for (int i = 0; i < 8; ++i) {
    builder.append({.value = ok(ok(read_batch(bytes)).records()).begin()->value});
  }
  for (const record_view& record : ok(ok(builder.finish()).records())) CHECK(record.value == value);
}

TEST_CASE("finishing without the codec is an error") {
  batch_builder builder;
  builder.append({});
  CHECK(failure(builder.finish({}, compression_type::lz4)).code() == errc::missing_codec);
}

TEST_CASE("a record has the plain bytes, however much room the buffer has") {
  const record_view first{.offset = 0, .timestamp = 0};
  for_each_edge_record([&](const record_view& record) {
    const std::string expected = plainly_written(first) + plainly_written(record);
    const std::size_t size = batch_header_size + expected.size();
    for (const std::size_t room : {size - 1, size, size + detail::max_record_overhead}) {
      byte_buffer bytes;
      bytes.reserve(room);
      batch_builder builder(bytes);
      builder.append(first);
      REQUIRE(failure(builder.try_append(record, size - 1)).code() == errc::output_too_small);
      builder.append(record);
      REQUIRE((bytes.view().substr(batch_header_size) == expected));
      REQUIRE((bytes.capacity() == room) == (room >= size));
    }
  });
}

TEST_CASE("headers that were read with padded varints are written without") {
  const std::string padded = batch_around(std::string("\x16\0\0\0\1\1\2\x82\0h\x81\0", 12));
  const record_view read = *ok(ok(read_batch(padded)).records()).begin();
  const record_header_view headers[] = {{"h", null}};
  CHECK(batch_of({read}) == batch_of({{.timestamp = 1000, .headers = headers}}));
}

/// The value's length needs two bytes, so the body outgrows the room that was left for its own.
constexpr bool a_body_moves_up_for_its_length() {
  char value[8185] = {'a'};
  value[8184] = 'z';
  byte_buffer bytes;
  batch_builder(bytes).append({.value = bytes_view(value, sizeof value)});
  const std::string_view record = bytes.view().substr(batch_header_size);
  return record.starts_with(std::string_view("\x80\x80\1\0\0\0\1\xf2\177a", 10)) &&
         record.ends_with(std::string_view("z\0", 2));
}
static_assert(a_body_moves_up_for_its_length());

}  // namespace
}  // namespace kwire::test
