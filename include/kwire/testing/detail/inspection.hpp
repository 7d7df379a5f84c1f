// Reads what a test cluster holds, and makes its topics, without a client.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/cluster/topic_name.hpp>
#include <kwire/record/read_committed.hpp>
#include <kwire/replication/placement.hpp>
#include <kwire/testing/detail/cluster_nodes.hpp>
#include <kwire/testing/test_record.hpp>

namespace KWIRE_NAMESPACE::detail {

inline result<broker_host::assignment, broker_error> place_partitions(cluster_nodes& nodes,
                                                                      std::int32_t count,
                                                                      std::int32_t factor,
                                                                      std::int32_t first = 0) {
  const auto start = static_cast<std::uint32_t>(nodes.world.random.next());
  auto placed = place_replicas(nodes.controller.live, {count, factor, first, start});
  if (placed) return std::move(*placed);
  return broker_error{
      count < 1 ? error_code::invalid_partitions : error_code::invalid_replication_factor,
      placed.error().message()};
}

inline result<void, broker_error> create_topic_in(cluster_nodes& nodes, std::string_view name,
                                                  std::int32_t partitions, topic_configs configs) {
  if (const result<> valid = check_topic_name(name); !valid) {
    return broker_error{error_code::invalid_topic_exception, valid.error().message()};
  }
  if (nodes.controller.topics.find(name) != nullptr) {
    return broker_error{error_code::topic_already_exists, std::string(name) + " exists"};
  }
  for (auto& [key, value] : configs) {
    auto checked = checked_topic_config(key, value);
    if (!checked) return checked.error();
    value = std::move(*checked);
  }
  const auto placed =
      place_partitions(nodes, partitions, nodes.world.settings.broker.default_replication_factor);
  if (!placed) return placed.error();
  nodes.controller.create_topic(name, *placed, configs);
  nodes.settle();
  return {};
}

/// The leader's, or while there is none, the one that has committed most. Null if there is none.
inline const replica* best_replica(cluster_nodes& nodes, std::string_view name,
                                   std::int32_t index) {
  const hosted_topic* topic = nodes.controller.topics.find(name);
  const partition_leadership* state = find_partition(topic, index);
  if (state == nullptr) return nullptr;
  const replica* best = nullptr;
  for (const std::int32_t id : state->replicas) {
    const replica* each = nodes.broker(id).find_replica({topic->id, index});
    if (each == nullptr) continue;
    if (id == state->leader) return each;
    if (best == nullptr || each->high_watermark > best->high_watermark) best = each;
  }
  return best;
}

inline test_record copy_for_test(const record_view& record) {
  const auto copy = [](const nullable<bytes_view>& bytes) {
    return bytes ? std::optional<std::string>(*bytes) : std::nullopt;
  };
  test_record copied{record.offset, record.timestamp, copy(record.key), copy(record.value)};
  for (const record_header_view header : record.headers) {
    copied.headers.emplace_back(header.key, copy(header.value));
  }
  return copied;
}

inline std::vector<test_record> committed_records(const replica& source, codec_ref codecs) {
  const memory_log& log = source.log;
  const std::int64_t end = last_stable_offset(log.producers, source.high_watermark);
  read_committed_filter filter(log.aborted_transactions(log.start_offset, end));
  std::vector<test_record> records;
  const auto keep = [&](const record_view& record) {
    if (record.offset >= log.start_offset) records.push_back(copy_for_test(record));
  };
  byte_buffer scratch;
  for (const memory_batch& batch : log.from(log.start_offset)) {
    if (batch.view.last_offset() >= end) break;
    if (filter.judge(batch.view).value() != read_committed_filter::verdict::deliver) continue;
    batch.view.for_each_record(keep, codecs, scratch).value();
  }
  return records;
}

}  // namespace KWIRE_NAMESPACE::detail
