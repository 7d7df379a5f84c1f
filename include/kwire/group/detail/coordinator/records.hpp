// From groups to the records of `__consumer_offsets`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <kwire/group/detail/coordinator/consumer_records.hpp>
#include <kwire/group/detail/coordinator/group.hpp>
#include <kwire/record/batch_builder.hpp>

namespace KWIRE_NAMESPACE::detail {

/// One batch about one group. `add` gives false, and adds nothing, if the record does not fit.
class group_batch {
 public:
  group_batch(const coordinated_group& group, std::int64_t timestamp, std::size_t max_size,
              const batch_options& options)
      : group_(&group),
        timestamp_(timestamp),
        max_size_(max_size),
        builder_(byte_buffer(), options) {}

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

  /// Any record fits a batch that is empty.
  bool add_encoded(const encoded_record& record) {
    nullable<bytes_view> value = null;
    if (record.value) value = record.value->view();
    return builder_
        .try_append({.timestamp = timestamp_, .key = record.key, .value = value},
                    empty() ? SIZE_MAX : max_size_)
        .has_value();
  }

  /// It must not be empty.
  byte_buffer finish() && {
    builder_.finish().value();
    return std::move(builder_).release();
  }

 private:
  template <class Key>
  bool add(const Key& key, nullable<bytes_view> value) {
    // What was stored under a higher limit must still be able to go.
    const std::size_t room = !value && empty() ? SIZE_MAX : max_size_;
    byte_buffer bytes;
    return encode_key(bytes, key) &&
           builder_.try_append({.timestamp = timestamp_, .key = bytes, .value = value}, room);
  }

  const coordinated_group* group_;
  std::int64_t timestamp_;
  std::size_t max_size_;
  batch_builder builder_;
};

}  // namespace KWIRE_NAMESPACE::detail
