// A consumer of topic `t`, whose brokers the test plays.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include <kwire/consumer/consumer.hpp>
#include <kwire/record/batch_builder.hpp>

#include "support/broker_releases.hpp"

namespace kwire::test {

using namespace std::chrono_literals;
using offset_list = std::vector<std::int64_t>;

inline const topic_partition t0{"t", 0};
inline const topic_partition t1{"t", 1};

inline std::string batch_of(std::int64_t first, int count, batch_options options = {}) {
  options.base_offset = first;
  batch_builder builder({}, options);
  for (int index = 0; index < count; ++index) builder.append({.value = "v"});
  return std::string(ok(builder.finish()).bytes());
}

struct scripted_consumer {
  explicit scripted_consumer(const consumer_settings& settings = {})
      : reader(cache, settings, [this](fetched_records& records) { on_records(records); }) {
    cache.add_topic("t");
    lead(1, 0);
  }

  /// Tells the cache that this broker leads both partitions.
  void lead(std::int32_t leader, std::int32_t epoch, error_code error = {}) {
    now += 1s;
    cache.request_refresh();
    REQUIRE(cache.next_request(1, versions_with(release::v4_4), now));
    metadata_response answer{.brokers = {{.node_id = 1}, {.node_id = 2}}};
    answer.topics.push_back({.error_code = error, .name = "t", .topic_id = topic_id});
    for (const std::int32_t index : {0, 1}) {
      answer.topics[0].partitions.push_back({.partition_index = index,
                                             .leader_id = leader,
                                             .leader_epoch = epoch,
                                             .replica_nodes = {1, 2}});
    }
    cache.on_response(1, answer, now);
  }

  template <class Request>
  outgoing<Request> expect(std::int32_t broker = 1) {
    REQUIRE(reader.wants(broker));
    const auto next = reader.next_request(broker, versions, now);
    REQUIRE(next);
    const auto* typed = std::get_if<outgoing<Request>>(&*next);
    REQUIRE(typed != nullptr);
    require_encodable(*typed);
    return *typed;
  }

  fetch_request fetch(std::int32_t broker = 1) { return expect<fetch_request>(broker).request; }
  bool is_silent(std::int32_t broker = 1) { return !reader.next_request(broker, versions, now); }

  void answer(std::vector<fetch_response_partition> partitions, std::int32_t broker = 1) {
    const fetch_response response{.session_id = session_id,
                                  .responses = {{"t", topic_id, std::move(partitions)}}};
    reader.on_response(broker, to_view(response), now);
  }

  /// Returns the timestamp that was asked for.
  std::int64_t answer_offset(std::int64_t offset) {
    const auto asked = expect<list_offsets_request>().request.topics.at(0).partitions.at(0);
    const list_offsets_response response{
        .topics = {{"t", {{.partition_index = asked.partition_index, .offset = offset}}}}};
    reader.on_response(1, response, now);
    return asked.timestamp;
  }

  void answer_epoch_end(std::int32_t broker, std::int32_t epoch, std::int64_t end) {
    const offset_for_leader_epoch_response response{
        .topics = {{"t", {{.partition = 0, .leader_epoch = epoch, .end_offset = end}}}}};
    reader.on_response(broker, response, now);
  }

  /// The one error that there has to be.
  client_error only_error() {
    std::vector<client_error> all;
    reader.take_errors(now, [&](const consumer_error& each) { all.push_back(each.error); });
    REQUIRE(all.size() == 1);
    return all.front();
  }

  time_point now = time_point() + 1h;
  negotiated_versions versions = versions_with(release::v4_4);
  uuid topic_id{1, 1};
  std::int32_t session_id = 0;
  offset_list seen;
  std::function<void(fetched_records&)> on_records = [this](fetched_records& records) {
    for (const record_view& record : records) seen.push_back(record.offset);
  };
  std::vector<event_type> observed;
  metadata_cache cache{
      {.observer = [this](const client_event& each) { observed.push_back(each.type); }}};
  consumer reader;
};

inline std::int64_t first_offset(const fetch_request& request) {
  return request.topics.at(0).partitions.at(0).fetch_offset;
}

}  // namespace kwire::test
