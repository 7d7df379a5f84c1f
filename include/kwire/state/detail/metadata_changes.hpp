// What each record of `__cluster_metadata` does to the image.
#pragma once

#include <cstdint>
#include <utility>

#include <kwire/state/metadata_image.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Each `apply` fails, and changes nothing, if its record is about something that is not there.
class metadata_changes {
 public:
  explicit metadata_changes(metadata_image& image) noexcept : image_(&image) {}

  result<> apply(const register_broker_record& record) {
    image_->brokers[record.broker_id] = record;
    return {};
  }

  result<> apply(const unregister_broker_record& record) {
    image_->brokers.erase(record.broker_id);
    return {};
  }

  result<> apply(const fence_broker_record& record) {
    return apply(broker_registration_change_record{
        .broker_id = record.id, .broker_epoch = record.epoch, .fenced = 1});
  }

  result<> apply(const unfence_broker_record& record) {
    return apply(broker_registration_change_record{
        .broker_id = record.id, .broker_epoch = record.epoch, .fenced = -1});
  }

  /// A flag is 1 to set it, -1 to clear it, and 0 to leave it.
  result<> apply(const broker_registration_change_record& change) {
    const auto found = image_->brokers.find(change.broker_id);
    if (found == image_->brokers.end() || found->second.broker_epoch != change.broker_epoch) {
      return error(errc::bad_value, "broker {} is not registered in epoch {}", change.broker_id,
                   change.broker_epoch);
    }
    register_broker_record& broker = found->second;
    if (change.fenced != 0) broker.fenced = change.fenced > 0;
    if (change.in_controlled_shutdown > 0) broker.in_controlled_shutdown = true;
    if (!change.log_dirs.empty()) broker.log_dirs = change.log_dirs;
    if (change.cordoned_log_dirs) broker.cordoned_log_dirs = change.cordoned_log_dirs;
    return {};
  }

  result<> apply(const register_controller_record& record) {
    image_->controllers[record.controller_id] = record;
    return {};
  }

  result<> apply(const unregister_controller_record& record) {
    image_->controllers.erase(record.controller_id);
    return {};
  }

  result<> apply(const voters_record& record) {
    image_->voters.clear();
    for (const auto& voter : record.voters) image_->voters[voter.voter_id] = voter;
    return {};
  }

  result<> apply(const kraft_version_record& record) {
    return apply(
        feature_level_record{.name = "kraft.version", .feature_level = record.kraft_version});
  }

  result<> apply(const feature_level_record& record) {
    image_->features[record.name] = record.feature_level;
    if (record.feature_level == 0) image_->features.erase(record.name);
    return {};
  }

  result<> apply(const topic_record& record) {
    if (image_->topics.contains(record.topic_id) || image_->topic_ids.contains(record.name)) {
      return error(errc::bad_value, "a topic of this name or id exists already");
    }
    image_->topics[record.topic_id] = {.name = record.name, .id = record.topic_id};
    image_->topic_ids[record.name] = record.topic_id;
    return {};
  }

  /// No record says that the topic's configs go too.
  result<> apply(const remove_topic_record& record) {
    const auto topic = image_->topics.extract(record.topic_id);
    if (topic.empty()) return unknown_topic();
    image_->topic_ids.erase(topic.mapped().name);
    image_->configs.erase({config_resource_type::topic, topic.mapped().name});
    return {};
  }

  result<> apply(const partition_record& record) {
    const auto topic = image_->topics.find(record.topic_id);
    if (topic == image_->topics.end()) return unknown_topic();
    topic->second.partitions[record.partition_id] = record;
    return {};
  }

  result<> apply(const partition_change_record& change) {
    const auto topic = image_->topics.find(change.topic_id);
    if (topic == image_->topics.end()) return unknown_topic();
    const auto partition = topic->second.partitions.find(change.partition_id);
    if (partition == topic->second.partitions.end()) {
      return error(errc::bad_value, "the topic has no partition {}", change.partition_id);
    }
    merge(partition->second, change);
    return {};
  }

