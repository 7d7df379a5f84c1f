// A step costs what it touches. These tests count system calls and bytes, at two sizes of the rest.
#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <fcntl.h>
#include <sys/stat.h>

#include "io/faulty_system.hpp"
#include "io/fixtures.hpp"

namespace kwire::test {
namespace {

enum class abort_pattern : std::uint8_t { none, in_the_last, inside_a_long_one };

void append_data_of(partition_writer& log, std::int64_t producer_id) {
  const std::int64_t offset = log.end_offset();
  ok(log.append(make_batch(in_transaction(offset, producer_id), {{std::to_string(offset)}})));
}

void append_abort_of(partition_writer& log, std::int64_t producer_id) {
  ok(log.append(make_marker(log.end_offset(), producer_id, false)));
}

/// No two of its segments can be merged.
partition_writer log_of_segments(const scratch_log& scratch, int count, abort_pattern kind) {
  const partition_options options{.settings = {.segment_bytes = 1}};
  partition_writer log = ok(partition_writer::open(scratch.partition, options));
  if (kind == abort_pattern::inside_a_long_one) append_data_of(log, 1);
  while (std::ssize(log.segments()) < count) {
    append_numbered(log, 1);
    if (kind != abort_pattern::inside_a_long_one) continue;
    append_data_of(log, 2);
    append_abort_of(log, 2);
  }
  if (kind == abort_pattern::in_the_last) append_data_of(log, 1);
  if (kind != abort_pattern::none) append_abort_of(log, 1);
  return log;
}

/// The calls for each segment: of a pass by the writer, of one by a reader, and of a compaction.
std::vector<std::size_t> calls_by_segment(int count, abort_pattern kind) {
  const scratch_log scratch;
  partition_writer log = log_of_segments(scratch, count, kind);
  const partition_reader reader = ok(partition_reader::open(scratch.partition));
  const std::size_t segments = log.segments().size();
  const values_by_offset committed = values_of(ok(partition_reader::open(scratch.partition)), 999);

  faulty_system system;
  std::vector<std::size_t> calls;
  CHECK(values_of(log, log.last_stable_offset()) == committed);
  calls.push_back(std::exchange(system.calls, 0) / segments);
  CHECK(values_of(reader, log.last_stable_offset()) == committed);
  calls.push_back(std::exchange(system.calls, 0) / segments);
  ok(log.compact(0));
  calls.push_back(system.calls / segments);
  CHECK(values_of(log, log.last_stable_offset()) == committed);
  return calls;
}

TEST_CASE("read_committed and compaction cost the same for each segment, however many there are") {
  for (const abort_pattern kind :
       {abort_pattern::none, abort_pattern::in_the_last, abort_pattern::inside_a_long_one}) {
    const std::vector<std::size_t> few = calls_by_segment(6, kind);
    const std::vector<std::size_t> many = calls_by_segment(60, kind);
    for (std::size_t step = 0; step < few.size(); ++step) CHECK(many[step] < 2 * few[step]);
  }
}

/// By reading every `.txnindex`.
std::vector<transaction_index_entry> all_aborts_of(const scratch_log& scratch,
                                                   const partition_log& log) {
  std::vector<transaction_index_entry> all;
  for (const segment_summary& segment : log.segments()) {
    const std::string path = scratch.path(segment.base_offset, file_kind::transaction_index);
    const byte_buffer bytes = ok(detail::read_if_present(path, {}));
    for (const auto entry : transaction_index_view(bytes, segment.base_offset))
      all.push_back(entry);
  }
  return all;
}

TEST_CASE("no abort is passed over, whatever has happened to the segments") {
  const scratch_log scratch;
  const partition_options options{.settings = {.segment_bytes = 250}};
  partition_writer log = ok(partition_writer::open(scratch.partition, options));
  std::minstd_rand random(1);  // NOLINT(*-random-generator-seed, cert-*): the test is repeatable.
  const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random()) % end; };
  std::size_t found = 0;
  for (int step = 0; step < 250; ++step) {
    const std::int64_t choice = below(100);
    const std::int64_t rest = log.end_offset() - log.start_offset();
    if (choice < 50) {
      append_data_of(log, below(4));
    } else if (choice < 88) {
      append_abort_of(log, below(1 + below(4)));
    } else if (choice < 92) {
      ok(log.truncate(log.end_offset() - below(std::min<std::int64_t>(rest, 8) + 1)));
    } else if (choice < 95) {
      ok(log.delete_before(log.start_offset() + below(rest / 2 + 1)));
    } else if (choice < 97) {
      ok(log.compact(0));
    } else {
      ok(log.close());
      log = ok(partition_writer::open(scratch.partition, options));
    }

    const std::int64_t from = log.start_offset() + below(log.end_offset() - log.start_offset() + 1);
    const std::int64_t to = from + 1 + below(4);
    std::vector<transaction_index_entry> wanted = all_aborts_of(scratch, log);
    std::erase_if(wanted, [&](const auto& entry) {
      return entry.last_offset < from || entry.first_offset >= to;
    });
    REQUIRE(ok(log.aborted_transactions(from, to)) == wanted);
    found += wanted.size();
  }
  CHECK(found > 50);
}

