// From groups to the records of `__consumer_offsets`, and back.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/group/detail/coordinator_group.hpp>
#include <kwire/record/batch_builder.hpp>
#include <kwire/record/control.hpp>

namespace kwire::inline v1::detail {

/// One batch about one group. `add` gives false, and adds nothing, if the record does not fit.
class group_batch {
 public:
  group_batch(const coordinated_group& group, std::int64_t timestamp, std::size_t max_size)
      : group_(&group), timestamp_(timestamp), max_size_(max_size) {}

  [[nodiscard]] bool empty() const noexcept { return builder_.empty(); }

  /// With no value, a tombstone.
  bool add_offset(const topic_partition& partition, const offset_commit_value* value) {
    const offset_commit_key_view key{
        .group = group_->id, .topic = partition.topic, .partition = partition.partition};
    if (value == nullptr) return add(key, null);
    api_version version{3};
    if (!value->topic_id.is_zero()) version = api_version{4};
    if (value->expire_timestamp != -1) version = api_version{1};
    byte_buffer bytes;
    return encode_versioned(bytes, *value, version) && add(key, bytes);
  }

  bool add_group_tombstone() { return add(group_metadata_key_view{.group = group_->id}, null); }

  bool add_group() {
    group_metadata_value value{.protocol_type = group_->protocol_type,
                               .generation = group_->generation,
                               .protocol = group_->protocol,
                               .leader = null,
                               .current_state_timestamp = group_->phase_timestamp};
    if (!group_->members.empty()) value.leader = group_->leader;
    for (const auto& [member_id, member] : group_->members) {
      value.members.push_back(
          {.member_id = member_id,
           .group_instance_id = member.instance_id,
           .client_id = member.client_id,
           .client_host = member.client_host,
           .rebalance_timeout = static_cast<std::int32_t>(member.terms.rebalance_timeout.count()),
           .session_timeout = static_cast<std::int32_t>(member.terms.session_timeout.count()),
           .subscription = std::string(member.metadata_for(group_->protocol)),
           .assignment = member.assignment});
    }
    byte_buffer bytes;
    return encode_versioned(bytes, value, api_version{3}) &&
           add(group_metadata_key_view{.group = group_->id}, bytes);
  }

  /// It must not be empty.
  byte_buffer finish() && {
    builder_.finish().value();
    return std::move(builder_).release();
  }

 private:
  template <class Key>
  bool add(const Key& key, nullable<bytes_view> value) {
    byte_buffer bytes;
    return encode_key(bytes, key) &&
           builder_.try_append({.timestamp = timestamp_, .key = bytes, .value = value}, max_size_);
  }

  const coordinated_group* group_;
  std::int64_t timestamp_;
  std::size_t max_size_;
  batch_builder builder_;
};

/// Replays a partition's batches in order.
class group_loader {
 public:
  result<> load(coordinated_groups& groups, const batch_view& batch, codec_ref codecs,
                const limits& bounds) {
    if (const result<> crc = batch.check_crc(); !crc) return crc;
    if (batch.is_control()) return end_transaction(groups, batch, codecs, bounds);
    result<> outcome;
    const auto replay = [&](const record_view& record) {
      outcome = load_record(groups, batch, record, bounds);
      return outcome.has_value();
    };
    const result<> walked = batch.for_each_record(replay, codecs, scratch_, bounds);
    return walked ? outcome : walked;
  }

 private:
  struct offset_change {
    std::string group_id;
    topic_partition partition;
    std::optional<stored_offset> offset = {};
  };

  static void apply(coordinated_groups& groups, const offset_change& change) {
    coordinated_group& group = find_or_add(groups, change.group_id);
    if (change.offset) return group.keep_offset(change.partition, *change.offset);
    group.offsets.erase(change.partition);
  }

  result<> end_transaction(coordinated_groups& groups, const batch_view& batch, codec_ref codecs,
                           const limits& bounds) {
    const auto marker = read_transaction_marker(batch, codecs, bounds);
    if (!marker) return marker.error();
    if (!marker->has_value()) return {};
    if ((*marker)->is_commit) {
      for (const offset_change& change : in_transaction_[batch.producer_id()]) {
        apply(groups, change);
      }
    }
    in_transaction_.erase(batch.producer_id());
    return {};
  }

  result<> load_record(coordinated_groups& groups, const batch_view& batch,
                       const record_view& record, const limits& bounds) {
    const bytes_view key = record.key.value_or({});
    const result<std::int16_t> type = read_key_type(key);
    if (!type) return type.error().in("key");
    if (*type == record_type_of<group_metadata_key>) return load_group(groups, record, bounds);
    const bool is_offset = *type == record_type_of<offset_commit_key> ||
                           *type == record_type_of<legacy_offset_commit_key>;
    if (!is_offset) return {};

    // The two types of offset differ only in their number.
    const auto name = decode<offset_commit_key_view>(key.substr(sizeof *type), api_version{0});
    if (!name) return name.error().in("key");
    offset_change change{std::string(name->group), {std::string(name->topic), name->partition}};
    if (record.value) {
      const auto value = decode_versioned<offset_commit_value_view>(*record.value, bounds);
      if (!value) return value.error().in("value");
      change.offset = {to_owning(*value), ++order_};
    }
    if (batch.is_transactional()) {
      in_transaction_[batch.producer_id()].push_back(std::move(change));
    } else {
      apply(groups, change);
    }
    return {};
  }

  static result<> load_group(coordinated_groups& groups, const record_view& record,
                             const limits& bounds) {
    const auto key = decode_key<group_metadata_key_view>(*record.key, bounds);
    if (!key) return key.error().in("key");
    coordinated_group loaded{.id = std::string(key->group)};
    if (record.value) {
      const auto value = decode_versioned<group_metadata_value_view>(*record.value, bounds);
      if (!value) return value.error().in("value");
      restore(loaded, to_owning(*value));
    }
    coordinated_group& group = find_or_add(groups, key->group);
    loaded.offsets = std::move(group.offsets);
    group = std::move(loaded);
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
      group.members[member.member_id] = {
          .instance_id = member.group_instance_id,
          .client_id = member.client_id,
          .client_host = member.client_host,
          .terms = {{{.name = *group.protocol, .metadata = member.subscription}},
                    milliseconds(member.session_timeout),
                    milliseconds(has_own_timeout ? member.rebalance_timeout
                                                 : member.session_timeout)},
          .assignment = member.assignment};
    }
    group.leader = value.leader.value_or("");
    if (!group.members.contains(group.leader)) group.leader = group.members.begin()->first;
  }

  std::map<std::int64_t, std::vector<offset_change>> in_transaction_;  ///< By producer.
  std::uint64_t order_ = 0;
  byte_buffer scratch_;
};

}  // namespace kwire::inline v1::detail
