// What the groups of a coordinator share: settings, clocks, and the queues of what goes out.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <kwire/cluster/detail/seeded_random.hpp>
#include <kwire/cluster/detail/write_queue.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/core/limits.hpp>
#include <kwire/group/detail/coordinator/records.hpp>

namespace KWIRE_NAMESPACE::detail {

inline constexpr api_version offsets_by_topic_id{10};
inline constexpr api_version txn_offsets_by_topic_id{6};

/// A static member has come back, and takes over from its former self without a rebalance.
struct unstored_takeover {
  std::string old_id;
  std::string new_id;
  join_terms old_terms;
  bool can_skip_assignment;
};

struct unstored_commit {
  std::uint64_t token = 0;
  std::variant<offset_commit_response, txn_offset_commit_response> response = {};
  std::map<topic_partition, offset_commit_value> offsets = {};
  batch_options producer = {};  ///< Names one only in a transaction.
};

/// A DeleteGroups or an OffsetDelete, which is answered when the last of its tombstones has been
/// reported.
struct awaited_deletion {
  std::uint64_t token = 0;
  std::variant<delete_groups_response, offset_delete_response> response = {};
  std::size_t unstored_writes = 0;
};

/// One batch of tombstones.
struct unstored_removal {
  std::vector<topic_partition> partitions = {};
  std::optional<std::int32_t> last_generation = {};  ///< Set if the group's own is among them.
  std::optional<std::int32_t> last_epoch = {};       ///< Set if a `consumer` group's own is there.
  std::shared_ptr<awaited_deletion> deletion = {};
  std::size_t result_index = 0;  ///< In the response to a DeleteGroups.
};

/// The batch that a `consumer` group has under way.
struct unstored_consumers {};

/// What waits for a write to be stored.
struct unstored_write {
  using sequel = std::variant<std::monostate, unstored_takeover, unstored_commit, unstored_removal,
                              unstored_consumers>;
  std::string group_id;
  sequel then;
};

struct coordinator_context {
  explicit coordinator_context(coordinator_settings chosen)
      : settings(std::move(chosen)), random(settings.seed) {}

  coordinator_settings settings;
  seeded_random random;
  time_point now = {};
  wall_clock clock;

  std::deque<coordinator_response> responses;
  write_queue<coordinator_write, unstored_write> writes;
  offsets_in_transactions transactions;
  /// By topic: the groups that have an offset in it, which may be pending or not yet stored.
  map_by_name<std::set<std::string>> groups_by_topic;
  std::uint64_t topics_version = 1;  ///< Rises whenever the broker says that topics have changed.

  [[nodiscard]] std::int64_t timestamp() const noexcept { return clock.at(now); }

  template <class Response>
  void respond(std::uint64_t token, Response response) {
    responses.push_back({token, std::move(response)});
  }

  [[nodiscard]] group_batch batch_for(const coordinated_group& group,
                                      const batch_options& options = {}) const {
    return {group, timestamp(), (std::min)(settings.message_max_bytes, limits().max_frame_size),
            options};
  }

  void write(coordinated_group& group, byte_buffer batch, unstored_write::sequel then = {}) {
    group.unstored_writes.insert(writes.push({.group_id = group.id, .batch = std::move(batch)},
                                             {group.id, std::move(then)}));
  }

  /// Call it whenever a group may have lost its last offset in a topic.
  void unlist_if_unused(const coordinated_group& group, const std::string& topic) {
    const auto listed = groups_by_topic.find(topic);
    if (listed == groups_by_topic.end() || !listed->second.contains(group.id)) return;
    if (has_offset_in(group, topic)) return;
    listed->second.erase(group.id);
    if (listed->second.empty()) groups_by_topic.erase(listed);
  }

  [[nodiscard]] bool has_offset_in(const coordinated_group& group, const std::string& topic) {
    const topic_partition first{topic, INT32_MIN};
    const auto has_topic = [&first](const auto& by_partition) {
      const auto found = by_partition.lower_bound(first);
      return found != by_partition.end() && found->first.topic == first.topic;
    };
    if (has_topic(group.offsets) || has_topic(group.pending_offsets)) return true;
    return any_of(group.unstored_writes, [&](std::uint64_t write_id) {
      const auto* commit = std::get_if<unstored_commit>(&writes.waiter_of(write_id).then);
      return commit != nullptr && has_topic(commit->offsets);
    });
  }

  void answer_if_stored(awaited_deletion& deletion) {
    if (deletion.unstored_writes != 0) return;
    std::visit([&](auto& response) { respond(deletion.token, std::move(response)); },
               deletion.response);
  }

  /// The prefix, a dash, and what looks like a UUID.
  std::string new_member_id(std::string_view prefix) {
    constexpr std::string_view pattern = "-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    std::string id(prefix.substr(0, max_string_size - pattern.size()));
    for (const char symbol : pattern) {
      id += symbol == 'x' ? "0123456789abcdef"[random.below(16)] : symbol;
    }
    return id;
  }

  [[nodiscard]] std::optional<known_topic> find_topic(std::string_view name, uuid id) const {
    if (settings.find_topic) return settings.find_topic(name, id);
    if (!id.is_zero()) return std::nullopt;
    return known_topic{.name = std::string(name), .partition_count = INT32_MAX};
  }

  /// For a topic of a request that commits or fetches offsets.
  template <class Topic>
  [[nodiscard]] std::optional<known_topic> find_asked_topic(const Topic& topic,
                                                            bool is_by_id) const {
    if constexpr (requires { topic.topic_id; }) {
      if (is_by_id) {
        return topic.topic_id.is_zero() ? std::nullopt : find_topic({}, topic.topic_id);
      }
    }
    return find_topic(topic.name, {});
  }
};

/// Finds topics by name for a walk over sorted offsets, and asks once for each.
class topic_finder {
 public:
  explicit topic_finder(const coordinator_context& context) noexcept : context_(context) {}

  /// The answer lives until the next call.
  const std::optional<known_topic>& operator()(const std::string& name) {
    if (name_ != name) {
      name_ = name;
      topic_ = context_.find_topic(name, {});
    }
    return topic_;
  }

 private:
  const coordinator_context& context_;
  std::optional<std::string> name_;
  std::optional<known_topic> topic_;
};

}  // namespace KWIRE_NAMESPACE::detail
