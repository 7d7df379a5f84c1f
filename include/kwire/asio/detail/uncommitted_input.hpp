// The consumed records that the next transaction answers for.
#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <kwire/cluster/partition_offset.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Keeps where each partition's records begin that were given since the last commit.
class uncommitted_input {
 public:
  using starts = std::map<topic_partition, partition_offset>;

  void on_given(const partition_offset& first) { given_.try_emplace(first.partition, first); }

  [[nodiscard]] bool has_records() const noexcept { return !given_.empty(); }

  /// Whether records were given whose offsets are another member's to commit by now.
  [[nodiscard]] bool has_orphans() const noexcept { return has_orphans_; }

  /// Whether a partition has gone while the commit of its records was under way.
  [[nodiscard]] bool commits_orphans() const noexcept { return commits_orphans_; }

  [[nodiscard]] bool has_any_of(const std::vector<topic_partition>& names) const {
    return std::ranges::any_of(names, [this](const topic_partition& name) {
      return given_.contains(name) || committing_.contains(name);
    });
  }

  void on_unassigned(const topic_partition& name) {
    if (given_.erase(name) != 0) has_orphans_ = true;
    if (committing_.erase(name) != 0) commits_orphans_ = true;
  }

  /// For partitions whose offsets no longer mean anything.
  template <class Predicate>
  void forget(const Predicate& is_gone) {
    for (starts* kept : {&given_, &committing_}) {
      std::erase_if(*kept, [&](const auto& each) { return is_gone(each.first); });
    }
  }

  /// Records that are given from now on belong to the transaction after.
  void on_committing() {
    committing_.merge(given_);
    given_.clear();
  }

  void on_committed() noexcept {
    committing_.clear();
    commits_orphans_ = false;
  }

  /// Forgets all, and says where to read from again.
  starts take_back() {
    on_committing();
    has_orphans_ = commits_orphans_ = false;
    return std::exchange(committing_, {});
  }

 private:
  starts given_;
  starts committing_;
  bool has_orphans_ = false;
  bool commits_orphans_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
