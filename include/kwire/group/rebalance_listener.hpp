// How a member tells the application which partitions are its own.
#pragma once

#include <functional>
#include <type_traits>
#include <vector>

#include <kwire/cluster/partition_offset.hpp>

namespace KWIRE_NAMESPACE {

/// What a member calls as its partitions come and go.
/// Any of these may be left empty. None is called with an empty list. They may call the member's
/// `commit`, `subscribe` and `leave`.
struct rebalance_listener {
  /// New partitions, with their committed offsets.
  std::function<void(const std::vector<partition_offset>&)> on_assigned = {};
  /// Stop reading these. What is committed by the time it returns is stored before they pass on.
  std::function<void(const std::vector<topic_partition>&)> on_revoked = {};
  /// Stop reading these. Others may have them already, so it is too late to commit.
  std::function<void(const std::vector<topic_partition>&)> on_lost = {};
  /// What an automatic commit stores.
  std::function<std::vector<partition_offset>()> positions = {};
  /// Lets a revocation wait. Stop fetching these, and return whether the work on their records has
  /// ended. Each `poll` asks again, until it says so or half of `max_poll_interval_ms` has passed.
  /// The automatic commit and `on_revoked` follow. Left empty, nothing is waited for.
  std::function<bool(const std::vector<topic_partition>&)> on_revoking = {};
};

/// A listener that steers a `consumer`, which must outlive it.
template <class Consumer>
  requires(!std::is_const_v<Consumer>)
[[nodiscard]] rebalance_listener listener_for(Consumer& reader) {
  const auto unassign = [&reader](const auto& partitions) { reader.unassign(partitions); };
  const auto drain = [&reader]([[maybe_unused]] const auto& partitions) {
    if constexpr (requires { reader.drain(partitions); }) {
      return reader.drain(partitions);
    } else {
      return true;
    }
  };
  return {.on_assigned = [&reader](const auto& starts) { reader.assign(starts); },
          .on_revoked = unassign,
          .on_lost = unassign,
          .positions = [&reader] { return reader.positions(); },
          .on_revoking = drain};
}

}  // namespace KWIRE_NAMESPACE
