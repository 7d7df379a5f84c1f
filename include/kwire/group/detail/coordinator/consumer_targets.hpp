// From the subscriptions of a `consumer` group to its epoch and its target assignment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/group/detail/coordinator/context.hpp>
#include <kwire/group/range_assignor.hpp>
#include <kwire/group/sticky_assignor.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Lives for one event.
class consumer_target_rules {
 public:
  consumer_target_rules(const coordinator_context& context, consumer_group& group) noexcept
      : context_(context), group_(group) {}

  /// Adds a member to the group's sums. `matches` are those of its pattern, if they are at hand.
  void count(const std::string& member_id, const member_metadata& metadata,
             std::optional<std::vector<std::string>> matches = {}) {
    group_.lead_of_range += vote_of(metadata);
    if (metadata.instance_id) group_.instances[*metadata.instance_id] = member_id;
    use(metadata.subscribed_topic_names);
    if (pattern_of(metadata).empty()) return;
    const auto [entry, is_new] = group_.patterns.try_emplace(*metadata.subscribed_topic_regex);
    if (is_new) {
      if (!matches) matches = match(entry->first);
      if (matches) entry->second.topics = std::move(*matches);
      group_.unwritten.patterns.insert(entry->first);
    }
    if (entry->second.uses++ == 0) use(entry->second.topics);
  }

  /// Takes the member out of them, but for its instance id.
  void discount(const member_metadata& metadata) {
    group_.lead_of_range -= vote_of(metadata);
    stop_using(metadata.subscribed_topic_names);
    const auto found = group_.patterns.find(pattern_of(metadata));
    if (found == group_.patterns.end() || --found->second.uses > 0) return;
    stop_using(found->second.topics);
    group_.unwritten.patterns.insert(found->first);
    group_.patterns.erase(found);
  }

  /// Nothing if the pattern is not valid, or the broker has no way to tell.
  [[nodiscard]] std::optional<std::vector<std::string>> match(std::string_view pattern) const {
    if (!context_.settings.match_topics) return std::nullopt;
    auto names = context_.settings.match_topics(pattern);
    if (names) sort_topic_names(*names);
    return names;
  }

  /// Looks at the topics again, if the broker has said that some changed. True if that calls for
  /// another epoch.
  bool refresh() {
    if (std::exchange(group_.topics_version, context_.topics_version) == context_.topics_version) {
      return false;
    }
    bool has_other_matches = false;
    for (auto& [text, pattern] : group_.patterns) {
      auto matches = match(text);
      if (!matches || *matches == pattern.topics) continue;
      use(*matches);
      stop_using(std::exchange(pattern.topics, std::move(*matches)));
      group_.unwritten.patterns.insert(text);
      has_other_matches = true;
    }
    for (auto& [name, topic] : group_.topics) look_up(name, topic);
    return has_other_matches || topics_hash() != group_.metadata_hash;
  }

  void begin_epoch() {
    group_.epoch = group_.epoch < 0 || group_.epoch == INT32_MAX ? 1 : group_.epoch + 1;
    group_.metadata_hash = topics_hash();
    group_.unwritten.group_epoch = true;
    if (group_.members.empty()) end_assigning(0);
  }

  /// At most once in an interval, so that many joins cost one run of the assignor.
  void assign_if_due() {
    if (group_.assignment_epoch == group_.epoch) return;
    const std::int64_t now = context_.timestamp();
    const std::int64_t last = group_.assignment_timestamp;
    const auto interval = context_.settings.group_consumer_assignment_interval_ms.count();
    if (last > 0 && last <= now && now - last < interval) return;
    assign();
    end_assigning(now);
  }

 private:
  static int vote_of(const member_metadata& metadata) noexcept {
    if (metadata.server_assignor == "range") return 1;
    return metadata.server_assignor == "uniform" ? -1 : 0;
  }

  /// A group's hash is the sum of these, so one topic can be added or taken away.
  static std::uint64_t hash_of(const subscribed_topic& topic) noexcept {
    if (topic.id.is_zero()) return 0;
    std::uint64_t hash = 0;
    for (const auto part : {topic.id.high, topic.id.low, std::int64_t{topic.partition_count}}) {
      hash = seeded_random(hash ^ static_cast<std::uint64_t>(part)).next();
    }
    return hash;
  }

  [[nodiscard]] std::int64_t topics_hash() const noexcept {
    return static_cast<std::int64_t>(group_.topics_hash);
  }

  void look_up(const std::string& name, subscribed_topic& topic) {
    const known_topic known = context_.find_topic(name, {}).value_or(known_topic());
    group_.topics_hash -= hash_of(topic);
    topic.id = known.id;
    topic.partition_count = known.partition_count;
    group_.topics_hash += hash_of(topic);
  }

  void use(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      subscribed_topic& topic = group_.topics[name];
      if (topic.uses++ == 0) look_up(name, topic);
    }
  }

  void stop_using(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      const auto found = group_.topics.find(name);
      if (--found->second.uses > 0) continue;
      group_.topics_hash -= hash_of(found->second);
      group_.topics.erase(found);
    }
  }

  void end_assigning(std::int64_t timestamp) noexcept {
    group_.assignment_epoch = group_.epoch;
    group_.assignment_timestamp = timestamp;
    group_.unwritten.assignment_epoch = true;
  }

  /// `uniform` asks for what the sticky assignor gives: the most even shares, and the fewest moves.
  void assign() {
    std::vector<assignor_topic> topics;
    std::map<uuid, std::string> names;
    for (const auto& [name, topic] : group_.topics) {
      if (topic.id.is_zero()) continue;
      topics.push_back({name, topic.partition_count});
      names[topic.id] = name;
    }
    std::vector<assignor_member> members;
    members.reserve(group_.members.size());
    for (const auto& [id, member] : group_.members) {
      members.push_back({id, member.metadata.instance_id, group_.topics_of(member)});
      for (const partition_by_id& partition : group_.target_of(id)) {
        const auto name = names.find(partition.topic_id);
        if (name == names.end()) continue;
        members.back().owned_partitions.push_back({name->second, partition.index});
      }
    }
    const auto assignor = group_.assignor() == "range" ? range_assignor() : sticky_assignor();
    const group_assignment shares = assignor.assign(members, topics);
    for (std::size_t who = 0; who < members.size(); ++who) {
      set_target(members[who].member_id, shares[who]);
    }
  }

  void set_target(const std::string& member_id, const std::vector<topic_partition>& share) {
    partitions_by_id target;
    for (const auto& [name, index] : share) target.insert({group_.topics[name].id, index});
    const auto [entry, is_new] = group_.targets.try_emplace(member_id);
    if (!is_new && entry->second == target) return;
    entry->second = std::move(target);
    group_.unwritten.targets.insert(member_id);
  }

  const coordinator_context& context_;
  consumer_group& group_;
};

}  // namespace KWIRE_NAMESPACE::detail
