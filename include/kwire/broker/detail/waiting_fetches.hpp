// Fetch: answers at once, or waits until there are enough records.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include <kwire/broker/detail/context.hpp>
#include <kwire/broker/detail/fetch_attempt.hpp>
#include <kwire/broker/detail/fetch_sessions.hpp>

namespace KWIRE_NAMESPACE::detail {

/// While a fetch waits, the bytes that are appended are only counted. It is not read again until
/// it may have enough.
class waiting_fetches {
 public:
  explicit waiting_fetches(broker_context& context) : context_(context), sessions_(context) {}

  void answer(const reply_address& reply, const fetch_request_view& request) {
    // Each partition of a fetch keeps a copy of its topic's name. No valid name is this long.
    constexpr std::size_t longest_name = 255;
    for (const auto topic : request.topics) {
      if (topic.topic.size() <= longest_name) continue;
      const error refusal(errc::limit_exceeded, "a topic's name has over {} bytes", longest_name);
      return context_.send(reply, {.status = refusal});
    }
    auto set = sessions_.open(request, reply.is_at_least(fetch_by_topic_id));
    if (!set) return context_.respond(reply, fetch_response_view{.error_code = set.error().code});
    const auto max_bytes = (std::min)(static_cast<std::size_t>((std::max)(request.max_bytes, 0)),
                                      context_.settings.fetch_max_bytes);
    const auto min_bytes = static_cast<std::size_t>((std::max)(request.min_bytes, 0));
    fetch_terms terms{.reply = reply,
                      .set = *set,
                      .next_epoch = (*set)->next_epoch,
                      .is_full = fetch_sessions::is_full(request),
                      .reads_committed = request.isolation_level == isolation::read_committed,
                      .min_bytes = (std::min)(min_bytes, max_bytes),
                      .max_bytes = max_bytes};
    attempt(std::move(terms), context_.after(request.max_wait_ms));
  }

  void on_append(const partition_id& id, std::size_t size) {
    for (auto each = first_watcher(id); watches(each, id); ++each) {
      std::size_t& missing = fetches_.at(each->first.second).missing_bytes;
      const std::size_t counted = (std::min)({size, each->second.room, missing});
      each->second.room -= counted;
      missing -= counted;
    }
  }

  void on_changed(const partition_id& id) {
    if (!watches(first_watcher(id), id)) return;
    const auto source = context_.lead(id);
    std::vector<std::uint64_t> due;
    for (auto each = first_watcher(id); watches(each, id); ++each) {
      const std::uint64_t token = each->first.second;
      if (!source || is_due(fetches_.at(token), each->second, *source)) due.push_back(token);
    }
    for (const std::uint64_t token : due) retry(token);
  }

  /// Drops the fetch with this token, if one waits. It gets no response.
  void cancel(std::uint64_t token) {
    const auto found = fetches_.find(token);
    if (found == fetches_.end()) return;
    for (const partition_id& id : found->second.partitions) watchers_.erase({id, token});
    context_.timers.cancel(found->second.timer);
    fetches_.erase(found);
  }

 private:
  struct waiting_fetch {
    fetch_terms terms;
    std::size_t missing_bytes = 0;
    timer_queue::handle timer;
    std::vector<partition_id> partitions = {};
  };
  using watcher_map = std::map<std::pair<partition_id, std::uint64_t>, watched_partition>;

  watcher_map::iterator first_watcher(const partition_id& id) {
    return watchers_.lower_bound({id, 0});
  }

  [[nodiscard]] bool watches(watcher_map::iterator each, const partition_id& id) const {
    return each != watchers_.end() && each->first.first == id;
  }

  static bool is_due(const waiting_fetch& fetch, const watched_partition& before,
                     const led_partition& source) {
    const leader_log::extent offsets = source.log->offsets();
    if (source.leader_epoch != before.leader_epoch) return true;
    if (before.fetch_offset < offsets.start_offset) return true;
    if (fetch.terms.visible_end(*source.log) == before.visible_end) return false;
    return fetch.missing_bytes == 0 || before.hides_more ||
           before.fetch_offset < offsets.active_segment_offset;
  }

  void attempt(fetch_terms terms, time_point deadline) {
    fetch_attempt found(context_, terms);
    const std::size_t missing = found.missing_bytes();
    if (missing == 0 || deadline <= context_.now) return std::move(found).respond();

    const std::uint64_t token = terms.reply.token;
    precondition(!fetches_.contains(token), "two requests under way have the same token");
    const auto watched = std::move(found).take_watched();
    const auto timer = context_.timers.schedule(deadline, [this, token] { retry(token); });
    waiting_fetch& fetch = fetches_[token] = {std::move(terms), missing, timer};
    fetch.partitions.reserve(watched.size());
    for (const auto& [id, before] : watched) {
      watchers_.emplace(std::pair(id, token), before);
      fetch.partitions.push_back(id);
    }
  }

  void retry(std::uint64_t token) {
    waiting_fetch& fetch = fetches_.at(token);
    fetch_terms terms = std::move(fetch.terms);
    const time_point deadline = fetch.timer.first;
    cancel(token);
    if (terms.set->next_epoch != terms.next_epoch) {
      // A later request has taken the session over, and must not miss what this one would be told.
      return context_.respond(
          terms.reply, fetch_response_view{.error_code = error_code::invalid_fetch_session_epoch});
    }
    attempt(std::move(terms), deadline);
  }

  broker_context& context_;
  fetch_sessions sessions_;
  std::map<std::uint64_t, waiting_fetch> fetches_;
  watcher_map watchers_;
};

}  // namespace KWIRE_NAMESPACE::detail
