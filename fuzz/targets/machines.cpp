// The producer, the group member and its assignors, among peers that the input plays.
#include <algorithm>
#include <set>

#include <kwire/group/member.hpp>
#include <kwire/group/round_robin_assignor.hpp>
#include <kwire/producer/producer.hpp>
#include <kwire/state/consumer_protocol.hpp>

#include "batches.hpp"
#include "scripted_cluster.hpp"

namespace kwire::fuzz {
namespace {

struct scripted_broker : scripted_cluster {
  using scripted_cluster::scripted_cluster;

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
        const auto batch = must(read_batch(partition.records->bytes()), "a batch is sent");
        must(batch.records(codec, scratch), "its records can be read");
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
    if (is_rare()) response.node_endpoints = {{.node_id = number(2), .host = "h"}};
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
    if (is_rare()) other.resize(next() % other.size());
    const auto& protocol = request.protocols[next() % request.protocols.size()];
    return {.error_code = code(),
            .generation_id = number(1),
            .protocol_name = is_rare() ? "unknown" : protocol.name,
            .leader = next() < 128 ? "me" : "other",
            .skip_assignment = is_rare(),
            .member_id = "me",
            .members = {{.member_id = "me", .metadata = protocol.metadata},
                        {.member_id = "other", .metadata = other}}};
  }

