// `kwire metadata`: all that exists in a cluster.
#include <algorithm>
#include <span>
#include <utility>

#include "state/stored_cluster.hpp"
#include "state/table.hpp"

namespace kwire::cli {

namespace {

// Kafka's names, by number.
constexpr std::string_view acl_resources[] = {
    "UNKNOWN", "ANY", "TOPIC", "GROUP", "CLUSTER", "TRANSACTIONAL_ID", "DELEGATION_TOKEN", "USER"};
constexpr std::string_view acl_patterns[] = {"UNKNOWN", "ANY", "MATCH", "LITERAL", "PREFIXED"};
constexpr std::string_view acl_permissions[] = {"UNKNOWN", "ANY", "DENY", "ALLOW"};
constexpr std::string_view acl_operations[] = {"UNKNOWN",
                                               "ANY",
                                               "ALL",
                                               "READ",
                                               "WRITE",
                                               "CREATE",
                                               "DELETE",
                                               "ALTER",
                                               "DESCRIBE",
                                               "CLUSTER_ACTION",
                                               "DESCRIBE_CONFIGS",
                                               "ALTER_CONFIGS",
                                               "IDEMPOTENT_WRITE",
                                               "CREATE_TOKENS",
                                               "DESCRIBE_TOKENS",
                                               "TWO_PHASE_COMMIT"};
constexpr std::string_view scram_mechanisms[] = {"UNKNOWN", "SCRAM-SHA-256", "SCRAM-SHA-512"};

/// A number from a later Kafka stays a number.
std::string name_in(std::span<const std::string_view> names, std::int8_t number) {
  if (number < 0 || number >= std::ssize(names)) return std::to_string(number);
  return std::string(names[static_cast<std::size_t>(number)]);
}

std::string resource_type_name(std::int8_t type) {
  if (type == config_resource_type::topic) return "TOPIC";
  if (type == config_resource_type::broker) return "BROKER";
  if (type == config_resource_type::client_metrics) return "CLIENT_METRICS";
  return type == config_resource_type::group ? "GROUP" : std::to_string(type);
}

/// `user=app` in a table.
struct entity_part {
  const quota_entity::value_type* part;

  [[nodiscard]] std::string text() const {
    return printable(part->first) + "=" + (part->second ? cell_text(*part->second) : "<default>");
  }

  void write(json_writer& json) const {
    json.begin_object();
    write_value(json.key("entityType"), part->first);
    write_value(json.key("entityName"), part->second);
    json.end_object();
  }
};

/// Unless it is shown, JSON has null. What is not text is shown as base64.
struct secret {
  std::string_view value;
  bool is_shown = false;
  bool is_text = false;

  [[nodiscard]] std::string text() const {
    if (!is_shown) return "(hidden)";
    if (is_text) return cell_text(value);
    byte_buffer quoted;
    json_writer(quoted).bytes(value);
    return {quoted.begin() + 1, quoted.end() - 1};
  }

  void write(json_writer& json) const {
    if (!is_shown) return json.null();
    is_text ? json.text(value) : json.bytes(value);
  }
};

class metadata_printer {
 public:
  metadata_printer(const metadata_options& options, console& screen, const stored_cluster& cluster)
      : options_(options), screen_(screen), cluster_(cluster), image_(cluster.replayed()->image) {}

  struct section {
    std::string_view type;
    std::string_view title;
    void (metadata_printer::*add_rows)(table&) const;
  };

  static std::span<const section> sections() {
    static constexpr section all[] = {
        {"cluster", "Cluster", &metadata_printer::add_cluster},
        {"feature", "Features", &metadata_printer::add_features},
        {"controller", "Controllers", &metadata_printer::add_controllers},
        {"voter", "Voters", &metadata_printer::add_voters},
        {"broker", "Brokers", &metadata_printer::add_brokers},
        {"topic", "Topics", &metadata_printer::add_topics},
        {"partition", "Partitions", &metadata_printer::add_partitions},
        {"config", "Configs", &metadata_printer::add_configs},
        {"acl", "ACLs", &metadata_printer::add_acls},
        {"quota", "Quotas", &metadata_printer::add_quotas},
        {"scramCredential", "SCRAM credentials", &metadata_printer::add_scram_credentials},
        {"delegationToken", "Delegation tokens", &metadata_printer::add_delegation_tokens},
        {"producerIds", "The last block of producer ids", &metadata_printer::add_producer_ids},
    };
    return all;
  }

  void print() const {
    bool has_rows = false;
    for (const auto& [type, title, add_rows] : sections()) {
      if (!options_.types.empty() && std::ranges::count(options_.types, type) == 0) continue;
      table rows(screen_, options_.as_json, type);
      (this->*add_rows)(rows);
      const std::string gap = has_rows ? "\n" : "";
      if (rows.finish(gap + std::string(title) + '\n')) has_rows = true;
    }
    if (!has_rows && !options_.as_json) screen_.note("there is nothing to show");
  }

 private:
  void add_cluster(table& rows) const {
    rows.column("clusterId", cluster_.id())
        .column("endOffset", cluster_.replayed()->next_offset)
        .detail("zkMigrationState", image_.zk_migration_state)
        .end_row();
  }

  void add_features(table& rows) const {
    for (const auto& [name, level] : image_.features) {
      rows.column("name", name).column("level", level).end_row();
    }
  }

  void add_controllers(table& rows) const {
    for (const auto& [id, controller] : image_.controllers) {
      rows.column("controllerId", id)
          .column("endpoints", controller.end_points)
          .detail("incarnationId", controller.incarnation_id)
          .detail("features", controller.features)
          .end_row();
    }
  }

