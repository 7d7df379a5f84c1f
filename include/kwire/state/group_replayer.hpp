// From the batches of `__consumer_offsets` to groups, their members and their offsets.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/state/detail/group_membership.hpp>
#include <kwire/state/detail/offset_replay.hpp>
#include <kwire/state/detail/replay.hpp>
#include <kwire/state/group_image.hpp>
#include <kwire/state/metadata_image.hpp>

namespace KWIRE_NAMESPACE {

/// Is shown the batches of one partition of `__consumer_offsets`, in order.
class group_replayer {
 public:
  /// Checks the CRC. A record that cannot be read, or is of an unknown type, is an error and is
  /// passed over; the batch's other records still count.
  result<> add(const batch_view& batch, codec_ref codecs = {}, const limits& bounds = {}) {
    if (batch.is_control()) return offsets_.end_transaction(groups_, batch, codecs, bounds);
    bounds_ = bounds;
    const auto apply = [&](const record_view& record) { return add_record(batch, record); };
    return detail::replay_records(batch, codecs, scratch_, bounds, apply);
  }

  /// A copy of each group that exists, by id. `metadata` may be null. With it, assignments get
  /// their topics' names, and the offsets in topics that have been deleted are left out.
  [[nodiscard]] std::vector<group_image> groups(const metadata_image* metadata = nullptr) const {
    std::vector<group_image> images;
    for (const auto& [id, group] : groups_) {
      if (!group.membership) continue;
      group_image& image = images.emplace_back(group.membership->image());
      image.id = id;
      for (const auto& [name, offset] : group.offsets) {
        add_image(image.offsets, name, offset.value, -1, metadata);
      }
      for (const auto& [name, by_producer] : group.pending_offsets) {
        for (const auto& [producer_id, offset] : by_producer) {
          add_image(image.pending_offsets, name, offset.value, producer_id, metadata);
        }
      }
      for (member_image& member : image.members) name_topics(member.assignment, metadata);
    }
    return images;
  }

 private:
  result<> add_record(const batch_view& batch, const record_view& record) {
    const result<std::int16_t> type = read_key_type(record.key.value_or({}));
    if (!type) return type.error().in("key");
    switch (*type) {
      case record_type_of<offset_commit_key>:
      case record_type_of<legacy_offset_commit_key>:
        return add_offset(batch, record);
      case record_type_of<group_metadata_key>:
        return add_classic_group(record);

      case record_type_of<consumer_group_metadata_key>:
        return add_epoch<consumer_group_metadata_value_view>("consumer", record);
      case record_type_of<share_group_metadata_key>:
        return add_epoch<share_group_metadata_value_view>("share", record);
      case record_type_of<streams_group_metadata_key>:
        return add_epoch<streams_group_metadata_value_view>("streams", record);

      case record_type_of<consumer_group_member_metadata_key>:
        return add_member<consumer_group_member_metadata_value_view>("consumer", record);
      case record_type_of<share_group_member_metadata_key>:
        return add_member<share_group_member_metadata_value_view>("share", record);
      case record_type_of<streams_group_member_metadata_key>:
        return add_member<streams_group_member_metadata_value_view>("streams", record);

      case record_type_of<consumer_group_current_member_assignment_key>:
        return add_holdings<consumer_group_current_member_assignment_value_view>("consumer",
                                                                                 record);
      case record_type_of<share_group_current_member_assignment_key>:
        return add_holdings<share_group_current_member_assignment_value_view>("share", record);
      case record_type_of<streams_group_current_member_assignment_key>:
        return add_holdings<streams_group_current_member_assignment_value_view>("streams", record);

      case record_type_of<consumer_group_target_assignment_metadata_key>:
        return add_target<consumer_group_target_assignment_metadata_value_view>("consumer", record);
      case record_type_of<streams_group_target_assignment_metadata_key>:
        return add_target<streams_group_target_assignment_metadata_value_view>("streams", record);
      case record_type_of<streams_group_topology_key>:
        return add_topology(record);
      default:
        return pass_over(*type);
    }
  }

  /// The other known records hold nothing that an image shows.
  static result<> pass_over(std::int16_t type) {
    for (const internal_record_schema& known : detail::consumer_offsets_records) {
      if (known.type == type) return {};
    }
    return detail::unknown_record_type(type);
  }

  result<> add_offset(const batch_view& batch, const record_view& record) {
    const auto key = detail::decode_key_fields<offset_commit_key_view>(*record.key);
    if (!key) return key.error().in("key");
    partition_.first = key->topic;
    partition_.second = key->partition;
    const auto place = find_or_add(key->group);
    detail::replayed_group& group = place->second;
    const result<> added = offsets_.add(group, partition_, batch, record.value, bounds_);
    if (added && record.value && !group.membership) group.membership.emplace();
    forget_if_gone(place);
    return added;
  }

  /// Its tombstone ends a group of any type, as in Kafka.
  result<> add_classic_group(const record_view& record) {
    const auto key = detail::decode_key_fields<group_metadata_key_view>(*record.key);
    if (!key) return key.error().in("key");
    if (!record.value) {
      remove_group(key->group);
      return {};
    }
    const auto apply = [&](const group_metadata_value_view& value) {
      use_as("classic", key->group).apply(value, bounds_);
    };
    return detail::with_value<group_metadata_value_view>(*record.value, bounds_, apply);
  }