  /// Without a name, it is about every topic.
  result<> apply(const clear_elr_record& record) {
    if (record.topic_name.empty()) {
      for (auto& [id, topic] : image_->topics) clear_eligible_leaders(topic);
      return {};
    }
    const kwire::topic_image* topic = image_->find_topic(record.topic_name);
    if (topic == nullptr) return unknown_topic();
    clear_eligible_leaders(image_->topics[topic->id]);
    return {};
  }

  result<> apply(const config_record& record) {
    const config_resource resource{record.resource_type, record.resource_name};
    set_or_erase(image_->configs, resource, record.name, record.value ? &*record.value : nullptr);
    return {};
  }

  result<> apply(const client_quota_record& record) {
    quota_entity entity;
    for (const auto& part : record.entity) entity[part.entity_type] = part.entity_name;
    set_or_erase(image_->quotas, entity, record.key, record.remove ? nullptr : &record.value);
    return {};
  }

  result<> apply(const access_control_entry_record& record) {
    image_->acls[record.id] = record;
    return {};
  }

  result<> apply(const remove_access_control_entry_record& record) {
    image_->acls.erase(record.id);
    return {};
  }

  result<> apply(const user_scram_credential_record& record) {
    image_->scram_credentials[{record.name, record.mechanism}] = record;
    return {};
  }

  result<> apply(const remove_user_scram_credential_record& record) {
    image_->scram_credentials.erase({record.name, record.mechanism});
    return {};
  }

  result<> apply(const delegation_token_record& record) {
    image_->delegation_tokens[record.token_id] = record;
    return {};
  }

  result<> apply(const remove_delegation_token_record& record) {
    image_->delegation_tokens.erase(record.token_id);
    return {};
  }

  result<> apply(const producer_ids_record& record) {
    image_->producer_ids = record;
    return {};
  }

  result<> apply(const zk_migration_state_record& record) {
    image_->zk_migration_state = record.zk_migration_state;
    return {};
  }

 private:
  static error unknown_topic() noexcept { return {errc::bad_value, "the topic does not exist"}; }

  /// It wraps as Java's does.
  static void bump(std::int32_t& epoch) noexcept {
    epoch = static_cast<std::int32_t>(static_cast<std::uint32_t>(epoch) + 1);
  }

  /// A change states no epochs. Naming a leader starts a leader epoch, even for the same one.
  static void merge(partition_record& partition, const partition_change_record& change) {
    constexpr std::int32_t same_leader = -2;
    bump(partition.partition_epoch);
    if (change.leader != same_leader) {
      partition.leader = change.leader;
      bump(partition.leader_epoch);
    }
    if (change.leader_recovery_state != -1) {
      partition.leader_recovery_state = change.leader_recovery_state;
    }
    if (change.replicas) partition.replicas = *change.replicas;
    if (change.directories) partition.directories = *change.directories;
    if (change.isr) partition.isr = *change.isr;
    if (change.removing_replicas) partition.removing_replicas = *change.removing_replicas;
    if (change.adding_replicas) partition.adding_replicas = *change.adding_replicas;
    if (change.eligible_leader_replicas) {
      partition.eligible_leader_replicas = change.eligible_leader_replicas;
    }
    if (change.last_known_elr) partition.last_known_elr = change.last_known_elr;
  }

  static void clear_eligible_leaders(kwire::topic_image& topic) {
    const auto has_any = [](const auto& nodes) { return nodes && !nodes->empty(); };
    for (auto& [index, partition] : topic.partitions) {
      if (has_any(partition.eligible_leader_replicas) || has_any(partition.last_known_elr)) {
        merge(partition, {.eligible_leader_replicas = empty, .last_known_elr = empty});
      }
    }
  }

  /// A null `value` erases. An owner goes with its last value.
  template <class Owners, class Owner, class Value>
  static void set_or_erase(Owners& owners, const Owner& owner, const std::string& name,
                           const Value* value) {
    auto& values = owners[owner];
    if (value != nullptr) {
      values[name] = *value;
    } else {
      values.erase(name);
    }
    if (values.empty()) owners.erase(owner);
  }

  metadata_image* image_;
};

}  // namespace KWIRE_NAMESPACE::detail