  void add_voters(table& rows) const {
    for (const auto& [id, voter] : image_.voters) {
      rows.column("voterId", id)
          .column("directoryId", voter.voter_directory_id)
          .column("endpoints", voter.endpoints)
          .end_row();
    }
  }

  void add_brokers(table& rows) const {
    for (const auto& [id, broker] : image_.brokers) {
      rows.column("brokerId", id)
          .column("epoch", broker.broker_epoch)
          .column("fenced", broker.fenced)
          .column("inControlledShutdown", broker.in_controlled_shutdown)
          .column("rack", broker.rack)
          .column("endpoints", broker.end_points)
          .detail("incarnationId", broker.incarnation_id)
          .detail("logDirs", broker.log_dirs)
          .detail("cordonedLogDirs", broker.cordoned_log_dirs)
          .detail("features", broker.features)
          .end_row();
    }
  }

  void add_topics(table& rows) const {
    for (const auto& [name, id] : image_.topic_ids) {
      rows.column("name", name)
          .column("topicId", id)
          .column("partitions", std::ssize(image_.topics.at(id).partitions))
          .end_row();
    }
  }

  void add_partitions(table& rows) const {
    const std::vector<std::int32_t> nobody;
    for (const auto& [name, id] : image_.topic_ids) {
      for (const auto& [index, partition] : image_.topics.at(id).partitions) {
        rows.column("topic", name)
            .column("partition", index)
            .column("leader", partition.leader)
            .column("leaderEpoch", partition.leader_epoch)
            .column("replicas", partition.replicas)
            .column("isr", partition.isr)
            .column("elr", partition.eligible_leader_replicas.value_or(nobody))
            .column("addingReplicas", partition.adding_replicas)
            .column("removingReplicas", partition.removing_replicas)
            .detail("lastKnownElr", partition.last_known_elr.value_or(nobody))
            .detail("partitionEpoch", partition.partition_epoch)
            .detail("isRecovering", partition.leader_recovery_state != 0)
            .detail("directories", partition.directories)
            .detail("topicId", id)
            .end_row();
      }
    }
  }

  void add_configs(table& rows) const {
    for (const auto& [resource, configs] : image_.configs) {
      for (const auto& [name, value] : configs) {
        const bool is_secret = is_secret_config(name);
        rows.column("resourceType", resource_type_name(resource.type))
            .column("resourceName", resource.name)
            .column("name", name)
            .column("value", secret{value, !is_secret || options_.shows_secrets, true})
            .detail("isSecret", is_secret)
            .end_row();
      }
    }
  }

  void add_acls(table& rows) const {
    for (const auto& [id, acl] : image_.acls) {
      rows.column("resourceType", name_in(acl_resources, acl.resource_type))
          .column("resourceName", acl.resource_name)
          .column("patternType", name_in(acl_patterns, acl.pattern_type))
          .column("principal", acl.principal)
          .column("host", acl.host)
          .column("operation", name_in(acl_operations, acl.operation))
          .column("permissionType", name_in(acl_permissions, acl.permission_type))
          .detail("id", id)
          .end_row();
    }
  }

  void add_quotas(table& rows) const {
    for (const auto& [entity, quotas] : image_.quotas) {
      std::vector<entity_part> parts;
      parts.reserve(entity.size());
      for (const auto& part : entity) parts.push_back({&part});
      for (const auto& [name, value] : quotas) {
        rows.column("entity", parts).column("name", name).column("value", value).end_row();
      }
    }
  }

  void add_scram_credentials(table& rows) const {
    const bool is_shown = options_.shows_secrets;
    for (const auto& [key, credential] : image_.scram_credentials) {
      rows.column("name", credential.name)
          .column("mechanism", name_in(scram_mechanisms, credential.mechanism))
          .column("iterations", credential.iterations)
          .column("salt", secret{credential.salt, is_shown})
          .column("storedKey", secret{credential.stored_key, is_shown})
          .column("serverKey", secret{credential.server_key, is_shown})
          .end_row();
    }
  }

  void add_delegation_tokens(table& rows) const {
    for (const auto& [id, token] : image_.delegation_tokens) {
      rows.column("tokenId", id)
          .column("owner", token.owner)
          .column("requester", token.requester)
          .column("renewers", token.renewers)
          .time("issueTimestamp", token.issue_timestamp)
          .time("expirationTimestamp", token.expiration_timestamp)
          .time("maxTimestamp", token.max_timestamp)
          .end_row();
    }
  }

  void add_producer_ids(table& rows) const {
    if (!image_.producer_ids) return;
    rows.column("brokerId", image_.producer_ids->broker_id)
        .column("nextProducerId", image_.producer_ids->next_producer_id)
        .end_row();
  }

  const metadata_options& options_;
  console& screen_;
  const stored_cluster& cluster_;
  const metadata_image& image_;
};

void require_known_type(const std::string& type) {
  std::string message = "--type takes one of";
  for (const auto& section : metadata_printer::sections()) {
    if (section.type == type) return;
    message.append(" ").append(section.type);
  }
  throw usage_failure(message);
}

}  // namespace

void run_metadata(const metadata_options& options, console& screen) {
  for (const std::string& type : options.types) require_known_type(type);
  const stored_cluster cluster(options, screen);
  if (!cluster.replayed()) throw data_failure("no path holds __cluster_metadata-0");
  metadata_printer(options, screen, cluster).print();
  cluster.finish();
}

}  // namespace kwire::cli
