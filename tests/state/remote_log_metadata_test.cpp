// The records of __remote_log_metadata, against what Kafka's RemoteLogMetadataSerde wrote.
#include <fstream>
#include <string>
#include <vector>

#include <kwire/state/internal_topics.hpp>

#include "support/check.hpp"
#include "support/hex.hpp"

namespace kwire::test {
namespace {

/// The file has a line of hex for each type, which tests/cli/tiered/java/Serde.java wrote from the
/// values below.
std::string kafka_bytes(std::int16_t type) {
  std::ifstream file(KWIRE_SOURCE_DIR "/tests/state/remote_log_metadata.txt");
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return from_hex(lines.at(static_cast<std::size_t>(type)));
}

template <class Record>
void check_both_ways(const Record& record) {
  const std::string expected = kafka_bytes(record_type_of<Record>);
  std::string written;
  ok(encode_versioned(written, record, api_version{0}));
  CHECK(to_hex(written) == to_hex(expected));
  CHECK(ok(decode_versioned<Record>(expected)) == record);
  CHECK(ok(decode_versioned<view_of<Record>>(expected)) == record);

  const internal_topic* topic = find_internal_topic("__remote_log_metadata");
  REQUIRE(topic != nullptr);
  const internal_record parts = ok(read_internal_record(*topic, null, expected));
  REQUIRE(parts.schema != nullptr);
  CHECK(parts.schema->value == &info_of<Record>);
}

constexpr uuid topic_id{1, 2};
constexpr uuid segment_id{4, 5};

TEST_CASE("a remote segment's metadata") {
  check_both_ways(remote_log_segment_metadata_record{
      .remote_log_segment_id = {{"orders", topic_id, 3}, segment_id},
      .start_offset = 10,
      .end_offset = 19,
      .broker_id = 7,
      .max_timestamp_ms = 1000,
      .event_timestamp_ms = 2000,
      .segment_leader_epochs = {{0, 10}, {2, 15}},
      .segment_size_in_bytes = 4096,
      .txn_index_empty = true});
}

TEST_CASE("an update of a remote segment") {
  check_both_ways(remote_log_segment_metadata_update_record{
      .remote_log_segment_id = {{"orders", topic_id, 3}, segment_id},
      .broker_id = 7,
      .event_timestamp_ms = 3000,
      .custom_metadata = "\xff\xfe",
      .remote_log_segment_state = 1});
}

TEST_CASE("the deletion of a remote partition") {
  check_both_ways(
      remote_partition_delete_metadata_record{.topic_id_partition = {"orders", topic_id, 3},
                                              .broker_id = 7,
                                              .event_timestamp_ms = 4000,
                                              .remote_partition_delete_state = 2});
}

TEST_CASE("a snapshot of a remote segment") {
  check_both_ways(
      remote_log_segment_metadata_snapshot_record{.segment_id = segment_id,
                                                  .start_offset = 10,
                                                  .end_offset = 19,
                                                  .broker_id = 7,
                                                  .max_timestamp_ms = 1000,
                                                  .event_timestamp_ms = 3000,
                                                  .segment_leader_epochs = {{0, 10}, {2, 15}},
                                                  .segment_size_in_bytes = 4096,
                                                  .custom_metadata = "\xff\xfe",
                                                  .remote_log_segment_state = 1,
                                                  .txn_index_empty = true});
}

}  // namespace
}  // namespace kwire::test
