// Who is where: Metadata, DescribeCluster and FindCoordinator.
#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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
    const auto topics = request.topics.value_or({});
    const bool is_by_id =
        std::ranges::any_of(topics, [](const auto& one) { return !one.topic_id.is_zero(); });
    const bool lacks_name = std::ranges::any_of(topics, [](const auto& one) { return !one.name; });
    if ((is_by_id || lacks_name) && !reply.is_at_least(12)) return refuse(reply, request);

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
    if (is_by_id) {
      describe_by_id(request, response.topics);
    } else {
      describe_by_name(request, response.topics);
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
    const auto topic = topic_of_coordinators(request.key_type);
    if (!reply.is_at_least(4)) locate(topic, request.key, response);
    for (const bytes_view key : request.coordinator_keys) {
      auto& answer = response.coordinators.emplace_back();
      answer.key = key;
      locate(topic, key, answer);
    }
    context_.respond(reply, std::move(response));
  }

 private:
  /// Versions 10 and 11 have a field for a topic's id, but Kafka does not take it.
  void refuse(const reply_address& reply, const metadata_request_view& request) {
    metadata_response response;
    for (const auto wanted : *request.topics) {
      response.topics.push_back({.error_code = error_code::invalid_request,
                                 .name = std::string(wanted.name.value_or({})),
                                 .topic_id = wanted.topic_id});
    }
    context_.respond(reply, std::move(response));
  }

  /// As in Kafka, names beside ids are passed over.
  void describe_by_id(const metadata_request_view& request,
                      std::vector<metadata_response_topic>& answers) const {
    std::set<uuid> answered;
    for (const auto wanted : *request.topics) {
      const uuid id = wanted.topic_id;
      if (id.is_zero() || !answered.insert(id).second) continue;
      if (const hosted_topic* topic = context_.host.find_topic(id)) {
        answers.push_back(describe(*topic));
      } else {
        answers.push_back(
            {.error_code = error_code::unknown_topic_id, .name = null, .topic_id = id});
      }
    }
  }

  /// It creates no more partitions than CreateTopics would. Clients ask again for the other topics.
  void describe_by_name(const metadata_request_view& request,
                        std::vector<metadata_response_topic>& answers) {
    std::set<std::string_view> answered;
    std::int64_t created = 0;
    for (const auto wanted : request.topics.value_or({})) {
      const std::string_view name = wanted.name.value_or({});
      if (!answered.insert(name).second) continue;
      if (context_.find_topic(name) == nullptr) created += context_.settings.num_partitions;
      const bool may_create =
          request.allow_auto_topic_creation && created <= topic_catalog::max_new_partitions;
      answers.push_back(look_up(std::string(name), may_create));
    }
  }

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

  /// Creates it on first use.
  result<const hosted_topic*, broker_error> topic_of_coordinators(std::int8_t type) {
    if (type != coordinator_type::group && type != coordinator_type::transaction) {
      return broker_error{error_code::invalid_request};
    }
    const std::string_view name =
        type == coordinator_type::group ? offsets_topic_name : transaction_topic_name;
    if (context_.find_topic(name) != nullptr || catalog_.create_with_defaults(name)) {
      if (const hosted_topic* topic = context_.find_topic(name)) return topic;
    }
    return broker_error{error_code::coordinator_not_available};
  }

  template <class Answer>
  void locate(const result<const hosted_topic*, broker_error>& topic, std::string_view key,
              Answer& answer) const {
    answer.node_id = answer.port = -1;
    answer.error_code = topic ? error_code::coordinator_not_available : topic.error().code;
    if (!topic) return;
    const auto* home = find_partition(*topic, home_partition(**topic, key));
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
