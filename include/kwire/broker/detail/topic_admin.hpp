// CreateTopics, CreatePartitions, DeleteTopics and DescribeConfigs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/broker/detail/context.hpp>
#include <kwire/broker/detail/topic_catalog.hpp>
#include <kwire/messages/create_partitions.hpp>
#include <kwire/messages/create_topics.hpp>
#include <kwire/messages/delete_topics.hpp>
#include <kwire/messages/describe_configs.hpp>

namespace KWIRE_NAMESPACE::detail {

class topic_admin {
 public:
  topic_admin(broker_context& context, topic_catalog& catalog) noexcept
      : context_(context), catalog_(catalog) {}

  void answer(const reply_address& reply, const create_topics_request_view& request) {
    create_topics_response response;
    answer_each_once(request.topics, response.topics, [&](const auto& topic, auto& answer) {
      return create(topic, request.validate_only, answer);
    });
    context_.respond(reply, std::move(response));
  }

  void answer(const reply_address& reply, const create_partitions_request_view& request) {
    create_partitions_response response;
    answer_each_once(request.topics, response.results, [&](const auto& topic, auto& /*answer*/) {
      return grow(topic, request.validate_only);
    });
    context_.respond(reply, std::move(response));
  }

  void answer(const reply_address& reply, const delete_topics_request_view& request) {
    std::vector<delete_topics_request_topic_view> topics;
    for (const bytes_view name : request.topic_names) topics.push_back({.name = name});
    for (const auto topic : request.topics) topics.push_back(topic);
    std::map<std::pair<std::string_view, uuid>, int> mentions;
    for (const auto& topic : topics) ++mentions[{topic.name.value_or({}), topic.topic_id}];
    // A topic that is named once by its name and once by its id is named twice too.
    for (auto& topic : topics) {
      const hosted_topic* known = topic.name ? context_.find_topic(*topic.name) : nullptr;
      if (known == nullptr || !topic.topic_id.is_zero()) continue;
      const auto by_id = mentions.find({{}, known->id});
      if (by_id == mentions.end()) continue;
      topic.topic_id = known->id;
      mentions[{*topic.name, known->id}] = 2;
      by_id->second = 0;
    }

    delete_topics_response response;
    for (const auto& topic : topics) {
      const int times = std::exchange(mentions[{topic.name.value_or({}), topic.topic_id}], 0);
      if (times == 0) continue;
      auto& answer = response.responses.emplace_back();
      answer = {.name = null, .topic_id = topic.topic_id};
      if (topic.name) answer.name.emplace(*topic.name);
      report(times > 1 ? named_twice() : remove(topic, answer), answer);
    }
    context_.respond(reply, std::move(response));
  }

  void answer(const reply_address& reply, const describe_configs_request_view& request) {
    // Kafka answers each repeat, but a few bytes of request stand for thousands of response.
    const bool is_large = request.resources.size() > most_repeated_resources;
    std::set<std::pair<std::int8_t, std::string_view>> seen;
    describe_configs_response response;
    for (const auto resource : request.resources) {
      const bool is_repeat = !seen.emplace(resource.resource_type, resource.resource_name).second;
      if (is_repeat && is_large) continue;
      auto& answer = response.results.emplace_back();
      answer.resource_type = resource.resource_type;
      answer.resource_name = resource.resource_name;
      report(describe(resource, answer.configs), answer);
      if (!resource.configuration_keys || resource.configuration_keys->empty()) continue;
      std::erase_if(answer.configs, [&](const describe_configs_response_config& config) {
        return std::ranges::none_of(*resource.configuration_keys,
                                    [&](bytes_view key) { return key == config.name; });
      });
    }
    context_.respond(reply, std::move(response));
  }

 private:
  using outcome = topic_catalog::outcome;
  using assignment = broker_host::assignment;

  static constexpr std::size_t most_repeated_resources = 1'000;

  static outcome invalid(std::string cause) {
    return broker_error{error_code::invalid_request, std::move(cause)};
  }

  static outcome named_twice() { return invalid("the request names this topic more than once"); }

  template <class Answer>
  static void report(const outcome& done, Answer& answer) {
    answer.error_code = done ? error_code::none : done.error().code;
    answer.error_message = null;
    if (!done && !done.error().cause.empty()) answer.error_message = done.error().cause;
  }

