// The rules by which the changes to a `consumer` group reach the log.
#pragma once

#include <chrono>
#include <cstdint>
#include <utility>

#include <kwire/group/detail/coordinator/context.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Lives for one event. A group has one batch under way at a time, and what changes meanwhile goes
/// into the next. Nothing is undone after a failure, since the batch may be in the log all the
/// same: its records are written again, and no member hears of anything until they are stored.
class consumer_store_rules {
 public:
  /// `named` must be a `consumer` group.
  consumer_store_rules(coordinator_context& context, coordinated_group& named) noexcept
      : context_(context), named_(named), group_(*named.consumers) {}

  void respond_once_stored(std::uint64_t token, consumer_group_heartbeat_response response) {
    if (group_.is_stored()) return context_.respond(token, std::move(response));
    consumer_changes& last = group_.unwritten.empty() ? group_.being_written : group_.unwritten;
    last.heartbeats.push_back({token, std::move(response)});
  }

  void write_if_due() {
    if (group_.unwritten.empty() || !group_.being_written.empty()) return;
    const bool is_resting = group_.retry_at != never && group_.retry_at > context_.now;
    if (is_resting && group_.unwritten.heartbeats.empty()) return;
    group_.retry_at = never;
    group_.being_written = std::exchange(group_.unwritten, {});
    group_batch batch = context_.batch_for(named_);
    for (const auto& record :
         consumer_record_writer(named_.id).changes(group_, group_.being_written)) {
      if (batch.add_encoded(record)) continue;
      group_.batches.push_back(std::exchange(batch, context_.batch_for(named_)).finish());
      batch.add_encoded(record);
    }
    group_.batches.push_back(std::move(batch).finish());
    write_next_batch();
  }

  void finish_write(error_code outcome) {
    if (outcome != error_code::none) return fail(outcome);
    if (!group_.batches.empty()) return write_next_batch();
    consumer_changes stored = std::exchange(group_.being_written, {});
    for (const partition_by_id& partition : stored.released) {
      if (--group_.claims[partition] == 0) group_.claims.erase(partition);
    }
    for (auto& [token, response] : stored.heartbeats) context_.respond(token, std::move(response));
  }

 private:
  static constexpr std::chrono::seconds retry_wait{1};

  void write_next_batch() {
    context_.write(named_, std::move(group_.batches.front()), unstored_consumers{});
    group_.batches.pop_front();
  }

  void fail(error_code code) {
    consumer_changes failed = std::exchange(group_.being_written, {});
    consumer_changes& next = group_.unwritten;
    for (consumer_changes* each : {&failed, &next}) {
      for (const awaited_heartbeat& awaited : std::exchange(each->heartbeats, {})) {
        context_.respond(awaited.token, consumer_group_heartbeat_response{.error_code = code});
      }
    }
    next.ends_classic_group |= failed.ends_classic_group;
    next.group_epoch |= failed.group_epoch;
    next.assignment_epoch |= failed.assignment_epoch;
    next.patterns.merge(failed.patterns);
    next.removals.merge(failed.removals);
    next.metadata.merge(failed.metadata);
    next.targets.merge(failed.targets);
    next.assignments.merge(failed.assignments);
    next.released.insert(next.released.end(), failed.released.begin(), failed.released.end());
    group_.batches.clear();
    group_.retry_at = later(context_.now, retry_wait);
  }

  coordinator_context& context_;
  coordinated_group& named_;
  consumer_group& group_;
};

}  // namespace KWIRE_NAMESPACE::detail
