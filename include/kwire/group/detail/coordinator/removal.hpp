// The rules by which offsets and groups go: with age, with their topic, or on request.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <kwire/group/detail/coordinator/context.hpp>
#include <kwire/state/consumer_protocol_structs.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Lives for one event. A tombstone, like a commit, counts once it is stored.
class removal_rules {
 public:
  removal_rules(coordinator_context& context, coordinated_group& group) noexcept
      : context_(context), group_(group) {}

  /// Offsets last while their topic does and the group has a use for them, and then for the
  /// retention time. The group goes too, if nothing else is left of it.
  void expire() {
    const bool is_quiet = group_.unstored_writes.empty();
    const auto subscribed = is_quiet ? subscribed_topics() : std::nullopt;
    const offset_list offsets = last_written();
    topic_finder find_topic(context_);
    unstored_removal removal;
    for (const auto& [name, offset] : offsets) {
      const bool is_unused = subscribed && !subscribed->contains(name.topic);
      if ((is_unused && is_old(*offset)) || !is_offset_in(find_topic(name.topic), *offset)) {
        removal.partitions.push_back(name);
      }
    }
    const bool is_spent = !group_.is_joined() && removal.partitions.size() == offsets.size();
    write_tombstones(removal, is_quiet && is_spent);
  }

  void delete_topic(std::string_view name, uuid id) {
    unstored_removal removal;
    for (const auto& [partition, offset] : last_written(name)) {
      if (may_be_same_topic(offset->topic_id, id)) removal.partitions.push_back(partition);
    }
    write_tombstones(removal, false);
  }

  /// Adds the group's result to the response.
  void delete_group(const std::shared_ptr<awaited_deletion>& deletion) {
    auto& results = deletion->response.results;
    error_code code = group_.exists() ? error_code::none : error_code::group_id_not_found;
    if (group_.phase != group_phase::empty) code = error_code::non_empty_group;
    results.push_back({.group_id = group_.id, .error_code = code});
    if (code != error_code::none) return;
    group_.promised_ids.clear();
    unstored_removal removal{.deletion = deletion, .result_index = results.size() - 1};
    for (const auto& entry : last_written()) removal.partitions.push_back(entry.first);
    write_tombstones(removal, true);
  }

  void finish_removal(const unstored_removal& removal, std::uint64_t write_id, error_code outcome) {
    if (outcome == error_code::none) apply(removal, write_id);
    if (!removal.deletion) return;
    auto& result = removal.deletion->response.results[removal.result_index];
    if (result.error_code == error_code::none) result.error_code = outcome;
    --removal.deletion->unstored_writes;
    context_.answer_if_stored(*removal.deletion);
  }

 private:
  using offset_list = std::map<topic_partition, const offset_commit_value*>;

  /// Null if that write is no commit.
  [[nodiscard]] unstored_commit* commit_of(std::uint64_t write_id) const {
    return std::get_if<unstored_commit>(&context_.writes.waiter_of(write_id).then);
  }

  /// What a tombstone would delete: each partition's last offset in the log, even if its write has
  /// not been reported or its transaction has not ended. Of one topic, or of all.
  [[nodiscard]] offset_list last_written(std::optional<std::string_view> topic = {}) const {
    const topic_partition first{std::string(topic.value_or("")), INT32_MIN};
    const auto for_each = [&](const auto& by_partition, const auto& take) {
      for (auto at = by_partition.lower_bound(first); at != by_partition.end(); ++at) {
        if (topic && at->first.topic != *topic) break;
        take(at->first, at->second);
      }
    };
    offset_list last;
    for_each(group_.offsets, [&](const auto& name, const auto& kept) { last[name] = &kept.value; });
    for_each(group_.pending_offsets, [&](const auto& name, const auto& by_producer) {
      const auto latest = std::ranges::max_element(
          by_producer, {}, [](const auto& entry) { return entry.second.order; });
      last[name] = &latest->second.value;
    });
    for (const std::uint64_t write_id : group_.unstored_writes) {
      const unstored_commit* commit = commit_of(write_id);
      if (commit == nullptr) continue;
      for_each(commit->offsets, [&](const auto& name, const auto& value) {
        const auto kept = group_.offsets.find(name);
        if (kept == group_.offsets.end() || kept->second.order < write_id) last[name] = &value;
      });
    }
    return last;
  }

