// What the parts of a request handler share: the host, the time, and the way out for responses.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/broker/broker_host.hpp>
#include <kwire/broker/broker_io.hpp>
#include <kwire/broker/detail/partition_id.hpp>
#include <kwire/broker/detail/timer_queue.hpp>
#include <kwire/broker/detail/topic_config_table.hpp>
#include <kwire/broker/settings.hpp>
#include <kwire/cluster/detail/seeded_random.hpp>
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/protocol/error_response.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A partition that this broker leads. The pointers do not outlast a turn.
struct led_partition {
  const hosted_topic* topic = nullptr;
  leader_log* log = nullptr;
  partition_id id;
  std::int32_t leader_epoch = -1;
};

/// All that is needed to answer a request, at once or later.
struct reply_address {
  std::uint64_t token = 0;
  response_header header;
  std::int32_t throttle_time_ms = 0;
  bool is_local = false;  ///< The request is this broker's own call.

  [[nodiscard]] bool is_at_least(std::int16_t version) const noexcept {
    return header.version.value >= version;
  }
};

struct broker_context {
  broker_context(broker_host& around, broker_settings chosen)
      : host(around), settings(std::move(chosen)), random(settings.seed) {}

  broker_host& host;
  broker_settings settings;
  seeded_random random;
  time_point now = {};
  std::int64_t timestamp = 0;  ///< The wall clock at `now`.
  timer_queue timers;
  std::deque<broker_response> responses;
  std::deque<broker_response> local_responses;
  /// What waits on these is looked at when the present step has ended.
  std::set<partition_id> changed_partitions;

  [[nodiscard]] time_point after(std::int64_t milliseconds) const noexcept {
    return later(now, std::chrono::milliseconds(milliseconds));
  }

  void send(const reply_address& to, broker_response response) {
    response.token = to.token;
    (to.is_local ? local_responses : responses).push_back(std::move(response));
  }

  template <class Response>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): most responses get a throttle time here.
  void respond(const reply_address& to, Response message,
               std::vector<std::shared_ptr<const void>> owners = {}) {
    if constexpr (requires { message.throttle_time_ms; }) {
      message.throttle_time_ms = to.throttle_time_ms;
    }
    broker_response response{.owners = std::move(owners)};
    const auto written = encode_response(response.bytes, to.header, message);
    if (!written) response.status = written.error();
    send(to, std::move(response));
  }

  /// Answers the request that has this body with an error, wherever its clients look for one.
  void refuse(const reply_address& to, bytes_view body, error_code code) {
    const request_header header{to.header.key, to.header.version, to.header.correlation_id};
    byte_buffer bytes;
    broker_response response;
    const auto written = encode_error_response(bytes, request_frame{header, body}, code);
    if (!written) response.status = written.error();
    response.bytes.append(bytes);
    send(to, std::move(response));
  }

  [[nodiscard]] const hosted_topic* find_topic(std::string_view name) const {
    const auto& topics = host.topics();
    const auto found = topics.find(name);
    return found == topics.end() ? nullptr : &found->second;
  }

  [[nodiscard]] const broker_info* find_broker(std::int32_t id) const {
    for (const broker_info& broker : host.live_brokers()) {
      if (broker.id == id) return &broker;
    }
    return nullptr;
  }

  /// `believed_epoch` is the leader epoch that the client names, or -1.
  [[nodiscard]] result<led_partition, broker_error> lead(const hosted_topic* topic,
                                                         std::int32_t index,
                                                         std::int32_t believed_epoch = -1) const {
    const partition_leadership* partition = find_partition(topic, index);
    if (partition == nullptr) return broker_error{error_code::unknown_topic_or_partition};
    if (believed_epoch != -1 && has_broker(partition->replicas, settings.node_id) &&
        believed_epoch != partition->leader_epoch) {
      const bool is_behind = believed_epoch < partition->leader_epoch;
      return broker_error{is_behind ? error_code::fenced_leader_epoch
                                    : error_code::unknown_leader_epoch};
    }
    if (partition->leader != settings.node_id) {
      return broker_error{error_code::not_leader_or_follower};
    }
    leader_log* const log = host.find_log(*topic, index);
    if (log == nullptr) return broker_error{error_code::kafka_storage_error};
    return led_partition{topic, log, {topic->id, index}, partition->leader_epoch};
  }

  [[nodiscard]] result<led_partition, broker_error> lead(const partition_id& id) const {
    return lead(host.find_topic(id.topic), id.index);
  }

  /// For a step that began in `leader_epoch`. Another leader may have changed the log since.
  [[nodiscard]] result<led_partition, broker_error> lead_still(const partition_id& id,
                                                               std::int32_t leader_epoch) const {
    auto led = lead(id);
    if (!led || led->leader_epoch == leader_epoch) return led;
    return broker_error{error_code::not_leader_or_follower};
  }

  [[nodiscard]] effective_configs configs_of(const hosted_topic& topic) const noexcept {
    return {topic.configs, settings.topic_defaults};
  }

  /// Tells a client that has the wrong leader who the right one is. Returns that broker, if any.
  template <class Answer>
  const broker_info* name_leader(Answer& answer, const hosted_topic* topic,
                                 std::int32_t index) const {
    const bool has_moved = answer.error_code == error_code::not_leader_or_follower ||
                           answer.error_code == error_code::fenced_leader_epoch;
    const partition_leadership* partition = find_partition(topic, index);
    if (!has_moved || partition == nullptr) return nullptr;
    answer.current_leader = {partition->leader, partition->leader_epoch};
    return find_broker(partition->leader);
  }
};

/// Adds a broker to the `node_endpoints` of a response, once.
template <class Endpoint>
void add_endpoint(std::vector<Endpoint>& endpoints, const broker_info* broker) {
  if (broker == nullptr) return;
  if (std::ranges::find(endpoints, broker->id, &Endpoint::node_id) != endpoints.end()) return;
  endpoints.push_back({.node_id = broker->id, .host = broker->host, .port = broker->port});
  if (broker->rack) endpoints.back().rack.emplace() = *broker->rack;
}

}  // namespace KWIRE_NAMESPACE::detail
