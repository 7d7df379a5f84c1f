// Finds where a log has come to differ from what was read of it.
#pragma once

#include <algorithm>
#include <cstdint>

#include <kwire/io/detail/batch_walk.hpp>
#include <kwire/log/leader_epoch_cache.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A log can be truncated and grow back between two looks. As in Kafka, the leader epochs show it.
class read_history {
 public:
  void add(const batch_view& batch) {
    if (end_ == first_) first_ = batch.base_offset();
    end_ = batch.next_offset();
    last_base_ = batch.base_offset();
    last_crc_ = batch.crc();
    epochs_.assign(batch.partition_leader_epoch(), batch.base_offset());
  }

  /// The first offset that was read and is not in `log` any more, for another reason than
  /// retention or compaction. It forgets what was read from there on.
  file_result<std::optional<std::int64_t>> find_truncation(const partition_log& log,
                                                           const limits& bounds) {
    if (end_ == first_) return std::nullopt;
    std::int64_t low = first_;
    std::int64_t high = end_;
    // The last offset is tried first, since it nearly always settles the matter.
    for (std::int64_t middle = high - 1; low < high; middle = low + (high - low) / 2) {
      const file_result<bool> is_same = is_intact(log, bounds, middle);
      if (!is_same) return is_same.error();
      if (*is_same) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    if (low == end_) return std::nullopt;
    end_ = last_base_ = low;
    epochs_.truncate_from_end(low);
    return std::optional((std::min)(low, log.end_offset()));
  }

 private:
  file_result<bool> is_intact(const partition_log& log, const limits& bounds,
                              std::int64_t offset) const {
    if (offset >= log.end_offset()) return false;
    if (offset < log.start_offset()) return true;
    batch_walk walk(bounds);
    walk.seek(offset);
    const maybe_batch found = walk.next(log, log.end_offset());
    if (!found) return found.error();
    if (!found->has_value() || (*found)->base_offset() >= end_) return true;
    const batch_view& batch = **found;
    // Compaction changes CRCs, but not in the last segment.
    if (offset >= last_base_ && offset >= log.segments().back().base_offset) {
      return batch.crc() == last_crc_;
    }
    const std::int32_t epoch = batch.partition_leader_epoch();
    return epoch < 0 || epochs_.epoch_at((std::max)(offset, batch.base_offset())) == epoch;
  }

  std::int64_t first_ = 0;
  std::int64_t end_ = 0;
  std::int64_t last_base_ = 0;
  std::uint32_t last_crc_ = 0;
  leader_epoch_cache epochs_;
};

}  // namespace KWIRE_NAMESPACE::detail
