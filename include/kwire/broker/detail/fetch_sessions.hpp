// The broker's side of fetch sessions: it remembers a client's partitions between its fetches.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include <kwire/broker/detail/context.hpp>
#include <kwire/messages/constants.hpp>
#include <kwire/messages/fetch.hpp>

namespace KWIRE_NAMESPACE::detail {

inline constexpr std::int16_t fetch_by_topic_id = 13;

struct fetched_partition {
  std::string topic;  ///< Empty if the client goes by `topic_id`.
  uuid topic_id;
  fetch_request_partition_view wanted;
  std::int64_t told_high_watermark = -1;
  std::int64_t told_start_offset = -1;
};

/// The partitions of a fetch. One that is named twice keeps its first place and its last contents.
struct fetch_set {
  using key = std::tuple<std::string, uuid, std::int32_t>;

  std::int32_t session_id = 0;  ///< 0 if no session keeps it.
  std::int32_t next_epoch = 1;
  bool uses_topic_ids = false;
  time_point last_used;
  std::list<fetched_partition> partitions;
  std::map<key, std::list<fetched_partition>::iterator> places;

  void update(const fetch_request_view& request) {
    for (const auto topic : request.topics) {
      for (auto wanted : topic.partitions) {
        wanted.unknown_tags = {};  // They borrow from the request.
        auto [place, is_new] =
            places.try_emplace({std::string(topic.topic), topic.topic_id, wanted.partition});
        if (is_new) {
          partitions.push_back({std::string(topic.topic), topic.topic_id, wanted});
          place->second = std::prev(partitions.end());
        }
        place->second->wanted = wanted;
      }
    }
  }

  void forget(const fetch_request_view& request) {
    for (const auto topic : request.forgotten_topics_data) {
      for (const std::int32_t index : topic.partitions) {
        const auto place = places.extract({std::string(topic.topic), topic.topic_id, index});
        if (!place.empty()) partitions.erase(place.mapped());
      }
    }
  }
};

class fetch_sessions {
 public:
  explicit fetch_sessions(broker_context& context) noexcept : context_(context) {}

  /// The partitions that this request stands for.
  result<std::shared_ptr<fetch_set>, broker_error> open(const fetch_request_view& request,
                                                        bool uses_topic_ids) {
    if (!is_full(request)) return resume(request, uses_topic_ids);
    remove(request.session_id);
    auto set = std::make_shared<fetch_set>();
    set->uses_topic_ids = uses_topic_ids;
    set->update(request);
    if (request.session_epoch == session_epoch::initial && make_room()) keep(set, new_id());
    return set;
  }

  /// Whether the request names all its partitions, and so gets an answer for each.
  static bool is_full(const fetch_request_view& request) noexcept {
    return request.session_epoch == session_epoch::initial ||
           request.session_epoch == session_epoch::final;
  }

 private:
  /// As in Kafka, a session that was used within this time is not evicted for a newcomer.
  static constexpr std::chrono::minutes eviction_age{2};

  result<std::shared_ptr<fetch_set>, broker_error> resume(const fetch_request_view& request,
                                                          bool uses_topic_ids) {
    const auto found = sessions_.find(request.session_id);
    if (found == sessions_.end()) return broker_error{error_code::fetch_session_id_not_found};
    std::shared_ptr<fetch_set> set = found->second;
    if (set->next_epoch != request.session_epoch) {
      return broker_error{error_code::invalid_fetch_session_epoch};
    }
    if (set->uses_topic_ids != uses_topic_ids) {
      return broker_error{error_code::fetch_session_topic_id_error};
    }
    remove(request.session_id);
    set->update(request);
    set->forget(request);
    set->next_epoch = set->next_epoch == INT32_MAX ? 1 : set->next_epoch + 1;
    if (!set->partitions.empty()) keep(set, request.session_id);
    return set;
  }

  /// A set that is too large is served without a session, and the client starts anew.
  void keep(const std::shared_ptr<fetch_set>& set, std::int32_t id) {
    const std::size_t count = set->partitions.size();
    if (partition_count_ + count > context_.settings.max_request_values) return;
    set->session_id = id;
    set->last_used = context_.now;
    partition_count_ += count;
    by_last_use_.emplace(set->last_used, id);
    sessions_.emplace(id, set);
  }

  void remove(std::int32_t id) {
    const auto session = sessions_.extract(id);
    if (session.empty()) return;
    fetch_set& set = *session.mapped();
    by_last_use_.erase({set.last_used, id});
    partition_count_ -= set.partitions.size();
    set.session_id = 0;
  }

  bool make_room() {
    const broker_settings& settings = context_.settings;
    const bool has_slot = sessions_.size() < settings.max_incremental_fetch_session_cache_slots;
    if (has_slot && partition_count_ < settings.max_request_values / 2) return true;
    if (sessions_.empty() || context_.now - by_last_use_.begin()->first <= eviction_age) {
      return has_slot;
    }
    remove(by_last_use_.begin()->second);
    return true;
  }

  std::int32_t new_id() {
    for (;;) {
      const std::int32_t id = 1 + context_.random.below(INT32_MAX);
      if (!sessions_.contains(id)) return id;
    }
  }

  broker_context& context_;
  std::map<std::int32_t, std::shared_ptr<fetch_set>> sessions_;
  std::set<std::pair<time_point, std::int32_t>> by_last_use_;
  std::size_t partition_count_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
