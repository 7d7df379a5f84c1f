// The metadata of a cluster at one moment. `metadata_replayer` makes it.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/messages/constants.hpp>
#include <kwire/messages/kraft_control.hpp>
#include <kwire/state/cluster_metadata.hpp>

namespace KWIRE_NAMESPACE {

/// A topic that exists.
struct topic_image {
  std::string name = {};  ///< It may have been another topic's before.
  uuid id = {};           ///< It is this topic's alone.
  /// By index, each with all its changes applied.
  std::map<std::int32_t, partition_record> partitions = {};
};

/// Something that has configs.
struct config_resource {
  std::int8_t type = config_resource_type::topic;  ///< One of `config_resource_type`.
  std::string name = {};  ///< A broker's is its id, or empty for the defaults of all brokers.

  /// By type, and then by name.
  friend std::strong_ordering operator<=>(const config_resource&, const config_resource&) = default;
};

/// Whose quota it is: a name by `user`, `client-id` or `ip`. No name stands for the default.
using quota_entity = std::map<std::string, std::optional<std::string>>;

/// All that exists in a cluster. The pointers that its calls give last until it is changed or
/// dropped.
struct metadata_image {
  /// By node id, each with all its changes applied.
  std::map<std::int32_t, register_broker_record> brokers = {};
  /// By node id.
  std::map<std::int32_t, register_controller_record> controllers = {};
  /// By node id. A quorum that `controller.quorum.voters` fixes has none here.
  std::map<std::int32_t, voters_record_voter> voters = {};
  /// The level of each feature that is on.
  std::map<std::string, std::int16_t> features = {};
  /// By id.
  std::map<uuid, topic_image> topics = {};
  /// The id of each topic, by name.
  std::map<std::string, uuid, std::less<>> topic_ids = {};
  /// What was set through the Admin API, by name. Nothing from a `server.properties` is here.
  std::map<config_resource, std::map<std::string, std::string>> configs = {};
  /// By id.
  std::map<uuid, access_control_entry_record> acls = {};
  /// Each entity's quotas, by name.
  std::map<quota_entity, std::map<std::string, double>> quotas = {};
  /// By user and mechanism.
  std::map<std::pair<std::string, std::int8_t>, user_scram_credential_record> scram_credentials =
      {};
  /// By token id.
  std::map<std::string, delegation_token_record> delegation_tokens = {};
  /// The last block of producer ids that was given to a broker.
  std::optional<producer_ids_record> producer_ids = {};
  /// How far a move from ZooKeeper has come; 0 if there was none.
  std::int8_t zk_migration_state = 0;

  /// Null if no topic has that name.
  [[nodiscard]] const topic_image* find_topic(std::string_view name) const& {
    const auto id = topic_ids.find(name);
    const auto found = id == topic_ids.end() ? topics.end() : topics.find(id->second);
    return found == topics.end() ? nullptr : &found->second;
  }
  /// The pointer would dangle.
  void find_topic(std::string_view name) const&& = delete;

  /// Null if there is no such partition.
  [[nodiscard]] const partition_record* find_partition(std::string_view name,
                                                       std::int32_t index) const& {
    const topic_image* topic = find_topic(name);
    if (topic == nullptr) return nullptr;
    const auto found = topic->partitions.find(index);
    return found == topic->partitions.end() ? nullptr : &found->second;
  }
  /// The pointer would dangle.
  void find_partition(std::string_view name, std::int32_t index) const&& = delete;

  /// Nothing unless it is set on that very resource.
  [[nodiscard]] std::optional<std::string> find_config(const config_resource& resource,
                                                       const std::string& name) const {
    const auto all = configs.find(resource);
    if (all == configs.end()) return std::nullopt;
    const auto found = all->second.find(name);
    if (found == all->second.end()) return std::nullopt;
    return found->second;
  }
};

/// Whether a config's value should be kept from view. True for each that Kafka calls a password,
/// under any listener's prefix, and for a plug-in's whose name speaks of a secret.
[[nodiscard]] inline bool is_secret_config(std::string name) {
  for (char& letter : name) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  constexpr std::string_view words[] = {"password", "passwd", "passphrase", "secret", "credential"};
  constexpr std::string_view endings[] = {"key",         "token",        "user.info",
                                          "jaas.config", "certificates", "certificate.chain"};
  const auto has = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  const auto ends_with = [&](std::string_view ending) { return name.ends_with(ending); };
  return detail::any_of(words, has) || detail::any_of(endings, ends_with);
}

}  // namespace KWIRE_NAMESPACE
