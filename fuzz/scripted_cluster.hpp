// Two brokers and one topic, `t`, for the parts of a client to talk to.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <variant>

#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/protocol/request_tracker.hpp>

#include "script.hpp"

namespace kwire::fuzz {

inline constexpr uuid scripted_topic_id{1, 1};

/// A target derives from it, and adds an `answer` for each request of its part.
class scripted_cluster : public script {
 public:
  static constexpr std::int32_t broker_ids[] = {1, 2};

  explicit scripted_cluster(bytes_view input) : script(input), age_(is_rare() ? next() % 16 : 0) {}

  /// Old brokers lack the newest versions of each API.
  [[nodiscard]] negotiated_versions versions_for(std::span<const api_range> ours) const {
    std::vector<api_range> theirs(ours.begin(), ours.end());
    for (api_range& api : theirs) {
      api.versions = {0, static_cast<std::int16_t>(std::max(api.versions.max - age_, 0))};
    }
    return {ours, theirs};
  }

  void serve_metadata() {
    if (!cache.next_request(1, {metadata_cache::apis, metadata_cache::apis}, now)) return;
    metadata_response_topic topic{.error_code = code(), .name = "t"};
    topic.topic_id = {number(scripted_topic_id.high), scripted_topic_id.low};
    for (std::int32_t index = 0, count = is_rare() ? next() % 4 : 2; index < count; ++index) {
      topic.partitions.push_back({.partition_index = number(index),
                                  .leader_id = is_rare() ? next() % 4 : 1,
                                  .leader_epoch = number(1),
                                  .replica_nodes = {1, 2}});
    }
    const metadata_response response{.brokers = {{.node_id = 1, .rack = "near"}, {number(2)}},
                                     .topics = {topic},
                                     .error_code = code()};
    cache.on_response(1, response, now);
  }

  metadata_cache cache;
  std::size_t serving = 0;  ///< The index of the broker that is being asked.
  /// For each broker, the responses that are on their way.
  std::deque<std::function<void()>> in_flight[std::size(broker_ids)];

 private:
  int age_;
};

/// One turn of one connection: it is lost, or it may take a request and may bring a response.
template <class Cluster, class Part>
void serve(Cluster& cluster, Part& part) {
  cluster.serve_metadata();
  const std::size_t index = part.wants(1) == cluster.is_rare() && part.wants(2) ? 1 : 0;
  const std::int32_t broker = Cluster::broker_ids[index];
  auto& responses = cluster.in_flight[index];
  if (part.is_overdue(broker, cluster.now) || cluster.next() >= 248) {
    responses.clear();
    cluster.cache.on_disconnect(broker, cluster.now);
    return part.on_disconnect(broker, cluster.now);
  }
  const auto answer = [&](const auto& sent) {
    require(sent.broker == broker, "a request is for the broker that was offered");
    if (!expects_response(sent.request)) return;
    responses.emplace_back([&cluster, &part, broker, response = cluster.answer(sent.request)] {
      part.on_response(broker, response, cluster.now);
    });
  };
  cluster.serving = index;
  const auto request = part.next_request(broker, cluster.versions_for(Part::apis), cluster.now);
  if (request) std::visit(answer, *request);
  if (responses.empty() || cluster.is_rare()) return;
  responses.front()();
  responses.pop_front();
}

}  // namespace kwire::fuzz
