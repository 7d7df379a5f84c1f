// The rules by which a group's offsets are committed, fetched and forgotten.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <kwire/group/detail/coordinator_context.hpp>
#include <kwire/state/consumer_protocol_structs.hpp>

namespace kwire::inline v1::detail {

inline constexpr api_version offsets_by_topic_id{10};

/// Lives for one event.
class offset_rules {
 public:
  offset_rules(coordinator_context& context, coordinated_group& group) noexcept
      : context_(context), group_(group) {}

  void commit(const coordinator_caller& caller, const offset_commit_request_view& request) {
    error_code verdict = admit(request);
    unstored_commit commit{.token = caller.token};
    group_batch batch = context_.batch_for(group_);
    for (const auto topic : request.topics) {
      const std::optional<known_topic> known = find_topic(topic, caller.version);
      auto& answers = commit.response.topics.emplace_back();
      answers = {.name = std::string(topic.name), .topic_id = topic.topic_id};
      for (const auto partition : topic.partitions) {
        const error_code code = check(partition, known, caller.version, verdict);
        answers.partitions.push_back(
            {.partition_index = partition.partition_index, .error_code = code});
        if (code != error_code::none) continue;
        const auto& [name, value] =
            commit.offsets.emplace_back(topic_partition{known->name, partition.partition_index},
                                        value_of(request, partition, known->id));
        if (!batch.add_offset(name, &value)) verdict = error_code::invalid_commit_offset_size;
      }
    }
    if (verdict != error_code::none || batch.empty()) {
      return finish_commit(std::move(commit), 0, verdict);
    }
    context_.write(group_, std::move(batch), std::move(commit));
  }

  void finish_commit(unstored_commit commit, std::uint64_t write_id, error_code outcome) {
    if (outcome == error_code::none) {
      for (const auto& [name, value] : commit.offsets) group_.keep_offset(name, {value, write_id});
    }
    for (auto& topic : commit.response.topics) {
      for (auto& partition : topic.partitions) {
        if (partition.error_code == error_code::none) partition.error_code = outcome;
      }
    }
    context_.respond(commit.token, std::move(commit.response));
  }

  /// For either layout of OffsetFetch. An offset is given once, however often it is asked for.
  template <class Asked, class Topic>
  void fetch(const nullable<Asked>& topics, api_version version, std::vector<Topic>& answers) {
    if (!topics) return fetch_all(version, answers);
    std::set<const stored_offset*> given;
    for (const auto topic : *topics) {
      Topic& answer = answers.emplace_back();
      answer.name = topic.name;
      std::optional<known_topic> known = known_topic{.name = answer.name};
      if constexpr (requires { topic.topic_id; }) {
        answer.topic_id = topic.topic_id;
        if (version >= offsets_by_topic_id) known = find_topic(topic, version);
      }
      for (const std::int32_t index : topic.partition_indexes) {
        const stored_offset* offset = known ? find_offset(*known, index) : nullptr;
        if (offset != nullptr && !given.insert(offset).second) continue;
        add_answer(answer, index, offset);
        if (!known) answer.partitions.back().error_code = error_code::unknown_topic_id;
      }
    }
  }

  /// Offsets last while the group has a use for them, and then for the retention time.
  void expire() {
    const bool is_idle = group_.phase == group_phase::empty;
    const auto subscribed = is_idle ? std::set<std::string_view>() : subscribed_topics();
    if (!subscribed || group_.unstored_writes > 0) return;
    const std::int64_t now = context_.timestamp();
    const std::chrono::milliseconds retention = context_.settings.offsets_retention_minutes;
    std::vector<topic_partition> expired;
    for (const auto& [name, offset] : group_.offsets) {
      const bool counts_from_idle = is_idle && group_.phase_timestamp != -1;
      const std::int64_t since =
          counts_from_idle ? group_.phase_timestamp : offset.value.commit_timestamp;
      const std::int64_t end = offset.value.expire_timestamp;
      const bool is_due = end == -1 ? since <= now - retention.count() : end <= now;
      if (is_due && !subscribed->contains(name.topic)) expired.push_back(name);
    }
    forget(expired);
  }

  error_code delete_group() {
    if (group_.phase != group_phase::empty) return error_code::non_empty_group;
    if (group_.unstored_writes > 0) return error_code::coordinator_not_available;
    group_.promised_ids.clear();
    std::vector<topic_partition> all;
    all.reserve(group_.offsets.size());
    for (const auto& entry : group_.offsets) all.push_back(entry.first);
    forget(all);
    return error_code::none;
  }

 private:
  /// A commit counts as a heartbeat. Anybody may commit for a group that has no members.
  error_code admit(const offset_commit_request_view& request) {
    const std::int32_t generation = request.generation_id_or_member_epoch;
    if (group_.phase == group_phase::empty && generation < 0) return error_code::none;
    if (!group_.exists()) return error_code::illegal_generation;
    const error_code code =
        group_.check_generation(request.member_id, request.group_instance_id, generation);
    if (code != error_code::none) return code;
    if (group_.phase == group_phase::completing_rebalance) return error_code::rebalance_in_progress;
    coordinated_member& member = group_.members.find(request.member_id)->second;
    member.session_end = later(context_.now, member.terms.session_timeout);
    return error_code::none;
  }

