// The code of docs/records.md.
#include <cstdint>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/record/accept.hpp>
#include <kwire/record/record_reader.hpp>
#include <kwire/record/rewrite.hpp>

#include "support/check.hpp"

namespace {

kwire::byte_buffer documented_batch() {
  const std::int64_t now = 1'700'000'000'000;
  const kwire::record_header_view headers[] = {{"trace", "7f3a"}};
  kwire::byte_buffer bytes;
  kwire::batch_builder builder{bytes, {.producer_id = 7, .producer_epoch = 0, .base_sequence = 0}};
  builder.append({.timestamp = now, .key = "k", .value = "v", .headers = headers});
  builder.append({.timestamp = now, .key = "k", .value = kwire::null});
  kwire::result<kwire::batch_view> batch = builder.finish();
  REQUIRE(batch.has_value());
  return bytes;
}

TEST_CASE("records.md: reading") {
  const kwire::byte_buffer fetched = documented_batch();
  std::int64_t position = 1;
  int delivered = 0;
  const auto deliver = [&delivered](const kwire::record_view& /*record*/) { ++delivered; };
  kwire::all_codecs codecs;
  kwire::byte_buffer scratch;
  kwire::record_reader records{fetched, {.fetch_offset = position}, codecs, scratch};
  for (const kwire::record_view& record : records) deliver(record);
  position = records.next_offset();
  kwire::result<> status = records.status();
  CHECK(status.has_value());
  CHECK(delivered == 1);
  CHECK(position == 2);
}

TEST_CASE("records.md: patching and filtering") {
  kwire::byte_buffer bytes = documented_batch();
  auto patched = kwire::patch_batch(bytes, {.base_offset = 100, .partition_leader_epoch = 3});
  const kwire::batch_view batch = kwire::test::ok(patched);
  kwire::byte_buffer out;
  const auto has_value = [](kwire::record_view& record) { return record.value.has_value(); };
  auto written = kwire::rewrite_batch(out, batch, has_value);
  CHECK(kwire::read_batch(*written)->record_count() == 1);
  CHECK(kwire::read_batch(*written)->next_offset() == 102);
}

TEST_CASE("records.md: accepting") {
  const kwire::byte_buffer produced = documented_batch();
  kwire::byte_buffer log;
  auto stored = kwire::accept_produced(log, produced, {.is_compacted = true}, {.base_offset = 100});
  kwire::error_code answer = stored ? kwire::error_code::none : stored.error().code;
  CHECK((answer == kwire::error_code::none));
  CHECK(stored->next_offset() == 102);
}

}  // namespace
