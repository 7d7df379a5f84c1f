// Checks the batches of an append and works out their effects, before anything is changed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <kwire/io/partition_options.hpp>
#include <kwire/log/leader_epoch_cache.hpp>
#include <kwire/log/producer_state.hpp>
#include <kwire/log/segment.hpp>
#include <kwire/record/batch_reader.hpp>
#include <kwire/record/patch.hpp>

namespace KWIRE_NAMESPACE::detail {

struct log_append_info {
  pending_append totals{};
  std::int64_t first_offset = 0;
  std::int64_t roll_offset = 0;  ///< The base offset of a new segment, if it takes one.
  bool has_abort = false;
  std::optional<leader_epoch_cache> epochs{};  ///< If they change.
};

inline result<> analyze_batch(const batch_view& batch, std::int64_t next_offset,
                              const leader_epoch_cache& epochs, const partition_options& options,
                              log_append_info& info) {
  if (batch.size() > options.limits.max_frame_size) {
    return error(errc::limit_exceeded,
                 "a batch of {} bytes is over the {} of limits::max_frame_size", batch.size(),
                 options.limits.max_frame_size);
  }
  if (const result<> crc = batch.check_crc(); !crc) return crc;
  if (const result<> order = check_batch_order(batch, next_offset); !order) return order;
  const auto marker = read_transaction_marker(batch, options.codecs, options.limits);
  if (!marker) return marker.error();
  if (marker->has_value() && (*marker)->offset != batch.last_offset()) {
    return error(errc::bad_value, "a marker must have its batch to itself");
  }
  info.has_abort = info.has_abort || (marker->has_value() && !(*marker)->is_commit);

  const std::int32_t epoch = batch.partition_leader_epoch();
  if (!info.epochs && epoch >= 0 && epochs.latest_epoch() != epoch) info.epochs = epochs;
  // Kafka trusts no epochs in a log whose records have stopped carrying them.
  if (batch.magic() < 2 && (info.epochs || epochs.latest_epoch())) info.epochs.emplace();
  if (info.epochs) info.epochs->assign(epoch, batch.base_offset());
  info.totals.size += batch.size();
  info.totals.last_offset = batch.last_offset();
  info.totals.max_timestamp = (std::max)(info.totals.max_timestamp, batch.max_timestamp());
  return {};
}

/// `batches` is not empty. An error is at a byte of it.
inline result<log_append_info> analyze_append(bytes_view batches, std::int64_t end_offset,
                                              const leader_epoch_cache& epochs,
                                              const partition_options& options) {
  log_append_info info;
  bool hides_first_offset = false;
  for (std::int64_t next_offset = end_offset; info.totals.size < batches.size();) {
    const auto position = static_cast<std::size_t>(info.totals.size);
    const result<batch_view> batch = read_batch(batches.substr(position));
    if (!batch) return batch.error().shifted_by(position);
    const result<> sound = analyze_batch(*batch, next_offset, epochs, options, info);
    if (!sound) return sound.error().at(position + sound.error().offset().value_or(0));
    if (position == 0) {
      info.first_offset = batch->base_offset();
      hides_first_offset = batch->magic() < 2;
    }
    next_offset = batch->next_offset();
  }

  const std::int64_t last_offset = info.totals.last_offset;
  if (info.totals.size > INT32_MAX || !fits_segment(last_offset, info.first_offset)) {
    return error(errc::limit_exceeded, "one segment cannot hold {} bytes and {} offsets",
                 info.totals.size, last_offset - info.first_offset + 1);
  }
  info.roll_offset =
      hides_first_offset ? (std::max)(end_offset, last_offset - INT32_MAX) : info.first_offset;
  return info;
}

/// What checked batches will add to the `.txnindex`. As in Kafka, an abort that leaves nothing open
/// is stable up to the next transaction of the same append, if that is another producer's.
inline std::vector<transaction_index_entry> completed_aborts(bytes_view batches,
                                                             const open_transactions& before,
                                                             const partition_options& options) {
  std::set<std::int64_t> producers;
  for (const batch_view& batch : batch_reader(batches)) producers.insert(batch.producer_id());
  open_transactions open = before.as_seen_by(producers);
  std::vector<transaction_index_entry> aborted;
  std::size_t settled = 0;
  for (const batch_view& batch : batch_reader(batches)) {
    if (batch.producer_id() < 0) continue;
    if (!batch.is_control() && batch.is_transactional()) {
      open.begin(batch.producer_id(), batch.base_offset());
      for (; settled < aborted.size(); ++settled) {
        transaction_index_entry& entry = aborted[settled];
        if (entry.last_stable_offset > entry.last_offset &&
            entry.producer_id != batch.producer_id()) {
          entry.last_stable_offset = *open.first_offset();
        }
      }
    }
    const auto marker = *read_transaction_marker(batch, options.codecs, options.limits);
    const auto ended = marker ? open.end(*marker) : std::nullopt;
    if (ended && !marker->is_commit) aborted.push_back(*ended);
  }
  return aborted;
}

inline result<> assign_offsets(std::span<char> batches, std::int64_t offset,
                               std::int32_t leader_epoch) noexcept {
  for (std::size_t position = 0; position < batches.size();) {
    const std::span<char> rest = batches.subspan(position);
    result<batch_view> batch = read_batch(rest);
    if (batch) {
      batch_patch patch{.base_offset = offset};
      if (batch->magic() == 2) patch.partition_leader_epoch = leader_epoch;
      batch = kwire::patch_batch(rest, patch);
    }
    if (!batch) return batch.error().at(position + batch.error().offset().value_or(0));
    offset = batch->next_offset();
    position += batch->size();
  }
  return {};
}

}  // namespace KWIRE_NAMESPACE::detail
