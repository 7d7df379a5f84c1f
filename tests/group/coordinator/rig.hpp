// A coordinator with a clock and a log around it.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <kwire/group/coordinator.hpp>
#include <kwire/record/batch_reader.hpp>
#include <kwire/record/control.hpp>

#include "support/check.hpp"

namespace kwire::test {

using namespace std::chrono_literals;

inline constexpr std::int64_t first_timestamp = 1'700'000'000'000;

struct joiner {
  std::string id = {};
  std::optional<std::string> instance = {};
  std::vector<std::string> protocols = {"range"};
  std::string metadata = "metadata";
  std::int16_t version = 3;
  std::int32_t generation = -1;
  std::int32_t rebalance_timeout_ms = 60'000;
};

/// Sessions last 10 seconds and rebalances 60. Each response is checked against its version.
struct rig {
  explicit rig(coordinator_settings chosen = {.group_initial_rebalance_delay_ms = 0ms})
      : settings(std::move(chosen)) {
    restart();
  }

  coordinator_settings settings;
  group_coordinator coordinator;
  time_point now = {};
  byte_buffer log;
  bool stores_at_once = true;
  std::deque<coordinator_write> writes;
  std::map<std::uint64_t, api_version> unanswered;
  std::map<std::uint64_t, coordinator_response> answered;
  std::uint64_t last_token = 0;

  [[nodiscard]] std::int64_t timestamp() const {
    return first_timestamp + now.time_since_epoch() / 1ms;
  }

  void restart() {
    coordinator = group_coordinator(settings);
    writes.clear();
    unanswered.clear();
    for (const batch_view& batch : batch_reader(log)) ok(coordinator.load(batch));
    coordinator.start(timestamp(), now);
  }

  void store(error_code outcome = error_code::none) {
    REQUIRE_FALSE(writes.empty());
    if (outcome == error_code::none) log.append(writes.front().batch);
    coordinator.on_stored(writes.front().id, outcome, now);
    writes.pop_front();
    drain();
  }

  /// The log gets the writes in their order, and the coordinator hears of the last one first.
  void store_all_in_reverse() {
    for (const coordinator_write& write : writes) log.append(write.batch);
    for (; !writes.empty(); writes.pop_back()) {
      coordinator.on_stored(writes.back().id, error_code::none, now);
    }
    drain();
  }

  /// Puts a record in the log, for the next restart. With a producer, it is in a transaction.
  template <class Key, class Value>
  void add(const Key& key, const Value& value, std::int64_t producer = -1,
           api_version version = {}) {
    byte_buffer bytes;
    ok(encode_versioned(bytes, value, version));
    add_bytes(key, bytes, producer);
  }

  template <class Key>
  void add_tombstone(const Key& key, std::int64_t producer = -1) {
    add_bytes(key, null, producer);
  }

  template <class Key>
  void add_bytes(const Key& key, nullable<bytes_view> value, std::int64_t producer) {
    byte_buffer bytes;
    ok(encode_key(bytes, key));
    batch_builder builder(log, {.producer_id = producer, .is_transactional = producer >= 0});
    builder.append({.key = bytes, .value = value});
    ok(builder.finish());
  }

  void end_transaction(std::int64_t producer, bool is_commit) {
    ok(write_transaction_marker(log, {.producer_id = producer, .is_commit = is_commit}));
  }

  void drain() {
    while (auto write = coordinator.next_write()) writes.push_back(std::move(*write));
    if (stores_at_once && !writes.empty()) store();
    while (auto response = coordinator.next_response()) {
      const auto request = unanswered.extract(response->token);
      REQUIRE_FALSE(request.empty());
      std::visit([&](const auto& message) { ok(encoded_size(message, request.mapped())); },
                 response->message);
      answered.emplace(response->token, std::move(*response));
    }
  }

  /// Calls the coordinator only when it has asked for that.
  void wait(std::chrono::milliseconds span) {
    const time_point end = now + span;
    while (coordinator.next_deadline() <= end) {
      now = (std::max)(now, coordinator.next_deadline());
      coordinator.advance(timestamp(), now);
      drain();
    }
    now = end;
  }

  template <class Request>
  std::uint64_t send(const Request& request, std::int16_t version) {
    unanswered[++last_token] = api_version{version};
    coordinator.on_request({last_token, api_version{version}, "client", "/host"}, request, now);
    drain();
    return last_token;
  }

  template <class Response>
  Response answer(std::uint64_t token) {
    REQUIRE(answered.contains(token));
    return std::get<Response>(answered.at(token).message);
  }

  std::uint64_t send_join(const joiner& who) {
    std::vector<join_group_request_protocol_view> protocols;
    protocols.reserve(who.protocols.size());
    for (const auto& name : who.protocols) {
      protocols.push_back({.name = name, .metadata = who.metadata});
    }
    return send(join_group_request_view{.group_id = "g",
                                        .session_timeout_ms = 10'000,
                                        .rebalance_timeout_ms =
                                            who.version == 0 ? -1 : who.rebalance_timeout_ms,
                                        .member_id = who.id,
                                        .group_instance_id = who.instance,
                                        .protocol_type = "consumer",
                                        .protocols = protocols},
                who.version);
  }

