// What commits, tombstones and transaction markers do to the offsets of groups.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <kwire/record/control.hpp>
#include <kwire/schema/convert.hpp>
#include <kwire/state/consumer_offsets.hpp>
#include <kwire/state/detail/group_membership.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A topic and the index of one of its partitions.
using replayed_partition = std::pair<std::string, std::int32_t>;

struct replayed_offset {
  offset_commit_value value = {};
  std::uint64_t order = 0;  ///< Of two commits, the later in the log has the greater.
};

struct replayed_group {
  std::string id = {};
  /// Nothing after the group's tombstone, which hides any offsets until the group is used again.
  std::optional<group_membership> membership = {};
  std::map<replayed_partition, replayed_offset> offsets = {};
  /// Those of open transactions, by producer id.
  std::map<replayed_partition, std::map<std::int64_t, replayed_offset>> pending_offsets = {};
};

using replayed_groups = std::map<std::string, replayed_group, std::less<>>;

/// Is shown the offsets and the markers of one partition of `__consumer_offsets`, in order.
class offset_replay {
 public:
  /// A commit that is in no transaction, and that replaces one as large, allocates nothing.
  result<> add(replayed_group& group, const replayed_partition& partition, const batch_view& batch,
               const nullable<bytes_view>& bytes, const limits& bounds) {
    if (!bytes) {
      // A tombstone works at once, even inside a transaction, and none brings the offset back.
      group.offsets.erase(partition);
      group.pending_offsets.erase(partition);
      return {};
    }
    const auto value = decode_versioned<offset_commit_value_view>(*bytes, bounds);
    if (!value) return value.error().in("value");
    assign(latest_.value, *value);
    ++latest_.order;
    if (batch.is_transactional()) {
      group.pending_offsets[partition][batch.producer_id()] = latest_;
      in_transaction_[batch.producer_id()].emplace(group.id, partition);
    } else {
      group.offsets[partition] = latest_;
    }
    return {};
  }

  /// For a control batch.
  result<> end_transaction(replayed_groups& groups, const batch_view& batch, codec_ref codecs,
                           const limits& bounds) {
    const auto marker = read_transaction_marker(batch, codecs, bounds);
    if (!marker) return marker.error();
    if (!marker->has_value()) return {};
    const auto transaction = in_transaction_.extract(batch.producer_id());
    if (transaction.empty()) return {};
    for (const auto& [group_id, partition] : transaction.mapped()) {
      const auto group = groups.find(group_id);
      if (group != groups.end()) settle(group->second, partition, **marker);
    }
    return {};
  }

 private:
  static void settle(replayed_group& group, const replayed_partition& partition,
                     const transaction_marker& marker) {
    const auto pending = group.pending_offsets.find(partition);
    if (pending == group.pending_offsets.end()) return;
    const auto offset = pending->second.extract(marker.producer_id);
    if (pending->second.empty()) group.pending_offsets.erase(pending);
    if (offset.empty() || !marker.is_commit) return;
    // A transaction that commits late does not undo a commit that was written after its own.
    replayed_offset& kept = group.offsets[partition];
    if (offset.mapped().order > kept.order) kept = std::move(offset.mapped());
  }

  /// By producer id: the groups and partitions for which it has written offsets.
  std::map<std::int64_t, std::set<std::pair<std::string, replayed_partition>>> in_transaction_;
  replayed_offset latest_;
};

}  // namespace KWIRE_NAMESPACE::detail
