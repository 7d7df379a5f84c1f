// The properties of the connections, the producer, the consumer and the group member.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/group/range_assignor.hpp>
#include <kwire/group/round_robin_assignor.hpp>
#include <kwire/group/sticky_assignor.hpp>
#include <kwire/network/client_settings.hpp>
#include <kwire/network/detail/bootstrap_servers.hpp>
#include <kwire/network/detail/properties/property_reader.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The most that Kafka's types INT and LONG hold, and the most that fits a `size_t` too.
inline constexpr std::int64_t most_int = INT32_MAX;
inline constexpr std::int64_t most_long = INT64_MAX;
inline constexpr std::int64_t most_size = PTRDIFF_MAX;

inline void read_bootstrap_servers(property_reader& reader, std::string& servers) {
  const client_property* property = reader.find("bootstrap.servers");
  if (property == nullptr) return;
  // Blanks separate servers too, so a comment after the list would pass for more of them.
  const bool has_more = property->value.find_first_of("#=") != std::string::npos;
  if (has_more || !parse_bootstrap_servers(property->value)) {
    return reader.refuse_value(*property, "host:port, with commas between servers");
  }
  servers = trimmed(property->value);
}

inline void read_network_properties(property_reader& reader, client_settings& settings) {
  network_settings& network = settings.network;
  read_bootstrap_servers(reader, network.bootstrap_servers);
  reader.text("client.id", network.client_id);
  reader.number("socket.connection.setup.timeout.ms", 1, most_long,
                network.socket_connection_setup_timeout_ms);
  reader.number("connections.max.idle.ms", -1, most_long, network.connections_max_idle_ms);
  // As in Java, a backoff that is given without its maximum does not grow.
  reader.number("reconnect.backoff.ms", 1, most_long, network.reconnect_backoff_ms,
                network.reconnect_backoff_max_ms);
  reader.number("reconnect.backoff.max.ms", 1, most_long, network.reconnect_backoff_max_ms);
  reader.number("metadata.recovery.rebootstrap.trigger.ms", 1, most_long,
                network.metadata_recovery_rebootstrap_trigger_ms);
  reader.flag("allow.auto.create.topics", network.metadata.allow_auto_create_topics);
}

/// Those that several parts have.
inline void read_shared_properties(property_reader& reader, client_settings& settings) {
  metadata_settings& metadata = settings.network.metadata;
  producer_settings& producer = settings.producer;
  consumer_settings& consumer = settings.consumer;
  member_settings& member = settings.member;
  reader.number("request.timeout.ms", 1, most_int, settings.network.request_timeout_ms,
                producer.request_timeout_ms, consumer.request_timeout_ms,
                member.request_timeout_ms);
  reader.number("retry.backoff.ms", 0, most_long, metadata.retry_backoff_ms,
                producer.retry_backoff_ms, consumer.retry_backoff_ms, member.retry_backoff_ms);
  reader.number("retry.backoff.max.ms", 0, most_long, metadata.retry_backoff_max_ms,
                producer.retry_backoff_max_ms, consumer.retry_backoff_max_ms,
                member.retry_backoff_max_ms);
  reader.number("metadata.max.age.ms", 0, most_long, metadata.metadata_max_age_ms,
                consumer.metadata_max_age_ms);
  reader.number("default.api.timeout.ms", 0, most_int, consumer.default_api_timeout_ms,
                member.default_api_timeout_ms);
  reader.text("client.rack", consumer.client_rack, member.client_rack);
}

/// Each value is in its range, so a fault lies in how they go together.
inline void check_producer_properties(property_reader& reader, const producer_settings& producer) {
  const auto fault = find_fault(producer, producer.transactional_id.has_value());
  if (!fault) return;
  if (fault != find_fault(producer)) {
    return reader.refuse_first({reader.find("transactional.id")}, fault->cause());
  }
  if (is_idempotent(producer) && !allows_idempotence(producer)) {
    return reader.refuse_first({reader.find("enable.idempotence")}, fault->cause());
  }
  reader.refuse_first({reader.find("delivery.timeout.ms"), reader.find("linger.ms")},
                      fault->cause());
}

