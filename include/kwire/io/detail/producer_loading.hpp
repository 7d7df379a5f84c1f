// Finds the state of a partition's producers again, from its snapshots and batches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <kwire/io/detail/partition_contents.hpp>
#include <kwire/log/producer_state.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Nothing if it is missing or damaged.
inline file_result<std::optional<std::vector<producer_snapshot_entry>>> load_snapshot(
    const partition_contents& log, std::int64_t offset) {
  const auto bytes = read_if_present(log.snapshot_path(offset), log.options.limits);
  if (!bytes && !is_damage(bytes.error().code())) return bytes.error();
  if (!bytes) return std::nullopt;
  auto entries = read_producer_snapshot(*bytes);
  if (!entries) return std::nullopt;
  return std::move(*entries);
}

using producers_by_id = std::map<std::int64_t, producer_snapshot_entry>;

/// Adds what the first sound snapshot after `first` says of the offsets below `first`.
inline file_result<> recall_from_snapshot(const partition_contents& log, std::int64_t first,
                                          producers_by_id& known) {
  for (auto next = log.snapshots.upper_bound(first); next != log.snapshots.end(); ++next) {
    const auto saved = load_snapshot(log, *next);
    if (!saved) return saved.error();
    if (!saved->has_value()) continue;
    for (producer_snapshot_entry entry : **saved) {
      if (entry.last_offset >= first) entry.last_offset = -1;
      if (entry.transaction_first_offset >= first) entry.transaction_first_offset = -1;
      if (entry.last_offset >= 0 || entry.transaction_first_offset >= 0) {
        known[entry.producer_id] = entry;
      }
    }
    break;
  }
  return {};
}

/// Adds the transactions that were open at `first`, and were aborted later.
inline file_result<> recall_from_aborts(const partition_contents& log, std::int64_t first,
                                        producers_by_id& known) {
  const auto names = list_partition_files(log.directory);
  if (!names) return names.error();
  std::vector<transaction_index_entry> aborted;
  for (const file_name& name : *names) {
    if (name.kind != file_kind::transaction_index || name.state != file_state::live) continue;
    const auto seen = collect_aborted({log.directory, name.offset}, first, first, aborted);
    if (!seen && !is_damage(seen.error().code())) return seen.error();
    if (seen && !seen->goes_on) break;
  }
  for (const transaction_index_entry& entry : aborted) {
    if (entry.producer_id < 0 || entry.last_offset < first) continue;
    known[entry.producer_id].producer_id = entry.producer_id;
    known[entry.producer_id].transaction_first_offset = entry.first_offset;
  }
  return {};
}

/// Stands in for a lost snapshot at the first local offset. The batches below it may be remote,
/// and a replay that knew nothing of them would show their aborted records as committed.
inline file_result<producer_state> recall_producers(const partition_contents& log,
                                                    std::int64_t first) {
  if (first == 0) return producer_state();
  producers_by_id known;
  file_result<> done = recall_from_snapshot(log, first, known);
  if (done) done = recall_from_aborts(log, first, known);
  if (!done) return done.error();
  std::vector<producer_snapshot_entry> entries;
  entries.reserve(known.size());
  for (const auto& [id, entry] : known) entries.push_back(entry);
  return producer_state(entries);
}

/// The state below `end_offset`: the last sound snapshot, and then the batches after it.
inline file_result<producer_state> load_producers(const partition_contents& log,
                                                  std::int64_t end_offset) {
  std::optional<producer_state> producers;
  std::int64_t offset = 0;
  for (auto next = log.snapshots.upper_bound(end_offset);
       !producers && next != log.snapshots.begin();) {
    const auto saved = load_snapshot(log, *--next);
    if (!saved) return saved.error();
    if (!saved->has_value()) continue;
    producers.emplace(**saved);
    offset = *next;
  }
  if (!producers) {
    const std::int64_t first = log.segments.empty() ? end_offset : log.segments[0].base_offset;
    file_result<producer_state> recalled = recall_producers(log, first);
    if (!recalled) return recalled;
    producers = std::move(*recalled);
  }

  const auto replay = [&](const batch_view& batch) -> result<bool> {
    const auto applied = producers->add(batch, log.options.codecs, log.options.limits);
    if (!applied) return applied.error();
    if (batch.is_control()) producers->set_high_watermark(batch.next_offset());
    return true;
  };
  for (std::size_t slot = log.slot_of(offset); slot < log.segments.size(); ++slot) {
    if (offset >= end_offset || log.segments[slot].base_offset >= end_offset) break;
    if (const auto done = log.for_each_batch(slot, offset, replay); !done) return done.error();
  }
  return std::move(*producers);
}

}  // namespace KWIRE_NAMESPACE::detail