  template <class Topic>
  [[nodiscard]] std::optional<known_topic> find_topic(const Topic& topic,
                                                      api_version version) const {
    if (version < offsets_by_topic_id) return context_.find_topic(topic.name, {});
    if (topic.topic_id.is_zero()) return std::nullopt;
    return context_.find_topic({}, topic.topic_id);
  }

  [[nodiscard]] error_code check(const offset_commit_request_partition_view& partition,
                                 const std::optional<known_topic>& topic, api_version version,
                                 error_code verdict) const {
    if (!topic && version >= offsets_by_topic_id) return error_code::unknown_topic_id;
    const std::int32_t index = partition.partition_index;
    if (!topic || index < 0 || index >= topic->partition_count) {
      return error_code::unknown_topic_or_partition;
    }
    if (verdict != error_code::none) return verdict;
    const std::size_t size = partition.committed_metadata.value_or({}).size();
    const bool fits = size <= context_.settings.offset_metadata_max_bytes;
    return fits ? error_code::none : error_code::offset_metadata_too_large;
  }

  [[nodiscard]] offset_commit_value value_of(const offset_commit_request_view& request,
                                             const offset_commit_request_partition_view& partition,
                                             uuid topic_id) const {
    const std::int64_t now = context_.timestamp();
    offset_commit_value value{
        .offset = partition.committed_offset,
        .leader_epoch = partition.committed_leader_epoch,
        .metadata = std::string(partition.committed_metadata.value_or({})),
        .commit_timestamp = partition.commit_timestamp == -1 ? now : partition.commit_timestamp,
        .topic_id = topic_id};
    if (const std::int64_t retention = request.retention_time_ms; retention != -1) {
      const bool overflows = retention > 0 && now > INT64_MAX - retention;
      value.expire_timestamp = overflows ? INT64_MAX : now + (retention > 0 ? retention : 0);
    }
    return value;
  }

  /// An offset in an earlier topic of the same name does not count.
  [[nodiscard]] const stored_offset* find_offset(const known_topic& topic,
                                                 std::int32_t index) const {
    const auto found = group_.offsets.find({topic.name, index});
    if (found == group_.offsets.end()) return nullptr;
    const uuid id = found->second.value.topic_id;
    return id.is_zero() || topic.id.is_zero() || id == topic.id ? &found->second : nullptr;
  }

  template <class Topic>
  static void add_answer(Topic& topic, std::int32_t index, const stored_offset* offset) {
    auto& answer = topic.partitions.emplace_back();
    answer.partition_index = index;
    answer.committed_offset = -1;
    if (offset == nullptr) return;
    answer.committed_offset = offset->value.offset;
    answer.committed_leader_epoch = offset->value.leader_epoch;
    answer.metadata = offset->value.metadata;
  }

  template <class Topic>
  void fetch_all(api_version version, std::vector<Topic>& answers) const {
    for (const auto& [name, offset] : group_.offsets) {
      Topic answer{.name = name.topic};
      if constexpr (requires { answer.topic_id; }) {
        if (version >= offsets_by_topic_id) {
          const std::optional<known_topic> known = context_.find_topic(name.topic, {});
          if (!known || known->id.is_zero() || !find_offset(*known, name.partition)) continue;
          answer.topic_id = known->id;
        }
      }
      if (answers.empty() || answers.back().name != name.topic) answers.push_back(answer);
      add_answer(answers.back(), name.partition, &offset);
    }
  }

  /// Nothing if that cannot be known.
  [[nodiscard]] std::optional<std::set<std::string_view>> subscribed_topics() const {
    if (group_.phase != group_phase::stable || group_.protocol_type != "consumer") return {};
    std::set<std::string_view> topics;
    for (const auto& entry : group_.members) {
      const auto subscription = decode_versioned<consumer_protocol_subscription_view>(
          entry.second.metadata_for(group_.protocol));
      if (!subscription) return {};
      for (const bytes_view topic : subscription->topics) topics.insert(topic);
    }
    return topics;
  }

  /// The group goes too, if nothing else is left of it.
  void forget(const std::vector<topic_partition>& partitions) {
    group_batch batch = context_.batch_for(group_);
    const auto add_with = [&](const auto& add) {
      if (add() || batch.empty()) return;
      context_.write(group_, std::exchange(batch, context_.batch_for(group_)));
      add();
    };
    for (const topic_partition& partition : partitions) {
      add_with([&] { return batch.add_offset(partition, nullptr); });
      group_.offsets.erase(partition);
    }
    if (group_.is_unused() && group_.generation != 0) {
      add_with([&] { return batch.add_group_tombstone(); });
      group_.generation = 0;
      group_.protocol_type.clear();
      group_.phase_timestamp = -1;
    }
    if (!batch.empty()) context_.write(group_, std::move(batch));
  }

  coordinator_context& context_;
  coordinated_group& group_;
};

}  // namespace kwire::inline v1::detail
