// The rules by which a group's offsets are committed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <kwire/core/detail/unicode.hpp>
#include <kwire/group/detail/coordinator/context.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The length of UTF-8 text as a Java string, by which Kafka measures an offset's metadata.
constexpr std::size_t utf16_length(std::string_view text) noexcept {
  std::size_t length = 0;
  while (!text.empty()) {
    const utf8_character next = first_character(text);
    length += needs_surrogates(next.code) ? 2U : 1U;
    text.remove_prefix(next.size);
  }
  return length;
}

/// Lives for one event.
class offset_rules {
 public:
  offset_rules(coordinator_context& context, coordinated_group& group) noexcept
      : context_(context), group_(group) {}

  void commit(const coordinator_caller& caller, const offset_commit_request_view& request) {
    commit_as<offset_commit_response>({.token = caller.token}, request,
                                      admit(request, caller.version),
                                      caller.version >= offsets_by_topic_id);
  }

  void commit(const coordinator_caller& caller, const txn_offset_commit_request_view& request) {
    const batch_options producer{.producer_id = request.producer_id,
                                 .producer_epoch = request.producer_epoch,
                                 .base_sequence = 0,
                                 .is_transactional = true};
    commit_as<txn_offset_commit_response>({.token = caller.token, .producer = producer}, request,
                                          admit(request, caller.version),
                                          caller.version >= txn_offsets_by_topic_id);
  }

  void finish_commit(unstored_commit commit, std::uint64_t write_id, error_code outcome) {
    const std::int64_t order = order_of(write_id);
    for (const auto& [name, value] : commit.offsets) {
      if (outcome != error_code::none) {
        group_.drop_pending(name, [&](const auto& one) { return one.offset.order == order; });
        continue;
      }
      group_.is_tombstoned = false;
      if (commit.producer.is_transactional) {
        group_.drop_pending_before(name, commit.producer.producer_id, order);
      } else {
        group_.keep_offset(name, {value, order});
      }
    }
    if (outcome != error_code::none || commit.producer.is_transactional) {
      for (const auto& entry : commit.offsets) context_.unlist_if_unused(group_, entry.first.topic);
    }
    answer(commit, outcome);
  }

  void end_transaction(std::int64_t producer_id, const std::set<topic_partition>& partitions,
                       bool is_commit) {
    group_.end_transaction(producer_id, partitions, is_commit);
    for (const topic_partition& name : partitions) context_.unlist_if_unused(group_, name.topic);
  }

