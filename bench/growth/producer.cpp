// An idempotent producer that has written to every partition. Brokers acknowledge at once.
#include <chrono>
#include <cstdint>
#include <string>
#include <variant>

#include <kwire/producer/producer.hpp>

#include "growth.hpp"

namespace kwire::bench {
namespace {

class producer_rig {
 public:
  explicit producer_rig(std::int32_t partitions) {
    cache_.add_topic("t");
    require(cache_.next_request(0, {metadata_cache::apis, metadata_cache::apis}, now_).has_value(),
            "a Metadata request");
    cache_.on_response(0, cluster_of(partitions), now_);
    for (std::int32_t partition = 0; partition < partitions; ++partition) {
      send(partition);
      if (partition % 1000 == 999) deliver();
    }
    deliver();
  }

  void send(std::int32_t partition) {
    const auto sent = producer_.send({.topic = "t", .partition = partition, .value = value_}, now_);
    require(sent.has_value(), "the producer to take a record");
  }

  /// What an event loop does each time that it wakes.
  void turn() {
    producer_.take_results(now_, [](const record_result& outcome) {
      require(outcome.error == nullptr, "a record to be acknowledged");
    });
    for (std::int32_t broker = 0; broker < broker_count; ++broker) {
      if (!producer_.wants(broker)) continue;
      while (const auto next = producer_.next_request(broker, versions_, now_))
        std::visit([&](const auto& sent) { answer(broker, sent.request); }, *next);
    }
    deadline_ = producer_.next_deadline();
  }

  /// Lets the linger pass, and takes turns until every record has its result.
  void deliver() {
    now_ += producer_settings().linger_ms;
    for (int turns = 0; producer_.pending() > 0; ++turns) {
      require(turns < 100, "every record to get a result");
      turn();
    }
  }

 private:
  void answer(std::int32_t broker, const init_producer_id_request_view& /*request*/) {
    producer_.on_response(broker, init_producer_id_response{.producer_id = 7}, now_);
  }

  void answer(std::int32_t broker, const produce_request_view& request) {
    acknowledged_.responses.resize(1);
    acknowledged_.responses[0].topic_id = only_topic_id;
    auto& partitions = acknowledged_.responses[0].partition_responses;
    partitions.clear();
    for (const auto partition : request.topic_data.front().partition_data)
      partitions.push_back({.index = partition.index});
    producer_.on_response(broker, acknowledged_, now_);
  }

  std::string value_ = std::string(100, 'v');
  negotiated_versions versions_{producer::apis, producer::apis};
  time_point now_ = time_point() + std::chrono::hours(1);
  time_point deadline_;
  produce_response acknowledged_;
  metadata_cache cache_;
  producer producer_{cache_};
};

}  // namespace

void measure_producer(std::int32_t partitions) {
  producer_rig rig(partitions);
  print_row("producer-idle-turn", partitions, least_time_of([&] { rig.turn(); }));

  const auto lone_record = [&] {
    rig.send(partitions - 1);
    rig.deliver();
  };
  print_row("producer-lone-record", partitions, least_time_of(lone_record));

  constexpr int many = 1000;
  const auto keyless_records = [&] {
    for (int sent = 0; sent < many; ++sent) rig.send(any_partition);
    rig.deliver();
  };
  print_row("producer-keyless-record", partitions, least_time_of(keyless_records) / many);
}

}  // namespace kwire::bench
