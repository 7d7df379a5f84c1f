// Reading, appending, retention and compaction, as a user of one partition meets them.
#include <random>
#include <string>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/record/message_set_builder.hpp>

#include "io/fixtures.hpp"

namespace kwire::test {
namespace {

partition_writer numbered_log(const scratch_log& scratch, int count,
                              const log_settings& settings = small_segments) {
  partition_writer log = ok(partition_writer::open(scratch.partition, {.settings = settings}));
  append_numbered(log, count);
  return log;
}

std::vector<std::int64_t> offsets_in(const log_slice& slice) {
  byte_buffer bytes;
  ok(slice.copy_to(bytes));
  batch_reader batches(bytes);
  std::vector<std::int64_t> offsets;
  for (const batch_view& batch : batches) offsets.push_back(batch.base_offset());
  REQUIRE(batches.position() == bytes.size());
  return offsets;
}

TEST_CASE("a read gives as many whole batches as its limits allow") {
  const scratch_log scratch;
  partition_writer log = ok(partition_writer::open(
      scratch.partition, {.settings = {.segment_bytes = 1400, .index_interval_bytes = 150}}));
  const std::string batch = make_batch({}, {{"k", "v"}});
  REQUIRE(batch.size() == 70);
  for (int i = 0; i < 30; ++i) ok(log.append_as_leader(batch, 0));

  for (std::int64_t offset = 0; offset <= 30; ++offset) {
    for (const std::int64_t room : {0, 69, 70, 209, 210, 211, 281, 700, 5000}) {
      for (const std::int64_t end : {offset, offset + 1, offset + 5, std::int64_t{99}}) {
        const std::int64_t segment_end = offset < 20 ? 20 : 30;
        const std::int64_t next = std::min({offset + room / 70, end, segment_end});
        const log_slice slice = ok(log.read(offset, {static_cast<std::size_t>(room), end, false}));
        REQUIRE(slice.next_offset == next);
        REQUIRE(std::ssize(offsets_in(slice)) == next - offset);
        REQUIRE((slice.empty() || offsets_in(slice)[0] == offset));
      }
    }
  }
  CHECK(offsets_in(ok(log.read(7, {.max_bytes = 1}))) == std::vector<std::int64_t>{7});
  CHECK(failure(log.read(31)).message() == scratch.partition + ": offset 31 is past the end, 30");
  CHECK(failure(log.read(-1)).code() == errc::bad_value);
}

TEST_CASE("an index of many blocks finds every offset and time") {
  const scratch_log scratch;
  const partition_writer log = numbered_log(scratch, 2500, {.index_interval_bytes = 0});
  for (std::int64_t offset = 0; offset < 2500; offset += 23) {
    REQUIRE(offsets_in(ok(log.read(offset, {.max_bytes = 0})))[0] == offset);
    REQUIRE(ok(log.find_by_time(offset * 10 - 9)) == timestamped_offset{offset, offset * 10, 1});
  }
  CHECK(log.max_timestamp() == 24990);
  CHECK(ok(log.find_by_time(24991)) == std::nullopt);
}

TEST_CASE("bad batches are refused whole, and the writer goes on") {
  const scratch_log scratch;
  partition_writer log = numbered_log(scratch, 3);
  const directory_image before = image_of(scratch.partition);
  const std::string good = make_batch({.base_offset = 3, .partition_leader_epoch = 9});
  std::string damaged = make_batch({.base_offset = 4});
  damaged.back() ^= 1;

  CHECK(failure(log.append(good + damaged)).code() == errc::bad_checksum);
  CHECK(failure(log.append(good + damaged)).offset() == good.size() + 17);
  CHECK(failure(log.append(good + good)).code() == errc::bad_value);
  CHECK(failure(log.append(make_batch({.base_offset = 2}))).code() == errc::bad_value);
  CHECK(failure(log.append(good + good.substr(0, 30))).code() == errc::need_more_bytes);
  CHECK(failure(log.append_as_leader(good + "junk", 9)).code() == errc::need_more_bytes);
  CHECK(failure(log.append(good + make_batch({.base_offset = INT64_MAX - 1}))).code() ==
        errc::limit_exceeded);
  CHECK(image_of(scratch.partition) == before);
  CHECK(log.leader_epochs().latest_epoch() == 1);
  CHECK(ok(log.append(good)) == 3);
}

TEST_CASE("a leader numbers batches, and an append larger than a segment gets one to itself") {
  const scratch_log scratch;
  partition_writer log = numbered_log(scratch, 1);
  const std::string three = make_batch({.base_offset = 77}, {{}, {}, {"k", std::string(600, 'v')}});
  CHECK(ok(log.append_as_leader(three + three, 4)) == 1);
  CHECK(offsets_in(ok(log.read(1))) == std::vector<std::int64_t>{1, 4});
  CHECK(log.segments().size() == 2);
  CHECK(log.leader_epochs().end_of(1, log.end_offset()) == leader_epoch_end{1, 1});
}

TEST_CASE("truncating at the end drops an epoch that has no records") {
  const scratch_log scratch;
  partition_writer log = numbered_log(scratch, 3);
  ok(log.begin_epoch(4));
  ok(log.truncate(log.end_offset()));
  ok(log.append(make_batch({.base_offset = 3, .partition_leader_epoch = 1})));
  CHECK(log.leader_epochs().latest_epoch() == 1);
  CHECK(log.leader_epochs().epoch_at(0) == 1);
}

TEST_CASE("there is one writer, and none beside a broker") {
  const scratch_log scratch;
  put_file(scratch.root + "/meta.properties", "");
  partition_writer first = numbered_log(scratch, 1);
  CHECK(failure(partition_writer::open(scratch.partition)).error_number() == EWOULDBLOCK);
  CHECK(partition_writer::open(scratch.root + "/orders-1").has_value());
  CHECK_FALSE(ok(is_held_by_broker(scratch.root)));

  const file lock_file = ok(file::open(scratch.root + "/.lock", O_RDWR));
  struct flock as_a_broker{};
  as_a_broker.l_type = F_WRLCK;
  CHECK(::fcntl(lock_file.descriptor(), F_OFD_SETLK, &as_a_broker) == -1);
  ok(first.close());
  CHECK(failure(first.roll()).cause() == "the writer is closed");
  REQUIRE(::fcntl(lock_file.descriptor(), F_OFD_SETLK, &as_a_broker) == 0);
  CHECK(ok(is_held_by_broker(scratch.root)));
  CHECK(failure(partition_writer::open(scratch.partition)).cause() ==
        "a broker is running on this directory");
  CHECK(failure(partition_writer::open(scratch.root + "/orders-2/")).error_number() == EWOULDBLOCK);
  CHECK_FALSE(std::filesystem::exists(scratch.root + "/orders-2"));
}

TEST_CASE("a writer honours the files of its log directory") {
  const scratch_log scratch;
  ok(numbered_log(scratch, 20).close());
  put_file(scratch.root + "/log-start-offset-checkpoint", "0\n2\norders 1 9\norders 0 2\n");
  put_file(scratch.root + "/.kafka_cleanshutdown", "");
  CHECK(ok(partition_reader::open(scratch.partition + "/")).start_offset() == 2);

  const uuid id = ok(parse_uuid("a3dpcmUtdGVzdC1rYWZrYQ"));
  partition_writer log = ok(partition_writer::open(scratch.partition, {.topic_id = id}));
  CHECK(ok(log.find_by_time(0))->offset == 2);
  CHECK(std::filesystem::exists(scratch.root + "/.kafka_cleanshutdown"));
  append_numbered(log, 1);
  CHECK_FALSE(std::filesystem::exists(scratch.root + "/.kafka_cleanshutdown"));
  ok(log.close());
  const uuid other = ok(parse_uuid("b3dpcmUtdGVzdC1rYWZrYQ"));
  CHECK(failure(partition_writer::open(scratch.partition, {.topic_id = other})).path() ==
        scratch.partition + "/partition.metadata");
}

TEST_CASE("a reader changes nothing, and is told when its view has gone stale") {
  const scratch_log scratch;
  partition_writer log = numbered_log(scratch, 20);
  const directory_image before = image_of(scratch.partition);
  partition_reader reader = ok(partition_reader::open(scratch.partition));
  CHECK(values_of(reader) == values_of(log));
  CHECK(image_of(scratch.partition) == before);

  const log_slice early = ok(reader.read(0));
  append_numbered(log, 5);
  ok(log.delete_before(8));
  ok(log.compact(0));
  CHECK(reader.end_offset() == 20);
  CHECK(offsets_in(early).size() == 7);
  CHECK(failure(reader.read(0)).error_number() == ESTALE);
  CHECK(failure(reader.read(9)).error_number() == ESTALE);
  CHECK(failure(reader.aborted_transactions(0, 20)).error_number() == ESTALE);
  ok(reader.refresh());
  CHECK(reader.start_offset() == 7);
  CHECK(reader.end_offset() == 25);
  CHECK(failure(log.delete_before(26)).code() == errc::bad_value);
  CHECK(failure(partition_reader::open(scratch.root + "/none-0")).error_number() == ENOENT);
}

// Either would dangle in a range-for.
template <class Log>
concept gives_segments = requires { std::declval<Log>().segments(); };
static_assert(gives_segments<partition_reader&> && !gives_segments<partition_reader>);
static_assert(detail::lends_its_parts<partition_reader> &&
              detail::lends_its_parts<partition_writer>);

TEST_CASE("a closed segment with new contents is stale, even if it has its old inode and size") {
  const scratch_log scratch;
  ok(numbered_log(scratch, 20).close());
  ok(detail::set_modified_time(ok(file::open(scratch.path(0))), 1000));
  partition_reader reader = ok(partition_reader::open(scratch.partition));
  put_file(scratch.path(0), contents_of(scratch.path(0)));
  CHECK(failure(reader.read(0)).error_number() == ESTALE);
  ok(reader.refresh());
  CHECK_FALSE(ok(reader.read(0)).empty());
}

TEST_CASE("no damage to an offset index makes a read wrong") {
  const scratch_log scratch;
  ok(numbered_log(scratch, 30, {.index_interval_bytes = 100}).close());
  const std::string path = scratch.path(0, file_kind::offset_index);
  const std::string sound = contents_of(path);
  for (std::size_t byte = 0; byte < sound.size(); ++byte) {
    std::string damaged = sound;
    damaged[byte] = static_cast<char>(damaged[byte] ^ (byte % 3 == 0 ? 0x80 : 0x04));
    put_file(path, damaged);
    const partition_reader reader = ok(partition_reader::open(scratch.partition));
    REQUIRE(reader.end_offset() == 30);
    for (std::int64_t offset = 0; offset < 30; offset += 3) {
      REQUIRE(offsets_in(ok(reader.read(offset, {.max_bytes = 100}))) == std::vector{offset});
    }
    const segment_report report = ok(check_segment(scratch.path(0)));
    REQUIRE(report.faults.size() == 1);
    REQUIRE(report.faults[0].path() == path);
  }
}

TEST_CASE("truncation inside a batch removes it, and below the log starts again") {
  const scratch_log scratch;
  partition_writer log = numbered_log(scratch, 0);
  ok(log.restart_at(100));
  ok(log.append_as_leader(make_batch({}, {{}, {}}) + make_batch({}, {{}, {}, {}}), 1));
  log.set_high_watermark(105);
  ok(log.truncate(104));
  CHECK(log.end_offset() == 102);
  append_numbered(log, 3);
  CHECK(log.high_watermark() == 102);
  ok(log.truncate(50));
  CHECK(log.start_offset() == 50);
  CHECK(log.end_offset() == 50);
  CHECK(log.leader_epochs().entries().empty());
  CHECK(failure(log.truncate(-1)).code() == errc::bad_value);
}

TEST_CASE("compaction in little memory, with every codec, ends with the last value of each key") {
  const scratch_log scratch;
  all_codecs codecs;
  partition_writer log = ok(partition_writer::open(
      scratch.partition,
      {.settings = {.segment_bytes = 900, .delete_retention_ms = 10}, .codecs = codecs}));
  std::minstd_rand random(1);
  std::map<std::string, std::pair<std::int64_t, std::optional<std::string>>> latest;
  for (int batch = 0; batch < 40; ++batch) {
    std::vector<plain_record> records(4);
    for (std::size_t i = 0; i < records.size(); ++i) {
      records[i] = {std::to_string(random() % 25), std::to_string(random())};
      if (random() % 5 == 0) records[i].value.reset();
      latest[*records[i].key] = {log.end_offset() + static_cast<std::int64_t>(i), records[i].value};
    }
    const auto compression = static_cast<compression_type>(batch % 5);
    ok(log.append_as_leader(make_batch({}, records, codecs, compression), 0));
  }
  ok(log.roll());

  compaction_options round{.max_key_memory = 600};
  int rounds = 0;
  std::int64_t now = 0;
  for (; round.first_dirty_offset < log.end_offset(); now += 20, ++rounds) {
    round.first_dirty_offset = ok(log.compact(now, round));
  }
  CHECK(rounds > 10);
  CHECK(ok(log.compact(now, round)) == log.end_offset());
  require_sound_segments(log, codecs);

  values_by_offset expected;
  for (const auto& [key, last] : latest) {
    if (last.second) expected[last.first] = *last.second;
  }
  CHECK(values_of(log, {}, codecs) == expected);
}

TEST_CASE("a tombstone of an old magic goes by the time of its file") {
  const scratch_log scratch;
  const partition_options options{.settings = {.segment_bytes = 40, .delete_retention_ms = 5000}};
  {
    partition_writer log = ok(partition_writer::open(scratch.partition, options));
    for (const char* key : {"old", "recent", "clean", "active"}) {
      byte_buffer bytes;
      message_set_builder builder(bytes, {.magic = 1});
      builder.append({.key = bytes_view(key)});
      ok(builder.finish());
      ok(log.append_as_leader(bytes, 0));
    }
  }
  for (const std::int64_t offset : {0, 1, 2}) {
    ok(detail::set_modified_time(ok(file::open(scratch.path(offset))), 10'000 + offset * 3000));
  }
  partition_writer log = ok(partition_writer::open(scratch.partition, options));
  ok(log.compact(0, {.first_dirty_offset = 3}));
  CHECK(values_of(log).begin()->first == 1);
  CHECK(ok(ok(file::open(scratch.path(1))).info()).modified_time == 13'000);
}

TEST_CASE("a writer holds a few descriptors, however many segments it has") {
  const scratch_log scratch;
  const std::size_t before = ok(detail::list_directory("/proc/self/fd")).size();
  const partition_writer log = numbered_log(scratch, 300);
  CHECK(values_of(log).size() == 300);
  CHECK(log.segments().size() > 40);
  CHECK(ok(detail::list_directory("/proc/self/fd")).size() <= before + 6);
}

}  // namespace
}  // namespace kwire::test
