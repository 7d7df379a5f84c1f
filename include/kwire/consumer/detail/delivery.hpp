// Hands a partition's fetched records to the application, and moves its position past them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include <kwire/cluster/partition_offset.hpp>
#include <kwire/consumer/detail/partition_table.hpp>
#include <kwire/consumer/fetched_records.hpp>

namespace KWIRE_NAMESPACE::detail {

class record_delivery {
 public:
  record_delivery(partition_table& table, std::function<void(fetched_records&)> on_records,
                  codec_ref codecs)
      : table_(&table), on_records_(std::move(on_records)), codecs_(codecs) {}

  /// The handler may unassign the partition, so `to` must not be used afterwards.
  void deliver(partition_state& to, bytes_view bytes, read_committed_filter aborted) {
    to.served_turn = ++turns_;
    to.counters.bytes += bytes.size();
    fetched_records records(to.name, bytes,
                            record_reader(bytes, {to.offset, std::move(aborted)}, codecs_, scratch_,
                                          table_->settings.limits),
                            table_->settings.enable_mark_done ? &to.in_flight : nullptr);
    served_ = &to;
    records_ = &records;
    const guard ending{this};
    on_records_(records);
  }

  /// Gives no more of this partition's records, but the last can still be put back.
  void close(const partition_state& state) {
    if (&state == served_) records_->is_closed_ = true;
  }

  /// Ends this partition's delivery, before it is moved.
  void end(const partition_state& state) {
    if (&state == served_) end();
  }

  /// Ends this partition's delivery and lets go of its state, before it is unassigned.
  void forget(const partition_state& state) {
    end(state);
    if (records_ != nullptr && records_->in_flight_ == &state.in_flight)
      records_->in_flight_ = nullptr;
  }

  /// Where the next record comes from, even in the middle of a delivery.
  [[nodiscard]] partition_offset position_of(const partition_state& state) const {
    if (&state != served_ || records_->next_offset() == state.offset) {
      return {state.name, state.offset, state.offset_epoch};
    }
    return {state.name, records_->next_offset(), records_->leader_epoch()};
  }

 private:
  /// Leaves the consumer in order if the handler throws.
  struct guard {
    record_delivery* owner;
    ~guard() {
      owner->end();
      owner->records_ = nullptr;
    }
  };

  void end() {
    if (served_ == nullptr) return;
    const partition_offset reached = position_of(*served_);
    partition_state& served = *std::exchange(served_, nullptr);
    fetched_records& records = *records_;
    served.offset = reached.offset;
    served.offset_epoch = reached.leader_epoch;
    served.counters.records += records.taken_;
    records.is_closed_ = true;
    if (records.put_back_) {
      // Fetching the same bytes at once would only spin.
      if (records.taken_ == 0) table_->hold_back(served);
    } else if (const result<> read = records.reader_.status(); !read) {
      const bool lacks_codec = read.error().code() == errc::missing_codec;
      table_->fail(
          served,
          lacks_codec ? error_code::unsupported_compression_type : error_code::corrupt_message,
          "at offset " + std::to_string(served.offset) + ", " + read.error().message(),
          lacks_codec ? local_error::missing_codec : local_error::bad_response);
    }
    table_->on_change(served);
  }

  partition_table* table_;
  std::function<void(fetched_records&)> on_records_;
  codec_ref codecs_;
  byte_buffer scratch_;
  partition_state* served_ = nullptr;
  fetched_records* records_ = nullptr;
  std::uint64_t turns_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
