// The records that one fetch brought for one partition.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>

#include <kwire/cluster/topic_partition.hpp>
#include <kwire/consumer/detail/in_flight_records.hpp>
#include <kwire/record/record_reader.hpp>

namespace KWIRE_NAMESPACE {

class consumer;

namespace detail {
class record_delivery;
}  // namespace detail

/// The records that one fetch brought for one partition, as a range to walk once.
/// Each record that it gives moves the consumer's position past that record;
/// the rest are fetched again. A record borrows from the response, or from the consumer if it was
/// compressed, and lasts until the next is asked for.
class fetched_records {
 public:
  fetched_records(const fetched_records&) = delete;
  fetched_records& operator=(const fetched_records&) = delete;
  ~fetched_records() = default;

  /// Where the records are from. It lives as long as this range.
  [[nodiscard]] const topic_partition& partition() const noexcept { return partition_; }

  /// The next record. There is none once the partition has been paused, moved or unassigned.
  [[nodiscard]] std::optional<record_view> next() {
    std::optional<record_view> record(std::in_place);
    if (!advance(*record)) record.reset();
    return record;
  }

  /// Hands back the record that was given last, which the handler could not take, and ends the
  /// range. It is fetched again: after `retry_backoff_ms` if it was the first. After a seek in the
  /// handler, the seek decides what comes next.
  void put_back(const record_view& record) {
    if (put_back_) return;
    detail::precondition(taken_ > 0, "a record was put back that had not been given");
    put_back_ = (std::min)(record.offset, reader_.next_offset());
    is_closed_ = true;
    --taken_;
    if (in_flight_ != nullptr) in_flight_->remove(record.offset);
  }

  [[nodiscard]] KWIRE_INLINE auto begin() {
    return detail::record_iterator<fetched_records>(*this);
  }
  [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

  /// The batch of the record that was given last. One must have been given.
  [[nodiscard]] const batch_view& batch() const noexcept { return reader_.batch(); }

 private:
  friend detail::record_delivery;
  friend detail::record_iterator<fetched_records>;

  fetched_records(topic_partition name, bytes_view bytes, record_reader reader,
                  detail::in_flight_records* in_flight)
      : partition_(std::move(name)),
        bytes_(bytes),
        reader_(std::move(reader)),
        in_flight_(in_flight) {}

  KWIRE_INLINE bool advance(record_view& record) {
    if (is_closed_ || !detail::record_iterator<record_reader>::advance(reader_, record))
      return false;
    ++taken_;
    if (in_flight_ != nullptr) in_flight_->add(record.offset, batch().partition_leader_epoch());
    return true;
  }

  [[nodiscard]] std::int64_t next_offset() const {
    return put_back_.value_or(reader_.next_offset());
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
  detail::in_flight_records* in_flight_;  // Null without `enable_mark_done`.
  std::uint64_t taken_ = 0;
  std::optional<std::int64_t> put_back_;
  bool is_closed_ = false;
};

}  // namespace KWIRE_NAMESPACE
