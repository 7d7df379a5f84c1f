// The code of docs/logs.md.
#include <sstream>
#include <string>
#include <string_view>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/io/partition_cursor.hpp>
#include <kwire/io/partition_reader.hpp>
#include <kwire/io/partition_writer.hpp>
#include <kwire/io/segment_scanner.hpp>

#include "io/fixtures.hpp"

namespace logs_page {

kwire::file_result<> write_partition(const std::string& directory, kwire::bytes_view batches) {
  auto log = kwire::partition_writer::open(directory, {.settings = {.segment_bytes = 64 << 20}});
  if (!log) return log.error();
  const auto first_offset = log->append_as_leader(batches, /*leader_epoch=*/0);
  if (!first_offset) return first_offset.error();
  return log->close();
}

kwire::file_result<> copy_partition(const std::string& directory, kwire::byte_buffer& batches) {
  const auto log = kwire::partition_reader::open(directory);
  if (!log) return log.error();
  for (std::int64_t offset = log->start_offset(); offset < log->end_offset();) {
    const auto slice = log->read(offset);
    if (!slice) return slice.error();
    if (auto copied = slice->copy_to(batches); !copied) return copied;
    offset = slice->next_offset;
  }
  return {};
}

kwire::file_result<> print_committed(const std::string& directory, std::ostream& out) {
  kwire::all_codecs codecs;
  auto cursor = kwire::partition_cursor::open(
      directory, {.read_committed = true, .partition = {.codecs = codecs}});
  if (!cursor) return cursor.error();
  const auto print = [&](const kwire::record_view& record) {
    if (record.offset >= cursor->first_wanted_offset()) out << record.offset << '\n';
  };
  kwire::byte_buffer scratch;
  while (true) {
    const auto batch = cursor->next();
    if (!batch) return batch.error();
    if (!batch->has_value()) return {};
    const auto visited = (*batch)->for_each_record(print, codecs, scratch);
    if (!visited) return cursor->locate(visited.error());
  }
}

kwire::file_result<> print_key(const std::string& path, std::string_view key, std::ostream& out) {
  const auto segment = kwire::file::open(path);
  if (!segment) return segment.error();
  const auto print = [&](const kwire::record_view& record) {
    if (record.key == key) out << record.offset << ' ' << record.value.value_or("null") << '\n';
  };
  kwire::all_codecs codecs;
  kwire::byte_buffer scratch;
  kwire::segment_scanner scanner(*segment);
  for (const kwire::batch_view& batch : scanner) {
    if (batch.is_control()) continue;
    const auto visited = batch.for_each_record(print, codecs, scratch);
    if (!visited) return scanner.locate(visited.error());  // Adds the path and the file's byte.
  }
  return scanner.status();
}

kwire::file_result<> report_damage(const std::string& directory, std::ostream& out) {
  const auto plan = kwire::plan_recovery(directory, {.recovery_point = 0});
  if (!plan) return plan.error();
  if (plan->cut) out << plan->cut->size << " bytes would go. " << plan->cut->reason << '\n';
  return {};
}

TEST_CASE("logs: write, read and plan a recovery") {
  using namespace kwire::test;
  const scratch_log scratch;
  const std::string batch = make_batch({.partition_leader_epoch = 0});
  ok(write_partition(scratch.partition, batch));
  kwire::byte_buffer copy;
  ok(copy_partition(scratch.partition, copy));
  CHECK(copy.view() == batch);

  put_file(scratch.path(0), batch + "torn");
  std::ostringstream report;
  ok(report_damage(scratch.partition, report));
  CHECK(report.str().starts_with("4 bytes would go. " + scratch.path(0)));
}

TEST_CASE("logs: read what is committed") {
  using namespace kwire::test;
  const scratch_log scratch;
  std::filesystem::create_directory(scratch.partition);
  put_file(scratch.path(0), make_batch(in_transaction(0, 1)) + make_batch(in_transaction(1, 2)));
  put_file(scratch.path(2), make_marker(2, 1, false) + make_marker(3, 2, true) +
                                make_batch(in_transaction(4, 1)) + make_batch({.base_offset = 5}));
  std::ostringstream offsets;
  ok(print_committed(scratch.partition, offsets));
  CHECK(offsets.str() == "1\n");
}

TEST_CASE("logs: find a key in one segment") {
  using namespace kwire::test;
  const scratch_log scratch;
  const std::string path = scratch.root + "/copy.log";
  kwire::all_codecs codecs;
  const std::string first = make_batch({}, {{.key = "other"}, {.key = std::nullopt}, {}});
  std::string second = make_batch({.base_offset = 3}, {{.value = std::nullopt}}, codecs,
                                  kwire::compression_type::zstd);
  put_file(path, first + second);
  std::ostringstream found;
  ok(print_key(path, "key", found));
  CHECK(found.str() == "2 value\n3 null\n");

  const std::string damaged = scratch.root + "/damaged.log";
  second.back() ^= 1;
  put_file(damaged, first + second);
  const auto outcome = print_key(damaged, "key", found);
  REQUIRE_FALSE(outcome.has_value());
  CHECK(outcome.error().path() == damaged);
  CHECK(outcome.error().offset() > first.size());
}

}  // namespace logs_page
