// Tells compaction which batches were aborted, and which markers have nothing left to end.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>

#include <kwire/log/index.hpp>
#include <kwire/record/control.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Follows the transactions during one walk over a log.
class cleaned_transactions {
 public:
  struct verdict {
    /// Aborted data, or the marker of a transaction that has no batch left.
    bool can_discard = false;
    std::optional<transaction_index_entry> kept_abort{};
  };

  void add_aborted(std::span<const transaction_index_entry> aborted) {
    for (const auto& entry : aborted) aborted_.try_emplace(entry.first_offset, entry);
  }

  result<verdict> on_batch_read(const batch_view& batch, codec_ref codecs, const limits& bounds) {
    while (!aborted_.empty() && aborted_.begin()->first <= batch.last_offset()) {
      const transaction_index_entry entry = aborted_.extract(aborted_.begin()).mapped();
      ongoing_aborted_.try_emplace(entry.producer_id, abort{entry});
    }
    if (!batch.is_control()) return verdict{batch.is_transactional() && note_data(batch)};
    if (batch.record_count() == 0) return verdict{true};

    const auto marker = read_transaction_marker(batch, codecs, bounds);
    if (!marker) return marker.error();
    if (!marker->has_value()) return verdict{};
    if ((*marker)->is_commit) return verdict{ongoing_committed_.erase(batch.producer_id()) == 0};
    const auto ended = ongoing_aborted_.extract(batch.producer_id());
    if (ended.empty() || !ended.mapped().has_batch) return verdict{true};
    return verdict{false, ended.mapped().entry};
  }

 private:
  struct abort {
    transaction_index_entry entry;
    bool has_batch = false;
  };

  /// Returns whether the batch was aborted.
  bool note_data(const batch_view& batch) {
    const auto found = ongoing_aborted_.find(batch.producer_id());
    if (found != ongoing_aborted_.end()) return found->second.has_batch = true;
    ongoing_committed_.insert(batch.producer_id());
    return false;
  }

  std::map<std::int64_t, transaction_index_entry> aborted_;  // By first offset.
  std::map<std::int64_t, abort> ongoing_aborted_;            // By producer.
  std::set<std::int64_t> ongoing_committed_;
};

}  // namespace KWIRE_NAMESPACE::detail
