// The records that one fetch brought for one partition.
#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>

#include <kwire/cluster/topic_partition.hpp>
#include <kwire/record/record_reader.hpp>

namespace KWIRE_NAMESPACE {

class consumer;

/// A range to walk once. Each record that it gives moves the consumer's position past that record;
/// the rest are fetched again. A record borrows from the response, or from the consumer if it was
/// compressed, and lasts until the next is asked for.
class fetched_records {
 public:
  fetched_records(const fetched_records&) = delete;
  fetched_records& operator=(const fetched_records&) = delete;
  ~fetched_records() = default;

  /// Where the records are from.
  [[nodiscard]] const topic_partition& partition() const noexcept { return partition_; }

  /// Gives nothing more once the partition has been paused, moved or unassigned.
  [[nodiscard]] std::optional<record_view> next() {
    if (is_closed_) return std::nullopt;
    return reader_.next();
  }

  [[nodiscard]] KWIRE_INLINE auto begin() {
    return detail::record_iterator<fetched_records>(*this);
  }
  [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

  /// The batch of the record that was given last. One must have been given.
  [[nodiscard]] const batch_view& batch() const noexcept { return reader_.batch(); }

 private:
  friend consumer;
  friend detail::record_iterator<fetched_records>;

  fetched_records(topic_partition name, bytes_view bytes, record_reader reader)
      : partition_(std::move(name)), bytes_(bytes), reader_(std::move(reader)) {}

  KWIRE_INLINE bool advance(record_view& record) {
    return !is_closed_ && detail::record_iterator<record_reader>::advance(reader_, record);
  }

  /// Of the batch that the position has last moved into or past.
  [[nodiscard]] std::int32_t leader_epoch() const {
    if (reader_.status()) return reader_.batch().partition_leader_epoch();
    // The reader rests on a bad batch, whose epoch means nothing.
    std::int32_t epoch = -1;
    for (const batch_view& each : batch_reader(bytes_)) {
      epoch = each.partition_leader_epoch();
      if (each.next_offset() >= reader_.next_offset()) break;
    }
    return epoch;
  }

  topic_partition partition_;
  bytes_view bytes_;
  record_reader reader_;
  bool is_closed_ = false;
};

}  // namespace KWIRE_NAMESPACE