  join_group_response joined(joiner& who, std::uint64_t token) {
    auto response = answer<join_group_response>(token);
    who.id = response.member_id;
    who.generation = response.generation_id;
    return response;
  }

  join_group_response join(joiner& who) { return joined(who, send_join(who)); }

  /// If `who` leads, it is assigned "share", and the others nothing.
  std::uint64_t send_sync(const joiner& who, std::int16_t version = 5) {
    const sync_group_request_assignment_view shares[] = {
        {.member_id = who.id, .assignment = "share"}};
    return send(sync_group_request_view{.group_id = "g",
                                        .generation_id = who.generation,
                                        .member_id = who.id,
                                        .group_instance_id = who.instance,
                                        .assignments = shares},
                version);
  }

  error_code synced(std::uint64_t token) { return answer<sync_group_response>(token).error_code; }

  error_code heartbeat(const joiner& who) {
    const heartbeat_request_view request{.group_id = "g",
                                         .generation_id = who.generation,
                                         .member_id = who.id,
                                         .group_instance_id = who.instance};
    return answer<heartbeat_response>(send(request, 4)).error_code;
  }

  /// Lets time pass for a member that is alive.
  void beat_for(const joiner& who, std::chrono::seconds span) {
    for (; span > 0s; --span) {
      heartbeat(who);
      wait(1s);
    }
  }

  error_code leave(const joiner& who) {
    const leave_group_request_member_view members[] = {
        {.member_id = who.id, .group_instance_id = who.instance}};
    const auto token = send(leave_group_request_view{.group_id = "g", .members = members}, 5);
    return answer<leave_group_response>(token).members.at(0).error_code;
  }

  /// Makes a stable group of generation 2, which `leader` leads.
  void form(joiner& leader, joiner& follower) {
    join(leader);
    const std::uint64_t token = send_join(follower);
    join(leader);
    joined(follower, token);
    REQUIRE(synced(send_sync(leader)) == error_code::none);
    REQUIRE(synced(send_sync(follower)) == error_code::none);
  }

  describe_groups_response_group describe(std::int16_t version = 5) {
    const bytes_view groups[] = {"g"};
    const auto token = send(describe_groups_request_view{.groups = groups}, version);
    return answer<describe_groups_response>(token).groups.at(0);
  }

  std::uint64_t send_commit(std::int64_t offset, const joiner& who = {}, bytes_view topic = "t") {
    const offset_commit_request_partition_view partitions[] = {{.committed_offset = offset}};
    const offset_commit_request_topic_view topics[] = {{.name = topic, .partitions = partitions}};
    return send(offset_commit_request_view{.group_id = "g",
                                           .generation_id_or_member_epoch = who.generation,
                                           .member_id = who.id,
                                           .group_instance_id = who.instance,
                                           .topics = topics},
                8);
  }

  error_code commit_outcome(std::uint64_t token) {
    return answer<offset_commit_response>(token).topics.at(0).partitions.at(0).error_code;
  }

  void delete_topic(std::string_view name, uuid id) {
    coordinator.on_topic_deleted(name, id, now);
    drain();
  }

  /// Gives the code of the whole request if there is one, and else that of the partition.
  error_code delete_offset(bytes_view topic = "t") {
    const offset_delete_request_partition_view partitions[] = {{}};
    const offset_delete_request_topic_view topics[] = {{.name = topic, .partitions = partitions}};
    const auto token = send(offset_delete_request_view{.group_id = "g", .topics = topics}, 0);
    const auto response = answer<offset_delete_response>(token);
    if (response.error_code != error_code::none) return response.error_code;
    return response.topics.at(0).partitions.at(0).error_code;
  }

  std::uint64_t send_txn_commit(std::int64_t producer, std::int64_t offset,
                                const joiner& who = {}) {
    const txn_offset_commit_request_partition_view partitions[] = {{.committed_offset = offset}};
    const txn_offset_commit_request_topic_view topics[] = {{.name = "t", .partitions = partitions}};
    return send(txn_offset_commit_request_view{.group_id = "g",
                                               .producer_id = producer,
                                               .producer_epoch = 3,
                                               .generation_id_or_member_epoch = who.generation,
                                               .member_id = who.id,
                                               .group_instance_id = who.instance,
                                               .topics = topics},
                5);
  }

  error_code txn_outcome(std::uint64_t token) {
    return answer<txn_offset_commit_response>(token).topics.at(0).partitions.at(0).error_code;
  }

  std::uint64_t send_delete() {
    const bytes_view names[] = {"g"};
    return send(delete_groups_request_view{.groups_names = names}, 2);
  }

  error_code deleted(std::uint64_t token) {
    return answer<delete_groups_response>(token).results.at(0).error_code;
  }

  std::int64_t committed(bytes_view topic = "t", std::int32_t partition = 0) {
    const std::int32_t indexes[] = {partition};
    const offset_fetch_request_topic_view topics[] = {
        {.name = topic, .partition_indexes = indexes}};
    const auto token = send(offset_fetch_request_view{.group_id = "g", .topics = topics}, 7);
    return answer<offset_fetch_response>(token).topics.at(0).partitions.at(0).committed_offset;
  }
};

}  // namespace kwire::test