inline void read_producer_properties(property_reader& reader, client_settings& settings) {
  producer_settings& producer = settings.producer;
  reader.choice<std::int16_t>("acks", {{"all", -1}, {"-1", -1}, {"0", 0}, {"1", 1}}, producer.acks);
  reader.flag("enable.idempotence", producer.enable_idempotence);
  reader.number("retries", 0, most_int, producer.retries);
  reader.number("max.in.flight.requests.per.connection", 1, most_int,
                producer.max_in_flight_requests_per_connection);
  reader.number("batch.size", 0, most_int, producer.batch_size);
  reader.number("buffer.memory", 0, most_size, producer.buffer_memory);
  reader.number("max.request.size", 0, most_int, producer.max_request_size);
  reader.choice<compression_type>("compression.type",
                                  {{"none", compression_type::none},
                                   {"gzip", compression_type::gzip},
                                   {"snappy", compression_type::snappy},
                                   {"lz4", compression_type::lz4},
                                   {"zstd", compression_type::zstd}},
                                  producer.compression);
  reader.number("linger.ms", 0, most_long, producer.linger_ms);
  reader.number("delivery.timeout.ms", 1, most_int, producer.delivery_timeout_ms);
  reader.number("metadata.max.idle.ms", 5000, most_long, producer.metadata_max_idle_ms);
  reader.text("transactional.id", producer.transactional_id);
  reader.number("transaction.timeout.ms", 1, most_int, producer.transaction_timeout_ms);
  reader.number("max.block.ms", 0, most_long, settings.max_block_ms);
  reader.flag("partitioner.adaptive.partitioning.enable",
              producer.partitioner_adaptive_partitioning_enable);

  bool ignores_keys = false;
  reader.flag("partitioner.ignore.keys", ignores_keys);
  if (ignores_keys) {
    producer.partitioner = [](nullable<any_bytes> /*key*/, std::int32_t /*count*/) {
      return any_partition;
    };
  }
  check_producer_properties(reader, producer);
}

inline void read_consumer_properties(property_reader& reader, client_settings& settings) {
  consumer_settings& consumer = settings.consumer;
  reader.choice<offset_reset>("auto.offset.reset",
                              {{"earliest", offset_reset::earliest},
                               {"latest", offset_reset::latest},
                               {"none", offset_reset::none}},
                              consumer.auto_offset_reset);
  reader.choice<isolation_level>("isolation.level",
                                 {{"read_uncommitted", isolation_level::read_uncommitted},
                                  {"read_committed", isolation_level::read_committed}},
                                 consumer.isolation_level);
  reader.number("fetch.min.bytes", 0, most_int, consumer.fetch_min_bytes);
  reader.number("fetch.max.bytes", 0, most_int, consumer.fetch_max_bytes);
  reader.number("max.partition.fetch.bytes", 0, most_int, consumer.max_partition_fetch_bytes);
  reader.number("fetch.max.wait.ms", 0, most_int, consumer.fetch_max_wait_ms);
}

/// By Java's class, or by the name on the wire, which librdkafka uses.
inline std::optional<partition_assignor> find_assignor(std::string_view name) {
  const std::string_view package = "org.apache.kafka.clients.consumer.";
  if (name.starts_with(package)) name.remove_prefix(package.size());
  if (name == "RangeAssignor" || name == "range") return range_assignor();
  if (name == "RoundRobinAssignor" || name == "roundrobin") return round_robin_assignor();
  if (name == "StickyAssignor" || name == "sticky") return sticky_assignor();
  if (name == "CooperativeStickyAssignor" || name == "cooperative-sticky") {
    return cooperative_sticky_assignor();
  }
  return std::nullopt;
}

