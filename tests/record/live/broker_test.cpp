#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include <kwire/messages/create_topics.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/messages/produce.hpp>

#include "record/live/oracle.hpp"
#include "record/produce_cases.hpp"
#include "support/blocking_client.hpp"

namespace kwire::test {
namespace {

constexpr api_range apis_for_records[] = {
    {api_key::produce, 0, 9}, {api_key::fetch, 4, 12}, {api_key::create_topics, 5, 7}};

std::string broker_address() {
  return "127.0.0.1:" + std::to_string(broker_port());
}

std::int64_t clock_now() {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_1970).count();
}

/// Partition 0 of a new topic.
class test_topic {
 public:
  test_topic(blocking_client& client, std::string name, const produce_rules& rules = {})
      : client_(client), name_(std::move(name)) {
    const create_topics_request request{.topics = {{.name = name_,
                                                    .num_partitions = 1,
                                                    .replication_factor = 1,
                                                    .configs = configs_for(rules)}}};
    REQUIRE(client_.call(request).topics.at(0).error_code == error_code::none);
    for (int tries = 0; fetch(0).error_code != error_code::none; ++tries) {
      REQUIRE(tries < 6000);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  produce_response_partition produce(const std::string& records, std::int16_t version = 9) {
    produce_request request{.acks = -1, .timeout_ms = 60'000, .topic_data = {{.name = name_}}};
    request.topic_data[0].partition_data.emplace_back().records.emplace(records.begin(),
                                                                        records.end());
    return client_.call(request, api_version{version}).responses.at(0).partition_responses.at(0);
  }

  fetch_response_partition fetch(std::int64_t offset, bool is_read_committed = false,
                                 std::int32_t max_bytes = 1 << 24) {
    const fetch_request request{
        .isolation_level = static_cast<std::int8_t>(is_read_committed),
        .topics = {{.topic = name_,
                    .partitions = {{.fetch_offset = offset, .partition_max_bytes = max_bytes}}}}};
    return client_.call(request).responses.at(0).partitions.at(0);
  }

  /// Fetches until nothing more comes, and describes the records as oracle/Clients.java does.
  std::string consume(std::int64_t offset = 0, bool is_read_committed = false,
                      std::int32_t max_bytes = 1 << 24) {
    std::string text;
    byte_buffer scratch;
    for (;;) {
      const fetch_response_partition fetched = fetch(offset, is_read_committed, max_bytes);
      REQUIRE(fetched.error_code == error_code::none);
      record_reader reader(
          *fetched.records,
          {.fetch_offset = offset, .aborted_transactions = fetched.aborted_transactions},
          shared_codecs(), scratch);
      for (const record_view& record : reader) text += describe_record(record);
      ok(reader.status());
      partial_tails += reader.partial_tail().empty() ? 0 : 1;
      if (reader.next_offset() == offset) return text + "next " + std::to_string(offset) + '\n';
      offset = reader.next_offset();
    }
  }

  /// The codecs of its batches, once for each run of them.
  std::string codecs_used() {
    const fetch_response_partition fetched = fetch(0);
    std::string names;
    for (const batch_view& batch : batch_reader(*fetched.records)) {
      const std::string name = std::string(to_string(batch.compression())) + ' ';
      if (!names.ends_with(name)) names += name;
    }
    return names;
  }

  int partial_tails = 0;

 private:
  static std::vector<create_topics_request_config> configs_for(const produce_rules& rules) {
    std::string compression(rules.compression ? to_string(*rules.compression) : "producer");
    if (compression == "none") compression = "uncompressed";
    return {{"max.message.bytes", std::to_string(rules.max_message_bytes)},
            {"cleanup.policy", rules.is_compacted ? "compact" : "delete"},
            {"retention.ms", "-1"},
            {"compression.type", compression},
            {"message.timestamp.type", rules.uses_log_append_time ? "LogAppendTime" : "CreateTime"},
            {"message.timestamp.before.max.ms", std::to_string(rules.timestamp_before_max_ms)},
            {"message.timestamp.after.max.ms", std::to_string(rules.timestamp_after_max_ms)}};
  }

  blocking_client& client_;
  std::string name_;
};

void check_produce_cases(bool with_old_versions) {
  blocking_client client(apis_for_records);
  int number = 0;
  for (produce_case& sent : produce_cases(clock_now())) {
    if (sent.rules.produce_version.value < 3 && !with_old_versions) continue;
    CAPTURE(sent.name);
    test_topic topic(client, "case-" + std::to_string(number++), sent.rules);
    const produce_response_partition answer =
        topic.produce(sent.records, sent.rules.produce_version.value);
    CHECK(static_cast<int>(answer.error_code) == static_cast<int>(sent.code));
    std::vector<std::int32_t> blamed;
    for (const auto& record : answer.record_errors) blamed.push_back(record.batch_index);
    CHECK(blamed == sent.record_indexes);
    if (answer.error_code != error_code::none || sent.code != error_code::none) continue;

    if (sent.rules.uses_log_append_time) sent.rules.now = answer.log_append_time_ms;
    byte_buffer ours;
    byte_buffer scratch;
    const batch_view batch = ok(accept_produced(
        ours, sent.records, sent.rules, {.partition_leader_epoch = 0}, shared_codecs(), scratch));
    const fetch_response_partition stored = topic.fetch(0);
    CHECK(describe_batches(ours) == describe_batches(*stored.records));
    if (!batch.is_compressed()) CHECK(to_hex(ours) == to_hex(*stored.records));
  }
}

constexpr std::string_view all_codec_names = "none gzip snappy lz4 zstd ";

/// A batch for each codec, larger than a block of any. Returns what kcat should print.
std::string produce_with_every_codec(test_topic& topic) {
  const record_header_view headers[] = {{"a", "1"}, {"b", "2"}, {"a", "3"}};
  std::string printed;
  for (const compression_type type : every_compression) {
    batch_builder builder;
    for (int i = 0; i < 40; ++i) {
      const std::string key = std::string(to_string(type)) + std::to_string(i);
      const std::string value(5000, static_cast<char>('A' + i));
      builder.append({.timestamp = 1000 - i, .key = key, .value = value, .headers = headers});
      printed.append(std::to_string(1000 - i)).append(" ").append(key);
      printed.append(" a=1,b=2,a=3 ").append(value).append("\n");
    }
    const std::string bytes(ok(builder.finish(shared_codecs(), type)).bytes());
    REQUIRE(topic.produce(bytes).error_code == error_code::none);
  }
  REQUIRE(topic.codecs_used() == all_codec_names);
  return printed;
}

TEST_CASE("a broker answers and stores as our validation does" * doctest::test_suite("broker")) {
  check_produce_cases(false);
}

TEST_CASE("so does Kafka 3, for old Produce versions too" * doctest::test_suite("legacy_broker")) {
  check_produce_cases(true);
}

TEST_CASE("kcat reads ours and we read kcat's, in every codec" * doctest::test_suite("broker")) {
  blocking_client client(apis_for_records);
  const std::string kcat = "kcat -q -b " + broker_address();
  test_topic ours(client, "for-kcat");
  const std::string expected = produce_with_every_codec(ours);
  CHECK(
      (output_of(kcat + " -C -e -t for-kcat -X check.crcs=true -f '%T %k %h %s\\n'") == expected));

  std::string lines;
  for (int i = 0; i < 40; ++i) lines += std::to_string(i) + ':' + std::string(5000, 'x') + '\n';
  test_topic theirs(client, "from-kcat");
  std::string sent;
  for (const compression_type type : every_compression) {
    output_of(kcat + " -P -t from-kcat -K: -H a=1 -H a=2 -z " + std::string(to_string(type)),
              lines);
    sent += lines;
  }
  CHECK(theirs.codecs_used() == all_codec_names);

  const fetch_response_partition fetched = theirs.fetch(0);
  const record_header_view headers[] = {{"a", "1"}, {"a", "2"}};
  byte_buffer scratch;
  std::string received;
  for (const record_view& record : record_reader(*fetched.records, {}, shared_codecs(), scratch)) {
    received.append(*record.key).append(":").append(*record.value).append("\n");
    CHECK((record.headers == headers));
  }
  CHECK((received == sent));
}

TEST_CASE("we and the Java client read the same, from us, from it, and from its transactions" *
          doctest::test_suite("broker")) {
  blocking_client client(apis_for_records);
  test_topic ours(client, "from-kwire");
  test_topic theirs(client, "from-java");
  test_topic transactions(client, "transactions");
  produce_with_every_codec(ours);

  const oracle_lines java = ask_oracle("newest", "clients " + broker_address());
  CHECK(ours.consume() == java.text("from-kwire/read_uncommitted/0"));
  CHECK(theirs.codecs_used() == all_codec_names);
  CHECK(theirs.consume() == java.text("from-java/read_uncommitted/0"));

  const std::string& committed = java.text("transactions/read_committed/0");
  CHECK(transactions.fetch(0, true).aborted_transactions->size() > 5);
  CHECK(transactions.consume() == java.text("transactions/read_uncommitted/0"));
  CHECK(transactions.consume() != committed);
  for (const std::int32_t max_bytes : {1, 400, 1500, 1 << 24}) {
    CAPTURE(max_bytes);
    CHECK(transactions.consume(0, true, max_bytes) == committed);
    CHECK(transactions.consume(51, true, max_bytes) == java.text("transactions/read_committed/51"));
  }
  CHECK(transactions.partial_tails > 0);
}

}  // namespace
}  // namespace kwire::test
