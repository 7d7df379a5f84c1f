// What clients ask about the cluster: its topics, its coordinator, and an id for a producer.
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "broker.hpp"

namespace broker {

using kwire::error_code;

namespace {

/// The one code that makes every client give up at once.
constexpr error_code no_transactions = error_code::transactional_id_authorization_failed;

kwire::metadata_response_topic describe(const topic& known) {
  kwire::metadata_response_topic described{
      .name = known.name, .topic_id = known.id, .is_internal = known.name == offsets_topic};
  for (std::int32_t index = 0; const partition& one : known.partitions) {
    described.partitions.push_back({.partition_index = index++,
                                    .leader_id = node_id,
                                    .leader_epoch = one.leader_epoch,
                                    .replica_nodes = {node_id},
                                    .isr_nodes = {node_id}});
  }
  return described;
}

}  // namespace

kwire::metadata_response_topic node::look_up(const kwire::metadata_request_topic_view& asked,
                                             bool creates) {
  if (!asked.topic_id.is_zero()) {
    if (const topic* found = storage_.find(asked.topic_id)) return describe(*found);
    return {.error_code = error_code::unknown_topic_id, .topic_id = asked.topic_id};
  }
  const std::string name(asked.name.value_or({}));
  error_code code = error_code::unknown_topic_or_partition;
  if (creates) code = storage_.create(name, options_.partitions);
  if (const topic* found = storage_.find(name)) return describe(*found);
  return {.error_code = code, .name = name};
}

void node::answer(session& client, const frame& asked,
                  const kwire::metadata_request_view& request) {
  kwire::metadata_response response{
      .brokers = {{.node_id = node_id, .host = options_.advertised_host, .port = options_.port}},
      .cluster_id = to_string(storage_.find(offsets_topic)->id),
      .controller_id = node_id};
  if (!request.topics || (request.topics->empty() && asked.header.version.value == 0)) {
    for (const auto& entry : storage_.topics()) response.topics.push_back(describe(entry.second));
  }
  // A topic is described once, however often it is named, and whether by its name or by its id.
  std::set<std::pair<std::string_view, kwire::uuid>> answered;
  for (const auto wanted : request.topics.value_or({})) {
    const topic* const with_id = storage_.find(wanted.topic_id);
    std::pair<std::string_view, kwire::uuid> key{{}, wanted.topic_id};
    if (wanted.topic_id.is_zero()) {
      key.first = wanted.name.value_or({});
    } else if (with_id != nullptr) {
      key = {with_id->name, {}};
    }
    if (!answered.insert(key).second) continue;
    response.topics.push_back(look_up(wanted, request.allow_auto_topic_creation));
  }
  client.respond(response);
}

void node::answer(session& client, const frame& /*asked*/,
                  const kwire::create_topics_request_view& request) {
  kwire::create_topics_response response;
  std::map<std::string_view, int> mentions;
  for (const auto wanted : request.topics) ++mentions[wanted.name];
  for (const auto wanted : request.topics) {
    const int times = std::exchange(mentions[wanted.name], 0);
    if (times == 0) continue;
    auto& outcome = response.topics.emplace_back();
    outcome = {.name = std::string(wanted.name), .error_message = kwire::null};
    const std::int32_t count =
        wanted.num_partitions == -1 ? options_.partitions : wanted.num_partitions;
    if (times > 1) {
      outcome.error_code = error_code::invalid_request;
      outcome.error_message = "the request names this topic more than once";
    } else if (wanted.replication_factor != 1 && wanted.replication_factor != -1) {
      outcome.error_code = error_code::invalid_replication_factor;
    } else if (!wanted.assignments.empty()) {
      outcome.error_code = error_code::invalid_replica_assignment;
    } else if (!wanted.configs.empty()) {
      outcome.error_code = error_code::invalid_config;
      outcome.error_message = "this broker has no settings for single topics";
    } else if (request.validate_only) {
      outcome.error_code = storage_.check_new(wanted.name, count);
    } else {
      outcome.error_code = storage_.create(wanted.name, count);
    }
    if (outcome.error_code != error_code::none) continue;
    outcome.num_partitions = count;
    outcome.replication_factor = 1;
    if (const topic* made = storage_.find(wanted.name)) outcome.topic_id = made->id;
  }
  client.respond(response);
}

void node::answer(session& client, const frame& asked,
                  const kwire::find_coordinator_request_view& request) {
  const error_code code = request.key_type == 0 ? error_code::none : no_transactions;
  kwire::find_coordinator_response response;
  if (asked.header.version.value < 4) {
    response = {.error_code = code,
                .node_id = node_id,
                .host = options_.advertised_host,
                .port = options_.port};
  }
  for (const kwire::bytes_view key : request.coordinator_keys) {
    response.coordinators.push_back({.key = std::string(key),
                                     .node_id = node_id,
                                     .host = options_.advertised_host,
                                     .port = options_.port,
                                     .error_code = code});
  }
  client.respond(response);
}

void node::answer(session& client, const frame& /*asked*/,
                  const kwire::init_producer_id_request_view& request) {
  kwire::init_producer_id_response response;
  if (request.transactional_id) {
    response.error_code = no_transactions;
  } else if (const auto id = storage_.new_producer_id()) {
    response.producer_id = *id;
  } else {
    report(id.error());
    response.error_code = error_code::coordinator_not_available;
  }
  client.respond(response);
}

}  // namespace broker
