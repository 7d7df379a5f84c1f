// The controller of a test cluster: which topics exist, which brokers are live, and who leads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/broker/broker_host.hpp>
#include <kwire/broker/detail/topic_config_table.hpp>
#include <kwire/replication/election.hpp>
#include <kwire/testing/detail/simulation.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Topics by name and by id.
class topic_directory {
 public:
  [[nodiscard]] const std::map<std::string, hosted_topic, std::less<>>& all() const noexcept {
    return topics_;
  }

  [[nodiscard]] hosted_topic* find(std::string_view name) {
    const auto found = topics_.find(name);
    return found == topics_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] hosted_topic* find(uuid id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : found->second;
  }

  hosted_topic& add(const hosted_topic& topic) {
    return *(by_id_[topic.id] = &(topics_[topic.name] = topic));
  }

  void remove(uuid id) { topics_.erase(topics_.find(by_id_.extract(id).mapped()->name)); }

 private:
  std::map<std::string, hosted_topic, std::less<>> topics_;
  std::map<uuid, hosted_topic*> by_id_;
};

/// By topic, the partitions whose state has changed. A topic that has gone has an entry too.
using metadata_delta = std::map<std::string, std::set<std::int32_t>>;

class simulated_controller {
 public:
  explicit simulated_controller(simulation& world) noexcept : world_(world) {}

  topic_directory topics;
  std::vector<broker_info> live;
  /// What the brokers have yet to be sent.
  metadata_delta changes;
  bool have_brokers_changed = false;
  std::int64_t next_producer_id = 0;

  [[nodiscard]] replication_settings settings_of(const hosted_topic& topic) const {
    const effective_configs configs{topic.configs, world_.settings.broker.topic_defaults};
    return {
        .min_insync_replicas = static_cast<std::int32_t>(configs.number("min.insync.replicas")),
        .replica_lag_time_max_ms = world_.settings.replica_lag_time_max_ms,
        .unclean_leader_election_enable = configs.text("unclean.leader.election.enable") == "true"};
  }

  [[nodiscard]] bool is_live(std::int32_t broker) const {
    return std::ranges::find(live, broker, &broker_info::id) != live.end();
  }

  void unfence(const broker_info& broker, bool has_crashed) {
    if (!is_live(broker.id)) {
      live.insert(std::ranges::lower_bound(live, broker.id, {}, &broker_info::id), broker);
    }
    elect_all(has_crashed ? std::vector{broker.id} : std::vector<std::int32_t>());
  }

  void fence(std::int32_t broker) {
    std::erase_if(live, [broker](const broker_info& each) { return each.id == broker; });
    elect_all({});
  }

  uuid create_topic(std::string_view name, const broker_host::assignment& replicas,
                    const topic_configs& configs) {
    hosted_topic& topic = topics.add({std::string(name), world_.new_id(), {}, configs});
    add_partitions(topic, replicas);
    return topic.id;
  }

  void add_partitions(hosted_topic& topic, const broker_host::assignment& replicas) {
    for (const std::vector<std::int32_t>& ids : replicas) {
      changes[topic.name].insert(static_cast<std::int32_t>(topic.partitions.size()));
      topic.partitions.push_back({.replicas = ids, .isr = ids, .leader = ids.front()});
      elect_leader(topic.partitions.back(), {live_ids()}, settings_of(topic));
    }
  }

  void delete_topic(const hosted_topic& topic) {
    changes[topic.name];
    topics.remove(topic.id);
  }

  error_code alter(const partition_id& id, const isr_proposal& proposal) {
    hosted_topic* topic = topics.find(id.topic);
    if (topic == nullptr) return error_code::unknown_topic_id;
    const error_code code = alter_isr(topic->partitions[static_cast<std::size_t>(id.index)],
                                      proposal, live_ids(), settings_of(*topic));
    if (code == error_code::none) changes[topic->name].insert(id.index);
    return code;
  }

  /// To `broker`, or without one to the next replica that is in sync.
  result<std::int32_t, broker_error> move_leader(std::string_view name, std::int32_t index,
                                                 std::optional<std::int32_t> broker) {
    hosted_topic* topic = topics.find(name);
    const std::string place = std::string(name) + '-' + std::to_string(index);
    if (find_partition(topic, index) == nullptr) {
      return broker_error{error_code::unknown_topic_or_partition, "there is no " + place};
    }
    partition_leadership& partition = topic->partitions[static_cast<std::size_t>(index)];
    std::vector<std::int32_t> others = partition.isr;
    std::erase(others, partition.leader);
    std::ranges::sort(others);
    if (!broker && !others.empty()) {
      const auto next = std::ranges::upper_bound(others, partition.leader);
      broker = next == others.end() ? others.front() : *next;
    }
    if (!broker || !has_broker(partition.isr, *broker)) {
      const std::string who =
          broker ? "broker " + std::to_string(*broker) + " is not" : "no other is";
      return broker_error{error_code::eligible_leaders_not_available,
                          who + " in the ISR of " + place};
    }
    if (std::exchange(partition.leader, *broker) == *broker) return *broker;
    ++partition.leader_epoch;
    ++partition.partition_epoch;
    changes[topic->name].insert(index);
    return *broker;
  }

 private:
  [[nodiscard]] std::vector<std::int32_t> live_ids() const {
    std::vector<std::int32_t> ids;
    ids.reserve(live.size());
    for (const broker_info& broker : live) ids.push_back(broker.id);
    return ids;
  }

  void elect_all(std::vector<std::int32_t> crashed) {
    have_brokers_changed = true;
    const election_input input{live_ids(), std::move(crashed)};
    for (const auto& entry : topics.all()) {
      hosted_topic& topic = *topics.find(entry.second.id);
      const replication_settings settings = settings_of(topic);
      for (std::int32_t index = 0; partition_leadership & partition : topic.partitions) {
        if (elect_leader(partition, input, settings)) changes[topic.name].insert(index);
        ++index;
      }
    }
  }

  simulation& world_;
};

}  // namespace KWIRE_NAMESPACE::detail