  /// A record without a topic id is taken to be about the topic that has its name at the start.
  void start_after_load() {
    list_in_topics(group_.offsets);
    list_in_topics(group_.pending_offsets);
    topic_finder find_topic(context_);
    for (auto& [name, offset] : group_.offsets) {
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

  /// Of a partition that is named twice, the last entry counts, and only that is written.
  template <class Response, class Request>
  void commit_as(unstored_commit commit, const Request& request, error_code verdict,
                 bool is_by_id) {
    auto& response = commit.response.emplace<Response>();
    bool is_stale = false;
    std::vector<accepted_offset> accepted;
    map_by_name<std::map<std::int32_t, std::size_t>> places;  // In `accepted`.
    for (const auto topic : request.topics) {
      const std::optional<known_topic> known = context_.find_asked_topic(topic, is_by_id);
      auto& [name, place_of] = *places.try_emplace(known ? known->name : "").first;
      auto& answers = response.topics.emplace_back();
      answers = {.name = std::string(topic.name), .topic_id = topic.topic_id};
      for (const auto partition : topic.partitions) {
        const std::int32_t index = partition.partition_index;
        const error_code code = check(partition, known, is_by_id, verdict);
        answers.partitions.push_back({.partition_index = index, .error_code = code});
        if (code != error_code::none) continue;
        is_stale = is_stale || !may_commit(request, {known->id, index});
        const auto [place, is_new] = place_of.try_emplace(index, accepted.size());
        if (is_new) accepted.push_back({name, index});
        accepted[place->second].value = value_of(request, partition, known->id);
      }
    }
    if (accepted.empty()) return answer(commit, verdict);
    if (is_stale) {
      // TxnOffsetCommit has the code from the version that has topic ids.
      const bool knows_the_code = is_by_id || !commit.producer.is_transactional;
      return answer(
          commit, knows_the_code ? error_code::stale_member_epoch : error_code::illegal_generation);
    }
    store(std::move(commit), std::move(accepted));
  }

  void answer(unstored_commit& commit, error_code outcome) {
    const auto send = [&](auto& response) {
      for (auto& topic : response.topics) {
        for (auto& partition : topic.partitions) {
          if (partition.error_code == error_code::none) partition.error_code = outcome;
        }
      }
      context_.respond(commit.token, std::move(response));
    };
    std::visit(send, commit.response);
  }

  void store(unstored_commit commit, std::vector<accepted_offset> accepted) {
    group_batch batch = context_.batch_for(group_, commit.producer);
    for (accepted_offset& offset : accepted) {
      topic_partition name{std::string(offset.topic), offset.index};
      if (!batch.add_offset(name, &offset.value)) {
        return answer(commit, error_code::invalid_commit_offset_size);
      }
      commit.offsets.emplace(std::move(name), std::move(offset.value));
    }
    list_in_topics(commit.offsets);
    if (commit.producer.is_transactional) hold_pending(commit, context_.writes.last_id() + 1);
    context_.write(group_, std::move(batch).finish(), std::move(commit));
  }

  template <class Offset>
  void list_in_topics(const std::map<topic_partition, Offset>& offsets) {
    const std::string* last_topic = nullptr;
    for (const auto& entry : offsets) {
      const std::string& topic = entry.first.topic;
      if (last_topic != nullptr && *last_topic == topic) continue;
      context_.groups_by_topic[topic].insert(group_.id);
      last_topic = &topic;
    }
  }

  /// Before the write is reported, since its transaction's marker may be reported first.
  void hold_pending(const unstored_commit& commit, std::uint64_t write_id) {
    const std::int64_t producer_id = commit.producer.producer_id;
    for (const auto& [name, value] : commit.offsets) {
      group_.pending_offsets[name].push_back({producer_id, {value, order_of(write_id)}});
      context_.transactions[producer_id][group_.id].insert(name);
    }
  }

  /// A commit counts as a heartbeat. Anybody may commit for a group that has no members.
  error_code admit(const offset_commit_request_view& request, api_version version) {
    const std::int32_t generation = request.generation_id_or_member_epoch;
    if (group_.is_empty() && generation < 0) return error_code::none;
    if (group_.consumers) {
      if (!group_.consumers->members.contains(request.member_id))
        return error_code::unknown_member_id;
      return version >= api_version{9} ? error_code::none : error_code::unsupported_version;
    }
    if (!group_.exists()) return unknown_group(version >= api_version{9});
    const error_code code =
        group_.check_generation(request.member_id, request.group_instance_id, generation);
    if (code != error_code::none) return code;
    if (group_.phase == group_phase::completing_rebalance) return error_code::rebalance_in_progress;
    coordinated_member& member = group_.members.find(request.member_id)->second;
    member.session_end = later(context_.now, member.terms.session_timeout);
    group_.recount(member);
    return error_code::none;
  }

  /// A producer need not say for which member it commits, and a rebalance does not stop it.
  [[nodiscard]] error_code admit(const txn_offset_commit_request_view& request,
                                 api_version version) const {
    if (!context_.settings.has_transactions) return error_code::unsupported_version;
    if (group_.id.empty()) return error_code::invalid_group_id;
    if (request.producer_id < 0) return error_code::invalid_producer_id_mapping;
    if (request.producer_epoch < 0) return error_code::invalid_producer_epoch;
    const std::int32_t generation = request.generation_id_or_member_epoch;
    const bool names_nobody = request.member_id.empty() && !request.group_instance_id;
    if (generation < 0 && (names_nobody || group_.is_empty())) {
      return error_code::none;
    }
    if (!group_.exists()) return unknown_group(version >= txn_offsets_by_topic_id);
    if (group_.consumers) {
      const bool is_member = group_.consumers->members.contains(request.member_id);
      return is_member ? error_code::none : error_code::unknown_member_id;
    }
    return group_.check_generation(request.member_id, request.group_instance_id, generation);
  }

  /// A member of a `consumer` group may use an earlier epoch, for a partition that it has held
  /// since.
  template <class Request>
  [[nodiscard]] bool may_commit(const Request& request, const partition_by_id& partition) const {
    if (!group_.consumers) return true;
    const auto found = group_.consumers->members.find(request.member_id);
    if (found == group_.consumers->members.end()) return true;
    const current_assignment& current = found->second.current;
    const std::int32_t epoch = request.generation_id_or_member_epoch;
    if (epoch >= current.epoch) return epoch == current.epoch;
    const std::optional<std::int32_t> since = current.held_since(partition);
    return since && *since <= epoch;
  }

  static constexpr error_code unknown_group(bool knows_the_code) noexcept {
    return knows_the_code ? error_code::group_id_not_found : error_code::illegal_generation;
  }

  template <class Partition>
  [[nodiscard]] error_code check(const Partition& partition,
                                 const std::optional<known_topic>& topic, bool is_by_id,
                                 error_code verdict) const {
    if (!topic && is_by_id) return error_code::unknown_topic_id;
    if (!has_partition(topic, partition.partition_index)) {
      return error_code::unknown_topic_or_partition;
    }
    if (verdict != error_code::none) return verdict;
    const std::size_t size = utf16_length(partition.committed_metadata.value_or({}));
    const bool fits = size <= context_.settings.offset_metadata_max_bytes;
    return fits ? error_code::none : error_code::offset_metadata_too_large;
  }

  template <class Request, class Partition>
  [[nodiscard]] offset_commit_value value_of(const Request& request, const Partition& partition,
                                             uuid topic_id) const {
    const std::int64_t now = context_.timestamp();
    offset_commit_value value{.offset = partition.committed_offset,
                              .leader_epoch = partition.committed_leader_epoch,
                              .metadata = std::string(partition.committed_metadata.value_or({})),
                              .commit_timestamp = now,
                              .topic_id = topic_id};
    if constexpr (std::is_same_v<Request, offset_commit_request_view>) {
      if (partition.commit_timestamp != -1) value.commit_timestamp = partition.commit_timestamp;
      if (const std::int64_t retention = request.retention_time_ms; retention != -1) {
        const bool overflows = retention > 0 && now > INT64_MAX - retention;
        value.expire_timestamp = overflows ? INT64_MAX : now + (retention > 0 ? retention : 0);
      }
    }
    return value;
  }

  coordinator_context& context_;
  coordinated_group& group_;
};

}  // namespace KWIRE_NAMESPACE::detail
