// What the leader of a group with static members writes down beside its own assignment.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/cluster/detail/topic_lease.hpp>
#include <kwire/cluster/time.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/group/detail/member/bytes.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A static member comes back without a rebalance, even if its predecessor was about to ask for
/// one. The coordinator keeps this note, so whichever process leads the group can ask instead.
struct leader_note {
  /// Each topic that was shared out, with the number of its partitions in place of an index.
  partition_set partition_counts;
  /// A static member has to give up partitions, which nobody gets before another rebalance.
  bool needs_second_round = false;
};

inline constexpr std::string_view leader_note_label = "kwire-leader";

/// For the user data of an assignment, which no assignor of Kafka's reads.
inline std::string leader_note_bytes(const leader_note& note) {
  std::string bytes(leader_note_label);
  bytes += note.needs_second_round ? '\1' : '\0';
  return bytes + assignment_bytes({note.partition_counts.begin(), note.partition_counts.end()});
}

/// Nothing if the assignment has no user data, or another client's.
inline std::optional<leader_note> leader_note_in(std::string_view assignment) {
  const auto read = decode_versioned<consumer_protocol_assignment>(assignment);
  if (!read || !read->user_data) return std::nullopt;
  std::string_view bytes = *read->user_data;
  if (bytes.size() <= leader_note_label.size() || !bytes.starts_with(leader_note_label)) {
    return std::nullopt;
  }
  bytes.remove_prefix(leader_note_label.size());
  result<partition_set> counts = assignment_from(bytes.substr(1));
  if (!counts) return std::nullopt;
  return leader_note{*std::move(counts), bytes.front() != '\0'};
}

inline bool is_described(const topic_info& topic) noexcept {
  return topic.error_code != error_code::none || !topic.partitions.empty();
}

/// An error that will pass says nothing of the partitions.
inline bool has_known_partitions(const topic_info& topic) noexcept {
  const bool is_gone = topic.error_code == error_code::unknown_topic_or_partition;
  return is_described(topic) && (is_gone || !is_retriable(topic.error_code));
}

/// Follows the topics of a note, and tells when the group needs a rebalance.
class leader_note_watcher {
 public:
  /// By `second_round_at`, the members that give up partitions should have asked for that round.
  leader_note_watcher(metadata_cache& cache, const leader_note& note, time_point second_round_at)
      : cache_(&cache), second_round_at_(note.needs_second_round ? second_round_at : never) {
    for (const topic_partition& each : note.partition_counts) {
      topics_.emplace_back(topic_lease(cache, each.topic), each.partition);
    }
  }

  bool needs_rebalance(time_point now) {
    if (now >= second_round_at_) return true;
    if (std::exchange(revision_, cache_->revision()) == cache_->revision()) return false;
    return any_of(topics_, [](const auto& each) {
      const auto& [topic, count] = each;
      return has_known_partitions(*topic) && std::cmp_not_equal(topic->partitions.size(), count);
    });
  }

 private:
  const metadata_cache* cache_;
  time_point second_round_at_;
  std::vector<std::pair<topic_lease, std::int32_t>> topics_;
  std::uint64_t revision_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
