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
class transaction_walk {
 public:
  struct verdict {
    bool is_void = false;  ///< Aborted data, or the marker of a transaction that has no batch left.
    std::optional<transaction_index_entry> kept_abort{};
  };

  void expect(std::span<const transaction_index_entry> aborted) {
    for (const auto& entry : aborted) coming_.try_emplace(entry.first_offset, entry);
  }

  result<verdict> judge(const batch_view& batch, codec_ref codecs, const limits& bounds) {
    while (!coming_.empty() && coming_.begin()->first <= batch.last_offset()) {
      const transaction_index_entry entry = coming_.extract(coming_.begin()).mapped();
      aborting_.try_emplace(entry.producer_id, abort{entry});
    }
    if (!batch.is_control()) return verdict{batch.is_transactional() && note_data(batch)};
    if (batch.record_count() == 0) return verdict{true};

    const auto marker = read_transaction_marker(batch, codecs, bounds);
    if (!marker) return marker.error();
    if (!marker->has_value()) return verdict{};
    if ((*marker)->is_commit) return verdict{committing_.erase(batch.producer_id()) == 0};
    const auto ended = aborting_.extract(batch.producer_id());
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
    const auto found = aborting_.find(batch.producer_id());
    if (found != aborting_.end()) return found->second.has_batch = true;
    committing_.insert(batch.producer_id());
    return false;
  }

  std::map<std::int64_t, transaction_index_entry> coming_;  // By first offset.
  std::map<std::int64_t, abort> aborting_;                  // By producer.
  std::set<std::int64_t> committing_;
};

}  // namespace KWIRE_NAMESPACE::detail
