// A real broker and kwire take turns with one partition. Runs under `tools/kafka/broker run`.
#include <cstdlib>
#include <string>

#include <kwire/compression/all_codecs.hpp>

#include "io/fixtures.hpp"

namespace kwire::test {
namespace {

void control_broker(const std::string& action, const std::string& flags = "") {
  REQUIRE(run_command(kafka_tools + "broker " + action + " \"$KAFKA_CLUSTER\" " + flags +
                      " > /dev/null") == 0);
}

std::string run_java_client(const std::string& arguments) {
  const scratch_log scratch;
  REQUIRE(run_command(kafka_tools + "java newest " + oracle_sources + "Client.java " + arguments +
                      " > '" + scratch.root + "/output'") == 0);
  return contents_of(scratch.root + "/output");
}

/// Every codec, and transactions of which some abort. The first half is compacted.
void fill_partition(partition_writer& log, codec_ref codecs) {
  for (std::int32_t round = 0; round < 60; ++round) {
    const std::string text = std::to_string(round);
    const std::int64_t time = 5000 + std::int64_t{round} * 100;
    const std::vector<plain_record> records = {{"key " + text, "first " + text, time + 50},
                                               {std::to_string(round % 7), "second " + text, time}};
    const auto compression = static_cast<compression_type>(round % 5);
    ok(log.append_as_leader(make_batch({}, records, codecs, compression), 0));
    const bool commits = round % 3 != 0;
    const plain_record pending{"pending " + text, commits ? "committed" : "aborted", time};
    ok(log.append_as_leader(make_batch(in_transaction(0, 900'000, round), {pending}), 0));
    ok(log.append_as_leader(make_marker(0, 900'000, commits), 0));
    if (round == 30) ok(log.compact(time));
  }
}

TEST_CASE("a broker serves what kwire wrote, and kwire what it added" *
          doctest::test_suite("broker")) {
  const char* const log_directory = std::getenv("KAFKA_LOG_DIR");
  REQUIRE(log_directory != nullptr);
  const std::string directory = std::string(log_directory) + "/orders-0";
  all_codecs codecs;
  const partition_options options{.settings = {.segment_bytes = 3000, .index_interval_bytes = 200},
                                  .codecs = codecs};

  run_java_client("create");
  CHECK(ok(is_held_by_broker(log_directory)));
  CHECK(failure(partition_writer::open(directory)).error_number() == EWOULDBLOCK);
  control_broker("stop");
  CHECK_FALSE(ok(is_held_by_broker(log_directory)));

  constexpr std::int64_t start = 9;
  std::string arguments = "use " + std::to_string(start);
  std::string expected;
  partition_writer log = ok(partition_writer::open(directory, options));
  fill_partition(log, codecs);
  REQUIRE(log.segments().size() > 4);
  for (const auto& [offset, value] : values_of(log, log.last_stable_offset(), codecs)) {
    REQUIRE(value != "aborted");
    if (offset >= start) expected += std::to_string(offset) + ' ' + value + '\n';
  }
  for (std::int64_t time = 4900; time < 11'200; time += 170) {
    const std::int64_t offset = ok(log.find_by_time(time)).value_or(timestamped_offset{}).offset;
    arguments += ' ' + std::to_string(time);
    expected += std::to_string(time) + " is at " + std::to_string(offset) + '\n';
  }
  const std::int64_t written_end = log.end_offset();
  ok(log.close());

  // With this, the broker serves kwire's indexes as they are, and does not rebuild them.
  byte_buffer checkpoint;
  const offset_checkpoint_entry flushed[] = {{"orders", 0, written_end}};
  ok(write_offset_checkpoint(checkpoint, flushed));
  ok(replace_file(detail::path_of(log_directory, {file_kind::recovery_point_checkpoint}),
                  checkpoint));
  control_broker("start");
  CHECK(run_java_client(arguments) == expected);

  const partition_reader beside = ok(partition_reader::open(directory, options));
  CHECK(beside.end_offset() == written_end + 12);
  const std::string active =
      detail::path_of(directory, {file_kind::log, beside.segments().back().base_offset});
  CHECK(std::filesystem::file_size(active) == 1 << 20);
  require_sound_segments(beside, codecs);
  const values_by_offset live_values = values_of(beside, {}, codecs);
  CHECK(live_values.rbegin()->second == std::string(200'000, 'j'));

  control_broker("stop", "--kill");
  const partition_writer recovered = ok(partition_writer::open(directory, options));
  CHECK_FALSE(recovered.recovery().cut.has_value());
  CHECK(values_of(recovered, {}, codecs) == live_values);
  CHECK(recovered.producers().entries().size() == 2);
}

}  // namespace
}  // namespace kwire::test
