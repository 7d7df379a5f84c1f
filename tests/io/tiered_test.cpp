// Partitions whose older segments are in tiered storage alone.
#include <string>
#include <vector>

#include "io/fixtures.hpp"

namespace kwire::test {
namespace {

const std::string all_epochs = "0\n4\n0 0\n2 10\n4 20\n6 30\n";
const partition_options forced{.may_cut = cut_policy::any_damage};

/// Four segments of ten offsets and one epoch each, of which the first two are remote.
/// Producer 7 has a transaction from 5 to its abort at 25. Producer 8 wrote only offset 6.
struct tiered_log : scratch_log {
  std::string epochs = path(0, file_kind::leader_epoch_checkpoint);
  std::string checkpoint = root + "/log-start-offset-checkpoint";

  tiered_log() {
    partition_writer log = ok(partition_writer::open(partition));
    for (std::int32_t offset = 0; offset < 40; ++offset) {
      if (offset % 10 == 0) ok(log.roll());
      ok(log.append_as_leader(batch_at(offset), offset / 10 * 2));
    }
    ok(log.close());
    for (const std::int64_t offset : {0, 10}) {
      ok(detail::segment_files{partition, offset}.remove());
      std::filesystem::remove(path(offset, file_kind::producer_snapshot));
    }
    put_file(checkpoint, "0\n1\norders 0 0\n");
  }

