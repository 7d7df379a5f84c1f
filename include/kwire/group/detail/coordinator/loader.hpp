// From the records of `__consumer_offsets` to groups.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <kwire/group/detail/coordinator/consumer_records.hpp>
#include <kwire/group/detail/coordinator/group.hpp>
#include <kwire/record/control.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Replays a partition's batches in order.
class group_loader {
 public:
  result<> load(coordinated_groups& groups, const batch_view& batch, codec_ref codecs,
                const limits& bounds) {
    if (const result<> crc = batch.check_crc(); !crc) return crc;
    if (batch.is_control()) return end_transaction(groups, batch, codecs, bounds);
    result<> outcome;
    const auto take = [&](const record_view& record) {
      outcome = load_record(groups, batch, record, bounds);
      return outcome.has_value();
    };
    const result<> walked = batch.for_each_record(take, codecs, scratch_, bounds);
    return walked ? outcome : walked;
  }

  [[nodiscard]] offsets_in_transactions take_open_transactions() {
    return std::move(in_transaction_);
  }

 private:
  result<> end_transaction(coordinated_groups& groups, const batch_view& batch, codec_ref codecs,
                           const limits& bounds) {
    const auto marker = read_transaction_marker(batch, codecs, bounds);
    if (!marker) return marker.error();
    if (!marker->has_value()) return {};
    const auto transaction = in_transaction_.extract(batch.producer_id());
    if (transaction.empty()) return {};
    for (const auto& [group_id, partitions] : transaction.mapped()) {
      find_or_add(groups, group_id)
          .end_transaction(batch.producer_id(), partitions, (*marker)->is_commit);
    }
    return {};
  }

  result<> load_record(coordinated_groups& groups, const batch_view& batch,
                       const record_view& record, const limits& bounds) {
    const bytes_view key = record.key.value_or({});
    const result<std::int16_t> type = read_key_type(key);
    if (!type) return type.error().in("key");
    if (*type == record_type_of<group_metadata_key>) return load_group(groups, record, bounds);
    if (*type == record_type_of<offset_commit_key> ||
        *type == record_type_of<legacy_offset_commit_key>) {
      return load_offset(groups, batch, record, bounds);
    }
    if (*type == record_type_of<streams_group_metadata_key>) note_streams_group(groups, record);
    return load_consumer_record(*type, groups, record, bounds);
  }

  static result<> load_consumer_record(std::int16_t type, coordinated_groups& groups,
                                       const record_view& record, const limits& bounds) {
    switch (type) {
      case record_type_of<consumer_group_metadata_key>:
        return load_as<consumer_group_metadata_key, consumer_group_metadata_value>(groups, record,
                                                                                   bounds);
      case record_type_of<consumer_group_member_metadata_key>:
        return load_as<consumer_group_member_metadata_key, consumer_group_member_metadata_value>(
            groups, record, bounds);
      case record_type_of<consumer_group_target_assignment_metadata_key>:
        return load_as<consumer_group_target_assignment_metadata_key,
                       consumer_group_target_assignment_metadata_value>(groups, record, bounds);
      case record_type_of<consumer_group_target_assignment_member_key>:
        return load_as<consumer_group_target_assignment_member_key,
                       consumer_group_target_assignment_member_value>(groups, record, bounds);
      case record_type_of<consumer_group_current_member_assignment_key>:
        return load_as<consumer_group_current_member_assignment_key,
                       consumer_group_current_member_assignment_value>(groups, record, bounds);
      case record_type_of<consumer_group_regular_expression_key>:
        return load_as<consumer_group_regular_expression_key,
                       consumer_group_regular_expression_value>(groups, record, bounds);
      default:
        return {};
    }
  }

  template <class Key, class Value>
  static result<> load_as(coordinated_groups& groups, const record_view& record,
                          const limits& bounds) {
    const auto key = decode_key<Key>(*record.key, bounds);
    if (!key) return key.error().in("key");
    coordinated_group& group = find_or_add(groups, key->group_id);
    if (record.value) {
      const auto value = decode_versioned<Value>(*record.value, bounds);
      if (!value) return value.error().in("value");
      if (!group.consumers) {
        keep_only_offsets(group);
        group.consumers = std::make_unique<consumer_group>();
      }
      replay(*group.consumers, *key, &*value);
    } else if (group.consumers && std::is_same_v<Key, consumer_group_metadata_key>) {
      keep_only_offsets(group);
      group.is_tombstoned = true;
    } else if (group.consumers) {
      replay(*group.consumers, *key, nullptr);
    }
    return {};
  }

