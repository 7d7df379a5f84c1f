// The rules for making, growing and deleting a topic, whichever request asks for that.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/broker/detail/context.hpp>
#include <kwire/cluster/topic_name.hpp>
#include <kwire/replication/placement.hpp>

namespace KWIRE_NAMESPACE::detail {

class topic_catalog {
 public:
  using assignment = broker_host::assignment;
  using outcome = result<void, broker_error>;

  /// Kafka's controller takes no more in one request.
  static constexpr std::int64_t max_new_partitions = 10'000;

  static constexpr std::string_view metadata_log_name = "__cluster_metadata";

  explicit topic_catalog(broker_context& context) noexcept : context_(context) {}

  /// The topics that have come, grown or gone, of which the coordinators have yet to hear.
  std::deque<std::pair<std::string, uuid>> changed;

  void on_changed(std::string_view name, uuid id) {
    if (context_.find_topic(name) != nullptr) {
      metric_names_.insert_or_assign(metric_name(name), name);
    } else if (const auto entry = metric_names_.find(metric_name(name));
               entry != metric_names_.end() && entry->second == name) {
      metric_names_.erase(entry);
    }
    changed.emplace_back(name, id);
  }

  [[nodiscard]] outcome check_name(std::string_view name) const {
    if (const result<> valid = check_topic_name(name); !valid) {
      return broker_error{error_code::invalid_topic_exception, valid.error().message()};
    }
    if (name == metadata_log_name) {
      return broker_error{error_code::invalid_request, "that name is the controllers'"};
    }
    if (context_.find_topic(name) != nullptr) {
      return broker_error{error_code::topic_already_exists,
                          "the topic " + std::string(name) + " exists"};
    }
    const auto other = metric_names_.find(metric_name(name));
    if (other == metric_names_.end()) return {};
    return broker_error{error_code::invalid_topic_exception,
                        "the name differs from " + other->second + " only in '.' and '_'"};
  }

  [[nodiscard]] result<assignment, broker_error> place(std::int32_t count, std::int32_t factor,
                                                       std::int32_t first_partition = 0) {
    if (factor < 1) {
      return broker_error{error_code::invalid_replication_factor, "a partition needs a replica"};
    }
    if (count < 1) {
      return broker_error{error_code::invalid_partitions, "a topic needs at least one partition"};
    }
    if (count > max_new_partitions) return too_many_partitions();
    const auto bits = context_.random.next();
    auto placed = place_replicas(context_.host.live_brokers(),
                                 {count, factor, first_partition, static_cast<std::uint32_t>(bits),
                                  static_cast<std::uint32_t>(bits >> 32)});
    if (placed) return std::move(*placed);
    return broker_error{error_code::invalid_replication_factor, placed.error().message()};
  }

  /// For replicas that a client has chosen, of which each partition needs `factor`.
  [[nodiscard]] outcome check_replicas(const assignment& replicas, std::size_t factor) const {
    for (const std::vector<std::int32_t>& ids : replicas) {
      const std::set<std::int32_t> distinct(ids.begin(), ids.end());
      if (ids.empty() || ids.size() != factor || distinct.size() != factor) {
        return bad_assignment("every partition needs the same number of different brokers");
      }
      for (const std::int32_t id : ids) {
        if (context_.find_broker(id) != nullptr) continue;
        return bad_assignment("broker " + std::to_string(id) + " is not live");
      }
    }
    return {};
  }

  result<uuid, broker_error> create(std::string_view name, const assignment& replicas,
                                    const topic_configs& configs, bool validate_only) {
    auto id = context_.host.create_topic(name, replicas, configs, validate_only);
    if (id && !validate_only) announce(name, *id, 0, replicas.size());
    return id;
  }

  /// As for a topic that a client has only named.
  outcome create_with_defaults(std::string_view name) {
    if (outcome valid = check_name(name); !valid) return valid;
    const broker_settings& settings = context_.settings;
    std::pair shape(settings.num_partitions, settings.default_replication_factor);
    if (name == offsets_topic_name) {
      shape = {settings.offsets_topic_num_partitions, settings.offsets_topic_replication_factor};
    } else if (name == transaction_topic_name) {
      shape = {settings.transaction_state_log_num_partitions,
               settings.transaction_state_log_replication_factor};
    }
    const auto replicas = place(shape.first, shape.second);
    if (!replicas) return replicas.error();
    topic_configs configs;
    if (is_coordinator_topic(name)) configs = {{"cleanup.policy", "compact"}};
    const auto id = create(name, *replicas, configs, /*validate_only=*/false);
    if (!id) return id.error();
    return {};
  }

  outcome grow(const hosted_topic& topic, const assignment& replicas, bool validate_only) {
    const hosted_topic before{topic.name, topic.id};
    const std::size_t count = topic.partitions.size();
    outcome grown = context_.host.add_partitions(topic.id, replicas, validate_only);
    if (grown && !validate_only) announce(before.name, before.id, count, count + replicas.size());
    return grown;
  }

  outcome remove(const hosted_topic& topic) {
    const hosted_topic before{topic.name, topic.id};
    const std::size_t count = topic.partitions.size();
    outcome removed = context_.host.delete_topic(topic.id);
    if (removed) announce(before.name, before.id, 0, count);
    return removed;
  }

  static broker_error bad_assignment(std::string cause) {
    return {error_code::invalid_replica_assignment, std::move(cause)};
  }

  static broker_error too_many_partitions() {
    return {error_code::policy_violation, "one request may make 10,000 partitions"};
  }

 private:
  static std::string metric_name(std::string_view name) {
    std::string unified(name);
    std::ranges::replace(unified, '.', '_');
    return unified;
  }

  void announce(std::string_view name, uuid id, std::size_t first, std::size_t end) {
    on_changed(name, id);
    for (std::size_t index = first; index < end; ++index) {
      context_.changed_partitions.insert({id, static_cast<std::int32_t>(index)});
    }
  }

  broker_context& context_;
  std::map<std::string, std::string> metric_names_;
};

}  // namespace KWIRE_NAMESPACE::detail
