// The producer and the group member, against a broker whose every answer the input chooses.
#include <algorithm>
#include <limits>
#include <set>

#include <kwire/group/member.hpp>
#include <kwire/producer/producer.hpp>
#include <kwire/state/consumer_protocol.hpp>

#include "target.hpp"

namespace kwire::fuzz {
namespace {

constexpr uuid scripted_topic_id{1, 1};

/// One broker with one topic, `t`. Most bytes of the input stand for a sound answer.
struct scripted_broker {
  bytes_view input;
  metadata_cache cache{};
  time_point now = time_point{} + std::chrono::hours(1);

  std::uint8_t next() { return take_choice(input); }

  template <class Integer>
  Integer number(Integer usual) {
    using bounds = std::numeric_limits<Integer>;
    constexpr Integer odd[] = {bounds::min(), -2, -1, 0, 1, 3, bounds::max() - 1, bounds::max()};
    const std::uint8_t chosen = next();
    return chosen < 240 ? usual : odd[chosen % std::size(odd)];
  }

  error_code code() { return next() < 224 ? error_code::none : error_code(next() % 140 - 1); }

  /// By anything from a millisecond to half a minute.
  void let_time_pass() { now += std::chrono::milliseconds(1 << (next() % 16)); }

  void serve_metadata() {
    if (!cache.next_request(1, {metadata_cache::apis, metadata_cache::apis}, now)) return;
    metadata_response_topic topic{.error_code = code(), .name = "t"};
    topic.topic_id = {number(scripted_topic_id.high), scripted_topic_id.low};
    for (std::int32_t index = 0; index < 2; ++index) {
      topic.partitions.push_back(
          {.partition_index = number(index), .leader_id = number(1), .leader_epoch = number(0)});
    }
    cache.on_response(1, metadata_response{.brokers = {{1}}, .topics = {topic}}, now);
  }

  init_producer_id_response answer(const init_producer_id_request_view& /*request*/) {
    return {.error_code = code(),
            .producer_id = number<std::int64_t>(7),
            .producer_epoch = number<std::int16_t>(0)};
  }

  produce_response answer(const produce_request_view& request) {
    produce_response response;
    for (const auto topic : request.topic_data) {
      response.responses.push_back({.name = "t", .topic_id = topic.topic_id});
      for (const auto partition : topic.partition_data) {
        must(must(read_batch(partition.records->bytes()), "a batch is sent").records(), "it reads");
        response.responses.back().partition_responses.push_back(
            {.index = number(partition.index),
             .error_code = code(),
             .base_offset = number<std::int64_t>(5),
             .log_start_offset = number<std::int64_t>(0),
             .record_errors = {next() / 250U, {.batch_index = number(0)}},
             .current_leader = {number(-1), number(-1)}});
      }
    }
    response.throttle_time_ms = number(0);
    return response;
  }

  find_coordinator_response answer(const find_coordinator_request& /*request*/) {
    return {
        .coordinators = {{.key = "g", .node_id = number(1), .host = "h", .error_code = code()}}};
  }

  /// The member leads a group of two, and the other claims partitions of its choosing.
  join_group_response answer(const join_group_request& request) {
    std::string other;
    const consumer_protocol_subscription subscription{
        .topics = {"t"}, .owned_partitions = {{"t", {number(0)}}}, .generation_id = number(1)};
    must(encode_versioned(other, subscription, api_version{3}), "a subscription encodes");
    const auto& protocol = request.protocols[next() % request.protocols.size()];
    return {.error_code = code(),
            .generation_id = number(1),
            .protocol_name = protocol.name,
            .leader = next() < 128 ? "me" : "other",
            .member_id = "me",
            .members = {{.member_id = "me", .metadata = protocol.metadata},
                        {.member_id = "other", .metadata = other}}};
  }

  sync_group_response answer(const sync_group_request& /*request*/) {
    sync_group_response response{.error_code = code()};
    const consumer_protocol_assignment assignment{.assigned_partitions = {{"t", partitions()}}};
    must(encode_versioned(response.assignment, assignment, api_version{3}), "it encodes");
    return response;
  }

  heartbeat_response answer(const heartbeat_request& /*request*/) { return {.error_code = code()}; }

  leave_group_response answer(const leave_group_request& /*request*/) {
    return {.error_code = code()};
  }