  template <class Value>
  result<> add_epoch(std::string_view type, const record_view& record) {
    return change<group_key, Value>(
        type, record, [](auto& group, auto& /*key*/, auto& value) { group.apply_epoch(value); },
        [this](auto& /*group*/, auto& key) { remove_group(key.group_id); });
  }

  template <class Value>
  result<> add_member(std::string_view type, const record_view& record) {
    return change<member_key, Value>(
        type, record,
        [](auto& group, auto& key, auto& value) { group.apply_member(key.member_id, value); },
        [](auto& group, auto& key) { group.remove_member(key.member_id); });
  }

  template <class Value>
  result<> add_holdings(std::string_view type, const record_view& record) {
    return change<member_key, Value>(
        type, record,
        [](auto& group, auto& key, auto& value) { group.apply_assignment(key.member_id, value); },
        [](auto& group, auto& key) { group.clear_assignment(key.member_id); });
  }

  template <class Value>
  result<> add_target(std::string_view type, const record_view& record) {
    const auto set = [](auto& group, auto& /*key*/, auto& value) {
      group.set_assignment_epoch(value.assignment_epoch);
    };
    const auto clear = [](auto& group, auto& /*key*/) { group.set_assignment_epoch(-1); };
    return change<group_key, Value>(type, record, set, clear);
  }

  result<> add_topology(const record_view& record) {
    return change<group_key, streams_group_topology_value_view>(
        "streams", record,
        [](auto& group, auto& /*key*/, auto& value) { group.set_topology_epoch(value.epoch); },
        [](auto& group, auto& /*key*/) { group.set_topology_epoch(std::nullopt); });
  }

  // The keys of the three newer types of group have the same fields.
  using group_key = consumer_group_metadata_key_view;
  using member_key = consumer_group_member_metadata_key_view;

  /// Calls `set` for a value, or `clear` for a tombstone if there is such a group.
  template <class Key, class Value, class Set, class Clear>
  result<> change(std::string_view type, const record_view& record, const Set& set,
                  const Clear& clear) {
    const auto key = detail::decode_key_fields<Key>(*record.key);
    if (!key) return key.error().in("key");
    if (record.value) {
      return detail::with_value<Value>(*record.value, bounds_, [&](const Value& value) {
        set(use_as(type, key->group_id), *key, value);
      });
    }
    const auto place = groups_.find(std::string_view(key->group_id));
    if (place == groups_.end()) return {};
    auto& membership = place->second.membership;
    if (membership && membership->type() == type) clear(*membership, *key);
    return {};
  }

  detail::replayed_groups::iterator find_or_add(std::string_view id) {
    const auto found = groups_.find(id);
    if (found != groups_.end()) return found;
    return groups_.emplace(id, detail::replayed_group{.id = std::string(id)}).first;
  }

  /// A group that changes its type keeps only its offsets.
  detail::group_membership& use_as(std::string_view type, std::string_view id) {
    auto& membership = find_or_add(id)->second.membership;
    if (!membership || membership->type() != type) membership.emplace(type);
    return *membership;
  }

  void remove_group(std::string_view id) {
    const auto place = find_or_add(id);
    place->second.membership.reset();
    forget_if_gone(place);
  }

  void forget_if_gone(detail::replayed_groups::iterator place) {
    const detail::replayed_group& group = place->second;
    if (group.membership || !group.offsets.empty() || !group.pending_offsets.empty()) return;
    groups_.erase(place);
  }

  static void add_image(std::vector<offset_image>& images, const detail::replayed_partition& name,
                        const offset_commit_value& value, std::int64_t producer_id,
                        const metadata_image* metadata) {
    if (metadata != nullptr) {
      const topic_image* topic = metadata->find_topic(name.first);
      if (topic == nullptr) return;
      // A name can pass to another topic. Without a stored id, the name is all there is to go by.
      if (!value.topic_id.is_zero() && value.topic_id != topic->id) return;
    }
    images.push_back({.topic = name.first,
                      .partition = name.second,
                      .offset = value.offset,
                      .leader_epoch = value.leader_epoch,
                      .metadata = value.metadata,
                      .commit_timestamp = value.commit_timestamp,
                      .topic_id = value.topic_id,
                      .producer_id = producer_id});
  }

  static void name_topics(std::vector<assignment_image>& assignment,
                          const metadata_image* metadata) {
    for (assignment_image& held : assignment) {
      if (metadata == nullptr || held.topic_id.is_zero()) continue;
      const auto topic = metadata->topics.find(held.topic_id);
      if (topic != metadata->topics.end()) held.topic = topic->second.name;
    }
    detail::sort_by(assignment, [](const assignment_image& held) {
      return std::tie(held.topic, held.topic_id);
    });
  }

  detail::replayed_groups groups_;
  detail::offset_replay offsets_;
  detail::replayed_partition partition_;  // Kept for its memory.
  limits bounds_;
  byte_buffer scratch_;
};

}  // namespace KWIRE_NAMESPACE
