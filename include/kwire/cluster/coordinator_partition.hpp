// Which broker coordinates a group or a transaction.
#pragma once

#include <cstdint>
#include <string_view>

#include <kwire/cluster/detail/java_hash.hpp>
#include <kwire/core/detail/precondition.hpp>

namespace KWIRE_NAMESPACE {

/// The partition of `__consumer_offsets` for a group's id, or of `__transaction_state` for a
/// transactional id. Its leader is the coordinator. Both topics have 50 partitions by default.
[[nodiscard]] constexpr std::int32_t coordinator_partition(
    std::string_view id, std::int32_t partition_count = 50) noexcept {
  detail::precondition(partition_count > 0, "a topic has at least one partition");
  const std::int32_t hash = detail::java_string_hash(id);
  if (hash == INT32_MIN) return 0;  // Kafka's answer for the one number with no absolute value.
  return (hash < 0 ? -hash : hash) % partition_count;
}

}  // namespace KWIRE_NAMESPACE
