// Which transactions are open in a partition.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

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
    return *first_offsets_.begin();
  }

  /// Does nothing if the producer has one open.
  void begin(std::int64_t producer_id, std::int64_t first_offset) {
    if (by_producer_.try_emplace(producer_id, first_offset).second) {
      first_offsets_.insert(first_offset);
    }
  }

  /// Describes the transaction that the marker ends, if there is one.
  std::optional<transaction_index_entry> end(const transaction_marker& marker) {
    const auto ended = by_producer_.extract(marker.producer_id);
    if (ended.empty()) return std::nullopt;
    first_offsets_.erase(first_offsets_.find(ended.mapped()));
    return transaction_index_entry{marker.producer_id, ended.mapped(), marker.offset,
                                   first_offset().value_or(saturating_sum(marker.offset, 1))};
  }

 private:
  std::map<std::int64_t, std::int64_t> by_producer_;
  std::multiset<std::int64_t> first_offsets_;
};

}  // namespace KWIRE_NAMESPACE::detail
