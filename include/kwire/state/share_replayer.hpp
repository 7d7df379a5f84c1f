// From the batches of `__share_group_state` to how far each share group has come.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include <kwire/state/detail/replay.hpp>
#include <kwire/state/share_group_state.hpp>

namespace KWIRE_NAMESPACE {

/// What a share group has in place of a committed offset.
struct share_partition_image {
  std::string group_id = {};       ///< The share group.
  uuid topic_id = {};              ///< The log has no topic's name.
  std::int32_t partition = 0;      ///< The index in that topic.
  std::int64_t start_offset = -1;  ///< Every record before it is done with. -1 until one is read.
  /// How many records after the start are done with too, or -1 if that is not known.
  std::int32_t delivery_complete_count = -1;
};

/// Is shown the batches of one partition of `__share_group_state`, in order.
class share_replayer {
 public:
  /// Checks the CRC. A record that cannot be read, or is of an unknown type, is an error and is
  /// passed over; the batch's other records still count.
  result<> add(const batch_view& batch, codec_ref codecs = {}, const limits& bounds = {}) {
    if (batch.is_control()) return batch.check_crc();
    const auto apply = [&](const record_view& record) { return add_record(record, bounds); };
    return detail::replay_records(batch, codecs, scratch_, bounds, apply);
  }

  /// A copy of each, by group, topic id and partition.
  [[nodiscard]] std::vector<share_partition_image> partitions() const {
    std::vector<share_partition_image> images;
    images.reserve(partitions_.size());
    for (const auto& [name, image] : partitions_) images.push_back(image);
    return images;
  }

 private:
  using partition_name = std::tuple<std::string, uuid, std::int32_t>;

  result<> add_record(const record_view& record, const limits& bounds) {
    const result<std::int16_t> type = read_key_type(record.key.value_or({}));
    if (!type) return type.error().in("key");
    const bool is_snapshot = *type == record_type_of<share_snapshot_key>;
    if (!is_snapshot && *type != record_type_of<share_update_key>) {
      return detail::unknown_record_type(*type);
    }
    const auto key = detail::decode_key_fields<share_snapshot_key_view>(*record.key);
    if (!key) return key.error().in("key");
    const partition_name name(key->group_id, key->topic_id, key->partition);
    if (!record.value) {
      if (is_snapshot) partitions_.erase(name);
      return {};
    }
    const auto apply = [&](const auto& value) {
      share_partition_image& image = partitions_[name];
      std::tie(image.group_id, image.topic_id, image.partition) = name;
      if (is_snapshot || value.start_offset != -1) image.start_offset = value.start_offset;
      image.delivery_complete_count = value.delivery_complete_count;
    };
    return is_snapshot ? detail::with_value<share_snapshot_value_view>(*record.value, bounds, apply)
                       : detail::with_value<share_update_value_view>(*record.value, bounds, apply);
  }

  std::map<partition_name, share_partition_image> partitions_;
  byte_buffer scratch_;
};

}  // namespace KWIRE_NAMESPACE