  [[nodiscard]] std::int64_t new_partitions(const create_topics_request_topic_view& topic) const {
    if (topic.name == topic_catalog::metadata_log_name) return 0;
    if (!topic.assignments.empty()) return static_cast<std::int64_t>(topic.assignments.size());
    return topic.num_partitions == -1 ? context_.settings.num_partitions : topic.num_partitions;
  }

  [[nodiscard]] std::int64_t new_partitions(
      const create_partitions_request_topic_view& asked) const {
    const hosted_topic* topic = context_.find_topic(asked.name);
    return topic == nullptr ? 0 : asked.count - std::ssize(topic->partitions);
  }

  /// A request that would make too many partitions makes none.
  template <class Topics, class Answers, class Action>
  void answer_each_once(const Topics& topics, Answers& answers, const Action& act) const {
    std::map<std::string_view, int> mentions;
    for (const auto topic : topics) ++mentions[topic.name];
    std::int64_t total = 0;
    for (const auto topic : topics) {
      if (mentions[topic.name] == 1) total += (std::max)(new_partitions(topic), std::int64_t{0});
    }
    for (const auto topic : topics) {
      const int times = std::exchange(mentions[topic.name], 0);
      if (times == 0) continue;
      auto& answer = answers.emplace_back();
      answer.name = topic.name;
      if (total > topic_catalog::max_new_partitions) {
        report(topic_catalog::too_many_partitions(), answer);
      } else {
        report(times > 1 ? named_twice() : act(topic, answer), answer);
      }
    }
  }

  [[nodiscard]] result<topic_configs, broker_error> configs_in(
      const create_topics_request_topic_view& topic) const {
    topic_configs configs;
    for (const auto config : topic.configs) {
      std::optional<std::string_view> value;
      if (config.value) value = *config.value;
      auto checked = checked_topic_config(config.name, value);
      if (!checked) return checked.error();
      configs[std::string(config.name)] = std::move(*checked);
    }
    const effective_configs effective{configs, context_.settings.topic_defaults};
    if (effective.number("min.compaction.lag.ms") > effective.number("max.compaction.lag.ms")) {
      return broker_error{error_code::invalid_config,
                          "min.compaction.lag.ms is above max.compaction.lag.ms"};
    }
    return configs;
  }

  result<assignment, broker_error> replicas_for(const create_topics_request_topic_view& topic) {
    if (topic.assignments.empty()) {
      const broker_settings& settings = context_.settings;
      return catalog_.place(
          topic.num_partitions == -1 ? settings.num_partitions : topic.num_partitions,
          topic.replication_factor == -1 ? settings.default_replication_factor
                                         : topic.replication_factor);
    }
    if (topic.num_partitions != -1 || topic.replication_factor != -1) {
      return invalid("with assignments, num_partitions and replication_factor must be -1").error();
    }
    assignment replicas(topic.assignments.size());
    for (const auto one : topic.assignments) {
      const auto index = static_cast<std::size_t>(one.partition_index);
      if (index >= replicas.size() || !replicas[index].empty()) {
        return topic_catalog::bad_assignment("the partitions must count up from 0, each once");
      }
      for (const std::int32_t id : one.broker_ids) replicas[index].push_back(id);
    }
    const outcome valid = catalog_.check_replicas(replicas, replicas.front().size());
    if (!valid) return valid.error();
    return replicas;
  }

  outcome create(const create_topics_request_topic_view& topic, bool validate_only,
                 create_topics_response_topic& answer) {
    if (outcome valid = catalog_.check_name(topic.name); !valid) return valid;
    const auto configs = configs_in(topic);
    if (!configs) return configs.error();
    const auto replicas = replicas_for(topic);
    if (!replicas) return replicas.error();
    const auto id = catalog_.create(topic.name, *replicas, *configs, validate_only);
    if (!id) return id.error();

    answer.topic_id = *id;
    answer.num_partitions = static_cast<std::int32_t>(replicas->size());
    answer.replication_factor = static_cast<std::int16_t>(replicas->front().size());
    const effective_configs effective{*configs, context_.settings.topic_defaults};
    for (const topic_config_rule& rule : topic_config_rules) {
      answer.configs->push_back({.name = std::string(rule.name),
                                 .value = std::string(effective.text(rule.name)),
                                 .config_source = effective.source(rule.name)});
    }
    return {};
  }