inline void read_assignors(property_reader& reader, std::vector<partition_assignor>& target) {
  const client_property* property = reader.find("partition.assignment.strategy");
  if (property == nullptr) return;
  const std::string_view expected =
      "some of range, roundrobin, sticky and cooperative-sticky, or Java's classes for them";
  std::vector<partition_assignor> assignors;
  for (const std::string_view name : entries_of(property->value)) {
    std::optional<partition_assignor> next = find_assignor(name);
    if (!next) return reader.refuse_value(*property, expected);
    if (std::ranges::count(assignors, next->name, &partition_assignor::name) == 0) {
      assignors.push_back(std::move(*next));
    }
  }
  if (assignors.empty()) return reader.refuse_value(*property, expected);
  target = std::move(assignors);
}

inline void read_member_properties(property_reader& reader, member_settings& member) {
  reader.text("group.id", member.group_id);
  reader.text("group.instance.id", member.group_instance_id);
  reader.text("group.remote.assignor", member.group_remote_assignor);
  reader.choice<group_protocol>(
      "group.protocol",
      {{"classic", group_protocol::classic}, {"consumer", group_protocol::consumer}},
      member.group_protocol);
  read_assignors(reader, member.partition_assignment_strategy);
  reader.number("session.timeout.ms", 2, most_int, member.session_timeout_ms);
  reader.number("heartbeat.interval.ms", 1, most_int, member.heartbeat_interval_ms);
  reader.number("max.poll.interval.ms", 1, most_int, member.max_poll_interval_ms);
  reader.flag("enable.auto.commit", member.enable_auto_commit);
  reader.number("auto.commit.interval.ms", 0, most_int, member.auto_commit_interval_ms);

  // Java refuses these too.
  if (member.group_protocol == group_protocol::classic) {
    reader.refuse_first({reader.find_filled("group.remote.assignor")},
                        "has no effect unless group.protocol is consumer");
    if (member.heartbeat_interval_ms >= member.session_timeout_ms) {
      reader.refuse_first({reader.find("heartbeat.interval.ms"), reader.find("session.timeout.ms")},
                          "heartbeat.interval.ms must be less than session.timeout.ms");
    }
  } else {
    reader.refuse_first(
        {reader.find("partition.assignment.strategy"), reader.find("heartbeat.interval.ms")},
        "has no effect unless group.protocol is classic");
  }
}

/// Keys and values are bytes here, which is all that these classes make of them.
inline void read_serializer(property_reader& reader, std::string_view name, std::string_view role) {
  const client_property* property = reader.find(name);
  if (property == nullptr) return;
  for (const std::string_view type : {"ByteArray", "ByteBuffer", "Bytes", "String"}) {
    const std::string java_class =
        std::string("org.apache.kafka.common.serialization.").append(type).append(role);
    if (trimmed(property->value) == java_class) return;
  }
  reader.refuse_value(*property, "Java's class for byte arrays or strings, as kwire carries bytes");
}

/// Those that change nothing, if their values say what kwire does anyway.
inline void read_fixed_properties(property_reader& reader) {
  read_serializer(reader, "key.serializer", "Serializer");
  read_serializer(reader, "value.serializer", "Serializer");
  read_serializer(reader, "key.deserializer", "Deserializer");
  read_serializer(reader, "value.deserializer", "Deserializer");
  reader.fixed("check.crcs", "true");
  reader.fixed("client.dns.lookup", "use_all_dns_ips");
  reader.fixed("enable.metrics.push", "false");
  reader.fixed("interceptor.classes", "");
  reader.fixed("metadata.cluster.check.enable", "true");
  reader.fixed("metadata.recovery.strategy", "rebootstrap");
  reader.fixed("metric.reporters", "");
  reader.fixed("partitioner.availability.timeout.ms", "0");
  reader.fixed("partitioner.rack.aware", "false");
}

}  // namespace KWIRE_NAMESPACE::detail