/// Only a file whose time is past is kept in memory, so it is made old.
void put_old_checkpoint(const std::string& path, int partitions, std::int64_t offset) {
  std::vector<offset_checkpoint_entry> entries;
  entries.reserve(static_cast<std::size_t>(partitions));
  for (int i = 0; i < partitions; ++i) entries.push_back({"orders", i, offset});
  byte_buffer text;
  ok(write_offset_checkpoint(text, entries));
  put_file(path, text);
  const timespec times[2] = {{1000, 0}, {1000 + offset, 0}};
  REQUIRE(::utimensat(AT_FDCWD, path.c_str(), times, 0) == 0);
}

TEST_CASE("the checkpoints are read once for all the partitions beside them") {
  const scratch_log scratch;
  put_old_checkpoint(scratch.root + "/recovery-point-offset-checkpoint", 1000, 0);
  put_old_checkpoint(scratch.root + "/log-start-offset-checkpoint", 1000, 0);
  faulty_system system;
  ok(partition_writer::open(scratch.partition));
  CHECK(std::exchange(system.bytes_read, 0) > 20'000);
  ok(partition_writer::open(scratch.root + "/orders-1"));
  ok(partition_reader::open(scratch.root + "/orders-1"));
  CHECK(system.bytes_read < 100);
}

TEST_CASE("a checkpoint that changes is read again, even in place and within one tick") {
  const scratch_log scratch;
  const std::string path = scratch.root + "/log-start-offset-checkpoint";
  partition_writer log = ok(partition_writer::open(scratch.partition));
  append_numbered(log, 10);
  const auto start = [&] { return ok(partition_reader::open(scratch.partition)).start_offset(); };
  for (std::int64_t offset = 1; offset < 10; ++offset) {
    if (offset < 4) {
      put_old_checkpoint(path, 1, offset);
    } else {
      put_file(path, "0\n1\norders 0 " + std::to_string(offset) + "\n");
    }
    REQUIRE(start() == offset);
    REQUIRE(start() == offset);
  }
  put_old_checkpoint(path, 1, 5);
  CHECK(start() == 5);
  ok(detail::remove_if_present(path));
  CHECK(start() == 0);
}

TEST_CASE("while descriptors are plenty, writers add nothing to the kernel's list of byte locks") {
  const scratch_log scratch;
  const partition_writer log = ok(partition_writer::open(scratch.partition));
  const file above = ok(file::open(scratch.root));
  struct flock any{};
  any.l_type = F_WRLCK;
  REQUIRE(::fcntl(above.descriptor(), F_GETLK, &any) == 0);
  CHECK(any.l_type == F_UNLCK);
  CHECK(failure(partition_writer::open(scratch.partition)).error_number() == EWOULDBLOCK);
}

}  // namespace
}  // namespace kwire::test
