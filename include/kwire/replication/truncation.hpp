// Finding where a follower's log parts from its leader's, by leader epoch.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include <kwire/log/leader_epoch_cache.hpp>

namespace KWIRE_NAMESPACE {

/// For the leader, before it serves a fetch: the `diverging_epoch` to answer with, if the fetcher
/// holds records that the leader does not. An end offset of -1 means that the fetcher's epoch is
/// newer than any the leader knows, which Kafka answers with OFFSET_OUT_OF_RANGE.
[[nodiscard]] inline std::optional<leader_epoch_end> find_divergence(
    const leader_epoch_cache& leader_epochs, std::int64_t log_end_offset,
    std::int32_t last_fetched_epoch, std::int64_t fetch_offset) noexcept {
  if (last_fetched_epoch < 0) return std::nullopt;
  const leader_epoch_end end = leader_epochs.end_of(last_fetched_epoch, log_end_offset);
  if (end.epoch < last_fetched_epoch || end.end_offset < fetch_offset) return end;
  return std::nullopt;
}

/// Where a follower cuts its log, given the `diverging` epoch that its leader answered with. Then
/// it fetches again, and may be told to cut further, if it never had the leader's epoch. It fetches
/// with its cache's `latest_epoch()`, and cuts even at the end of its log, to drop an epoch that
/// has no records.
[[nodiscard]] inline std::int64_t truncation_offset(const leader_epoch_cache& own_epochs,
                                                    std::int64_t log_end_offset,
                                                    const leader_epoch_end& diverging) noexcept {
  if (diverging.end_offset < 0) return log_end_offset;
  const leader_epoch_end own = own_epochs.end_of(diverging.epoch, log_end_offset);
  if (own.end_offset < 0) return (std::min)(diverging.end_offset, log_end_offset);
  if (own.epoch != diverging.epoch) return (std::min)(own.end_offset, log_end_offset);
  return (std::min)({own.end_offset, diverging.end_offset, log_end_offset});
}

}  // namespace KWIRE_NAMESPACE
