// Commits that wait for the coordinator.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/detail/request_parts.hpp>
#include <kwire/cluster/partition_offset.hpp>
#include <kwire/cluster/time.hpp>
#include <kwire/messages/offset_commit.hpp>

namespace kwire::inline v1::detail {

using commit_callback = std::function<void(const result<void, client_error>&)>;
using partition_errors = std::map<topic_partition, error_code>;

/// Each request carries the latest offsets of all that wait, so a retry never undoes a later
/// commit. Commits are numbered from zero, and end in that order.
class commit_queue {
 public:
  void add(std::vector<partition_offset> offsets, commit_callback done, time_point deadline) {
    waiting_.push_back({std::move(offsets), std::move(done), deadline});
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
    for (const commit& each : waiting_) {
      for (const partition_offset& place : each.offsets) latest[place.partition] = &place;
    }
    std::vector<offset_commit_request_topic> topics;
    for (const auto& [name, place] : latest) {
      topic_entry(topics, &offset_commit_request_topic::name, name.topic)
          .partitions.push_back({.partition_index = name.partition,
                                 .committed_offset = place->offset,
                                 .committed_leader_epoch = place->leader_epoch,
                                 .committed_metadata = place->metadata});
    }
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
        end_first({});
      } else {
        end_first(client_error(error_code::request_timed_out,
                               "the coordinator did not confirm a commit in time"));
      }
    }
  }

  void fail_all(const client_error& reason) {
    for (const std::uint64_t last = added(); ended_ < last;) end_first(reason);
  }

 private:
  struct commit {
    std::vector<partition_offset> offsets;
    commit_callback done;
    time_point deadline;
  };

  static result<void, client_error> judge(const commit& sent, const partition_errors& answers) {
    for (const partition_offset& place : sent.offsets) {
      const auto found = answers.find(place.partition);
      const auto code = found == answers.end() ? error_code::unknown_server_error : found->second;
      if (code == error_code::none) continue;
      return client_error(code,
                          "the coordinator refused a commit for " + to_string(place.partition));
    }
    return {};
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

}  // namespace kwire::inline v1::detail
