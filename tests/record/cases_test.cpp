#include "record/cases.hpp"

#include <string>
#include <vector>

namespace kwire::test {
namespace {

std::string records_of_case(const std::string& name) {
  byte_buffer scratch;
  record_reader reader(record_cases().at(name), {}, shared_codecs(), scratch);
  std::string text;
  for (const record_view& record : reader) text += describe_record(record);
  ok(reader.status());
  return text;
}

TEST_CASE("a time delta has 64 bits") {
  CHECK(records_of_case("wide-time-delta") == "0 34359739368 [6b] [76]\n");
  const std::string built =
      batch_of({{.timestamp = 0}, {.timestamp = std::int64_t{1} << 35, .key = "k", .value = "v"}});
  CHECK(built.ends_with(from_hex("1a 00 808080808002 02 026b 0276 00")));
}

TEST_CASE("headers keep their order and their duplicates") {
  CHECK(records_of_case("repeated-header") == "0 -1 null null [61]=[31] [62]=[32] [61]=[33]\n");
}

TEST_CASE("a cut-off last batch is a tail, and not an error") {
  for (const std::size_t size : {5U, 12U, 17U, 60U}) {
    record_reader reader(record_cases().at("tail-" + std::to_string(size)));
    CHECK(offsets_from(reader) == offset_list{0, 1, 2});
    CHECK(reader.status().has_value());
    CHECK(reader.partial_tail().size() == size);
    CHECK(reader.next_offset() == 3);
  }
}

TEST_CASE("the next offset comes from the batch, and not from its last record") {
  for (const std::string name : {"compacted", "emptied"}) {
    record_reader records(record_cases().at(name));
    CHECK(offsets_from(records) == (name == "emptied" ? offset_list{} : offset_list{11}));
    CHECK(records.next_offset() == 15);

    batch_reader batches(record_cases().at(name));
    CHECK(batches.next().has_value());
    CHECK(batches.next_offset() == 15);
  }
}

TEST_CASE("a legacy message has 32-bit lengths") {
  CHECK(messages_of({{.key = "k", .value = "v"}}).ends_with(from_hex("00000001 6b 00000001 76")));
}

TEST_CASE("the builder sets the greatest time and the last delta, and the reader needs neither") {
  const batch_view batch = ok(read_batch(record_cases().at("three-times")));
  CHECK(batch.max_timestamp() == 50);
  CHECK(batch.last_offset_delta() == 2);
  CHECK(records_of_case("max-time-unset") == records_of_case("three-times"));
}

TEST_CASE("forms that Kafka would not write, but reads") {
  CHECK(records_of_case("padded-varints") == "0 1000 null [76]\n");
  CHECK(records_of_case("other-negative-null") == "0 1000 null null\n");
  CHECK(records_of_case("v1-spare-bytes") == "0 -1 null [76]\n");
}

TEST_CASE("every framing of a codec gives the same records") {
  for (const auto& entry : record_cases()) {
    CAPTURE(entry.first);
    if (entry.first.starts_with("medium-")) {
      CHECK(records_of_case(entry.first) == records_of_case("medium"));
    }
  }
  CHECK(records_of_case("large-lz4").starts_with("0 1000 null 204800#"));
  CHECK(records_of_case("large-zstd-unsized").starts_with("0 1000 null 2097152#"));
}

// To read one would let validation pass a batch that no Java consumer can read.
TEST_CASE("compressed streams that Kafka refuses") {
  for (const auto& entry : record_cases()) {
    CAPTURE(entry.first);
    if (entry.first.starts_with("bad-stream-")) {
      CHECK(error_reading(entry.second).code() == errc::bad_compression);
    }
  }
}

TEST_CASE("the old lz4 header checksum belongs to magic 0 alone") {
  const std::string old_header = from_hex("04 22 4d 18 60 40 1a");
  std::string bytes = record_cases().at("v0-lz4");
  CHECK(bytes.find(old_header) != std::string::npos);
  CHECK(records_of_case("v0-lz4") == "0 -1 null [76]\n");

  bytes = messages_of({{.value = "v"}}, {.magic = 1}, compression_type::lz4);
  const std::size_t header = bytes.find(from_hex("04 22 4d 18 60 40 82"));
  REQUIRE(header != std::string::npos);
  bytes.replace(header, old_header.size(), old_header);
  CHECK(error_reading(resealed(bytes)).code() == errc::bad_compression);
}

TEST_CASE("the offsets and times inside a compressed legacy message") {
  CHECK(records_of_case("v1-gap") == "10 5 null null\n12 6 null null\n");
  CHECK(records_of_case("v1-appended") == "0 99 null null\n2 99 null null\n");
  CHECK(records_of_case("v1-around-v0") == "2 -1 null null\n");
  for (const char* name : {"v1-wrapper-at-0", "v1-inner-tail", "v0-around-v1"}) {
    CHECK(records_of_case(name) == "0 5 null null\n2 6 null null\n");
  }
}

TEST_CASE("compressed legacy messages that Kafka refuses") {
  const auto code = [](const char* name) { return error_reading(record_cases().at(name)).code(); };
  CHECK(code("bad-v1-wrapper-too-low") == errc::bad_value);
  CHECK(code("bad-v1-empty-wrapper") == errc::bad_count);
  CHECK(code("bad-v1-nested") == errc::bad_value);
  CHECK(code("bad-v1-inner-crc") == errc::bad_checksum);
  CHECK(code("bad-v1-null-wrapper") == errc::bad_value);
  CHECK(code("bad-v1-zstd") == errc::bad_value);
}

}  // namespace
}  // namespace kwire::test
