// A writer can read whatever it wrote, and removes nothing that is somebody else's.
#include <string>
#include <vector>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/io/recovery.hpp>
#include <kwire/log/kraft_snapshot.hpp>
#include <kwire/record/message_set_builder.hpp>

#include "io/faulty_system.hpp"
#include "io/fixtures.hpp"

namespace kwire::test {
namespace {

TEST_CASE("a snapshot over the limit on one batch is read, unless it is damaged") {
  const scratch_log scratch;
  const partition_options options{.limits = {.max_frame_size = 1 << 20}};
  partition_writer log = ok(partition_writer::open(scratch.partition, options));
  std::string batches;
  for (std::int64_t id = 0; id < 23'000; ++id) {
    batches += make_batch({.producer_id = id, .producer_epoch = 0, .base_sequence = 0});
  }
  ok(log.append_as_leader(batches, 0));
  ok(log.close());
  const std::string path = scratch.path(23'000, file_kind::producer_snapshot);
  std::string bytes = contents_of(path);
  CHECK(ok(read_stored_file(path, options.limits)).size() == bytes.size());
  CHECK(ok(partition_writer::open(scratch.partition, options)).producers().entries().size() ==
        23'000);

  bytes.back() ^= 1;
  put_file(path, bytes);
  CHECK(failure(read_stored_file(path, options.limits)).code() == errc::bad_checksum);
  CHECK(ok(partition_writer::open(scratch.partition, options)).producers().entries().size() ==
        23'000);
  std::filesystem::resize_file(path, std::uintmax_t{1} << 40);
  CHECK(failure(read_stored_file(path)).code() == errc::bad_count);
}

TEST_CASE("epochs, indexes and checkpoints over the limit on one batch are read") {
  const scratch_log scratch;
  const partition_options options{.settings = {.index_interval_bytes = 0},
                                  .limits = {.max_frame_size = 100}};
  partition_writer log = ok(partition_writer::open(scratch.partition, options));
  std::string starts = "0\n40\n";
  for (std::int32_t epoch = 0; epoch < 40; ++epoch) {
    ok(log.append_as_leader(make_batch(in_transaction(0, epoch), {{"k", "v", 2000 + epoch}}),
                            epoch));
    ok(log.append_as_leader(make_marker(0, epoch, false), epoch));
    starts += "other " + std::to_string(epoch) + " 0\n";
  }
  ok(log.close());
  put_file(scratch.root + "/log-start-offset-checkpoint", starts);
  CHECK(ok(partition_writer::open(scratch.partition, options)).leader_epochs().latest_epoch() ==
        39);
  CHECK(ok(partition_reader::open(scratch.partition, options)).end_offset() == 80);
  CHECK(ok(check_segment(scratch.path(0), {.limits = options.limits})).faults.empty());
}

TEST_CASE("compaction makes no batch that is over a limit") {
  const scratch_log scratch;
  all_codecs codecs;
  partition_options options{.codecs = codecs};
  byte_buffer batch;
  SUBCASE("by a newer magic") {
    message_set_builder builder(batch, {.magic = 0});
    builder.append({.key = bytes_view("key"), .value = bytes_view("value")});
    options.limits.max_frame_size = ok(builder.finish()).size();
  }
  SUBCASE("by a delete horizon") {
    batch.append(make_batch({}, {{"key", std::nullopt}}, codecs, compression_type::gzip));
    options.limits.max_decompressed_size =
        make_batch({}, {{"key", std::nullopt}}).size() - batch_header_size;
  }
  partition_writer log = ok(partition_writer::open(scratch.partition, options));
  ok(log.append(batch));
  ok(log.roll());
  ok(log.compact(1'000'000));
  ok(log.compact(1'000'000));
  ok(log.close());
  options.recovery_point = 0;
  CHECK(values_of(ok(partition_writer::open(scratch.partition, options)), {}, codecs).size() == 1);
}

TEST_CASE("a KRaft snapshot takes no batch that is over the default limit") {
  byte_buffer bytes;
  kraft_snapshot_builder builder(bytes, 1);
  ok(builder.begin({}, 0));
  const std::size_t before = bytes.size();
  const std::string value(limits().max_frame_size, 'v');
  const bytes_view values[] = {bytes_view(value)};
  CHECK(failure(builder.append(values, 0)).code() == errc::limit_exceeded);
  CHECK(bytes.size() == before);
}

TEST_CASE("recovery leaves files that neither Kafka nor a writer makes") {
  const scratch_log scratch;
  ok(ok(partition_writer::open(scratch.partition)).close());
  const std::vector<std::string> paths = {
      scratch.path(0, file_kind::log, file_state::partial),
      scratch.path(9, file_kind::log, file_state::temporary),
      scratch.path(9, file_kind::producer_snapshot, file_state::partial),
      scratch.path(9, file_kind::kraft_snapshot, file_state::deleted), scratch.path(0) + ".bak"};
  for (const std::string& path : paths) put_file(path, "mine");
  std::filesystem::create_directory(scratch.path(5, file_kind::log, file_state::deleted));
  CHECK(ok(partition_writer::open(scratch.partition)).recovery().leftovers.empty());
  for (const std::string& path : paths) CHECK(contents_of(path) == "mine");
}

TEST_CASE("a roll neither takes nor removes a file that has its segment's name") {
  const scratch_log scratch;
  partition_writer log = ok(partition_writer::open(scratch.partition));
  append_numbered(log, 1);
  put_file(scratch.path(1), "mine");
  CHECK(failure(log.roll()).error_number() == EEXIST);
  CHECK(contents_of(scratch.path(1)) == "mine");
  std::filesystem::remove(scratch.path(1));
  ok(log.roll());
}

TEST_CASE("replacing a file harms no other") {
  const scratch_log scratch;
  const std::string path = scratch.root + "/state";
  SUBCASE("that it could not open") {
    put_file(path + ".tmp", "mine");
    faulty_system system;
    system.first_failure = system.last_failure = 0;
    CHECK_FALSE(replace_file(path, "new").has_value());
  }
  SUBCASE("behind a link") {
    put_file(scratch.root + "/notes", "mine");
    std::filesystem::create_symlink("notes", path + ".tmp");
    CHECK(failure(replace_file(path, "new")).path() == path + ".tmp");
  }
  CHECK(contents_of(path + ".tmp") == "mine");
}

}  // namespace
}  // namespace kwire::test
