// The records of one partition that the application has been given, and has not marked as done.
#pragma once

#include <cstdint>
#include <iterator>
#include <set>
#include <utility>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

/// It keeps runs of consecutive offsets, so it never has more entries than records. An offset that
/// was not given, such as a marker's or one that compaction has removed, is never waited for.
class in_flight_records {
 public:
  /// The offsets from `first` to `last`. Runs never overlap, so they can change in place.
  struct run {
    mutable std::int64_t first;
    mutable std::int64_t last;
    std::int32_t leader_epoch;
  };

  [[nodiscard]] bool empty() const noexcept { return runs_.empty(); }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  /// There must be one.
  [[nodiscard]] const run& oldest() const { return *runs_.begin(); }

  /// A record that is given again, after a seek, counts once.
  KWIRE_NOINLINE void add(std::int64_t offset, std::int32_t leader_epoch) {
    const run* newest = runs_.empty() ? nullptr : &*runs_.rbegin();
    if (newest != nullptr && newest->last == offset - 1 && newest->leader_epoch == leader_epoch) {
      newest->last = offset;
      ++size_;
    } else if (runs_.insert({offset, offset, leader_epoch}).second) {
      ++size_;
    }
  }

  /// False if the record is not in flight.
  bool remove(std::int64_t offset) {
    const auto found = runs_.find({offset, offset, -1});
    if (found == runs_.end()) return false;
    --size_;
    if (found->first == found->last) {
      runs_.erase(found);
    } else if (offset == found->first) {
      ++found->first;
    } else {
      const std::int64_t last = std::exchange(found->last, offset - 1);
      if (offset < last) runs_.insert(std::next(found), {offset + 1, last, found->leader_epoch});
    }
    return true;
  }

 private:
  struct comes_before {
    bool operator()(const run& left, const run& right) const noexcept {
      return left.last < right.first;
    }
  };

  std::set<run, comes_before> runs_;
  std::uint64_t size_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
