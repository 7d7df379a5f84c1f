// Directories as a crash, a live broker or a bad disk leaves them.
#include <string>

#include "io/fixtures.hpp"

namespace kwire::test {
namespace {

/// Its segments start at 0, 7 and 14.
directory_image write_closed_log(const scratch_log& scratch, int count = 18) {
  partition_writer log =
      ok(partition_writer::open(scratch.partition, {.settings = small_segments}));
  append_numbered(log, count);
  ok(log.close());
  return image_of(scratch.partition);
}

void flip_bit(const std::string& path, std::size_t byte, char bit = 1) {
  std::string bytes = contents_of(path);
  bytes.at(byte) = static_cast<char>(bytes.at(byte) ^ bit);
  put_file(path, bytes);
}

TEST_CASE("a closed log opens without a scan, and a full scan changes none of its files") {
  const scratch_log scratch;
  const directory_image closed = write_closed_log(scratch);
  CHECK(ok(plan_recovery(scratch.partition)).reindexed.empty());
  const partition_options everything{.settings = small_segments, .recovery_point = 0};
  CHECK(ok(partition_writer::open(scratch.partition, everything)).recovery().reindexed.size() == 3);
  CHECK(image_of(scratch.partition) == closed);

  put_file(scratch.root + "/recovery-point-offset-checkpoint", "0\n1\norders 0 8\n");
  CHECK(ok(plan_recovery(scratch.partition)).reindexed ==
        std::vector{scratch.path(7), scratch.path(14)});
}

TEST_CASE("missing indexes and snapshots are not needed to read, and indexes come back the same") {
  const scratch_log scratch;
  const directory_image closed = write_closed_log(scratch);
  for (const auto& [name, bytes] : closed) {
    if (name.ends_with(".log")) continue;
    INFO(name);
    restore_image(scratch.partition, closed);
    std::filesystem::remove(scratch.partition + '/' + name);
    const partition_reader reader = ok(partition_reader::open(scratch.partition));
    CHECK(values_of(reader).size() == 18);
    CHECK(ok(reader.find_by_time(105))->offset == 11);
    ok(ok(partition_writer::open(scratch.partition, {.settings = small_segments})).close());
    if (name.ends_with("index")) CHECK(image_of(scratch.partition) == closed);
  }
}

TEST_CASE("padded indexes and a preallocated log are ordinary") {
  const scratch_log scratch;
  const directory_image closed = write_closed_log(scratch);
  std::filesystem::resize_file(scratch.path(14), 200'000);
  std::filesystem::resize_file(scratch.path(14, file_kind::offset_index), 10'485'760);
  std::filesystem::resize_file(scratch.path(14, file_kind::time_index), 10'485'756);
  const partition_reader reader = ok(partition_reader::open(scratch.partition));
  CHECK(reader.tail_status().has_value());
  CHECK(values_of(reader).size() == 18);
  CHECK(ok(check_segment(scratch.path(14))).faults.empty());

  const partition_options careful{.settings = small_segments, .may_cut = cut_policy::nothing};
  ok(ok(partition_writer::open(scratch.partition, careful)).close());
  CHECK(image_of(scratch.partition) == closed);
}

TEST_CASE("zeros with a batch after them are damage, not padding") {
  const scratch_log scratch;
  write_closed_log(scratch);
  put_file(scratch.path(14), contents_of(scratch.path(14)) + std::string(200'000, '\0') +
                                 make_batch({.base_offset = 30}));
  CHECK(ok(check_segment(scratch.path(14))).faults.at(0).code() == errc::bad_length);
  CHECK_FALSE(ok(plan_recovery(scratch.partition)).cut->is_torn_tail);
}

TEST_CASE("damage before an intact batch is reported, and cut only on request") {
  const scratch_log scratch;
  write_closed_log(scratch);
  flip_bit(scratch.path(7), 72 + 45);
  const directory_image damaged = image_of(scratch.partition);
  partition_options options{.settings = small_segments, .recovery_point = 0};

  const recovery_plan plan = ok(plan_recovery(scratch.partition, options));
  CHECK(plan.end_offset == 8);
  CHECK(plan.cut->reason.path() == scratch.path(7));
  CHECK(plan.cut->reason.code() == errc::bad_checksum);
  CHECK(plan.cut->position == 70);
  CHECK(plan.cut->later_segments == std::vector{scratch.path(14)});
  CHECK(plan.cut->size == contents_of(scratch.path(7)).size() - plan.cut->position +
                              contents_of(scratch.path(14)).size());
  CHECK(failure(partition_writer::open(scratch.partition, options)).message() ==
        plan.cut->reason.message());
  CHECK(image_of(scratch.partition) == damaged);

  options.may_cut = cut_policy::any_damage;
  const partition_writer log = ok(partition_writer::open(scratch.partition, options));
  CHECK(log.end_offset() == 8);
  CHECK_FALSE(std::filesystem::exists(scratch.path(14)));
  require_sound_segments(log);
}

TEST_CASE("a cut withdraws the clean shutdown, also through a link to another disk") {
  const scratch_log disk;
  write_closed_log(disk);
  const scratch_log broker;
  put_file(broker.root + "/meta.properties", "");
  std::filesystem::create_directory_symlink(disk.partition, broker.partition);
  const std::string marker = broker.root + "/.kafka_cleanshutdown";
  put_file(marker, "");
  ok(ok(partition_writer::open(broker.partition)).close());
  CHECK(std::filesystem::exists(broker.root + "/.lock"));
  CHECK(std::filesystem::exists(marker));

  put_file(disk.path(14), contents_of(disk.path(14)) + "torn");
  CHECK(ok(partition_writer::open(broker.partition)).recovery().cut.has_value());
  CHECK_FALSE(std::filesystem::exists(marker));
}

TEST_CASE("no flipped bit lets the default policy cut an intact batch") {
  const scratch_log scratch;
  const directory_image closed = write_closed_log(scratch, 3);
  const std::size_t size = contents_of(scratch.path(0)).size();
  for (std::size_t byte = 0; byte < size; ++byte) {
    INFO("byte ", byte);
    restore_image(scratch.partition, closed);
    flip_bit(scratch.path(0), byte, byte % 2 == 0 ? '\x40' : '\x01');
    const auto log = partition_writer::open(scratch.partition, {.recovery_point = 0});
    if (log) REQUIRE(values_of(*log).size() >= 2);
    if (!log) REQUIRE(contents_of(scratch.path(0)).size() == size);
  }
}

TEST_CASE("a batch past the memory limit is an error, and never damage") {
  const scratch_log scratch;
  ok(ok(partition_writer::open(scratch.partition))
         .append(make_batch({}, {{"k", std::string(300'000, 'v')}})));
  const partition_options tight{.limits = {.max_frame_size = 1000},
                                .may_cut = cut_policy::any_damage};
  CHECK(failure(partition_writer::open(scratch.partition, tight)).code() == errc::limit_exceeded);
  CHECK(values_of(ok(partition_reader::open(scratch.partition))).size() == 1);
  flip_bit(scratch.path(0), 250'000);
  CHECK(ok(plan_recovery(scratch.partition, tight)).cut->reason.code() == errc::bad_checksum);
}

TEST_CASE("a reader runs into damage in a closed segment, and does not skip it") {
  const scratch_log scratch;
  write_closed_log(scratch);
  std::filesystem::resize_file(scratch.path(0), contents_of(scratch.path(0)).size() - 5);
  const partition_reader reader = ok(partition_reader::open(scratch.partition));
  CHECK(failure(reader.read(6)).path() == scratch.path(0));
  CHECK(failure(partition_writer::open(scratch.partition)).code() == errc::need_more_bytes);
}

TEST_CASE("a finished swap replaces what it spans, and an unfinished one is dropped") {
  const scratch_log scratch;
  write_closed_log(scratch);
  put_file(scratch.path(0, file_kind::log, file_state::swap),
           make_batch({.base_offset = 3}) + make_batch({.base_offset = 8}));
  put_file(scratch.path(40, file_kind::offset_index), "");
  put_file(scratch.path(50, file_kind::log, file_state::deleted), "");
  put_file(scratch.partition + "/notes.txt", "");
  std::size_t expected = 2 + 4;
  SUBCASE("finished") {
    CHECK(ok(plan_recovery(scratch.partition)).swapped.size() == 1);
  }
  SUBCASE("unfinished") {
    put_file(scratch.path(0, file_kind::time_index, file_state::cleaned), "");
    expected = 18;
  }
  CHECK(values_of(ok(partition_reader::open(scratch.partition))).size() == expected);
  const partition_writer log = ok(partition_writer::open(scratch.partition));
  CHECK(values_of(log).size() == expected);
  require_sound_segments(log);
  CHECK(ok(plan_recovery(scratch.partition)).leftovers.empty());
  CHECK(std::filesystem::exists(scratch.partition + "/notes.txt"));
}

TEST_CASE("producers come back after a crash, even past a damaged snapshot") {
  const scratch_log scratch;
  std::vector<producer_snapshot_entry> expected;
  {
    partition_writer log = ok(partition_writer::open(scratch.partition));
    ok(log.append(make_batch(in_transaction(0, 7))));
    ok(log.roll());
    for (std::int32_t i = 1; i < 8; ++i) ok(log.append(make_batch(in_transaction(i, 8, i))));
    expected = log.producers().snapshot();
  }
  flip_bit(scratch.path(1, file_kind::producer_snapshot), 12);
  CHECK(ok(ok(partition_reader::open(scratch.partition)).load_producers()).snapshot() == expected);
  partition_writer log = ok(partition_writer::open(scratch.partition));
  CHECK(log.producers().snapshot() == expected);
  CHECK(log.producers().find(8)->batches().size() == 5);
  CHECK(log.last_stable_offset() == 0);

  ok(log.append(make_marker(8, 7, false)));
  ok(log.close());
  put_file(scratch.path(1, file_kind::transaction_index), std::string(20, '\0'));
  CHECK(ok(check_segment(scratch.path(1))).faults.at(0).code() == errc::truncated);
  CHECK(ok(ok(partition_writer::open(scratch.partition)).aborted_transactions(0, 9)) ==
        std::vector<transaction_index_entry>{{7, 0, 8, 1}});
}

TEST_CASE("a transaction whose marker was compacted away does not open again") {
  const scratch_log scratch;
  partition_writer log = ok(partition_writer::open(scratch.partition));
  ok(log.append(make_batch(in_transaction(0, 7))));
  ok(log.roll());
  ok(log.append(make_marker(1, 7, true) + make_batch({.base_offset = 2})));
  ok(log.roll());
  ok(log.close());
  put_file(scratch.path(0), "");
  put_file(scratch.path(1), make_batch({.base_offset = 2}));
  put_file(scratch.path(0, file_kind::time_index), "");
  ok(ok(partition_writer::open(scratch.partition, {.recovery_point = 1})).close());
  CHECK(ok(partition_writer::open(scratch.partition)).last_stable_offset() == 3);
}

TEST_CASE("a scan is the same at every read size, and survives a file that shrinks") {
  const scratch_log scratch;
  write_closed_log(scratch);
  const std::string bytes = contents_of(scratch.path(0));
  const file log = ok(file::open(scratch.path(0)));
  for (std::size_t read_size = 0; read_size < 160; ++read_size) {
    segment_scanner scanner(log, {.read_size = read_size});
    std::string seen;
    for (const batch_view& batch : scanner) seen += batch.bytes();
    REQUIRE(seen == bytes);
    ok(scanner.status());
  }
  segment_scanner scanner(log, {.read_size = 0});
  REQUIRE(scanner.next().has_value());
  std::filesystem::resize_file(scratch.path(0), scanner.position() + 65);
  CHECK_FALSE(scanner.next().has_value());
  CHECK(failure(scanner.status()).code() == errc::need_more_bytes);
  CHECK(failure(scanner.status()).offset() == scanner.position());
}

TEST_CASE("a scan may ask for reads of any size") {
  const scratch_log scratch;
  partition_writer log = ok(partition_writer::open(scratch.partition));
  append_numbered(log, 3);
  const file source = ok(file::open(scratch.path(0)));
  segment_scanner scanner(source, {.read_size = SIZE_MAX});
  while (scanner.next()) continue;
  CHECK(scanner.position() == log.segments()[0].size);
}

TEST_CASE("a pipe does not pass for an empty file") {
  const scratch_log scratch;
  std::filesystem::create_directory(scratch.partition);
  REQUIRE(::mkfifo(scratch.path(0).c_str(), 0600) == 0);
  CHECK(failure(read_file(scratch.path(0))).cause() == "it is not a regular file");
  CHECK(failure(check_segment(scratch.path(0))).error_number() == ESPIPE);
  CHECK(failure(partition_reader::open(scratch.partition)).error_number() == ESPIPE);
}

TEST_CASE("an error names the file and the system's reason") {
  const scratch_log scratch;
  CHECK(failure(read_file(scratch.root + "/none")).message() ==
        scratch.root + "/none: cannot open: No such file or directory");
  CHECK(failure(ok(file::open("/dev/full", O_WRONLY)).write_at(5, "x")).message() ==
        "/dev/full: cannot write, at byte 5: No space left on device");
  CHECK(failure(check_segment(scratch.root + "/notes.log")).code() == errc::bad_value);
}

TEST_CASE("a file's error keeps its message as a plain error") {
  const std::string path = "/none/{}/" + std::string(200, 'x');
  const auto without_value = [&]() -> result<> { return read_file(path).error(); };
  const auto with_value = [&]() -> result<int> { return read_file(path).error(); };
  const error copied = failure(read_file(path));
  for (const error& plain : {failure(without_value()), failure(with_value()), copied}) {
    CHECK(plain.message() == path + ": cannot open: No such file or directory");
    CHECK(plain.cause() == "cannot open");
    CHECK(plain.code() == errc::io_failure);
  }
  const result<> placed = file_error(error(errc::bad_length, "{} is short", 3).in("size"), "a.log");
  CHECK(failure(placed).at(7).message() == "a.log: size: 3 is short, at byte 7");
}

}  // namespace
}  // namespace kwire::test