  static std::string batch_at(std::int64_t offset) {
    if (offset == 5) return make_batch(in_transaction(offset, 7));
    if (offset == 6) return make_batch({.producer_id = 8, .producer_epoch = 0, .base_sequence = 0});
    return offset == 25 ? make_marker(offset, 7, false) : make_batch({});
  }
};

TEST_CASE("the epochs of remote segments outlast every change to the local ones") {
  const tiered_log scratch;
  REQUIRE(contents_of(scratch.epochs) == all_epochs);
  partition_options options;
  SUBCASE("with a checkpoint") {}
  SUBCASE("without one") {
    std::filesystem::remove(scratch.checkpoint);
  }
  SUBCASE("as a repair opens it") {
    options = {.start_offset = 0, .recovery_point = 20};
  }
  std::filesystem::remove(scratch.path(20, file_kind::offset_index));
  CHECK(ok(partition_reader::open(scratch.partition)).leader_epochs().epoch_at(15) == 2);

  partition_writer log = ok(partition_writer::open(scratch.partition, options));
  CHECK(log.start_offset() == 20);
  ok(log.delete_before(5));
  CHECK(ok(log.apply_retention(INT64_MAX)) == 2);
  CHECK(log.start_offset() == 40);
  CHECK(log.log_start_offset() == 5);
  ok(log.close());
  CHECK(contents_of(scratch.epochs) == all_epochs);
}

TEST_CASE("epochs are cut at the checkpointed start offset, and at no later one") {
  const tiered_log scratch;
  put_file(scratch.checkpoint, "0\n1\norders 0 12\n");
  ok(ok(partition_writer::open(scratch.partition, {.start_offset = 20})).close());
  CHECK(contents_of(scratch.epochs) == "0\n3\n2 12\n4 20\n6 30\n");
  CHECK(ok(partition_reader::open(scratch.partition)).log_start_offset() == 12);
}

TEST_CASE("a partition with a checkpointed start may be tiered while all of it is still local") {
  const scratch_log scratch;
  put_file(scratch.root + "/log-start-offset-checkpoint", "0\n1\norders 0 0\n");
  partition_writer log = ok(partition_writer::open(scratch.partition));
  append_numbered(log, 3);
  ok(log.apply_retention(INT64_MAX));
  CHECK(log.start_offset() == 3);
  CHECK(log.leader_epochs().epoch_at(0) == 1);
}

TEST_CASE("truncation into remote segments keeps the epochs below it") {
  const tiered_log scratch;
  partition_writer log = ok(partition_writer::open(scratch.partition));
  ok(log.truncate(15));
  CHECK(log.end_offset() == 15);
  CHECK(log.log_start_offset() == 0);
  CHECK(contents_of(scratch.epochs) == "0\n2\n0 0\n2 10\n");
  ok(log.restart_at(50));
  CHECK(log.log_start_offset() == 50);
  CHECK(contents_of(scratch.epochs) == "0\n0\n");
}

TEST_CASE("epochs that only remote segments had are never given up") {
  const tiered_log scratch;
  for (const char* text : {"junk", "0\n4\n0 0\n2 1", "0\n4\n0 0\n4 20\n6 30\n",
                           "0\n4\n0 0\n#\n4 20\n6 30\n", "", "0\n"}) {
    INFO(text);
    put_file(scratch.epochs, text);
    const directory_image before = image_of(scratch.partition);
    const file_error refusal = failure(partition_writer::open(scratch.partition, forced));
    CHECK(refusal.path() == scratch.epochs);
    CHECK(refusal.cause().find("offsets 0 to 19") != std::string::npos);
    CHECK(failure(plan_recovery(scratch.partition)).message() == refusal.message());
    CHECK(image_of(scratch.partition) == before);
  }
  std::filesystem::remove(scratch.epochs);
  CHECK(failure(partition_writer::open(scratch.partition, forced)).path() == scratch.epochs);
}

TEST_CASE("lost epochs are refused wherever the files leave it open that a partition is tiered") {
  const tiered_log scratch;
  std::filesystem::remove(scratch.checkpoint);
  SUBCASE("a copy of a broker's partition, alone") {
    ok(ok(partition_writer::open(scratch.partition, {.topic_id = uuid{1, 2}})).close());
  }
  SUBCASE("a broker's directory that has lost its checkpoint") {
    put_file(scratch.root + "/meta.properties", "");
  }
  SUBCASE("a broker with tiers that died before it listed the partition") {
    put_file(scratch.checkpoint, "0\n0\n");
    std::filesystem::create_directory(scratch.root + "/remote-log-index-cache");
  }
  put_file(scratch.epochs, "junk");
  CHECK(failure(partition_writer::open(scratch.partition, forced)).path() == scratch.epochs);
  std::filesystem::remove(scratch.epochs);
  CHECK(failure(partition_writer::open(scratch.partition, forced)).path() == scratch.epochs);
  CHECK(!std::filesystem::exists(scratch.epochs));
}

TEST_CASE("a first local epoch of 0 is that of every remote segment too") {
  const scratch_log scratch;
  partition_writer log = ok(partition_writer::open(scratch.partition));
  for (const std::int32_t epoch : {0, 0, 3}) {
    ok(log.roll());
    ok(log.append_as_leader(make_batch({}), epoch));
  }
  ok(log.close());
  ok(detail::segment_files{scratch.partition, 0}.remove());
  put_file(scratch.root + "/log-start-offset-checkpoint", "0\n1\norders 0 0\n");
  const std::string epochs = scratch.path(0, file_kind::leader_epoch_checkpoint);
  put_file(epochs, "junk");
  ok(ok(partition_writer::open(scratch.partition, forced)).close());
  CHECK(contents_of(epochs) == "0\n2\n0 0\n3 2\n");
}

TEST_CASE("damaged epochs are mended if those of the remote segments can be read") {
  const tiered_log scratch;
  for (const std::string& text : {all_epochs + "junk\n", std::string("0\n4\n0 0\n2 10\n4 20\n6")}) {
    put_file(scratch.epochs, text);
    ok(ok(partition_writer::open(scratch.partition, forced)).close());
    CHECK(contents_of(scratch.epochs) == all_epochs);
  }
}

TEST_CASE("the epochs of a partition that is not tiered are rebuilt from all of its segments") {
  const tiered_log scratch;
  std::filesystem::remove(scratch.checkpoint);
  partition_options options = forced;
  SUBCASE("a program's own, with no topic id") {}
  SUBCASE("a program's own, with its topic id") {
    options.topic_id = uuid{1, 2};
  }
  SUBCASE("a broker's, which does not list it") {
    put_file(scratch.root + "/meta.properties", "");
    put_file(scratch.checkpoint, "0\n0\n");
  }
  SUBCASE("a broker's with tiers, which stopped without listing it") {
    std::filesystem::create_directory(scratch.root + "/remote-log-index-cache");
    put_file(scratch.root + "/.kafka_cleanshutdown", "");
    put_file(scratch.checkpoint, "0\n0\n");
  }
  put_file(scratch.epochs, "junk");
  ok(ok(partition_writer::open(scratch.partition, options)).close());
  CHECK(contents_of(scratch.epochs) == "0\n2\n4 20\n6 30\n");

  std::filesystem::remove(scratch.epochs);
  options.may_cut = cut_policy::torn_tail;
  ok(ok(partition_writer::open(scratch.partition, options)).close());
  CHECK(contents_of(scratch.epochs) == "0\n2\n4 20\n6 30\n");
}

TEST_CASE("a writer that died between removing segments and cutting their epochs opens whole") {
  const tiered_log scratch;
  std::filesystem::remove(scratch.checkpoint);
  const partition_writer log = ok(partition_writer::open(scratch.partition));
  CHECK(log.start_offset() == 20);
  CHECK(log.end_offset() == 40);
}

TEST_CASE("recovery keeps what is known of remote producers, even without their snapshot") {
  const tiered_log scratch;
  SUBCASE("with it") {}
  SUBCASE("without it") {
    put_file(scratch.path(20, file_kind::producer_snapshot), "junk");
  }
  const partition_writer log = ok(partition_writer::open(scratch.partition, {.recovery_point = 0}));
  CHECK(ok(log.aborted_transactions(0, 40)) ==
        std::vector<transaction_index_entry>{{7, 5, 25, 26}});
  REQUIRE(log.producers().find(8) != nullptr);
  CHECK(log.producers().find(8)->batches()[0].last_offset == 6);
  CHECK(log.last_stable_offset() == 40);
}

}  // namespace
}  // namespace kwire::test
