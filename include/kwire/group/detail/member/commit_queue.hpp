// Commits that wait for the coordinator.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/detail/failures.hpp>
#include <kwire/cluster/detail/request_parts.hpp>
#include <kwire/cluster/partition_offset.hpp>
#include <kwire/cluster/time.hpp>
#include <kwire/group/detail/member/topic_ids.hpp>
#include <kwire/messages/offset_commit.hpp>

namespace KWIRE_NAMESPACE::detail {

using commit_callback = std::function<void(const result<void, client_error>&)>;
using partition_errors = std::map<topic_partition, error_code>;

/// Each request carries the latest offsets of all that wait, so a retry never undoes a later
/// commit. Commits are numbered from zero, and end in that order.
class commit_queue {
 public:
  /// The offsets are of the topics that have their names in `cache` now.
  void add(std::vector<partition_offset> offsets, const metadata_cache& cache, commit_callback done,
           time_point deadline) {
    topic_ids ids;
    for (const partition_offset& place : offsets) {
      ids.try_emplace(place.partition.topic, topic_id_of(cache, place.partition.topic));
    }
    waiting_.push_back({std::move(offsets), std::move(ids), std::move(done), deadline});
  }

  /// An offset in a deleted topic must not be stored for the new topic of that name.
  void drop_replaced_topics(const metadata_cache& cache) {
    for (commit& each : waiting_) {
      std::erase_if(each.offsets, [&](const partition_offset& place) {
        const std::string& topic = place.partition.topic;
        if (!is_topic_replaced(cache, topic, each.ids[topic])) return false;
        each.outcome = client_error(error_code::unknown_topic_id,
                                    "cannot commit " + to_string(place.partition) +
                                        ": the topic was deleted and created again",
                                    local_error::no_metadata);
        return true;
      });
    }
  }

  [[nodiscard]] bool empty() const { return waiting_.empty(); }
  [[nodiscard]] std::uint64_t added() const { return ended_ + waiting_.size(); }
  [[nodiscard]] std::uint64_t ended() const { return ended_; }
  [[nodiscard]] bool awaits_answer() const { return ended_ < sent_; }

  [[nodiscard]] time_point next_deadline() const {
    if (waiting_.empty()) return never;
    return waiting_.front().offsets.empty() ? at_once : waiting_.front().deadline;
  }

  std::vector<offset_commit_request_topic> send_all() {
    sent_ = added();
    std::map<topic_partition, const partition_offset*> latest;
    topic_ids ids;
    for (commit& each : waiting_) {
      for (const partition_offset& place : each.offsets) {
        latest[place.partition] = &place;
        ids[place.partition.topic] = each.ids[place.partition.topic];
      }
    }
    std::vector<offset_commit_request_topic> topics;
    for (const auto& [name, place] : latest) {
      topic_entry(topics, &offset_commit_request_topic::name, name.topic)
          .partitions.push_back({.partition_index = name.partition,
                                 .committed_offset = place->offset,
                                 .committed_leader_epoch = place->leader_epoch,
                                 .committed_metadata = place->metadata});
    }
    for (offset_commit_request_topic& topic : topics) topic.topic_id = ids[topic.name];
    return topics;
  }

  /// Ends the commits that were sent.
  void on_answer(const partition_errors& answers) {
    while (awaits_answer()) end_first(judge(waiting_.front(), answers));
  }

  /// Ends those that are too late, and those that have nothing to store.
  void expire(time_point now) {
    while (now >= next_deadline() && !waiting_.empty()) {
      if (waiting_.front().offsets.empty()) {
        end_first(result<void, client_error>(waiting_.front().outcome));
      } else {
        end_first(client_error(error_code::request_timed_out,
                               "OffsetCommit was not confirmed in time", local_error::timed_out));
      }
    }
  }

  void extend_deadlines(std::chrono::milliseconds pause) {
    for (commit& each : waiting_) each.deadline = later(each.deadline, pause);
  }

  void fail_all(const client_error& reason) {
    for (const std::uint64_t last = added(); ended_ < last;) end_first(reason);
  }

 private:
  struct commit {
    std::vector<partition_offset> offsets;
    topic_ids ids;
    commit_callback done;
    time_point deadline;
    result<void, client_error> outcome = {};  // If all that is left of `offsets` is stored.
  };

  static result<void, client_error> judge(const commit& sent, const partition_errors& answers) {
    for (const partition_offset& place : sent.offsets) {
      const auto found = answers.find(place.partition);
      if (found == answers.end()) {
        return client_error(error_code::unknown_server_error,
                            "the answer to OffsetCommit leaves out " + to_string(place.partition),
                            local_error::bad_response);
      }
      if (found->second == error_code::none) continue;
      return request_failed(api_key::offset_commit, found->second, to_string(place.partition));
    }
    return sent.outcome;
  }

  /// The callback may add another commit.
  void end_first(const result<void, client_error>& outcome) {
    const commit_callback done = std::move(waiting_.front().done);
    waiting_.pop_front();
    ++ended_;
    done(outcome);
  }

  std::deque<commit> waiting_;
  std::uint64_t ended_ = 0;
  std::uint64_t sent_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
