// A partition's log in memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <kwire/broker/leader_log.hpp>
#include <kwire/record/batch.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Replicas share a batch's bytes.
struct memory_batch {
  std::shared_ptr<const std::string> bytes;
  batch_view view;

  explicit memory_batch(const batch_view& batch)
      : bytes(std::make_shared<const std::string>(batch.bytes())),
        view(read_batch(*bytes).value()) {}
};

/// It keeps the batches below its start, so that its producers can always be worked out anew.
class memory_log {
 public:
  std::int64_t start_offset = 0;
  leader_epoch_cache epochs;
  producer_state producers;

  [[nodiscard]] std::int64_t end_offset() const noexcept {
    return batches_.empty() ? 0 : batches_.back().view.next_offset();
  }

  [[nodiscard]] std::int64_t max_timestamp() const noexcept {
    std::int64_t greatest = -1;
    for (const memory_batch& batch : from(start_offset)) {
      greatest = (std::max)(greatest, batch.view.max_timestamp());
    }
    return greatest;
  }

  /// From the batch that holds `offset`. They last until the log changes.
  [[nodiscard]] std::span<const memory_batch> from(std::int64_t offset) const noexcept {
    const auto first = std::ranges::partition_point(batches_, [offset](const memory_batch& batch) {
      return batch.view.last_offset() < offset;
    });
    return {first, batches_.end()};
  }

  void append(memory_batch batch) {
    epochs.assign(batch.view.partition_leader_epoch(), batch.view.base_offset());
    note(batch);
    batches_.push_back(std::move(batch));
  }

  void truncate(std::int64_t offset) {
    if (const std::size_t doomed = from(offset).size(); doomed != 0) {
      batches_.erase(batches_.end() - static_cast<std::ptrdiff_t>(doomed), batches_.end());
      producers = {};
      aborted_.clear();
      for (const memory_batch& batch : batches_) note(batch);
    }
    epochs.truncate_from_end(end_offset());
    start_offset = (std::min)(start_offset, end_offset());
  }

  [[nodiscard]] leader_log::slice read(std::int64_t offset, const log_read_options& options) const {
    auto bytes = std::make_shared<std::string>();
    for (const memory_batch& batch : from(offset)) {
      const bool is_owed = bytes->empty() && options.at_least_one_batch;
      const bool fits = bytes->size() + batch.bytes->size() <= options.max_bytes;
      if (batch.view.last_offset() >= options.end_offset || !(fits || is_owed)) break;
      *bytes += *batch.bytes;
      offset = batch.view.next_offset();
    }
    return {*bytes, offset, bytes};
  }

  [[nodiscard]] result<std::optional<timestamped_offset>> find_by_time(std::int64_t timestamp,
                                                                       codec_ref codecs) const {
    std::optional<timestamped_offset> found;
    byte_buffer scratch;
    for (const memory_batch& batch : from(start_offset)) {
      if (batch.view.max_timestamp() < timestamp) continue;
      const auto test = [&](const record_view& record) {
        if (record.timestamp < timestamp || record.offset < start_offset) return true;
        found = {record.offset, record.timestamp, batch.view.partition_leader_epoch()};
        return false;
      };
      const result<> walked = batch.view.for_each_record(test, codecs, scratch);
      if (!walked) return walked.error();
      if (found) break;
    }
    return found;
  }

  [[nodiscard]] std::vector<transaction_index_entry> aborted_transactions(std::int64_t first,
                                                                          std::int64_t end) const {
    std::vector<transaction_index_entry> found;
    auto each =
        std::ranges::lower_bound(aborted_, first, {}, &transaction_index_entry::last_offset);
    for (; each != aborted_.end(); ++each) {
      if (each->first_offset < end) found.push_back(*each);
      // Every transaction that began before `end` had ended by then.
      if (each->last_stable_offset >= end) break;
    }
    return found;
  }

 private:
  void note(const memory_batch& batch) {
    if (const auto aborted = producers.add(batch.view).value()) aborted_.push_back(*aborted);
  }

  std::vector<memory_batch> batches_;
  std::vector<transaction_index_entry> aborted_;
};

}  // namespace KWIRE_NAMESPACE::detail
