// A sender's partition queues, filed by leader and by deadline, so that a turn looks only at those
// that have something to do.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/producer/detail/partition_queue.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Call `refile` after every change to a queue.
class queue_table {
 public:
  queue_table(sending_context& context, metadata_cache& cache) noexcept
      : context_(&context), cache_(&cache) {}

  partition_queue& find_or_add(const topic_partition& name) {
    const auto [place, is_new] = queues_.try_emplace(name, *context_, *cache_, name);
    if (is_new) place->second.filing.serial = ++queues_made_;
    return place->second;
  }

  [[nodiscard]] const partition_queue* find(const topic_partition& name) const {
    const auto found = queues_.find(name);
    return found == queues_.end() ? nullptr : &found->second;
  }

  void refile(partition_queue& queue) {
    const bool is_busy = queue.size() > 0;
    file_by_leader(queue, is_busy ? std::optional(queue.leader()) : std::nullopt);
    move_in(expiries_, queue, queue.filing.expires_at, queue.expires_at());
    const bool backs_off = is_busy && queue.retry_at() != at_once;
    move_in(retries_, queue, queue.filing.retry_at, backs_off ? queue.retry_at() : never);
    if (is_busy && queue.has_waiting_batch()) leaders_[queue.leader()].sendable.insert(&queue);
  }

  /// Whether any batch has no result yet, of the partitions that this broker leads.
  [[nodiscard]] bool is_busy(std::int32_t leader) const {
    if (revision_ == cache_->revision()) return !busy_with(leader).empty();
    // The files are out of date until the next call that may change them.
    return any_of(leaders_, [&](const auto& each) {
      return any_of(each.second.busy,
                    [&](const partition_queue* one) { return one->leader() == leader; });
    });
  }

  /// Calls `change` with each queue of this leader's that has batches.
  template <class Change>
  void change_busy(std::int32_t leader, const Change& change) {
    follow_metadata();
    const queue_set& busy = busy_with(leader);
    for (partition_queue* queue : std::vector(busy.begin(), busy.end())) {
      change(*queue);
      refile(*queue);
    }
  }

  void fail_all(const client_error& reason) {
    for (partition_queue* queue : all_busy()) {
      queue->fail_all(reason);
      refile(*queue);
    }
  }

  /// Replaces `ready` with the queues that have a batch for this broker now, in order of name.
  void collect_ready(std::int32_t leader, time_point now, std::vector<partition_queue*>& ready) {
    ready.clear();
    follow_metadata();
    end_backoffs(now);
    const auto found = leaders_.find(leader);
    if (found == leaders_.end()) return;
    // One that cannot send comes back with its next outcome, its retry or new metadata.
    std::erase_if(found->second.sendable,
                  [&](const partition_queue* queue) { return queue->peek(now) == nullptr; });
    ready.assign(found->second.sendable.begin(), found->second.sendable.end());
  }

  /// Acts on the time and on what the cache has learnt.
  void review(time_point now) {
    follow_metadata();
    end_backoffs(now);
    while (!retries_.empty() && retries_.begin()->first.first <= now) {
      partition_queue& queue = *retries_.begin()->second;
      move_in(retries_, queue, queue.filing.retry_at, never);
    }
    while (!expiries_.empty() && expiries_.begin()->first.first <= now) {
      expire(*expiries_.begin()->second, now);
    }
    if (std::exchange(has_new_leaderless_, false)) change_busy(-1, fail_if_refused);
    if (!busy_with(-1).empty()) cache_->request_refresh();
  }

  /// A backoff that had ended by `reviewed_at` waits for a connection, and sets no deadline.
  [[nodiscard]] time_point next_deadline(time_point reviewed_at) const {
    const auto retry = retries_.upper_bound({reviewed_at, UINT64_MAX});
    return (std::min)(expiries_.empty() ? never : expiries_.begin()->first.first,
                      retry == retries_.end() ? never : retry->first.first);
  }

 private:
  struct by_name {
    bool operator()(const partition_queue* left, const partition_queue* right) const noexcept {
      if (&*left->topic() == &*right->topic()) return left->partition() < right->partition();
      return left->topic()->name < right->topic()->name;
    }
  };
  /// Numbers are the quicker to compare.
  struct by_number {
    bool operator()(const topic_partition& left, const topic_partition& right) const noexcept {
      if (left.partition != right.partition) return left.partition < right.partition;
      return left.topic < right.topic;
    }
  };
  using queue_set = std::set<partition_queue*, by_name>;
  using deadlines = std::map<std::pair<time_point, std::uint64_t>, partition_queue*>;

  struct leader_queues {
    queue_set busy;
    queue_set sendable;  // Those of `busy` that may be able to send.
  };

  [[nodiscard]] const queue_set& busy_with(std::int32_t leader) const {
    static const queue_set none;
    const auto found = leaders_.find(leader);
    return found == leaders_.end() ? none : found->second.busy;
  }

  [[nodiscard]] std::vector<partition_queue*> all_busy() const {
    std::vector<partition_queue*> all;
    for (const auto& [leader, led] : leaders_)
      all.insert(all.end(), led.busy.begin(), led.busy.end());
    return all;
  }

  void file_by_leader(partition_queue& queue, std::optional<std::int32_t> leader) {
    const std::optional<std::int32_t> before = std::exchange(queue.filing.leader, leader);
    if (before == leader) return;
    if (before) {
      const auto found = leaders_.find(*before);
      found->second.busy.erase(&queue);
      found->second.sendable.erase(&queue);
      if (found->second.busy.empty()) leaders_.erase(found);
    }
    if (leader) leaders_[*leader].busy.insert(&queue);
    if (leader == -1) has_new_leaderless_ = true;
  }

  /// `filed` is the time that the queue stands under in `table`, and `never` if it is not there.
  static void move_in(deadlines& table, partition_queue& queue, time_point& filed,
                      time_point wanted) {
    if (filed == wanted) return;
    auto node = table.extract({std::exchange(filed, wanted), queue.filing.serial});
    if (wanted == never) return;
    if (node.empty()) {
      table.emplace(std::pair(wanted, queue.filing.serial), &queue);
    } else {
      node.key().first = wanted;
      table.insert(std::move(node));
    }
  }

  void follow_metadata() {
    if (std::exchange(revision_, cache_->revision()) == revision_) return;
    for (partition_queue* queue : all_busy()) refile(*queue);
    has_new_leaderless_ = true;  // Their topics may have errors now.
  }

  void end_backoffs(time_point now) {
    for (const auto& [when, queue] : retries_) {
      if (when.first > now) break;
      leaders_[*queue->filing.leader].sendable.insert(queue);
    }
  }

  void expire(partition_queue& queue, time_point now) {
    if (!queue.is_idle()) {
      queue.expire(now);
      return refile(queue);
    }
    queue.retire();
    move_in(expiries_, queue, queue.filing.expires_at, never);
    queues_.erase({queue.topic()->name, queue.partition()});
  }

  static void fail_if_refused(partition_queue& queue) {
    const error_code code = queue.topic()->error_code;
    if (code != error_code::none && !topic_error_may_pass(code)) {
      queue.fail_all(queue.topic().failure());
    }
  }

  sending_context* context_;
  metadata_cache* cache_;
  std::map<topic_partition, partition_queue, by_number> queues_;
  std::map<std::int32_t, leader_queues> leaders_;  // Those with no leader are under -1.
  deadlines expiries_;
  deadlines retries_;
  std::uint64_t queues_made_ = 0;
  std::uint64_t revision_ = 0;
  bool has_new_leaderless_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
