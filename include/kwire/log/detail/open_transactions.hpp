// Which transactions are open in a partition.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include <kwire/log/detail/saturating.hpp>
#include <kwire/log/index.hpp>
#include <kwire/record/control.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The transactions that have written to a partition and have no marker in it yet.
class open_transactions {
 public:
  [[nodiscard]] std::optional<std::int64_t> first_offset_of(std::int64_t producer_id) const {
    const auto found = by_producer_.find(producer_id);
    if (found == by_producer_.end()) return std::nullopt;
    return found->second;
  }

  /// Of the oldest.
  [[nodiscard]] std::optional<std::int64_t> first_offset() const noexcept {
    if (first_offsets_.empty()) return std::nullopt;
    return first_offsets_.begin()->first;
  }

  /// Does nothing if the producer has one open.
  void begin(std::int64_t producer_id, std::int64_t first_offset) {
    if (by_producer_.try_emplace(producer_id, first_offset).second) {
      first_offsets_.emplace(first_offset, producer_id);
    }
  }

  /// Describes the transaction that the marker ends, if there is one.
  std::optional<transaction_index_entry> end(const transaction_marker& marker) {
    const auto ended = by_producer_.extract(marker.producer_id);
    if (ended.empty()) return std::nullopt;
    first_offsets_.erase({ended.mapped(), marker.producer_id});
    return transaction_index_entry{marker.producer_id, ended.mapped(), marker.offset,
                                   first_offset().value_or(saturating_sum(marker.offset, 1))};
  }

  /// A copy that gives the same answers while only these producers write: it has their
  /// transactions, and the oldest of the others.
  [[nodiscard]] open_transactions as_seen_by(const std::set<std::int64_t>& producers) const {
    open_transactions part;
    for (const std::int64_t id : producers) {
      if (const auto first = first_offset_of(id)) part.begin(id, *first);
    }
    for (const auto& [first, id] : first_offsets_) {
      part.begin(id, first);
      if (!producers.contains(id)) break;
    }
    return part;
  }

 private:
  std::map<std::int64_t, std::int64_t> by_producer_;
  std::set<std::pair<std::int64_t, std::int64_t>> first_offsets_;  // Each with its producer.
};

}  // namespace KWIRE_NAMESPACE::detail
