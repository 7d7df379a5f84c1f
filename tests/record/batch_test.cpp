#include <iterator>
#include <string>
#include <type_traits>
#include <vector>

#include <kwire/record/batch.hpp>

#include "record/samples.hpp"
#include "support/allocations.hpp"

namespace kwire::test {
namespace {

static_assert(std::forward_iterator<record_range::iterator>);
static_assert(std::forward_iterator<record_header_range::iterator>);
static_assert(std::ranges::input_range<batch_reader> && std::ranges::input_range<record_reader>);

template <class Bytes>
concept readable_as_batch = requires { read_batch(std::declval<Bytes>()); };
template <class Bytes>
concept usable_as_value = requires { record_view{.value = std::declval<Bytes>()}; };
template <class Builder>
concept finishable = requires { std::declval<Builder>().finish(); };
static_assert(finishable<batch_builder&> && !finishable<batch_builder>);
static_assert(readable_as_batch<std::string&> && !readable_as_batch<std::string>);
static_assert(usable_as_value<std::string&> && !usable_as_value<std::string>);
static_assert(!std::is_constructible_v<batch_reader, byte_buffer>);
static_assert(!std::is_constructible_v<record_reader, std::string>);
static_assert(std::is_convertible_v<std::vector<record_header_view>&, record_header_range>);
static_assert(std::is_convertible_v<std::span<record_header_view>, record_header_range>);
static_assert(!std::is_convertible_v<std::vector<record_header_view>, record_header_range>);
static_assert(
    std::is_convertible_v<std::initializer_list<record_header_view>&, record_header_range>);
static_assert(
    !std::is_convertible_v<std::initializer_list<record_header_view>, record_header_range>);
static_assert(std::is_convertible_v<all_codecs&, codec_ref>);
static_assert(!std::is_convertible_v<all_codecs, codec_ref>);
static_assert(std::movable<record_reader> && !std::is_copy_constructible_v<record_reader>);

template <class Codecs>
concept lends_codec = requires { std::declval<Codecs>().template get<gzip_codec>(); };
static_assert(lends_codec<all_codecs&> && !lends_codec<all_codecs>);

TEST_CASE("every field of a header") {
  const std::string bytes = from_hex(
      "0000000000000064 00000031 00000009 02 0a0b0c0d 017b 00000004 00000000000003e8"
      "00000000000007d0 0000000000000007 0003 7ffffffe 00000000");
  const batch_view batch = ok(read_batch(bytes));
  CHECK(batch.size() == 61);
  CHECK(batch.base_offset() == 100);
  CHECK(batch.last_offset() == 104);
  CHECK(batch.next_offset() == 105);
  CHECK(batch.partition_leader_epoch() == 9);
  CHECK(batch.crc() == 0x0a0b0c0d);
  CHECK(batch.attributes() == 0x017b);
  CHECK(batch.compression() == compression_type::lz4);
  CHECK((batch.is_transactional() && batch.is_control()));
  CHECK(batch.base_timestamp() == 1000);
  CHECK(batch.delete_horizon() == 1000);
  CHECK(batch.log_append_time() == 2000);
  CHECK(batch.producer_id() == 7);
  CHECK(batch.producer_epoch() == 3);
  CHECK(batch.sequence_at(101) == INT32_MAX);
  CHECK(batch.last_sequence() == 2);
  CHECK(batch.record_count() == 0);
}

TEST_CASE("a legacy header has no producer, and a compressed one no count") {
  const std::string bytes = messages_of({{}, {}}, {.base_offset = 5}, compression_type::gzip);
  const batch_view batch = ok(read_batch(bytes));
  CHECK(batch.last_offset() == 6);
  CHECK(batch.producer_id() == -1);
  CHECK(batch.last_sequence() == -1);
  CHECK_FALSE(batch.record_count().has_value());
}

TEST_CASE("a header reads without its records") {
  const std::string bytes = batch_of({{.value = "value"}}, {.base_offset = 8});
  const batch_header_view header = ok(read_batch_header({bytes.data(), batch_header_size}));
  CHECK(header.size() == bytes.size());
  CHECK(header.next_offset() == 9);
}

TEST_CASE("a bad header names its cause, field and byte") {
  const std::string good = batch_of({{}});
  const auto with = [&good](std::size_t position, auto value) {
    std::string bytes = good;
    detail::store(bytes.data() + position, value);
    return error_reading(good + bytes).message();
  };
  CHECK(with(8, -1) == "length: length -1 is below the least possible, 14, at byte 76");
  CHECK(with(8, 48) == "length: length 48 is below the least possible, 49, at byte 76");
  CHECK(with(16, std::int8_t{3}) == "magic: Kafka has no record format 3, at byte 84");
  CHECK(with(0, INT64_MAX) ==
        "base_offset: offset 9223372036854775807 and delta 0 leave no next offset, at byte 68");
}

TEST_CASE("a bad record names its cause, field and byte") {
  const auto with = [](const char* hex, std::int32_t count = 1) {
    return error_reading(batch_around(from_hex(hex), count)).message();
  };
  CHECK(with("0c 00 00 00 01 01 00", 2) ==
        "record_count: count 2 does not fit the 7 bytes left, at byte 57");
  CHECK(with("0c 00 00 00 01 01 00", -1) ==
        "record_count: count -1 does not fit the 7 bytes left, at byte 57");
  CHECK(with("0c 00 00 00 01 01 00 ff") ==
        "records: 1 bytes follow the last of 1 records, at byte 68");
  CHECK(with("0c 00 00 00 01 01 00  0e 00 00 00 01 01 00", 2) ==
        "records[1].length: length 7 does not fit the 6 bytes left, at byte 68");
  CHECK(with("00 00 00 00 01 01 00") ==
        "records[0].attributes: the bytes end before this field, at byte 62");
  CHECK(with("0c 00 80 80 80 80 80") ==
        "records[0].timestamp_delta: the input ends inside a varint, at byte 63");
  CHECK(with("10 00 00 80 80 80 80 80 00") ==
        "records[0].offset_delta: varint is over 5 bytes long, at byte 64");
  CHECK(with("0c 00 00 00 06 01 00") ==
        "records[0].key: length 3 does not fit the 2 bytes left, at byte 65");
  CHECK(with("0c 00 00 00 01 04 00") ==
        "records[0].value: length 2 does not fit the 1 bytes left, at byte 66");
  CHECK(with("0c 00 00 00 01 01 01") ==
        "records[0].headers: count -1 does not fit the 0 bytes left, at byte 67");
  CHECK(with("10 00 00 00 01 01 02 01 01") ==
        "records[0].headers.key: a header's key is null, at byte 68");
  CHECK(with("10 00 00 00 01 01 02 00 02") ==
        "records[0].headers.value: length 1 does not fit the 0 bytes left, at byte 69");
  CHECK(with("0e 00 00 00 01 01 00 00") ==
        "records[0]: 1 bytes follow the record's last field, at byte 68");
}

TEST_CASE("one pass visits the records before a bad one, and the range gives none") {
  const std::string bytes = batch_around(from_hex("0c 00 00 00 01 01 00  0c 00 00 02 7e 01 00"), 2);
  const batch_view batch = ok(read_batch(bytes));
  int visits = 0;
  CHECK(failure(batch.for_each_record([&](const record_view&) { ++visits; })).field() ==
        "records[1].key");
  CHECK(visits == 1);
  CHECK(failure(batch.records()).field() == "records[1].key");

  record_reader reader(bytes);
  CHECK(offsets_from(reader) == offset_list{0});
  CHECK(reader.next_offset() == 1);
  CHECK_FALSE(reader.next().has_value());
}

TEST_CASE("a visitor can end the walk") {
  const std::string bytes = batch_of({{}, {}, {}});
  int visits = 0;
  ok(ok(read_batch(bytes)).for_each_record([&](const record_view&) { return ++visits < 2; }));
  CHECK(visits == 2);
}

TEST_CASE("without its codec a batch's header reads, and its records name the header to include") {
  gzip_codec only_gzip;
  byte_buffer scratch;
  for (const compression_type type : std::span(every_compression).subspan(1)) {
    const std::string bytes = batch_of({{}, {}}, {}, type);
    const batch_view batch = ok(read_batch(bytes));
    CHECK(batch.next_offset() == 2);
    const error missing = failure(batch.records());
    CHECK(missing.code() == errc::missing_codec);
    CHECK(
        missing.cause().ends_with("<kwire/compression/" + std::string(to_string(type)) + ".hpp>"));
    CHECK(batch.records(only_gzip, scratch).has_value() == (type == compression_type::gzip));
  }
  CHECK(error_reading(batch_around("payload", 1, compression_type{7})).cause() ==
        "Kafka has no compression codec 7");
}

TEST_CASE("decompressed records outlive the next batch if their buffer is moved away") {
  const std::string first = batch_of({{.value = "first"}}, {}, compression_type::lz4);
  const std::string second = batch_of({{.value = "other"}}, {}, compression_type::lz4);
  byte_buffer scratch;
  const record_range records = ok(ok(read_batch(first)).records(shared_codecs(), scratch));
  const byte_buffer kept = std::exchange(scratch, {});
  ok(ok(read_batch(second)).records(shared_codecs(), scratch));
  CHECK(records.size() == 1);
  CHECK(records.begin()->value == "first");
}

TEST_CASE("the record reader starts at the fetch offset, and can stop after any record") {
  const std::string bytes =
      messages_of({{}, {}}, {.magic = 0}, compression_type::snappy) +
      batch_of({{.offset = 2}, {.offset = 4}}, {.partition_leader_epoch = 6, .last_offset = 7});
  byte_buffer scratch;
  record_reader reader(bytes, {.fetch_offset = 1}, shared_codecs(), scratch);
  CHECK(reader.next_offset() == 1);
  CHECK(reader.next()->offset == 1);
  CHECK(reader.next()->offset == 2);
  CHECK(reader.next_offset() == 3);

  record_reader moved = std::move(reader);
  CHECK(moved.next()->offset == 4);
  CHECK(moved.batch().partition_leader_epoch() == 6);
  CHECK(moved.next_offset() == 8);
  CHECK_FALSE(moved.next().has_value());
  CHECK(moved.partial_tail().empty());

  record_reader late(bytes, {.fetch_offset = 20}, shared_codecs(), scratch);
  CHECK(offsets_from(late).empty());
  CHECK(late.next_offset() == 20);
}

TEST_CASE("the next offset never passes a batch that could not be read") {
  const std::string bytes = batch_of({{}}) + batch_of({{.offset = 1}}, {}, compression_type::zstd);
  record_reader reader(bytes);
  CHECK(offsets_from(reader) == offset_list{0});
  CHECK(failure(reader.status()).code() == errc::missing_codec);
  CHECK(reader.next_offset() == 1);
}

TEST_CASE("a record whose offset lies past its batch does not make the next fetch skip others") {
  // The header says offsets 0 and 1, but the records say 50 and 1.
  const std::string bytes = batch_around(from_hex("0c 00 00 64 01 01 00  0c 00 00 02 01 01 00"), 2);
  record_reader reader(bytes);
  CHECK(offsets_from(reader) == offset_list{50, 1});
  CHECK(reader.next_offset() == 2);
}

TEST_CASE("reading and building allocate nothing once the buffers are large enough") {
  const record_header_view headers[] = {{"h", "1"}};
  const std::string bytes = batch_of({{.value = "v", .headers = headers}}) +
                            batch_of({{.offset = 1}}, {}, compression_type::lz4);
  byte_buffer scratch;
  scratch.reserve(1 << 16);
  byte_buffer out;
  out.reserve(1000);

  const std::size_t before = allocation_count();
  batch_builder builder(out);
  for (const record_view& record : record_reader(bytes, {}, shared_codecs(), scratch)) {
    builder.append(record);
  }
  const result<batch_view> built = builder.finish();
  CHECK(allocation_count() == before);
  CHECK(ok(built).record_count() == 2);
}

TEST_CASE("the batch reader knows where its last batch starts") {
  const std::string one = batch_of({{}});
  const std::string bytes = one + one + one.substr(0, 20);
  batch_reader batches(bytes);
  std::vector<std::size_t> starts;
  while (batches.next()) starts.push_back(batches.batch_position());
  CHECK(starts == std::vector<std::size_t>{0, one.size()});
  CHECK(batches.batch_position() == one.size());
}

TEST_CASE("no bytes are no batches") {
  batch_reader batches(bytes_view{});
  CHECK_FALSE(batches.next().has_value());
  CHECK_FALSE(batches.next_offset().has_value());
  CHECK(batches.status().has_value());
}

}  // namespace
}  // namespace kwire::test