  /// Nothing if that cannot be known. Every version of a subscription begins as version 0 does.
  [[nodiscard]] std::optional<std::set<std::string_view>> subscribed_topics() const {
    std::set<std::string_view> topics;
    if (group_.phase == group_phase::empty) return topics;
    if (group_.phase != group_phase::stable || group_.protocol_type != "consumer") return {};
    for (const auto& entry : group_.members) {
      const bytes_view metadata = entry.second.metadata_for(group_.protocol);
      if (metadata.size() < sizeof(std::int16_t)) return {};
      const auto subscription = decode<consumer_protocol_subscription_view>(
          metadata.substr(sizeof(std::int16_t)), api_version{0});
      if (!subscription) return {};
      for (const bytes_view topic : subscription->topics) topics.insert(topic);
    }
    return topics;
  }

  /// Age counts from when the last member left or, if there never was one, from the commit.
  [[nodiscard]] bool is_old(const offset_commit_value& offset) const {
    const std::int64_t now = context_.timestamp();
    if (offset.expire_timestamp != -1) return offset.expire_timestamp <= now;
    const bool was_left = group_.phase == group_phase::empty && !group_.protocol_type.empty() &&
                          group_.phase_timestamp != -1;
    const std::chrono::milliseconds retention = context_.settings.offsets_retention_minutes;
    return (was_left ? group_.phase_timestamp : offset.commit_timestamp) <= now - retention.count();
  }

  /// In as many batches as it takes.
  void write_tombstones(const unstored_removal& whole, bool ends_group) {
    const unstored_removal blank{.deletion = whole.deletion, .result_index = whole.result_index};
    unstored_removal part = blank;
    group_batch batch = context_.batch_for(group_);
    const auto flush = [&] {
      if (batch.empty()) return;
      if (whole.deletion) ++whole.deletion->unstored_writes;
      context_.write(group_, std::exchange(batch, context_.batch_for(group_)),
                     std::exchange(part, blank));
    };
    for (const topic_partition& partition : whole.partitions) {
      if (!batch.add_offset(partition, nullptr)) {
        flush();
        batch.add_offset(partition, nullptr);
      }
      part.partitions.push_back(partition);
    }
    // Kafka makes a group of any offset that it loads, so that one needs a tombstone too.
    if (ends_group && (group_.needs_tombstone() || !whole.partitions.empty())) {
      if (!batch.add_group_tombstone()) {
        flush();
        // A name that is too long for a key has no record either.
        if (!batch.add_group_tombstone()) end_group();
      }
      part.last_generation = group_.generation;
    }
    flush();
  }

  void apply(const unstored_removal& removal, std::uint64_t write_id) {
    for (const topic_partition& name : removal.partitions) group_.drop_offset(name, write_id);
    // A commit from before the tombstones may be reported after them.
    for (const std::uint64_t earlier : group_.unstored_writes) {
      if (earlier > write_id) break;
      unstored_commit* commit = commit_of(earlier);
      if (commit == nullptr) continue;
      for (const topic_partition& name : removal.partitions) commit->offsets.erase(name);
    }
    const bool is_unchanged = removal.last_generation == group_.generation;
    if (is_unchanged && group_.phase == group_phase::empty) end_group();
  }

  void end_group() {
    group_.generation = 0;
    group_.was_loaded = false;
    group_.protocol_type.clear();
    group_.phase_timestamp = -1;
  }

  coordinator_context& context_;
  coordinated_group& group_;
};

}  // namespace KWIRE_NAMESPACE::detail