  consumer_group_heartbeat_response answer(const consumer_group_heartbeat_request& request) {
    consumer_group_heartbeat_response response{.error_code = code(),
                                               .member_id = request.member_id,
                                               .member_epoch = number(1),
                                               .heartbeat_interval_ms = number(100)};
    if (next() < 128) response.assignment = {{{{scripted_topic_id, partitions()}}}};
    return response;
  }

  offset_commit_response answer(const offset_commit_request& /*request*/) {
    return {.topics = {{.name = "t", .partitions = {{number(0), code()}, {number(1), code()}}}}};
  }

  offset_fetch_response answer(const offset_fetch_request& /*request*/) {
    offset_fetch_response response{.groups = {{.group_id = "g", .error_code = code()}}};
    auto& topic = response.groups.front().topics.emplace_back();
    topic.name = "t";
    for (std::int32_t index = 0; index < 2; ++index) {
      topic.partitions.push_back({.partition_index = number(index),
                                  .committed_offset = number<std::int64_t>(4),
                                  .error_code = code()});
    }
    return response;
  }

  std::vector<std::int32_t> partitions() { return {number(next() % 2), number(next() % 2)}; }

  /// Answers the part's next request, or drops its connection.
  template <class Part>
  void serve(Part& part) {
    serve_metadata();
    const auto request = part.next_request(1, {Part::apis, Part::apis}, now);
    if (!request) return;
    if (next() >= 248) return part.on_disconnect(1, now);
    std::visit([&](const auto& sent) { part.on_response(1, answer(sent.request), now); }, *request);
  }
};

void check_producer(bytes_view input) {
  scripted_broker broker{input};
  producer_settings settings;
  settings.batch_size = 100;
  producer sender(broker.cache, settings);
  std::set<std::uint64_t> waiting;
  const auto take_results = [&] {
    sender.take_results(broker.now, [&](const record_result& outcome) {
      require(waiting.erase(outcome.token) == 1, "no record has two results");
    });
    require(sender.pending() == waiting.size(), "the pending records are counted");
  };
  for (std::uint64_t token = 0; !broker.input.empty();) {
    for (int count = broker.next() % 4; count > 0; --count, ++token) {
      const producer_record record{.topic = "t", .value = "value", .token = token};
      if (sender.send(record, broker.now)) waiting.insert(token);
    }
    broker.let_time_pass();
    take_results();
    broker.serve(sender);
  }
  broker.now += std::chrono::hours(1);
  sender.on_disconnect(1, broker.now);
  take_results();
  require(waiting.empty(), "every record has a result once its time is up");
}

void check_member(bytes_view input) {
  scripted_broker broker{input};
  std::set<topic_partition> held;
  const auto take = [&](const std::vector<partition_offset>& starts) {
    for (const partition_offset& start : starts) {
      require(held.insert(start.partition).second, "no partition is assigned twice");
    }
  };
  const auto give_up = [&](const std::vector<topic_partition>& names) {
    for (const topic_partition& name : names) {
      require(held.erase(name) == 1, "only a partition that is held is taken away");
    }
  };
  const auto positions = [&] {
    std::vector<partition_offset> offsets;
    offsets.reserve(held.size());
    for (const topic_partition& name : held) offsets.push_back({name, 9});
    return offsets;
  };
  const auto protocol = static_cast<group_protocol>(broker.next() % 2);
  consumer_group_member member(broker.cache, {.group_id = "g", .group_protocol = protocol},
                               {take, give_up, give_up, positions});
  const auto turn = [&] {
    member.poll(broker.now);
    member.take_errors(broker.now, [](const client_error& /*error*/) {});
  };
  while (!broker.input.empty()) {
    const bool leaves = broker.next() >= 250;
    leaves ? member.leave() : member.subscribe({"t"}).value();
    broker.let_time_pass();
    turn();
    broker.serve(member);
  }
  member.leave();
  broker.now += std::chrono::hours(1);
  turn();
  require(held.empty(), "a member that leaves holds nothing");
}

seed_list script_seeds() {
  return {std::string(200, '\x0a'), std::string(200, '\x0b'), noise(300, 1), noise(300, 2)};
}

const registration producer_target({"producer", check_producer, script_seeds});
const registration member_target({"member", check_member, script_seeds});

}  // namespace
}  // namespace kwire::fuzz
