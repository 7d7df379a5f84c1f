// The rules by which offsets and groups go: with age, with their topic, or on request.
#pragma once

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
    const bool is_quiet = group_.unstored_writes.empty() && has_stored_members();
    const bool is_settled =
        group_.phase == group_phase::empty || group_.phase == group_phase::stable;
    const auto subscribed = is_quiet && is_settled ? subscribed_topics() : std::nullopt;
    const offset_list offsets = last_written();
    topic_finder find_topic(context_);
    unstored_removal removal;
    for (const auto& [name, offset] : offsets) {
      const bool is_awaited =
          context_.settings.has_transactions && group_.pending_offsets.contains(name);
      const bool is_unused = subscribed && !subscribed->contains(name.topic) && !is_awaited;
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
    auto& results = std::get_if<delete_groups_response>(&deletion->response)->results;
    error_code code = group_.exists() ? error_code::none : error_code::group_id_not_found;
    if (!has_stored_members()) code = error_code::coordinator_load_in_progress;
    if (!group_.is_empty()) code = error_code::non_empty_group;
    results.push_back({.group_id = group_.id, .error_code = code});
    if (code != error_code::none) return;
    group_.end_promises();
    unstored_removal removal{.deletion = deletion, .result_index = results.size() - 1};
    for (const auto& entry : last_written()) removal.partitions.push_back(entry.first);
    write_tombstones(removal, true);
  }

  void delete_offsets(std::uint64_t token, const offset_delete_request_view& request) {
    if (const error_code code = check_offset_delete(); code != error_code::none) {
      return context_.respond(token, offset_delete_response{.error_code = code});
    }
    const auto subscribed = subscribed_topics();
    offset_list offsets = last_written();
    unstored_removal removal{.deletion = std::make_shared<awaited_deletion>()};
    removal.deletion->token = token;
    auto& response = removal.deletion->response.emplace<offset_delete_response>();
    for (const auto topic : request.topics) {
      const std::optional<known_topic> known = context_.find_topic(topic.name, {});
      const bool is_in_use = !subscribed || subscribed->contains(topic.name);
      auto& answers = response.topics.emplace_back();
      answers.name = topic.name;
      topic_partition name{answers.name};
      for (const auto partition : topic.partitions) {
        name.partition = partition.partition_index;
        error_code code = is_in_use ? error_code::group_subscribed_to_topic : error_code::none;
        if (!has_partition(known, name.partition)) code = error_code::unknown_topic_or_partition;
        answers.partitions.push_back({.partition_index = name.partition, .error_code = code});
        if (code == error_code::none && offsets.erase(name) > 0) removal.partitions.push_back(name);
      }
    }
    write_tombstones(removal, false);
    context_.answer_if_stored(*removal.deletion);
  }

  void finish_removal(const unstored_removal& removal, std::uint64_t write_id, error_code outcome) {
    if (outcome == error_code::none) apply(removal, write_id);
    if (!removal.deletion) return;
    if (auto* const groups = std::get_if<delete_groups_response>(&removal.deletion->response)) {
      auto& result = groups->results[removal.result_index];
      if (result.error_code == error_code::none) result.error_code = outcome;
    } else if (outcome != error_code::none) {
      removal.deletion->response = offset_delete_response{.error_code = outcome};
    }
    --removal.deletion->unstored_writes;
    context_.answer_if_stored(*removal.deletion);
  }

 private:
  using offset_list = std::map<topic_partition, const offset_commit_value*>;

  /// Kafka refuses a log in which a `consumer` group goes before its members.
  [[nodiscard]] bool has_stored_members() const noexcept {
    return !group_.consumers || group_.consumers->is_stored();
  }

  [[nodiscard]] error_code check_offset_delete() const noexcept {
    if (group_.id.empty()) return error_code::invalid_group_id;
    if (!group_.exists()) return error_code::group_id_not_found;
    const bool is_readable =
        group_.phase == group_phase::empty || group_.protocol_type == "consumer";
    return is_readable ? error_code::none : error_code::non_empty_group;
  }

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
    std::map<topic_partition, std::int64_t> orders;
    const auto offer = [&](const auto& name, const offset_commit_value& value, std::int64_t order) {
      std::int64_t& latest = orders.try_emplace(name, order).first->second;
      if (order < latest) return;
      latest = order;
      last[name] = &value;
    };
    for_each(group_.offsets,
             [&](const auto& name, const auto& kept) { offer(name, kept.value, kept.order); });
    for_each(group_.pending_offsets, [&](const auto& name, const auto& all) {
      for (const pending_offset& one : all) offer(name, one.offset.value, one.offset.order);
    });
    for (const std::uint64_t write_id : group_.unstored_writes) {
      const unstored_commit* commit = commit_of(write_id);
      if (commit == nullptr) continue;
      for_each(commit->offsets, [&](const auto& name, const auto& value) {
        offer(name, value, order_of(write_id));
      });
    }
    return last;
  }

  /// Nothing if that cannot be known. Every version of a subscription begins as version 0 does.
  [[nodiscard]] std::optional<std::set<std::string_view>> subscribed_topics() const {
    std::set<std::string_view> topics;
    if (group_.consumers) {
      for (const auto& entry : group_.consumers->topics) topics.insert(entry.first);
    }
    if (group_.phase == group_phase::empty) return topics;
    if (group_.protocol_type != "consumer") return {};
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
      context_.write(group_, std::exchange(batch, context_.batch_for(group_)).finish(),
                     std::exchange(part, blank));
    };
    for (const topic_partition& partition : whole.partitions) {
      if (!batch.add_offset(partition, nullptr)) {
        flush();
        batch.add_offset(partition, nullptr);
      }
      part.partitions.push_back(partition);
    }
    if (ends_group && group_.consumers) {
      for (const encoded_record& record : consumer_record_writer(group_.id).tombstones()) {
        if (batch.add_encoded(record)) continue;
        flush();
        batch.add_encoded(record);
      }
      part.last_epoch = group_.consumers->epoch;
    } else if (ends_group && (group_.needs_tombstone() || !whole.partitions.empty())) {
      // Kafka makes a group of any offset that it loads, so that one needs a tombstone too.
      if (!batch.add_group_tombstone()) {
        flush();
        // A name that is too long for a key has no record either.
        if (!batch.add_group_tombstone()) group_.end_classic_group();
      }
      part.last_generation = group_.generation;
    }
    flush();
  }

  void apply(const unstored_removal& removal, std::uint64_t write_id) {
    for (const topic_partition& name : removal.partitions)
      group_.drop_offset(name, order_of(write_id));
    // A commit from before the tombstones may be reported after them.
    for (const std::uint64_t earlier : group_.unstored_writes) {
      if (earlier > write_id) break;
      unstored_commit* commit = commit_of(earlier);
      if (commit == nullptr) continue;
      for (const topic_partition& name : removal.partitions) commit->offsets.erase(name);
    }
    for (const topic_partition& name : removal.partitions) {
      context_.unlist_if_unused(group_, name.topic);
    }
    const bool is_unchanged = removal.last_generation == group_.generation;
    if (is_unchanged && group_.phase == group_phase::empty) group_.end_classic_group();
    if (group_.consumers && removal.last_epoch == group_.consumers->epoch && group_.is_empty() &&
        has_stored_members()) {
      group_.consumers.reset();
    }
  }

  coordinator_context& context_;
  coordinated_group& group_;
};

}  // namespace KWIRE_NAMESPACE::detail
