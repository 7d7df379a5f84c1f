// The rules by which a group's offsets are fetched.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <kwire/group/detail/coordinator/context.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Lives for one OffsetFetch, and serves one group. It gives an offset once, however often that is
/// asked for, and none that was committed in a topic that has since been deleted.
class offset_fetcher {
 public:
  /// `group` is null if there is none.
  offset_fetcher(const coordinator_context& context, const coordinated_group* group,
                 api_version version, bool requires_stable) noexcept
      : context_(context),
        group_(group),
        version_(version),
        requires_stable_(requires_stable && context.settings.has_transactions) {}

  /// A member of a `consumer` group has to know its epoch. Anybody else need name no member.
  [[nodiscard]] error_code admit(nullable<bytes_view> member_id, std::int32_t epoch) const {
    if (group_ == nullptr || !group_->consumers || (!member_id && epoch < 0))
      return error_code::none;
    const auto found = group_->consumers->members.find(member_id.value_or({}));
    if (found == group_->consumers->members.end()) return error_code::unknown_member_id;
    return found->second.current.epoch == epoch ? error_code::none : error_code::stale_member_epoch;
  }

  /// For either layout of OffsetFetch.
  template <class Asked, class Topic>
  void fetch(const nullable<Asked>& topics, std::vector<Topic>& answers) {
    if (!topics) return fetch_all(answers);
    for (const auto topic : *topics) {
      Topic& answer = answers.emplace_back();
      answer.name = topic.name;
      if constexpr (requires { topic.topic_id; }) answer.topic_id = topic.topic_id;
      const std::optional<known_topic> known = context_.find_asked_topic(topic, is_by_id());
      topic_partition name{known && is_by_id() ? known->name : answer.name};
      for (const std::int32_t index : topic.partition_indexes) {
        name.partition = index;
        const offset_commit_value* offset = find_offset(name, known);
        if (offset != nullptr && !given_.insert(offset).second) continue;
        add_answer(answer, name, offset);
        if (!known && is_by_id())
          answer.partitions.back().error_code = error_code::unknown_topic_id;
      }
    }
  }

 private:
  [[nodiscard]] bool is_by_id() const noexcept { return version_ >= offsets_by_topic_id; }

  [[nodiscard]] const offset_commit_value* find_offset(
      const topic_partition& name, const std::optional<known_topic>& topic) const {
    if (group_ == nullptr) return nullptr;
    const auto found = group_->offsets.find(name);
    if (found == group_->offsets.end()) return nullptr;
    return is_offset_in(topic, found->second.value) ? &found->second.value : nullptr;
  }

  template <class Topic>
  void fetch_all(std::vector<Topic>& answers) {
    if (group_ == nullptr || std::exchange(has_given_all_, true)) return;
    topic_finder find_topic(context_);
    const std::string* last_topic = nullptr;
    for (const auto& [name, offset] : group_->offsets) {
      const std::optional<known_topic>& known = find_topic(name.topic);
      if (!is_offset_in(known, offset.value) || (is_by_id() && known->id.is_zero())) continue;
      if (!given_.insert(&offset.value).second) continue;
      if (last_topic == nullptr || *last_topic != name.topic) {
        last_topic = &name.topic;
        Topic& answer = answers.emplace_back();
        answer.name = name.topic;
        if constexpr (requires { answer.topic_id; }) {
          if (is_by_id()) answer.topic_id = known->id;
        }
      }
      add_answer(answers.back(), name, &offset.value);
    }
  }

  template <class Topic>
  void add_answer(Topic& topic, const topic_partition& name,
                  const offset_commit_value* offset) const {
    auto& answer = topic.partitions.emplace_back();
    answer.partition_index = name.partition;
    answer.committed_offset = -1;
    if (requires_stable_ && group_ != nullptr && group_->pending_offsets.contains(name)) {
      answer.error_code = error_code::unstable_offset_commit;
      return;
    }
    if (offset == nullptr) return;
    answer.committed_offset = offset->offset;
    answer.committed_leader_epoch = offset->leader_epoch;
    answer.metadata = offset->metadata;
  }

  const coordinator_context& context_;
  const coordinated_group* group_;
  api_version version_;
  bool requires_stable_;
  std::set<const offset_commit_value*> given_;
  bool has_given_all_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