  outcome grow(const create_partitions_request_topic_view& asked, bool validate_only) {
    const hosted_topic* topic = context_.find_topic(asked.name);
    if (topic == nullptr) return broker_error{error_code::unknown_topic_or_partition};
    if (is_coordinator_topic(topic->name)) return invalid("its groups and transactions would move");
    const auto count = static_cast<std::int32_t>(topic->partitions.size());
    if (asked.count <= count) {
      return broker_error{error_code::invalid_partitions,
                          "the topic has " + std::to_string(count) + " partitions already"};
    }
    const std::size_t factor = topic->partitions.front().replicas.size();
    if (!asked.assignments) {
      const auto placed =
          catalog_.place(asked.count - count, static_cast<std::int32_t>(factor), count);
      return placed ? catalog_.grow(*topic, *placed, validate_only) : placed.error();
    }
    if (std::cmp_not_equal(asked.assignments->size(), asked.count - count)) {
      return topic_catalog::bad_assignment("each new partition needs one assignment");
    }
    assignment replicas;
    for (const auto one : *asked.assignments) {
      std::vector<std::int32_t>& ids = replicas.emplace_back();
      for (const std::int32_t id : one.broker_ids) ids.push_back(id);
    }
    if (outcome valid = catalog_.check_replicas(replicas, factor); !valid) return valid;
    return catalog_.grow(*topic, replicas, validate_only);
  }

  outcome remove(const delete_topics_request_topic_view& asked,
                 delete_topics_response_topic& answer) {
    if (asked.name.has_value() != asked.topic_id.is_zero()) {
      return invalid("a topic is named either by its name or by its id");
    }
    const hosted_topic* topic =
        asked.name ? context_.find_topic(*asked.name) : context_.host.find_topic(asked.topic_id);
    if (topic == nullptr) {
      return broker_error{asked.name ? error_code::unknown_topic_or_partition
                                     : error_code::unknown_topic_id};
    }
    answer.name = topic->name;
    answer.topic_id = topic->id;
    if (is_coordinator_topic(topic->name)) return invalid("the coordinators need this topic");
    return catalog_.remove(*topic);
  }

  outcome describe(const describe_configs_request_resource_view& resource,
                   std::vector<describe_configs_response_config>& configs) const {
    const auto add = [&configs](std::string_view name, std::string_view value, std::int8_t type,
                                std::int8_t source) {
      configs.push_back({.name = std::string(name),
                         .value = std::string(value),
                         .read_only = source == config_source::static_broker_config,
                         .config_source = source,
                         .config_type = type,
                         .documentation = null});
    };
    if (resource.resource_type == config_resource_type::broker) {
      return describe_broker(resource.resource_name, add);
    }
    if (resource.resource_type != config_resource_type::topic) {
      return invalid("only topics and brokers have settings here");
    }
    if (const result<> valid = check_topic_name(resource.resource_name); !valid) {
      return broker_error{error_code::invalid_topic_exception, valid.error().message()};
    }
    const hosted_topic* topic = context_.find_topic(resource.resource_name);
    if (topic == nullptr) return broker_error{error_code::unknown_topic_or_partition};
    const effective_configs effective = context_.configs_of(*topic);
    for (const topic_config_rule& rule : topic_config_rules) {
      add(rule.name, effective.text(rule.name), rule.type, effective.source(rule.name));
      configs.back().read_only = false;
    }
    return {};
  }

  /// The empty name stands for what was set for all brokers while they ran, which is nothing.
  template <class Add>
  outcome describe_broker(std::string_view name, const Add& add) const {
    const broker_settings& settings = context_.settings;
    if (name.empty()) return {};
    if (whole_number_in(name) != settings.node_id) {
      return invalid("this is broker " + std::to_string(settings.node_id));
    }
    constexpr std::int8_t source = config_source::static_broker_config;
    add("auto.create.topics.enable", settings.auto_create_topics_enable ? "true" : "false",
        config_type::boolean, source);
    const std::pair<std::string_view, std::int32_t> numbers[] = {
        {"broker.id", settings.node_id},
        {"default.replication.factor", settings.default_replication_factor},
        {"node.id", settings.node_id},
        {"num.partitions", settings.num_partitions},
        {"offsets.topic.num.partitions", settings.offsets_topic_num_partitions},
    };
    for (const auto& [key, number] : numbers) {
      add(key, std::to_string(number), config_type::int_, source);
    }
    return {};
  }

  broker_context& context_;
  topic_catalog& catalog_;
};

}  // namespace KWIRE_NAMESPACE::detail