  static void keep_only_offsets(coordinated_group& group) {
    group = {.id = std::move(group.id),
             .offsets = std::move(group.offsets),
             .pending_offsets = std::move(group.pending_offsets)};
  }

  result<> load_offset(coordinated_groups& groups, const batch_view& batch,
                       const record_view& record, const limits& bounds) {
    // The two types of offset differ only in their number.
    const auto key =
        decode<offset_commit_key_view>(record.key->substr(sizeof(std::int16_t)), api_version{0});
    if (!key) return key.error().in("key");
    const topic_partition partition{std::string(key->topic), key->partition};
    coordinated_group& group = find_or_add(groups, key->group);
    if (!record.value) {
      group.drop_offset(partition, ++order_);  // At once, even inside a transaction.
      return {};
    }
    const auto value = decode_versioned<offset_commit_value_view>(*record.value, bounds);
    if (!value) return value.error().in("value");
    const stored_offset offset{to_owning(*value), ++order_};
    group.is_tombstoned = false;
    if (batch.is_transactional()) {
      group.drop_pending_before(partition, batch.producer_id(), order_);
      group.pending_offsets[partition].push_back({batch.producer_id(), offset});
      in_transaction_[batch.producer_id()][group.id].insert(partition);
    } else {
      group.keep_offset(partition, offset);
    }
    return {};
  }

  /// A classic group that becomes a streams group gets a tombstone, but keeps its offsets.
  static void note_streams_group(coordinated_groups& groups, const record_view& record) {
    const auto key = decode_key<streams_group_metadata_key_view>(*record.key);
    if (key && record.value) find_or_add(groups, key->group_id).is_tombstoned = false;
  }

  static result<> load_group(coordinated_groups& groups, const record_view& record,
                             const limits& bounds) {
    const auto key = decode_key<group_metadata_key_view>(*record.key, bounds);
    if (!key) return key.error().in("key");
    std::optional<group_metadata_value> stored;
    if (record.value) {
      const auto value = decode_versioned<group_metadata_value_view>(*record.value, bounds);
      if (!value) return value.error().in("value");
      stored = to_owning(*value);
    }
    coordinated_group& group = find_or_add(groups, key->group);
    keep_only_offsets(group);
    if (stored) restore(group, *stored);
    group.has_record = stored.has_value();
    group.is_tombstoned = !stored;
    return {};
  }

  static void restore(coordinated_group& group, const group_metadata_value& value) {
    using std::chrono::milliseconds;
    group.protocol_type = value.protocol_type;
    group.generation = value.generation;
    group.phase_timestamp = value.current_state_timestamp;
    if (value.members.empty()) return;
    group.phase = group_phase::stable;
    group.protocol = value.protocol.value_or("");
    for (const auto& member : value.members) {
      const bool has_own_timeout = member.rebalance_timeout != -1;
      coordinated_member& loaded = group.members[member.member_id];
      loaded.id = member.member_id;
      loaded.instance_id = member.group_instance_id;
      loaded.client_id = member.client_id;
      loaded.client_host = member.client_host;
      loaded.assignment = member.assignment;
      group.set_terms(loaded, {{{.name = *group.protocol, .metadata = member.subscription}},
                               milliseconds(member.session_timeout),
                               milliseconds(has_own_timeout ? member.rebalance_timeout
                                                            : member.session_timeout)});
    }
    for (const auto& [member_id, member] : group.members) {
      if (member.instance_id) group.instances.emplace(*member.instance_id, member_id);
    }
    group.leader = value.leader.value_or("");
    if (!group.members.contains(group.leader)) group.leader = group.members.begin()->first;
  }

  offsets_in_transactions in_transaction_;
  std::int64_t order_ = INT64_MIN;
  byte_buffer scratch_;
};

}  // namespace KWIRE_NAMESPACE::detail
