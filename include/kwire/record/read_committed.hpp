// Tells which batches of a fetch a read_committed consumer delivers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include <kwire/core/nullable.hpp>
#include <kwire/core/result.hpp>
#include <kwire/record/batch.hpp>
#include <kwire/record/control.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

template <class Range>
concept aborted_transaction_range = requires(const Range& range) {
  (*std::begin(range)).producer_id;
  (*std::begin(range)).first_offset;
};

}  // namespace detail

/// Tells which batches a read_committed consumer delivers. Make one for each partition of each
/// fetch response, and show it every batch in order.
class read_committed_filter {
 public:
  /// Knows of no aborted transaction, as under read_uncommitted.
  constexpr read_committed_filter() noexcept = default;

  /// Copies the aborted transactions: anything that has a `producer_id` and a `first_offset`, in
  /// any order.
  template <detail::aborted_transaction_range Range>
  constexpr read_committed_filter(const Range& aborted) {
    add(aborted);
  }

  /// Copies the `aborted_transactions` of a fetch response, which may be null.
  template <class Optional>
    requires(detail::is_optional<Optional> &&
             detail::aborted_transaction_range<typename Optional::value_type>)
  constexpr read_committed_filter(const Optional& aborted) {
    if (aborted) add(*aborted);
  }

  /// What to do with a batch.
  enum class verdict : std::uint8_t {
    deliver,  ///< Data that is committed, or in no transaction.
    aborted,  ///< Data to skip.
    control,  ///< A control batch, which consumers never see.
  };

  /// Says what to do with the next batch. It fails only for a control batch that cannot be read.
  constexpr result<verdict> judge(const batch_view& batch, codec_ref codecs = {},
                                  const limits& bounds = {}) {
    std::size_t index = first_open(batch.producer_id());
    if (!batch.is_control()) {
      const bool is_aborted = batch.is_transactional() && has_begun(index, batch);
      return is_aborted ? verdict::aborted : verdict::deliver;
    }
    // A marker ends only what began before it, so a stray one cannot end a later transaction.
    if (!has_begun(index, batch)) return verdict::control;
    const auto marker = read_transaction_marker(batch, codecs, bounds);
    if (!marker) return marker.error();
    if (marker->has_value() && !(*marker)->is_commit) {
      while (has_begun(index, batch)) transactions_[index++].has_ended = true;
    }
    return verdict::control;
  }

 private:
  struct transaction {
    std::int64_t producer_id;
    std::int64_t first_offset;
    bool has_ended;
  };

  template <class Range>
  constexpr void add(const Range& aborted) {
    for (const auto& entry : aborted) {
      if (entry.producer_id >= 0) {
        transactions_.push_back({entry.producer_id, entry.first_offset, false});
      }
    }
    // Not std::sort, whose header would slow the build of every file that includes kwire.
    if (transactions_.size() > 1) {
      std::qsort(transactions_.data(), transactions_.size(), sizeof(transaction), compare);
    }
  }

  static int compare(const void* left_transaction, const void* right_transaction) noexcept {
    const auto& left = *static_cast<const transaction*>(left_transaction);
    const auto& right = *static_cast<const transaction*>(right_transaction);
    if (left.producer_id != right.producer_id) return left.producer_id < right.producer_id ? -1 : 1;
    if (left.first_offset == right.first_offset) return 0;
    return left.first_offset < right.first_offset ? -1 : 1;
  }

  /// A binary search, which works because a producer's transactions end in order.
  [[nodiscard]] constexpr std::size_t first_open(std::int64_t producer_id) const noexcept {
    std::size_t low = 0;
    for (std::size_t high = transactions_.size(); low < high;) {
      const std::size_t middle = low + (high - low) / 2;
      const transaction& found = transactions_[middle];
      if (found.producer_id < producer_id ||
          (found.producer_id == producer_id && found.has_ended)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  [[nodiscard]] constexpr bool has_begun(std::size_t index,
                                         const batch_view& batch) const noexcept {
    return index < transactions_.size() &&
           transactions_[index].producer_id == batch.producer_id() &&
           transactions_[index].first_offset <= batch.last_offset();
  }

  std::vector<transaction> transactions_;  // By producer, then by offset.
};

}  // namespace KWIRE_NAMESPACE
