// A test cluster and a network client. The input chooses the faults, and distorts the answers.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <type_traits>

#include <kwire/schema/visit.hpp>
#include <kwire/testing/test_cluster.hpp>

#include "batches.hpp"
#include "script.hpp"

namespace kwire::fuzz {

/// Two brokers with no latency, and the topic `t` with two partitions.
class lying_cluster : public script {
 public:
  explicit lying_cluster(bytes_view input) : script(input), age_(is_rare() ? next() % 16 : 0) {
    must(cluster.create_topic("t", 2), "a topic can be created");
    cluster.attach(network);
    lie_in<metadata_response>();
  }

  /// Old brokers lack the newest versions of each of the part's APIs.
  template <class Part>
  void attach(Part& part) {
    network.attach(part);
    for (const api_range& api : Part::apis) {
      const auto newest = static_cast<std::int16_t>(std::max(api.versions.max - age_, 0));
      for (const std::int32_t broker : {1, 2}) cluster.limit_versions(broker, api.key, {0, newest});
    }
  }

  /// From now on, any value in these responses may be wrong.
  template <class... Responses>
  void lie_in() {
    (edit_each<Responses>([this](Responses& response, api_version version) {
       if (is_rare()) distort(response, version);
     }),
     ...);
  }

  /// Calls `change(response, version)` on each such response, or on those of one broker.
  template <class Response, class Change>
  void edit_each(Change change, std::optional<std::int32_t> broker = {}) {
    const auto edit = [change](const response_frame& frame, byte_buffer& out) {
      const auto at_version = [&](Response& response) { change(response, frame.header.version); };
      edit_response<Response>(at_version)(frame, out);
    };
    cluster.inject({.api = key_of<Response>, .broker = broker, .times = SIZE_MAX, .edit = edit});
  }

  /// Gives some numbers odd values, and makes some lists and strings longer or shorter.
  template <class T>
  void distort(T& value, api_version version) {
    if constexpr (message_struct<T>) {
      for_each_field(value, [&](const field_info& field, auto& member) {
        if (field.versions.contains(version)) this->distort(member, version);
      });
    } else if constexpr (std::is_same_v<T, error_code>) {
      value = code();
    } else if constexpr (std::is_same_v<T, bool>) {
      if (is_rare()) value = !value;
    } else if constexpr (std::is_integral_v<T>) {
      value = number(value);
    } else if constexpr (std::is_same_v<T, uuid>) {
      value.high = number(value.high);
    } else if constexpr (detail::optional_member<T>) {
      if (value) distort(*value, version);
    } else if constexpr (std::is_same_v<T, std::string>) {
      if (next() >= 240) value.resize(next() % (value.size() + 8), static_cast<char>(next()));
    } else if constexpr (detail::array_member<T>) {
      if (next() >= 240) value.resize(next() % (value.size() + 2));
      for (auto& element : value) distort(element, version);
    }
  }

  /// Lets time pass for the cluster, while the client sleeps.
  void sleep() {
    let_time_pass(network.next_deadline());
    cluster.advance(now);
  }

  /// Perhaps a fault, and then a few round trips. Each request reaches its broker in this call.
  void serve() {
    if (next() >= 240) cause_fault();
    for (int round = 0; round < 4; ++round) {
      cluster.run_for({});
      cluster.advance(now);
    }
  }

  copying_codec codec;
  std::function<void(std::int32_t broker, const request_frame&)> on_request;
  test_cluster cluster{cluster_settings()};
  network_client network{{.bootstrap_servers = cluster.bootstrap_servers()}};

 private:
  test_cluster_settings cluster_settings() {
    const auto pass_on = [this](std::int32_t broker, const request_frame& request) {
      if (on_request) on_request(broker, request);
    };
    return {.brokers = 2,
            .internal_partitions = 1,
            .broker = {.auto_create_topics_enable = false},
            .codecs = codec,
            .latency = {},
            .on_request = pass_on};
  }

  /// A leader or a coordinator stays if the other broker is not in sync.
  void cause_fault() {
    const std::int32_t broker = 1 + next() % 2;
    switch (next() % 6) {
      case 0:
        return cluster.cut_link(test_cluster::clients, broker);
      case 1:
        return cluster.drop_link(test_cluster::clients, broker);
      case 2:
        return cluster.restart(broker);
      case 3:
        return static_cast<void>(cluster.move_leader("t", broker - 1));
      case 4:
        return static_cast<void>(cluster.move_coordinator("g"));
      default:
        return cluster.restore_link(test_cluster::everyone, test_cluster::everyone);
    }
  }

  int age_;
};

}  // namespace kwire::fuzz
