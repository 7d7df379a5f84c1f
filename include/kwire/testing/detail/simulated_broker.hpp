// One broker of a test cluster: its view of the metadata, its replicas and its request handler.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/broker/request_handler.hpp>
#include <kwire/testing/detail/controller.hpp>
#include <kwire/testing/detail/replica.hpp>
#include <kwire/testing/detail/simulation.hpp>

namespace KWIRE_NAMESPACE::detail {

class simulated_broker final : public broker_host {
 public:
  simulated_broker(simulation& world, simulated_controller& controller, broker_info address)
      : info(std::move(address)), world_(world), controller_(controller) {}

  broker_info info;
  std::optional<request_handler> handler;  ///< While it runs.
  std::map<partition_id, replica> replicas;
  metadata_delta unheard;  ///< What the controller has changed since this broker last caught up.
  std::map<api_key, version_range> version_limits;
  std::chrono::milliseconds throttle_time{0};
  std::uint64_t start_count = 0;
  bool wants_to_run = true;
  bool has_crashed = false;
  /// Passes on what the controller has changed, to every broker that it can reach.
  std::function<void()> publish;

  [[nodiscard]] replica* find_replica(const partition_id& id) {
    const auto found = replicas.find(id);
    return found == replicas.end() ? nullptr : &found->second;
  }

  [[nodiscard]] const partition_leadership* state_of(const partition_id& id) const {
    return find_partition(topics_.find(id.topic), id.index);
  }

  void start() {
    ++start_count;
    catch_up();
    broker_settings settings = world_.settings.broker;
    settings.node_id = info.id;
    settings.seed = world_.random.next();
    handler.emplace(*this, std::move(settings), world_.timestamp(), world_.now);
    for (const auto& [key, versions] : version_limits) handler->limit_versions(key, versions);
  }

  /// The logs stay, as they would in the system's cache.
  void halt() {
    handler.reset();
    for (auto& [id, each] : replicas) {
      each.resign();
      unheard[topics_.find(id.topic)->name].insert(id.index);
    }
  }

  void catch_up() {
    live_ = controller_.live;
    for (const auto& [name, partitions] : std::exchange(unheard, {})) {
      const hosted_topic* present = controller_.topics.find(name);
      const hosted_topic* known = topics_.find(name);
      if (known != nullptr && (present == nullptr || present->id != known->id)) forget(*known);
      if (present != nullptr) learn(*present, partitions);
    }
  }

  [[nodiscard]] std::span<const broker_info> live_brokers() const override { return live_; }
  [[nodiscard]] const std::map<std::string, hosted_topic, std::less<>>& topics() const override {
    return topics_.all();
  }
  [[nodiscard]] const hosted_topic* find_topic(uuid id) const override { return topics_.find(id); }
  [[nodiscard]] leader_log* find_log(const hosted_topic& topic, std::int32_t partition) override {
    return find_replica({topic.id, partition});
  }
  [[nodiscard]] codec_ref codecs() override { return world_.settings.codecs; }

  result<uuid, broker_error> create_topic(std::string_view name, const assignment& placed,
                                          const topic_configs& configs,
                                          bool validate_only) override {
    if (!reaches_controller()) return no_controller();
    if (controller_.topics.find(name) != nullptr) {
      return broker_error{error_code::topic_already_exists};
    }
    if (validate_only) return uuid{};
    const uuid id = controller_.create_topic(name, placed, configs);
    publish();
    return id;
  }

  result<void, broker_error> add_partitions(uuid id, const assignment& placed,
                                            bool validate_only) override {
    if (!reaches_controller()) return no_controller();
    hosted_topic* topic = controller_.topics.find(id);
    if (topic == nullptr) return broker_error{error_code::unknown_topic_or_partition};
    if (topic->partitions.size() != topics_.find(id)->partitions.size()) {
      return broker_error{error_code::invalid_partitions, "the topic has just been grown"};
    }
    if (!validate_only) controller_.add_partitions(*topic, placed);
    publish();
    return {};
  }

  result<void, broker_error> delete_topic(uuid id) override {
    if (!reaches_controller()) return no_controller();
    const hosted_topic* topic = controller_.topics.find(id);
    if (topic == nullptr) return broker_error{error_code::unknown_topic_or_partition};
    controller_.delete_topic(*topic);
    publish();
    return {};
  }

  /// A broker of Kafka's has a block of ids at hand, so it needs no controller for this.
  result<std::int64_t, broker_error> new_producer_id() override {
    return controller_.next_producer_id++;
  }

  [[nodiscard]] bool reaches_controller() const { return world_.is_open(info.id, controller_node); }

 private:
  static broker_error no_controller() {
    return {error_code::request_timed_out, "the controller cannot be reached"};
  }

  void forget(const hosted_topic& topic) {
    const hosted_topic gone{topic.name, topic.id};
    for (std::int32_t index = 0; std::cmp_less(index, topic.partitions.size()); ++index) {
      replicas.erase({gone.id, index});
      if (handler) handler->on_partition_changed(gone.id, index);
    }
    topics_.remove(gone.id);
    if (handler) handler->on_topic_changed(gone.name, gone.id);
  }

  void learn(const hosted_topic& present, const std::set<std::int32_t>& changed) {
    hosted_topic* known = topics_.find(present.id);
    if (known == nullptr) known = &topics_.add({present.name, present.id, {}, present.configs});
    if (known->partitions.size() != present.partitions.size()) {
      known->partitions.resize(present.partitions.size());
      if (handler) handler->on_topic_changed(present.name, present.id);
    }
    const replication_settings settings = controller_.settings_of(present);
    for (const std::int32_t index : changed) {
      const partition_leadership* state = find_partition(&present, index);
      if (state == nullptr) continue;  // It was of an earlier topic of this name.
      known->partitions[static_cast<std::size_t>(index)] = *state;
      if (!has_broker(state->replicas, info.id)) continue;
      const partition_id id{present.id, index};
      replicas.try_emplace(id, world_, info.id, id).first->second.follow_state(*state, settings);
      if (handler) handler->on_partition_changed(id.topic, index);
    }
  }

  simulation& world_;
  simulated_controller& controller_;
  topic_directory topics_;
  std::vector<broker_info> live_;
};

}  // namespace KWIRE_NAMESPACE::detail
