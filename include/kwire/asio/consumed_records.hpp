// The records that one `consume` gives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <kwire/record/record.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {
class record_queue;
}

/// One record, and where it is from. It borrows from its `consumed_records`.
struct consumed_record {
  std::string_view topic = {};       ///< The topic's name.
  std::int32_t partition = 0;        ///< The partition's number.
  std::int32_t leader_epoch = -1;    ///< Of the leader that stored it, or -1.
  std::int64_t offset = -1;          ///< Its place in the partition.
  std::int64_t timestamp = -1;       ///< Milliseconds since 1970, or -1 for none.
  nullable<bytes_view> key = {};     ///< Null if it has none.
  nullable<bytes_view> value = {};   ///< Null for a tombstone.
  record_header_range headers = {};  ///< In order, and with any duplicates.
};

/// Records of any number of partitions, each partition's in order. It owns their bytes, so they
/// last across any `co_await`, on any thread, and after the client is gone. Copies share them.
class consumed_records {
  /// Never empty.
  struct run {
    std::span<const consumed_record> records;
    std::shared_ptr<const void> owner;
  };

 public:
  /// A forward iterator. It is valid as long as the `consumed_records` that it came from.
  class iterator {
   public:
    using value_type = consumed_record;
    using difference_type = std::ptrdiff_t;
    using iterator_category = std::forward_iterator_tag;
    using reference = const consumed_record&;
    using pointer = const consumed_record*;

    iterator() noexcept = default;

    reference operator*() const noexcept { return run_->records[index_]; }
    pointer operator->() const noexcept { return &**this; }

    iterator& operator++() noexcept {
      if (++index_ == run_->records.size()) *this = iterator(run_ + 1);
      return *this;
    }
    iterator operator++(int) noexcept {
      const iterator before = *this;
      ++*this;
      return before;
    }

    friend bool operator==(const iterator&, const iterator&) = default;

   private:
    friend consumed_records;
    explicit iterator(const run* first) noexcept : run_(first) {}

    const run* run_ = nullptr;
    std::size_t index_ = 0;
  };

  [[nodiscard]] iterator begin() const noexcept { return iterator(runs_.data()); }
  [[nodiscard]] iterator end() const noexcept { return iterator(runs_.data() + runs_.size()); }
  [[nodiscard]] bool empty() const noexcept { return runs_.empty(); }

  [[nodiscard]] std::size_t size() const noexcept {
    std::size_t count = 0;
    for (const run& each : runs_) count += each.records.size();
    return count;
  }

 private:
  friend detail::record_queue;
  std::vector<run> runs_;
};

}  // namespace KWIRE_NAMESPACE