  sync_group_response answer(const sync_group_request& /*request*/) {
    sync_group_response response{.error_code = code()};
    if (is_rare()) return {.assignment = noise(next() % 8, next())};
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

  offset_commit_response answer(const offset_commit_request& request) {
    return {.topics = {{.name = "t",
                        .topic_id = request.topics.front().topic_id,
                        .partitions = {{number(0), code()}, {number(1), code()}}}}};
  }

  offset_fetch_response answer(const offset_fetch_request& request) {
    if (request.groups.empty()) {
      return {.topics = {{"t", {{.partition_index = number(0)}, {.partition_index = number(1)}}}},
              .error_code = code()};
    }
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

  copying_codec codec;
  byte_buffer scratch;
};

producer_settings choose_producer_settings(script& from) {
  producer_settings settings;
  settings.acks = from.number<std::int16_t>(-1);
  settings.retries = from.number(INT32_MAX);
  settings.max_in_flight_requests_per_connection = from.number<std::size_t>(5);
  settings.batch_size = 100;
  settings.buffer_memory = from.is_rare() ? 400 : 100'000;
  settings.max_request_size = from.is_rare() ? 200 : 100'000;
  settings.linger_ms = std::chrono::milliseconds(from.number(5));
  settings.request_timeout_ms = std::chrono::milliseconds(from.number(30'000));
  if (from.is_rare()) settings.enable_idempotence = from.next() % 2 == 0;
  if (from.is_rare()) settings.compression = static_cast<compression_type>(from.next() % 3);
  settings.partitioner = from.pick({murmur2_partition, crc32_partition, fnv1a_partition});
  return settings;
}

void check_producer(bytes_view input) {
  scripted_broker broker(input);
  producer sender(broker.cache, choose_producer_settings(broker), broker.codec);
  std::set<std::uint64_t> waiting;
  const auto take_results = [&] {
    sender.take_results(broker.now, [&](const record_result& outcome) {
      require(waiting.erase(outcome.token) == 1, "no record has two results");
    });
    require(sender.pending() == waiting.size(), "the pending records are counted");
  };
  const std::string text = noise(255, 1);
  for (std::uint64_t token = 0; !broker.has_ended();) {
    for (int count = broker.next() % 4; count > 0; --count, ++token) {
      producer_record record{.topic = "t", .value = "value", .token = token};
      if (broker.is_rare()) {
        record.topic = broker.pick<bytes_view>({"t", "t", "unknown", "..", ""});
        record.partition = broker.number(any_partition);
        record.timestamp = broker.number(record.timestamp);
        record.key = bytes_view(text).substr(broker.next());
      }
      if (sender.send(record, broker.now)) waiting.insert(token);
    }
    if (broker.is_rare()) sender.flush();
    if (broker.next() == 255) sender.abort({error_code::unknown_server_error, "given up"});
    broker.let_time_pass(sender.next_deadline());
    take_results();
    serve(broker, sender);
  }
  broker.now += std::chrono::hours(1);
  for (const std::int32_t id : scripted_cluster::broker_ids) sender.on_disconnect(id, broker.now);
  take_results();
  require(waiting.empty(), "every record has a result once its time is up");
}

member_settings choose_member_settings(script& from) {
  member_settings settings{.group_id = "g"};
  settings.group_protocol = static_cast<group_protocol>(from.next() % 2);
  if (from.is_rare()) settings.group_instance_id = from.pick({"static", "static", "", "a b"});
  if (from.is_rare()) settings.group_remote_assignor = "uniform";
  if (from.is_rare()) settings.client_rack = "near";
  if (from.is_rare()) {
    settings.partition_assignment_strategy = {
        from.pick({round_robin_assignor, sticky_assignor, cooperative_sticky_assignor})()};
  }
  settings.session_timeout_ms = std::chrono::milliseconds(from.number(45'000));
  settings.enable_auto_commit = !from.is_rare();
  return settings;
}

/// What an application keeps in step with its member.
struct member_books {
  std::set<topic_partition> held;
  std::size_t open_commits = 0;

  [[nodiscard]] std::vector<partition_offset> positions() const {
    std::vector<partition_offset> offsets;
    offsets.reserve(held.size());
    for (const topic_partition& name : held) offsets.push_back({name, 9});
    return offsets;
  }

  rebalance_listener listener() {
    const auto take = [this](const std::vector<partition_offset>& starts) {
      for (const partition_offset& start : starts) {
        require(held.insert(start.partition).second, "no partition is assigned twice");
      }
    };
    const auto give_up = [this](const std::vector<topic_partition>& names) {
      for (const topic_partition& name : names) {
        require(held.erase(name) == 1, "only a partition that is held is taken away");
      }
    };
    return {take, give_up, give_up, [this] { return positions(); }};
  }
};

void commit_some(consumer_group_member& member, member_books& books, script& from) {
  std::vector<partition_offset> offsets = books.positions();
  if (from.is_rare()) offsets.push_back({{"t", from.number(0)}, from.number<std::int64_t>(1)});
  const auto on_done = [&books](const result<void, client_error>& /*outcome*/) {
    require(books.open_commits-- > 0, "no commit ends twice");
  };
  ++books.open_commits;
  if (!member.commit(offsets, from.now, on_done)) --books.open_commits;
}

void check_member(bytes_view input) {
  scripted_broker broker(input);
  member_books books;
  consumer_group_member member(broker.cache, choose_member_settings(broker), books.listener());
  const bool assigns_by_hand = broker.is_rare();
  const auto turn = [&] {
    member.poll(broker.now);
    member.take_errors(broker.now, [](const client_error& /*error*/) {});
  };
  while (!broker.has_ended()) {
    const std::string topic = broker.is_rare() ? broker.pick({"unknown", ".."}) : "t";
    if (broker.next() >= 250) {
      member.leave();
    } else {
      const auto taken =
          assigns_by_hand ? member.set_assignment({{topic, 0}}) : member.subscribe({topic});
      require(taken.has_value() == (topic != ".."), "only a bad name is refused");
    }
    if (broker.is_rare()) commit_some(member, books, broker);
    broker.let_time_pass(member.next_deadline());
    if (!broker.is_rare()) turn();
    serve(broker, member);
  }
  member.leave();
  // The longest session is 25 days.
  for (int round = 0; round < 3; ++round, broker.now += std::chrono::days(25)) turn();
  require(books.held.empty(), "a member that leaves holds nothing");
  require(books.open_commits == 0, "every commit ends");
  require(member.has_left(), "a member leaves in the end, even if nobody answers");
}

/// Members claim what they like, and subscribe to topics that may not exist.
std::vector<assignor_member> choose_members(script& from) {
  std::vector<assignor_member> members;
  while (!from.has_ended() && members.size() < 6) {
    assignor_member member{.member_id = choice(members.size()), .generation = from.number(1)};
    if (from.is_rare()) member.group_instance_id = choice(from.next());
    member.rack = from.pick({"", "a", "b", "c"});
    for (int left = from.next() % 4; left > 0; --left) {
      member.topics.push_back(choice(from.next() % 4));
    }
    for (int left = from.next() % 6; left > 0; --left) {
      member.owned_partitions.push_back({choice(from.next() % 4), from.number(from.next() % 8)});
    }
    members.push_back(std::move(member));
  }
  return members;
}

void check_assignors(bytes_view input) {
  script from(input);
  const partition_assignor assignor = from.pick(
      {range_assignor, round_robin_assignor, sticky_assignor, cooperative_sticky_assignor})();
  std::vector<assignor_topic> topics;
  for (std::size_t number = 0; number < 3; ++number) {
    assignor_topic topic{choice(number), from.next() % 8};
    for (int left = from.is_rare() ? 0 : topic.partition_count; left > 0; --left) {
      topic.replica_racks.push_back({from.pick({"a", "b", "c", ""}), from.pick({"a", "b"})});
    }
    topics.push_back(std::move(topic));
  }
  const std::vector<assignor_member> members = choose_members(from);
  const group_assignment shares = assignor.assign(members, topics);
  require(shares.size() == members.size(), "each member has a share");

  std::set<topic_partition> wanted;
  std::set<topic_partition> claimed;
  for (const assignor_member& member : members) {
    claimed.insert(member.owned_partitions.begin(), member.owned_partitions.end());
    for (const assignor_topic& topic : topics) {
      if (std::ranges::count(member.topics, topic.name) == 0) continue;
      for (int index = 0; index < topic.partition_count; ++index)
        wanted.insert({topic.name, index});
    }
  }
  for (std::size_t who = 0; who < members.size(); ++who) {
    for (const topic_partition& name : shares[who]) {
      require(wanted.erase(name) == 1, "a partition exists, and is given once");
      require(std::ranges::count(members[who].topics, name.topic) > 0, "it goes to a subscriber");
      require(!assignor.is_cooperative || !claimed.contains(name) ||
                  std::ranges::count(members[who].owned_partitions, name) > 0,
              "a cooperative round gives away nothing that is still owned");
    }
  }
  for (const topic_partition& name : wanted) {
    require(assignor.is_cooperative && claimed.contains(name), "only what has to move waits");
  }
}

const registration assignors_target({"assignors", check_assignors, script_seeds});
const registration producer_target({"producer", check_producer, script_seeds});
const registration member_target({"member", check_member, script_seeds});

}  // namespace
}  // namespace kwire::fuzz
