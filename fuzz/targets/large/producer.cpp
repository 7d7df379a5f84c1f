// The producer, on a test cluster whose faults and lies the input chooses.
#include <set>

#include <kwire/producer/producer.hpp>

#include "lying_cluster.hpp"

namespace kwire::fuzz {
namespace {

producer_settings choose_producer_settings(script& from) {
  producer_settings settings;
  settings.acks = from.number<std::int16_t>(-1);
  settings.retries = from.number(INT32_MAX);
  settings.max_in_flight_requests_per_connection = from.number<std::size_t>(5);
  settings.batch_size = 100;
  settings.buffer_memory = from.is_rare() ? 400 : 100'000;
  settings.max_request_size = from.is_rare() ? 200 : 100'000;
  settings.linger_ms = std::chrono::milliseconds(from.number(5));
  settings.request_timeout_ms = std::chrono::milliseconds(from.number(30'000));
  if (from.is_rare()) settings.enable_idempotence = from.next() % 2 == 0;
  if (from.is_rare()) settings.compression = static_cast<compression_type>(from.next() % 3);
  settings.partitioner = from.pick({murmur2_partition, crc32_partition, fnv1a_partition});
  return settings;
}

void check_batches_of(const request_frame& frame, codec_ref codecs) {
  if (frame.header.key != api_key::produce) return;
  const auto request = must(decode_body<produce_request_view>(frame), "a request can be read");
  byte_buffer scratch;
  for (const auto topic : request.topic_data) {
    for (const auto partition : topic.partition_data) {
      const auto batch = must(read_batch(partition.records->bytes()), "a batch is sent");
      must(batch.records(codecs, scratch), "its records can be read");
    }
  }
}

void check_producer(bytes_view input) {
  lying_cluster broker(input);
  broker.lie_in<init_producer_id_response, produce_response>();
  broker.on_request = [&](std::int32_t /*id*/, const request_frame& frame) {
    check_batches_of(frame, broker.codec);
  };
  producer sender(broker.network.metadata(), choose_producer_settings(broker), broker.codec);
  broker.attach(sender);
  std::set<std::uint64_t> waiting;
  const auto take_results = [&] {
    sender.take_results(broker.now, [&](const record_result& outcome) {
      require(waiting.erase(outcome.token) == 1, "no record has two results");
    });
    require(sender.pending() == waiting.size(), "the pending records are counted");
  };
  const std::string text = noise(255, 1);
  for (std::uint64_t token = 0; !broker.has_ended();) {
    for (int count = broker.next() % 4; count > 0; --count, ++token) {
      producer_record record{.topic = "t", .value = "value", .token = token};
      if (broker.is_rare()) {
        record.topic = broker.pick<bytes_view>({"t", "t", "unknown", "..", ""});
        record.partition = broker.number(any_partition);
        record.timestamp = broker.number(record.timestamp);
        record.key = bytes_view(text).substr(broker.next());
      }
      if (sender.send(record, broker.now)) waiting.insert(token);
    }
    if (broker.is_rare()) sender.flush();
    if (broker.next() == 255) sender.abort({error_code::unknown_server_error, "given up"});
    broker.sleep();
    take_results();
    broker.serve();
  }
  broker.now += std::chrono::hours(1);
  take_results();
  require(waiting.empty(), "every record has a result once its time is up");
}

const registration producer_target({"producer", check_producer, script_seeds});

}  // namespace
}  // namespace kwire::fuzz
