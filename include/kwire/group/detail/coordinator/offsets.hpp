// The rules by which a group's offsets are committed.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/group/detail/coordinator/context.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The length of UTF-8 text as a Java string, by which Kafka measures an offset's metadata.
constexpr std::size_t utf16_length(std::string_view text) noexcept {
  std::size_t length = 0;
  int continuations_due = 0;
  for (const char letter : text) {
    const int leading_ones = std::countl_one(static_cast<unsigned char>(letter));
    if (leading_ones == 1 && continuations_due > 0) {
      if (continuations_due-- == 3) ++length;  // Four bytes make a surrogate pair.
      continue;
    }
    continuations_due = leading_ones >= 2 && leading_ones <= 4 ? leading_ones - 1 : 0;
    ++length;
  }
  return length;
}

/// Lives for one event.
class offset_rules {
 public:
  offset_rules(coordinator_context& context, coordinated_group& group) noexcept
      : context_(context), group_(group) {}

  /// Of a partition that is named twice, the last entry counts, and only that is written.
  void commit(const coordinator_caller& caller, const offset_commit_request_view& request) {
    const error_code verdict = admit(request, caller.version);
    unstored_commit commit{.token = caller.token};
    std::vector<accepted_offset> accepted;
    map_by_name<std::map<std::int32_t, std::size_t>> places;  // In `accepted`.
    for (const auto topic : request.topics) {
      const std::optional<known_topic> known = context_.find_asked_topic(topic, caller.version);
      auto& [name, place_of] = *places.try_emplace(known ? known->name : "").first;
      auto& answers = commit.response.topics.emplace_back();
      answers = {.name = std::string(topic.name), .topic_id = topic.topic_id};
      for (const auto partition : topic.partitions) {
        const std::int32_t index = partition.partition_index;
        const error_code code = check(partition, known, caller.version, verdict);
        answers.partitions.push_back({.partition_index = index, .error_code = code});
        if (code != error_code::none) continue;
        const auto [place, is_new] = place_of.try_emplace(index, accepted.size());
        if (is_new) accepted.push_back({name, index});
        accepted[place->second].value = value_of(request, partition, known->id);
      }
    }
    if (accepted.empty()) return finish_commit(std::move(commit), 0, verdict);
    store(std::move(commit), std::move(accepted));
  }

  void finish_commit(unstored_commit commit, std::uint64_t write_id, error_code outcome) {
    if (outcome == error_code::none) {
      for (const auto& [name, value] : commit.offsets) {
        group_.keep_offset(name, {value, write_id});
        group_.pending_offsets.erase(name);
        group_.is_tombstoned = false;
      }
    }
    for (auto& topic : commit.response.topics) {
      for (auto& partition : topic.partitions) {
        if (partition.error_code == error_code::none) partition.error_code = outcome;
      }
    }
    context_.respond(commit.token, std::move(commit.response));
  }

  /// A record without a topic id is taken to be about the topic that has its name at the start.
  void start_after_load() {
    topic_finder find_topic(context_);
    for (auto& [name, offset] : group_.offsets) {
      drop_overtaken_transactions(name, offset.order);
      offset.order = 0;
      if (!offset.value.topic_id.is_zero()) continue;
      if (const auto& topic = find_topic(name.topic)) offset.value.topic_id = topic->id;
    }
  }

 private:
  struct accepted_offset {
    std::string_view topic;
    std::int32_t index;
    offset_commit_value value = {};
  };

  void store(unstored_commit commit, std::vector<accepted_offset> accepted) {
    group_batch batch = context_.batch_for(group_);
    for (accepted_offset& offset : accepted) {
      topic_partition name{std::string(offset.topic), offset.index};
      if (!batch.add_offset(name, &offset.value)) {
        return finish_commit(std::move(commit), 0, error_code::invalid_commit_offset_size);
      }
      commit.offsets.emplace(std::move(name), std::move(offset.value));
    }
    context_.write(group_, std::move(batch), std::move(commit));
  }

  void drop_overtaken_transactions(const topic_partition& name, std::uint64_t order) {
    const auto pending = group_.pending_offsets.find(name);
    if (pending == group_.pending_offsets.end()) return;
    std::erase_if(pending->second, [&](const auto& entry) { return entry.second.order < order; });
    if (pending->second.empty()) group_.pending_offsets.erase(pending);
  }

  /// A commit counts as a heartbeat. Anybody may commit for a group that has no members.
  error_code admit(const offset_commit_request_view& request, api_version version) {
    const std::int32_t generation = request.generation_id_or_member_epoch;
    if (group_.phase == group_phase::empty && generation < 0) return error_code::none;
    if (!group_.exists()) {
      const bool knows_the_code = version >= api_version{9};
      return knows_the_code ? error_code::group_id_not_found : error_code::illegal_generation;
    }
    const error_code code =
        group_.check_generation(request.member_id, request.group_instance_id, generation);
    if (code != error_code::none) return code;
    if (group_.phase == group_phase::completing_rebalance) return error_code::rebalance_in_progress;
    coordinated_member& member = group_.members.find(request.member_id)->second;
    member.session_end = later(context_.now, member.terms.session_timeout);
    return error_code::none;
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
    const std::size_t size = utf16_length(partition.committed_metadata.value_or({}));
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

  coordinator_context& context_;
  coordinated_group& group_;
};

}  // namespace KWIRE_NAMESPACE::detail
