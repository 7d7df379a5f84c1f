// Looks between the segments of a partition, and before the first.
#include "disk/missing_records.hpp"

#include <algorithm>

#include <kwire/io/segment_scanner.hpp>
#include <kwire/io/stored_file.hpp>
#include <kwire/log/checkpoints.hpp>

namespace kwire::cli {

namespace {

bool is_compacted(const metadata_image& metadata, const std::string& topic, std::int32_t node) {
  const auto policy =
      find_topic_config(metadata, topic, "cleanup.policy", node, "log.cleanup.policy");
  return policy && policy->find("compact") != std::string::npos;
}

bool is_tiered(const metadata_image& metadata, const std::string& topic) {
  // The controller has checked that it is `true` or `false`, in any case and with any blanks.
  const auto value =
      metadata.find_config({config_resource_type::topic, topic}, "remote.storage.enable");
  return value && value->find_first_of("tT") != std::string::npos;
}

constexpr const char* restore = "restore the segments, or copy the partition from another replica";

std::string range_of(std::int64_t first, std::int64_t end) {
  return "offsets " + std::to_string(first) + " to " + std::to_string(end - 1);
}

/// Only compaction leaves holes inside a segment. They outlast the setting that allowed it.
bool shows_compaction(const folder& partition, const limits& bounds) {
  for (const stored_file& log : partition.logs()) {
    const file_result<file> opened = file::open(log.path);
    if (!opened) continue;
    std::int64_t expected = log.name.offset;
    segment_scanner scanner(*opened, {.limits = bounds});
    while (const std::optional<batch_view> batch = scanner.next()) {
      if (batch->magic() >= 2 && (batch->base_offset() != expected ||
                                  batch->next_offset() - expected != batch->record_count())) {
        return true;
      }
      expected = batch->next_offset();
    }
  }
  return false;
}

void check_between_segments(const folder& partition, const partition_context& context,
                            const segment_ends& ends, const limits& bounds,
                            std::vector<finding>& found) {
  const std::span<const stored_file> logs = partition.logs();
  std::optional<bool> was_compacted;
  for (std::size_t slot = 1; slot < logs.size(); ++slot) {
    const auto before = ends.find(logs[slot - 1].path);
    const std::int64_t end = logs[slot].name.offset;
    if (before == ends.end() || !partition.has(logs[slot].name)) continue;
    const std::int64_t first =
        std::max({before->second, context.start_offset.value_or(0), context.cleaned_offset});
    if (first >= end) continue;
    if (!was_compacted) was_compacted = shows_compaction(partition, bounds);
    // A follower copies its leader's gaps, so its own cleaner need not have made them.
    if (*was_compacted && (context.is_compacted || context.cleaned_offset == 0)) continue;

    finding gap{severity::fault, effect::serves_less, logs[slot].path,
                "no segment before it holds " + range_of(first, end), restore};
    if (!context.is_in_metadata || context.is_compacted) {
      gap = {severity::note, effect::none, gap.path, gap.cause,
             "unless compaction removed them, they are lost"};
    }
    found.push_back(unless_explained(gap, context.is_running && gap.level == severity::fault));
  }
}

/// Retention and DeleteRecords cut the leader epochs at the new start, so those say where it is.
void check_before_segments(const folder& partition, const partition_context& context,
                           const limits& bounds, std::vector<finding>& found) {
  const stored_file& log = partition.logs().front();
  const std::int64_t base = log.name.offset;
  const std::optional<std::int64_t> first_epoch = start_of_epochs(partition, bounds);
  if (context.is_tiered) {
    // A broker starts a tiered partition that its checkpoint does not list at 0.
    const std::int64_t start = context.start_offset.value_or(first_epoch ? base : 0);
    const std::int64_t covered = std::min(first_epoch.value_or(base), base);
    if (start >= covered) return;
    const finding lost{severity::fault, effect::serves_less,
                       partition.path_of({file_kind::leader_epoch_checkpoint}),
                       "it has no epoch for the remote " + range_of(start, covered),
                       "copy it from another replica first, or the broker deletes those segments"};
    // Remote retention cuts the epochs before the start offset is checkpointed.
    return found.push_back(unless_explained(lost, first_epoch && !context.stopped_cleanly));
  }
  if (!first_epoch && !context.start_offset) return;
  const std::int64_t start = std::max(first_epoch.value_or(0), context.start_offset.value_or(0));
  if (start >= base) return;
  const finding lost{severity::fault, effect::serves_less, log.path,
                     "no segment before it holds " + range_of(start, base), restore};
  found.push_back(unless_explained(lost, !context.stopped_cleanly));
}

}  // namespace

std::optional<std::int64_t> start_of_epochs(const folder& partition, const limits& bounds) {
  const auto text =
      read_stored_file(partition.path_of({file_kind::leader_epoch_checkpoint}), bounds);
  if (!text) return std::nullopt;
  const auto epochs = read_leader_epoch_checkpoint(*text);
  if (!epochs || epochs->empty()) return std::nullopt;
  return epochs->front().start_offset;
}

partition_context context_of(const folder& partition, const log_directory& directory,
                             const broker& owner) {
  const partition_key key = key_of(partition);
  partition_context context;
  context.is_running = directory.is_running;
  context.stopped_cleanly = directory.stopped_cleanly;
  if (directory.starts.contains(key)) context.start_offset = directory.starts.at(key);
  if (directory.cleaned.contains(key)) context.cleaned_offset = directory.cleaned.at(key);
  if (owner.metadata && find_assigned_id(*owner.metadata, key.first, key.second, owner.node_id)) {
    context.is_in_metadata = true;
    context.is_compacted = is_compacted(*owner.metadata, key.first, owner.node_id);
    context.is_tiered = is_tiered(*owner.metadata, key.first);
  } else if (directory.is_kafkas) {
    // Kafka checkpoints a start below the first segment only for a tiered partition.
    context.is_tiered = context.start_offset.has_value();
  }
  return context;
}

void check_for_missing_records(const folder& partition, const partition_context& context,
                               const segment_ends& ends, const limits& bounds,
                               std::vector<finding>& found) {
  if (!partition.holds_a_log() || partition.is_being_swapped()) return;
  if (context.is_in_metadata || context.is_tiered) {
    check_before_segments(partition, context, bounds, found);
  }
  check_between_segments(partition, context, ends, bounds, found);
}

}  // namespace kwire::cli
