// What a coordinator tells an administrator about its groups.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include <kwire/core/detail/trimmed.hpp>
#include <kwire/group/detail/coordinator/context.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A filter of ListGroups, in which neither case nor surrounding space matters.
class group_filter {
 public:
  explicit group_filter(const array_view<bytes_view>& words) {
    for (const bytes_view text : words) words_.insert(plain_word(text));
  }

  [[nodiscard]] bool passes(std::string_view word) const {
    return words_.empty() || words_.contains(plain_word(word));
  }

 private:
  static std::string plain_word(std::string_view text) {
    std::string word(trimmed(text));
    for (char& letter : word) {
      if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return word;
  }

  std::set<std::string> words_;
};

inline list_groups_response list_groups(const coordinated_groups& groups,
                                        const list_groups_request_view& request) {
  list_groups_response response;
  const group_filter states(request.states_filter);
  const group_filter types(request.types_filter);
  for (const auto& [id, group] : groups) {
    const auto& consumers = group.consumers;
    const std::string_view state = consumers ? consumers->state_name() : phase_name(group.phase);
    const char* const type = consumers ? "consumer" : "classic";
    if (!group.exists() || !states.passes(state) || !types.passes(type)) continue;
    response.groups.push_back({.group_id = id,
                               .protocol_type = consumers ? type : group.protocol_type,
                               .group_state = std::string(state),
                               .group_type = type});
  }
  return response;
}

inline describe_groups_response_group describe_classic_group(const coordinated_group& named,
                                                             api_version version) {
  describe_groups_response_group answer{.group_id = named.id, .group_state = "Dead"};
  if (!named.exists() || named.consumers) {
    if (version >= api_version{6}) answer.error_code = error_code::group_id_not_found;
    return answer;
  }
  const bool is_stable = named.phase == group_phase::stable;
  answer.group_state = phase_name(named.phase);
  answer.protocol_type = named.protocol_type;
  if (is_stable) answer.protocol_data = *named.protocol;
  for (const auto& [member_id, member] : named.members) {
    answer.members.push_back({.member_id = member_id,
                              .group_instance_id = member.instance_id,
                              .client_id = member.client_id,
                              .client_host = member.client_host,
                              .member_assignment = member.assignment});
    if (is_stable) answer.members.back().member_metadata = member.metadata_for(named.protocol);
  }
  return answer;
}

/// Leaves out the topics that are gone.
inline consumer_group_describe_response_assignment describe_partitions(
    const coordinator_context& context, const partitions_by_id& partitions) {
  consumer_group_describe_response_assignment answer;
  for (const partition_by_id& one : partitions) list_partition(answer.topic_partitions, one);
  for (auto& topic : answer.topic_partitions) {
    if (topic.topic_id.is_zero()) continue;
    if (const auto known = context.find_topic({}, topic.topic_id)) topic.topic_name = known->name;
  }
  std::erase_if(answer.topic_partitions, [](const auto& one) { return one.topic_name.empty(); });
  return answer;
}

inline consumer_group_describe_response_group describe_consumer_group(
    const coordinator_context& context, const coordinated_group& named) {
  if (named.id.empty()) return {.error_code = error_code::invalid_group_id};
  if (!named.consumers) {
    return {
        .error_code = error_code::group_id_not_found,
        .error_message = named.exists() ? "the group is a classic one" : "there is no such group",
        .group_id = named.id};
  }
  const consumer_group& group = *named.consumers;
  consumer_group_describe_response_group answer{.group_id = named.id,
                                                .group_state = std::string(group.state_name()),
                                                .group_epoch = group.epoch,
                                                .assignment_epoch = group.assignment_epoch,
                                                .assignor_name = std::string(group.assignor())};
  for (const auto& [member_id, member] : group.members) {
    const member_metadata& metadata = member.metadata;
    answer.members.push_back(
        {.member_id = member_id,
         .instance_id = metadata.instance_id,
         .rack_id = metadata.rack_id,
         .member_epoch = member.current.epoch,
         .client_id = metadata.client_id,
         .client_host = metadata.client_host,
         .subscribed_topic_names = metadata.subscribed_topic_names,
         .subscribed_topic_regex = metadata.subscribed_topic_regex,
         .assignment = describe_partitions(context, member.current.held()),
         .target_assignment = describe_partitions(context, group.target_of(member_id)),
         .member_type = static_cast<std::int8_t>(metadata.classic_member_metadata ? 0 : 1)});
  }
  return answer;
}

}  // namespace KWIRE_NAMESPACE::detail
