// The client's side of an incremental fetch session with one broker.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/cluster/detail/request_parts.hpp>
#include <kwire/consumer/detail/partition_state.hpp>
#include <kwire/consumer/settings.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/messages/fetch.hpp>

namespace KWIRE_NAMESPACE::detail {

class fetch_session {
 public:
  /// Comes before `fill`. Returns whether the request has to be a full one, with every partition.
  bool prepare(api_version version, std::span<partition_state* const> wanted) {
    const bool uses_ids = version.value >= first_version_with_ids;
    if (version.value < first_version_with_sessions) id_ = 0;
    if (id_ == 0 || uses_ids != uses_ids_ || has_new_topic_id(wanted)) restart();
    uses_ids_ = uses_ids;
    return epoch_ == 0;
  }

  /// Names those of `wanted` that the broker does not know to be so, and the released partitions
  /// that it should forget. All others stay in the session as they are.
  void fill(fetch_request& request, std::span<partition_state* const> wanted,
            std::int32_t partition_max_bytes) {
    if (epoch_ == 0) {
      released_.clear();
      known_.clear();
      names_.clear();
    }
    request.session_id = id_;
    request.session_epoch = epoch_;

    ++round_;
    for (const partition_state* state : wanted) {
      entry now{state->topic->id, state->offset, state->leader_epoch(), round_};
      const auto [place, is_new] = known_.try_emplace(state->name, now);
      now.end_offset = place->second.end_offset;
      now.is_confirmed = place->second.is_confirmed;
      const entry before = std::exchange(place->second, now);
      if (!is_new && before.offset == now.offset && before.epoch == now.epoch) continue;
      if (is_new && uses_ids_) names_.try_emplace(now.topic_id, state->name.topic);
      auto& topic = topic_entry(request.topics, &fetch_request_topic::topic, state->name.topic);
      topic.topic_id = now.topic_id;
      topic.partitions.push_back({.partition = state->name.partition,
                                  .current_leader_epoch = now.epoch,
                                  .fetch_offset = now.offset,
                                  .partition_max_bytes = partition_max_bytes});
    }
    forget_released(request);
  }

  /// The partition leaves the session, unless the next request wants it again.
  void release(const topic_partition& name) {
    const auto found = known_.find(name);
    if (found != known_.end()) released_.push_back(found);
  }

  /// Whether the broker remembers the partitions, so that a request need not name them.
  [[nodiscard]] bool is_open() const { return id_ != 0 && epoch_ != 0; }
  [[nodiscard]] bool uses_ids() const { return uses_ids_; }

  /// For a response without an error of its own.
  template <class Form>
  void advance(const basic_fetch_response<Form>& response, isolation_level level) {
    id_ = epoch_ != 0 && response.session_id != id_ ? 0 : response.session_id;
    epoch_ = epoch_ == INT32_MAX ? 1 : epoch_ + 1;
    for (const auto& topic : response.responses) {
      lookup_.topic = topic_name(topic.topic, topic.topic_id);
      for (const auto& answer : topic.partitions) {
        lookup_.partition = answer.partition_index;
        const auto found = known_.find(lookup_);
        if (found == known_.end()) continue;
        if (std::exchange(found->second.answered_in, round_) == round_) continue;
        found->second.is_confirmed = answer.error_code == error_code::none;
        if (!found->second.is_confirmed) continue;
        found->second.end_offset = level == isolation_level::read_committed
                                       ? answer.last_stable_offset
                                       : answer.high_watermark;
      }
    }
  }

  /// Gives `state` the end that the broker named last. It names an end only once, even if the
  /// partition has been moved or assigned anew since.
  void tell_end_offset(partition_state& state) const {
    const auto found = known_.find(state.name);
    if (found != known_.end() && found->second.end_offset >= 0) {
      state.end_offset = found->second.end_offset;
    }
  }

  /// Whether the broker has said that it serves the partition. Only then does an answer that leaves
  /// it out mean that nothing is new.
  [[nodiscard]] bool is_confirmed(const topic_partition& name) const {
    const auto found = known_.find(name);
    return found != known_.end() && found->second.is_confirmed;
  }

  /// The next request closes the session, if the broker still has it, and opens another.
  void restart() { epoch_ = 0; }
  void abandon() { id_ = 0; }

  /// Empty for a topic that was not asked for.
  [[nodiscard]] std::string_view topic_name(std::string_view name, uuid id) const {
    if (!uses_ids_) return name;
    const auto found = names_.find(id);
    return found == names_.end() ? std::string_view() : found->second;
  }

  static constexpr std::int16_t first_version_with_sessions = 7;
  static constexpr std::int16_t first_version_with_ids = 13;

 private:
  struct entry {
    uuid topic_id;
    std::int64_t offset;
    std::int32_t epoch;
    std::uint64_t round;
    std::int64_t end_offset = -1;
    bool is_confirmed = false;
    std::uint64_t answered_in = 0;  // A repeat in that round is passed over.
  };
  using entries = std::map<topic_partition, entry>;

  [[nodiscard]] bool has_new_topic_id(std::span<partition_state* const> wanted) const {
    return any_of(wanted, [&](const partition_state* state) {
      const auto found = known_.find(state->name);
      return found != known_.end() && found->second.topic_id != state->topic->id;
    });
  }

  void forget_released(fetch_request& request) {
    std::erase_if(released_, [&](entries::iterator each) { return each->second.round == round_; });
    sort_by(released_, [](entries::iterator each) -> auto& { return each->first; });
    for (const entries::iterator each : released_) {
      auto& topic = topic_entry(request.forgotten_topics_data,
                                &fetch_request_forgotten_topic::topic, each->first.topic);
      topic.topic_id = each->second.topic_id;
      topic.partitions.push_back(each->first.partition);
      known_.erase(each);
    }
    released_.clear();
  }

  entries known_;
  std::vector<entries::iterator> released_;  // Since the last request, each at most once.
  std::map<uuid, std::string> names_;
  topic_partition lookup_;
  std::int32_t id_ = 0;
  std::int32_t epoch_ = 0;
  std::uint64_t round_ = 0;
  bool uses_ids_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
