#include <span>
#include <string>

#include <kwire/record/patch.hpp>
#include <kwire/record/rewrite.hpp>

#include "record/samples.hpp"
#include "record/vectors.hpp"

namespace kwire::test {
namespace {

constexpr batch_options compacted_header{.base_offset = 10,
                                         .partition_leader_epoch = 2,
                                         .producer_id = 7,
                                         .producer_epoch = 1,
                                         .base_sequence = 40,
                                         .is_transactional = true,
                                         .last_offset = 19};

std::string compacted_batch(compression_type compression, bytes_view value = "v") {
  static constexpr record_header_view headers[] = {{"h", "1"}};
  return batch_of({{.offset = 11, .timestamp = 5, .value = value, .headers = headers},
                   {.offset = 14, .timestamp = 6, .key = "k"}},
                  compacted_header, compression);
}

TEST_CASE("patching gives what building would") {
  for (const compression_type type : every_compression) {
    std::string bytes = batch_of({{.timestamp = 5}, {.timestamp = 6}}, {}, type);
    ok(patch_batch(bytes, {.base_offset = 30, .partition_leader_epoch = 4}));
    ok(patch_batch(std::span(bytes), {.producer_id = 7,
                                      .producer_epoch = 1,
                                      .base_sequence = 9,
                                      .is_transactional = true,
                                      .log_append_time = 99}));
    CHECK(bytes == batch_of({{.timestamp = 5}, {.timestamp = 6}},
                            {.base_offset = 30,
                             .partition_leader_epoch = 4,
                             .producer_id = 7,
                             .producer_epoch = 1,
                             .base_sequence = 9,
                             .is_transactional = true,
                             .log_append_time = 99},
                            type));
    CHECK_FALSE(ok(patch_batch(bytes, {.max_timestamp = 6})).log_append_time().has_value());
    CHECK(ok(patch_batch(bytes, {.last_offset = 51})).base_offset() == 50);
    CHECK_FALSE(ok(patch_batch(bytes, {.is_transactional = false})).is_transactional());
  }
}

TEST_CASE("patching a legacy batch") {
  std::string bytes = messages_of({{.timestamp = 5}, {.timestamp = 6}}, {}, compression_type::gzip);
  ok(patch_batch(bytes, {.last_offset = 21, .log_append_time = 99}));
  CHECK(describe_batches(bytes) ==
        "magic 1 gzip next 22 time 99 appended\n20 99 null null\n21 99 null null\ntail 0\n");
  CHECK(failure(patch_batch(bytes, {.base_offset = 1})).code() == errc::not_in_version);
  CHECK(failure(patch_batch(bytes, {.partition_leader_epoch = 1})).code() == errc::not_in_version);

  bytes = messages_of({{}}, {.magic = 0});
  CHECK(ok(patch_batch(bytes, {.base_offset = 3})).next_offset() == 4);
  CHECK(failure(patch_batch(bytes, {.log_append_time = 1})).code() == errc::not_in_version);
  bytes = messages_of({{}}, {.magic = 0}, compression_type::gzip);
  CHECK(failure(patch_batch(bytes, {.last_offset = 1})).code() == errc::not_in_version);
}

TEST_CASE("a patch that fails changes nothing, and none hides damage") {
  std::string bytes = batch_of({{.value = "v"}, {}});
  bytes.back() ^= 1;
  const std::string before = bytes;
  CHECK(failure(patch_batch(bytes, {.base_offset = 1, .log_append_time = 1})).code() ==
        errc::bad_checksum);
  CHECK(failure(patch_batch(bytes, {.base_offset = INT64_MAX - 1})).code() == errc::bad_value);
  CHECK(failure(patch_batch(bytes, {.base_offset = 1, .last_offset = 2})).code() ==
        errc::bad_value);
  CHECK(bytes == before);
}

TEST_CASE("recompressing keeps all else") {
  for (const compression_type from : every_compression) {
    const std::string bytes = compacted_batch(from);
    for (const compression_type to : every_compression) {
      CHECK(converted(bytes, {.compression = to}) == compacted_batch(to));
    }
  }
}

TEST_CASE("an edit changes records and keeps offsets, gaps and the producer") {
  const auto mask = [](record_view& record) {
    if (record.value) record.value = "masked";
    return true;
  };
  for (const compression_type type : every_compression) {
    const std::string bytes = compacted_batch(type);
    CHECK(rewritten(bytes, {}, mask) == compacted_batch(type, "masked"));
  }
}

TEST_CASE("a batch in which nothing changes is copied") {
  const std::string javas = committed_vectors().bytes("v2-zstd-1/bytes");
  CHECK(converted(javas, {}) == javas);
}

TEST_CASE("control batches and empty batches pass through a filter") {
  const auto drop = [](const record_view& /*record*/) { return false; };
  const std::string marker = marker_of({.offset = 20, .timestamp = 8, .producer_id = 7});
  const std::string bare = batch_of({}, compacted_header);
  const std::string both = bare + marker;
  CHECK(rewritten(both, {.compression = compression_type::gzip}, drop) == both);
  CHECK(rewritten(both, {.keep_empty = false}, drop) == marker);

  const std::string emptied = rewritten(marker, {.edit_control_records = true}, drop);
  CHECK(emptied.size() == batch_header_size);
  CHECK(ok(read_batch(emptied)).is_control());
}

TEST_CASE("a delete horizon is set once, and leaves the records' times") {
  const std::string bytes = compacted_batch(compression_type::none);
  const std::string marked = converted(bytes, {.delete_horizon = 500});
  const batch_view batch = ok(read_batch(marked));
  CHECK(batch.delete_horizon() == 500);
  CHECK(ok(batch.records()).begin()->timestamp == 5);
  CHECK(converted(marked, {.delete_horizon = 900}) == marked);
}

TEST_CASE("converting up keeps offsets and times") {
  const record_view first{.offset = 11, .timestamp = 5, .key = "k"};
  const record_view second{.offset = 14, .timestamp = 6, .value = "v"};
  const std::string old = messages_of({first, second}, {}, compression_type::snappy);
  const std::string modern = converted(old, {.magic = 2});
  CHECK(modern == batch_of({first, second}, {}, compression_type::snappy));
  CHECK(converted(modern, {.magic = 1}) == old);
}

TEST_CASE("converting down loses nothing unless the caller allows it") {
  const record_header_view headers[] = {{"h", "1"}};
  for (const std::string& bytes : {batch_of({{.headers = headers}}), batch_of({{.timestamp = 1}}),
                                   batch_of({{}}, {.producer_id = 1}), marker_of({})}) {
    const batch_view batch = ok(read_batch(bytes));
    byte_buffer out("before");
    CHECK(failure(convert_batch(out, batch, {.magic = 0})).code() == errc::not_in_version);
    CHECK(out.view() == "before");
    CHECK(ok(convert_batch(out, batch, {.magic = 0, .allow_loss = true})) ==
          (batch.is_control() ? "" : messages_of({{}}, {.magic = 0})));
  }
}

}  // namespace
}  // namespace kwire::test
