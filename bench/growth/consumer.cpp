// A consumer that is at the end of every partition, with a Fetch waiting at each broker.
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include <kwire/consumer/consumer.hpp>
#include <kwire/record/batch_builder.hpp>

#include "growth.hpp"

namespace kwire::bench {
namespace {

class consumer_rig {
 public:
  explicit consumer_rig(std::int32_t partitions) {
    for (std::int32_t index = 0; index < partitions; ++index) consumer_.assign({{{"t", index}, 0}});
    require(cache_.next_request(0, {metadata_cache::apis, metadata_cache::apis}, now_).has_value(),
            "a Metadata request");
    cache_.on_response(0, cluster_of(partitions), now_);
    turn();
    for (std::int32_t broker = 0; broker < broker_count; ++broker) {
      std::vector<fetch_response_partition_view> ends;
      for (std::int32_t index = broker; index < partitions; index += broker_count)
        ends.push_back({.partition_index = index});
      answer(broker, ends);
    }
    require(turn() == broker_count, "a Fetch for each broker");
  }

  /// What an event loop does each time that it wakes. Returns how many requests there were.
  int turn() {
    int requests = 0;
    require(take_errors() == 0, "no error");
    for (std::int32_t broker = 0; broker < broker_count; ++broker) {
      if (consumer_.wants(broker) && consumer_.next_request(broker, versions_, now_)) ++requests;
    }
    deadline_ = consumer_.next_deadline();
    return requests;
  }

  /// From a response with one record to the Fetch that follows it.
  void receive_record() {
    const std::int64_t offset = received_;
    batch_.clear();
    batch_builder builder(batch_, {.base_offset = offset});
    builder.append({.value = value_});
    const fetch_response_partition_view partitions[] = {
        {.high_watermark = offset + 1, .records = builder.finish()->bytes()}};
    answer(0, partitions);
    require(turn() == 1 && received_ == offset + 1, "one record, and one more Fetch");
  }

  /// Every broker goes, and stays away until each partition has an error to report.
  void lose_brokers() {
    for (std::int32_t broker = 0; broker < broker_count; ++broker)
      consumer_.on_disconnect(broker, now_);
    take_errors();
    now_ += std::chrono::seconds(61);
  }

  std::int32_t take_errors() {
    std::int32_t errors = 0;
    consumer_.take_errors(now_, [&](const consumer_error& /*each*/) { ++errors; });
    return errors;
  }

 private:
  void answer(std::int32_t broker, array_view<fetch_response_partition_view> partitions) {
    const fetch_response_topic_view topics[] = {
        {.topic_id = only_topic_id, .partitions = partitions}};
    consumer_.on_response(broker, fetch_response_view{.session_id = 1, .responses = topics}, now_);
  }

  std::string value_ = std::string(100, 'v');
  negotiated_versions versions_{consumer::apis, consumer::apis};
  time_point now_ = time_point() + std::chrono::hours(1);
  time_point deadline_;
  byte_buffer batch_;
  std::int64_t received_ = 0;
  metadata_cache cache_;
  consumer consumer_{cache_, {}, [this](fetched_records& records) {
                       while (records.next()) ++received_;
                     }};
};

}  // namespace

void measure_consumer(std::int32_t partitions) {
  consumer_rig rig(partitions);
  const auto idle_turn = [&] { require(rig.turn() == 0, "no request"); };
  print_row("consumer-idle-turn", partitions, least_time_of(idle_turn));
  print_row("consumer-one-record", partitions, least_time_of([&] { rig.receive_record(); }));

  rig.lose_brokers();
  const auto take_errors = [&] {
    require(rig.take_errors() == partitions, "an error for each partition");
  };
  print_row("consumer-take-errors", partitions, time_of(take_errors));
}

}  // namespace kwire::bench
