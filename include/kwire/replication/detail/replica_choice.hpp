// Which stored replica of a partition to believe, and how far, when no leader is there to ask.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <tuple>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/core/detail/precondition.hpp>
#include <kwire/log/leader_epoch_cache.hpp>

namespace KWIRE_NAMESPACE::detail {

/// What one node has on its disk of a partition.
struct stored_replica {
  std::int32_t node_id = -1;    ///< From `meta.properties`, or -1.
  std::int64_t end_offset = 0;  ///< After its last batch.
  /// From `replication-offset-checkpoint`, which is some seconds old after a crash. In the
  /// metadata log, the offset of the last snapshot.
  std::int64_t high_watermark = 0;
  leader_epoch_cache epochs = {};  ///< Of its batches.
  bool is_damaged = false;         ///< Damage hides where it really ends.
};

/// Who has to hold a record for it to be committed. By default, nobody.
struct commit_rule {
  /// Every one of these nodes: the ISR, and the eligible leaders.
  std::vector<std::int32_t> all_of = {};
  std::size_t at_least = 0;           ///< And so many of the nodes in `of`.
  std::vector<std::int32_t> of = {};  ///< The voters, or the replicas.
};

/// What `choose_replica` finds.
struct replica_choice {
  /// The indexes of the replicas that hold all that is committed, the best first. Never empty.
  std::vector<std::size_t> sources = {};
  /// Where the committed records end, if the nodes that were not given had kept up.
  std::int64_t high_watermark = 0;
  /// Where they end at least, whatever those nodes hold.
  std::int64_t least_high_watermark = 0;
  /// Whether the best is in `all_of`, if that names any. Otherwise it may lack committed records.
  bool is_in_sync = true;
};

/// Where two logs stop being the same, as a follower would find it.
inline std::int64_t common_end(const stored_replica& best, const stored_replica& other) noexcept {
  std::int64_t end = (std::min)(best.end_offset, other.end_offset);
  // A log has no answer for an epoch after its last, and after an unclean election either may lag.
  const std::int32_t epoch =
      (std::min)(best.epochs.latest_epoch().value_or(-1), other.epochs.latest_epoch().value_or(-1));
  const auto in_best = best.epochs.end_of(epoch, end);
  const auto in_other = other.epochs.end_of(in_best.epoch, end);
  if (in_best.end_offset >= 0) end = (std::min)(end, in_best.end_offset);
  if (in_other.end_offset >= 0) end = (std::min)(end, in_other.end_offset);
  return end;
}

class replica_comparison {
 public:
  replica_comparison(std::span<const stored_replica> replicas, const commit_rule& rule)
      : replicas_(replicas), rule_(&rule) {
    // After an unclean election, the checkpoint of a replica that is out of sync means nothing.
    const auto in_sync = [this](const stored_replica& replica) { return is_in_sync(replica); };
    const bool has_any_in_sync = any_of(replicas, in_sync);
    for (const stored_replica& replica : replicas) {
      if (has_any_in_sync && !is_in_sync(replica)) continue;
      checkpointed_ = (std::max)(checkpointed_, replica.high_watermark);
    }
  }

  [[nodiscard]] bool is_in_sync(const stored_replica& replica) const {
    return has_element(rule_->all_of, replica.node_id);
  }

  /// The later epoch wins over the longer log, whose end a deposed leader may have written.
  [[nodiscard]] auto rank(const stored_replica& replica) const {
    return std::tuple(replica.end_offset >= checkpointed_, is_in_sync(replica),
                      replica.epochs.latest_epoch().value_or(-1), replica.end_offset);
  }

  /// `unseen_end` stands for the end of a log that was not given.
  [[nodiscard]] std::int64_t committed_end(const stored_replica& best,
                                           std::int64_t unseen_end) const {
    std::int64_t end = best.end_offset;
    for (const std::int32_t node : rule_->all_of) {
      end = (std::min)(end, end_on(node, best, unseen_end));
    }
    if (rule_->at_least != 0) {
      std::vector<std::int64_t> ends;
      ends.reserve(rule_->of.size());
      for (const std::int32_t node : rule_->of) ends.push_back(end_on(node, best, unseen_end));
      sort_all(ends, std::greater());
      end = (std::min)(end, ends[rule_->at_least - 1]);
    }
    return (std::max)(end, (std::min)(checkpointed_, best.end_offset));
  }

 private:
  [[nodiscard]] std::int64_t end_on(std::int32_t node, const stored_replica& best,
                                    std::int64_t unseen_end) const {
    std::int64_t end = -1;
    for (const stored_replica& replica : replicas_) {
      // A replica in sync once held all that a checkpoint covers. This is an old copy of it.
      const bool is_old = is_in_sync(replica) && replica.end_offset < checkpointed_;
      if (replica.node_id != node || replica.is_damaged || is_old) continue;
      end = (std::max)(end, common_end(best, replica));
    }
    return end < 0 ? unseen_end : end;
  }

  std::span<const stored_replica> replicas_;
  const commit_rule* rule_;
  std::int64_t checkpointed_ = 0;
};

/// `replicas` must not be empty, and `rule.of` must have `rule.at_least` nodes.
[[nodiscard]] inline replica_choice choose_replica(std::span<const stored_replica> replicas,
                                                   const commit_rule& rule = {}) {
  precondition(!replicas.empty(), "there is no replica to choose");
  precondition(rule.at_least <= rule.of.size(), "a rule needs more nodes than it names");
  const replica_comparison comparison(replicas, rule);
  replica_choice choice{.sources = std::vector<std::size_t>(replicas.size())};
  std::iota(choice.sources.begin(), choice.sources.end(), std::size_t{0});
  sort_all(choice.sources, [&](std::size_t left, std::size_t right) {
    return std::tuple(comparison.rank(replicas[left]), right) >
           std::tuple(comparison.rank(replicas[right]), left);
  });

  const stored_replica& best = replicas[choice.sources.front()];
  choice.high_watermark = comparison.committed_end(best, best.end_offset);
  choice.least_high_watermark = comparison.committed_end(best, 0);
  choice.is_in_sync = rule.all_of.empty() || comparison.is_in_sync(best);
  std::erase_if(choice.sources, [&](std::size_t index) {
    return common_end(best, replicas[index]) < choice.high_watermark;
  });
  return choice;
}

}  // namespace KWIRE_NAMESPACE::detail
