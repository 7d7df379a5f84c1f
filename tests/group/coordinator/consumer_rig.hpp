// A coordinator with topics around it, and members that speak the `consumer` protocol.
#pragma once

#include <set>

#include "rig.hpp"
#include "support/hex.hpp"

namespace kwire::test {

struct beater {
  std::string id;
  std::optional<std::string> instance = {};
  std::vector<std::string> topics = {"t"};
  std::string pattern = {};
  std::optional<std::string> assignor = {};
  std::int32_t epoch = 0;
  std::set<detail::partition_by_id> owned = {};
};

struct consumer_rig : rig {
  /// Unless `chosen` has an interval, every heartbeat may run the assignor.
  explicit consumer_rig(
      coordinator_settings chosen = {.group_consumer_assignment_interval_ms = 0ms})
      : rig(std::move(chosen)) {
    settings.group_initial_rebalance_delay_ms = 0ms;
    settings.find_topic = [this](std::string_view name, uuid id) -> std::optional<known_topic> {
      for (const auto& [each, topic] : topics) {
        if (id.is_zero() ? each == name : topic.id == id) return topic;
      }
      return std::nullopt;
    };
    settings.match_topics = [this](std::string_view pattern) { return match(pattern); };
    restart();
  }

  std::map<std::string, known_topic> topics = {{"t", {"t", {1, 1}, 4}}};

  /// Knows only patterns such as `prefix.*`.
  [[nodiscard]] std::optional<std::vector<std::string>> match(std::string_view pattern) const {
    if (!pattern.ends_with(".*")) return std::nullopt;
    pattern.remove_suffix(2);
    std::vector<std::string> names;
    for (const auto& entry : topics) {
      if (entry.first.starts_with(pattern)) names.push_back(entry.first);
    }
    return names;
  }

  /// With no partitions, it is deleted.
  void set_topic(const std::string& name, std::int64_t number, std::int32_t count) {
    topics[name] = {name, {1, number}, count};
    if (count == 0) topics.erase(name);
    coordinator.on_topics_changed();
  }

  /// With all of its fields. A rebalance may take 20 seconds.
  std::uint64_t send_beat(const beater& who) {
    std::vector<consumer_group_heartbeat_request_topic_partition> owned;
    for (const auto& partition : who.owned) detail::list_partition(owned, partition);
    std::vector<consumer_group_heartbeat_request_topic_partition_view> views;
    views.reserve(owned.size());
    for (const auto& topic : owned) views.push_back({topic.topic_id, topic.partitions});
    const std::vector<bytes_view> names(who.topics.begin(), who.topics.end());
    return send(consumer_group_heartbeat_request_view{.group_id = "g",
                                                      .member_id = who.id,
                                                      .member_epoch = who.epoch,
                                                      .instance_id = who.instance,
                                                      .rebalance_timeout_ms = 20'000,
                                                      .subscribed_topic_names = names,
                                                      .subscribed_topic_regex = who.pattern,
                                                      .server_assignor = who.assignor,
                                                      .topic_partitions = views},
                1);
  }

  /// The member does at once what the response says.
  error_code obey(beater& who, std::uint64_t token) {
    const auto response = answer<consumer_group_heartbeat_response>(token);
    answered.erase(token);
    if (response.error_code == error_code::none) who.epoch = response.member_epoch;
    if (response.assignment)
      who.owned = detail::listed_partitions(response.assignment->topic_partitions);
    return response.error_code;
  }

  error_code beat(beater& who) { return obey(who, send_beat(who)); }

  error_code quit(beater& who, std::int32_t epoch = -1) {
    who.epoch = epoch;
    who.owned.clear();
    return beat(who);
  }

  consumer_group_describe_response_group describe_consumers() {
    const bytes_view groups[] = {"g"};
    const auto token = send(consumer_group_describe_request_view{.group_ids = groups}, 1);
    return answer<consumer_group_describe_response>(token).groups.at(0);
  }

  /// As ConsumerJudge.java prints it.
  std::string description() {
    auto group = describe_consumers();
    group.error_message = null;
    for (auto& member : group.members) member.client_host.clear();
    byte_buffer bytes;
    ok(encode(bytes, consumer_group_describe_response{.groups = {group}}, api_version{1}));
    return to_hex(bytes, "");
  }
};

}  // namespace kwire::test
