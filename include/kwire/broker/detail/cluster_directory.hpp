// Who is where: Metadata, DescribeCluster and FindCoordinator.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/broker/detail/context.hpp>
#include <kwire/broker/detail/topic_catalog.hpp>
#include <kwire/messages/constants.hpp>
#include <kwire/messages/describe_cluster.hpp>
#include <kwire/messages/find_coordinator.hpp>
#include <kwire/messages/metadata.hpp>

namespace KWIRE_NAMESPACE::detail {

class cluster_directory {
 public:
  cluster_directory(broker_context& context, topic_catalog& catalog) noexcept
      : context_(context), catalog_(catalog) {}

  void answer(const reply_address& reply, const metadata_request_view& request) {
    metadata_response response{.cluster_id = context_.settings.cluster_id,
                               .controller_id = context_.settings.node_id};
    for (const broker_info& broker : context_.host.live_brokers()) {
      response.brokers.push_back({broker.id, broker.host, broker.port, broker.rack});
    }
    if (!request.topics || (request.topics->empty() && !reply.is_at_least(1))) {
      for (const auto& each : context_.host.topics()) {
        response.topics.push_back(describe(each.second));
      }
    }
    // A topic is described once, however often it is named, and whether by its name or by its id.
    std::set<std::pair<std::string, uuid>> answered;
    for (const auto wanted : request.topics.value_or({})) {
      std::pair<std::string, uuid> key{{}, wanted.topic_id};
      if (wanted.topic_id.is_zero()) {
        key.first = wanted.name.value_or({});
      } else if (const hosted_topic* with_id = context_.host.find_topic(wanted.topic_id)) {
        key = {with_id->name, {}};
      }
      if (!answered.insert(key).second) continue;
      if (key.second.is_zero()) {
        response.topics.push_back(look_up(key.first, request.allow_auto_topic_creation));
        continue;
      }
      response.topics.push_back(
          {.error_code = error_code::unknown_topic_id, .topic_id = key.second});
      if (reply.is_at_least(12)) response.topics.back().name = null;
    }
    context_.respond(reply, std::move(response));
  }

  void answer(const reply_address& reply, const describe_cluster_request_view& request) {
    if (request.endpoint_type != endpoint_type::broker) {
      const bool is_known = request.endpoint_type == endpoint_type::controller;
      const error_code code =
          is_known ? error_code::mismatched_endpoint_type : error_code::unsupported_endpoint_type;
      return context_.respond(reply, describe_cluster_response{.error_code = code});
    }
    describe_cluster_response response{.cluster_id = context_.settings.cluster_id,
                                       .controller_id = context_.settings.node_id};
    for (const broker_info& broker : context_.host.live_brokers()) {
      response.brokers.push_back({broker.id, broker.host, broker.port, broker.rack});
    }
    context_.respond(reply, std::move(response));
  }

  void answer(const reply_address& reply, const find_coordinator_request_view& request) {
    find_coordinator_response response;
    if (!reply.is_at_least(4)) locate(request.key_type, request.key, response);
    for (const bytes_view key : request.coordinator_keys) {
      auto& answer = response.coordinators.emplace_back();
      answer.key = key;
      locate(request.key_type, key, answer);
    }
    context_.respond(reply, std::move(response));
  }

 private:
  [[nodiscard]] metadata_response_topic describe(const hosted_topic& topic) const {
    metadata_response_topic described{
        .name = topic.name, .topic_id = topic.id, .is_internal = is_coordinator_topic(topic.name)};
    described.partitions.reserve(topic.partitions.size());
    for (std::int32_t index = 0; const partition_leadership& partition : topic.partitions) {
      const bool has_leader = context_.find_broker(partition.leader) != nullptr;
      auto& answer = described.partitions.emplace_back();
      answer = {.error_code = has_leader ? error_code::none : error_code::leader_not_available,
                .partition_index = index++,
                .leader_id = has_leader ? partition.leader : -1,
                .leader_epoch = partition.leader_epoch,
                .replica_nodes = partition.replicas,
                .isr_nodes = partition.isr};
      for (const std::int32_t id : partition.replicas) {
        if (context_.find_broker(id) == nullptr) answer.offline_replicas.push_back(id);
      }
    }
    return described;
  }

  metadata_response_topic look_up(const std::string& name, bool may_create) {
    error_code code = check_topic_name(name) ? error_code::unknown_topic_or_partition
                                             : error_code::invalid_topic_exception;
    if (may_create && context_.settings.auto_create_topics_enable &&
        context_.find_topic(name) == nullptr) {
      const auto created = catalog_.create_with_defaults(name);
      const error_code failure = created ? code : created.error().code;
      if (!is_retriable(failure) || failure == error_code::kafka_storage_error) code = failure;
    }
    if (const hosted_topic* found = context_.find_topic(name)) return describe(*found);
    return {.error_code = code, .name = name, .is_internal = is_coordinator_topic(name)};
  }

  template <class Answer>
  void locate(std::int8_t type, std::string_view key, Answer& answer) {
    answer.node_id = answer.port = -1;
    answer.error_code = error_code::invalid_request;
    if (type != coordinator_type::group && type != coordinator_type::transaction) return;

    answer.error_code = error_code::coordinator_not_available;
    const std::string_view name =
        type == coordinator_type::group ? offsets_topic_name : transaction_topic_name;
    if (context_.find_topic(name) == nullptr && !catalog_.create_with_defaults(name)) return;
    const hosted_topic* topic = context_.find_topic(name);
    if (topic == nullptr) return;
    const auto* home = find_partition(topic, home_partition(*topic, key));
    const broker_info* leader = context_.find_broker(home->leader);
    if (leader == nullptr) return;
    answer.error_code = error_code::none;
    answer.node_id = leader->id;
    answer.host = leader->host;
    answer.port = leader->port;
  }

  broker_context& context_;
  topic_catalog& catalog_;
};

}  // namespace KWIRE_NAMESPACE::detail
