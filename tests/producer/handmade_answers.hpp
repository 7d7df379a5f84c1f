// Hands a part the responses that a test writes, one at a time. It keeps no state of a broker's: a
// test that needs one belongs on the test cluster, in tests/testing.
#pragma once

#include <string>
#include <vector>

#include <kwire/producer/batch_sender.hpp>

#include "support/check.hpp"

namespace kwire::test {

struct handmade_answers {
  /// Tells the cache of topic `t`, whose partitions all have broker 1 as their leader.
  void describe(std::int32_t partitions, error_code code = error_code::none) {
    metadata_response_topic topic{.error_code = code, .name = "t", .topic_id = {1, 1}};
    for (std::int32_t index = 0; index < partitions; ++index) {
      topic.partitions.push_back({.partition_index = index, .leader_id = 1, .leader_epoch = 0});
    }
    cache.request_refresh();
    now = (std::max)(now, cache.next_deadline());
    REQUIRE(cache.next_request(1, {metadata_cache::apis, metadata_cache::apis}, now));
    cache.on_response(1, metadata_response{.brokers = {{1}, {2}}, .topics = {topic}}, now);
  }

  template <class Part>
  void give_id(Part& part, std::int64_t id = 7, std::int16_t epoch = 0) {
    REQUIRE(part.next_request(1, versions, now).value().index() == 0);
    part.on_response(1, init_producer_id_response{.producer_id = id, .producer_epoch = epoch}, now);
  }

  /// The batches of every request that is ready, as `id.epoch:sequence+count`.
  template <class Part>
  std::string sent(Part& part, std::int32_t broker = 1) {
    std::string text;
    while (const auto next = part.next_request(broker, versions, now)) {
      const char* separator = text.empty() ? "" : " ";
      for (const auto partition : std::get<1>(*next).request.topic_data.front().partition_data) {
        const batch_view batch = ok(read_batch(partition.records->bytes()));
        text += std::exchange(separator, ",") + std::to_string(batch.producer_id()) + '.' +
                std::to_string(batch.producer_epoch()) + ':' +
                std::to_string(batch.base_sequence()) + '+' + std::to_string(*batch.record_count());
      }
    }
    return text;
  }

  static produce_response response_of(const produce_response_partition& partition) {
    produce_response response;
    response.responses.push_back({.topic_id = {1, 1}, .partition_responses = {partition}});
    return response;
  }

  metadata_cache cache;
  negotiated_versions versions{batch_sender::apis, batch_sender::apis};
  time_point now = time_point{} + std::chrono::hours(1);
};

}  // namespace kwire::test
