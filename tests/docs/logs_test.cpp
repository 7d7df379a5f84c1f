// The code of docs/logs.md.
#include <sstream>
#include <string>

#include <kwire/io/partition_reader.hpp>
#include <kwire/io/partition_writer.hpp>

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

}  // namespace logs_page
