// A member of group `g`, whose coordinator the test plays.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include <kwire/group/member.hpp>

#include "support/broker_releases.hpp"

namespace kwire::test {

using namespace std::chrono_literals;
using event_list = std::vector<std::string>;

inline std::string assignment_of(const std::vector<std::int32_t>& partitions) {
  std::string bytes;
  ok(encode_versioned(bytes, consumer_protocol_assignment{{{"t", partitions}}}, api_version{0}));
  return bytes;
}

inline std::vector<std::int32_t> named_in(const consumer_group_heartbeat_request& request) {
  if (request.topic_partitions->empty()) return {};
  return request.topic_partitions->front().partitions;
}

struct scripted_member {
  static constexpr uuid topic_id{1, 1};

  explicit scripted_member(member_settings settings = {})
      : member(cache, named(std::move(settings)), listener()) {
    ok(member.subscribe({"t"}));
    describe({{"t", 2}});
  }

  void describe(const std::vector<assignor_topic>& topics) {
    cache.request_refresh();
    now = (std::max)(now, cache.next_deadline());
    REQUIRE(cache.next_request(1, versions_with(release::v4_4), now));
    metadata_response response{.brokers = {{.node_id = 1}, {.node_id = 2}}};
    for (const assignor_topic& each : topics) {
      response.topics.push_back(
          {.name = each.name, .topic_id = each.name == "t" ? id_of_t : uuid{}});
      for (std::int32_t index = 0; index < each.partition_count; ++index) {
        response.topics.back().partitions.push_back({.partition_index = index, .leader_id = 1});
      }
    }
    cache.on_response(1, response, now);
  }

  template <class Request>
  Request expect() {
    const auto next = member.next_request(broker, versions, now);
    REQUIRE(next);
    const auto* typed = std::get_if<outgoing<Request>>(&*next);
    REQUIRE_MESSAGE(typed != nullptr, "the request is alternative ", next->index());
    require_encodable(*typed);
    version = typed->version.value;
    return typed->request;
  }

  /// Requires that request, and answers it.
  template <class Request>
  Request exchange(const response_to<Request>& response = {}) {
    Request request = expect<Request>();
    member.on_response(broker, response, now);
    return request;
  }

  bool is_silent() { return !member.next_request(broker, versions, now); }

  void find(std::int32_t coordinator = 1) {
    exchange<find_coordinator_request>({.node_id = coordinator});
    broker = coordinator;
  }

  join_group_request join(std::int32_t generation) {
    return exchange<join_group_request>(
        {.generation_id = generation, .protocol_name = assignor, .leader = "x", .member_id = "me"});
  }

  void sync(const std::vector<std::int32_t>& partitions) {
    exchange<sync_group_request>({.assignment = assignment_of(partitions)});
    member.poll(now);
  }

  /// Gives both partitions the offset 10.
  void give_offsets() {
    exchange<offset_fetch_request>({.topics = {{"t", {{0, 10}, {1, 10}}}}});
    member.poll(now);
  }

  /// Ends as a follower that reads both partitions in generation 1.
  void settle() {
    find();
    join(1);
    sync({0, 1});
    give_offsets();
    REQUIRE(take_events() == event_list{"assigned t-0 t-1"});
  }

  offset_commit_request answer_commit(error_code code = {}) {
    return exchange<offset_commit_request>({.topics = {{"t", {}, {{0, code}, {1, code}}}}});
  }

  void answer_heartbeat(error_code code) {
    now += 3s;
    exchange<heartbeat_request>({.error_code = code});
  }

  consumer_group_heartbeat_request grant(std::int32_t epoch, std::vector<std::int32_t> partitions) {
    consumer_group_heartbeat_response response{
        .member_id = "me", .member_epoch = epoch, .heartbeat_interval_ms = 5000};
    response.assignment.emplace().topic_partitions = {{topic_id, std::move(partitions)}};
    return exchange<consumer_group_heartbeat_request>(response);
  }

  /// Ends as a member of the `consumer` protocol that reads both partitions at epoch 1.
  void settle_by_heartbeats() {
    find();
    const auto first = grant(1, {0, 1});
    CHECK(first.member_epoch == 0);
    CHECK(named_in(first).empty());
    member.poll(now);
    CHECK(named_in(grant(1, {0, 1})) == std::vector{0, 1});
    give_offsets();
    REQUIRE(take_events() == event_list{"assigned t-0 t-1"});
  }

  void commit(std::int32_t partition, std::int64_t offset) {
    ok(member.commit({{{"t", partition}, offset}}, now, [this](const auto& outcome) {
      events.push_back(outcome ? "committed" : to_string(outcome.error().code()));
    }));
  }

  /// With the codes of the member's errors at the end.
  event_list take_events() {
    member.take_errors(now,
                       [&](const client_error& each) { events.push_back(to_string(each.code())); });
    return std::exchange(events, {});
  }

  time_point now = time_point() + 1h;
  negotiated_versions versions = versions_with(release::v4_4);
  uuid id_of_t = topic_id;
  std::int32_t broker = 1;
  std::int16_t version = 0;
  std::string assignor;
  event_list events;
  std::vector<partition_offset> positions;
  std::function<void()> while_revoking = [] {};
  bool is_drained = true;
  std::vector<event_type> observed;
  metadata_cache cache{
      {.observer = [this](const client_event& each) { observed.push_back(each.type); }}};
  consumer_group_member member;

 private:
  member_settings named(member_settings settings) {
    settings.group_id = "g";
    assignor = settings.partition_assignment_strategy.front().name;
    return settings;
  }

  void note_release(std::string event, const std::vector<topic_partition>& names) {
    for (const topic_partition& name : names) {
      event += ' ' + to_string(name);
      std::erase_if(positions, [&](const auto& each) { return each.partition == name; });
    }
    events.push_back(event);
  }

  rebalance_listener listener() {
    return {.on_assigned =
                [this](const std::vector<partition_offset>& starts) {
                  events.emplace_back("assigned");
                  for (const auto& each : starts) events.back() += ' ' + to_string(each.partition);
                  positions.insert(positions.end(), starts.begin(), starts.end());
                },
            .on_revoked =
                [this](const auto& names) {
                  while_revoking();
                  note_release("revoked", names);
                },
            .on_lost = [this](const auto& names) { note_release("lost", names); },
            .positions = [this] { return positions; },
            .on_revoking = [this](const auto& /*names*/) { return is_drained; }};
  }
};

}  // namespace kwire::test
