// A subscription with no group: every partition of some topics.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <kwire/cluster/detail/topic_lease.hpp>
#include <kwire/cluster/partition_offset.hpp>
#include <kwire/group/detail/member/checks.hpp>

namespace KWIRE_NAMESPACE::detail {

class whole_topics {
 public:
  struct news {
    std::vector<partition_offset> first_seen;
    std::vector<partition_offset> added;   ///< To a topic that is being read, so read them whole.
    std::vector<topic_partition> removed;  ///< Their topic has been created anew, with fewer.
    std::vector<client_error> errors;
  };

  /// A topic that is missing may be on its way, so it is reported only after `timeout`.
  whole_topics(metadata_cache& cache, std::chrono::milliseconds timeout)
      : cache_(&cache), timeout_(timeout) {}

  result<void, client_error> set(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (auto valid = check_subscribable(name); !valid) return valid;
    }
    std::erase_if(topics_, [&](const auto& each) {
      return std::ranges::find(names, each.first) == names.end();
    });
    for (const std::string& name : names) topics_.try_emplace(name, topic{{*cache_, name}});
    return {};
  }

  [[nodiscard]] bool contains(const std::string& name) const { return topics_.contains(name); }

  news take_news(time_point now) {
    news found;
    for (auto& [name, each] : topics_) {
      take_removed(name, each, found.removed);
      auto& list = each.known == 0 ? found.first_seen : found.added;
      for (; std::cmp_less(each.known, each.lease->partitions.size()); ++each.known) {
        list.push_back({{name, each.known}});
      }
      // From then on it is the consumer that reports.
      each.report_at = each.known > 0 ? never : (std::min)(each.report_at, later(now, timeout_));

      const error_code code = each.lease->error_code;
      const bool is_refused = std::exchange(each.last_code, code) != code &&
                              code != error_code::none && !is_retriable(code);
      if (!is_refused && now < each.report_at) continue;
      found.errors.push_back(code == error_code::none ? each.lease.delay() : each.lease.failure());
      each.report_at = later(now, (std::max)(timeout_, std::chrono::milliseconds(1000)));
    }
    return found;
  }

  [[nodiscard]] time_point next_deadline() const {
    time_point first = never;
    for (const auto& [name, each] : topics_) first = (std::min)(first, each.report_at);
    return first;
  }

 private:
  struct topic {
    topic_lease lease;
    std::int32_t known = 0;  ///< How many of its partitions have been handed on.
    uuid id = {};            ///< Of the topic that has those partitions.
    error_code last_code = error_code::none;
    time_point report_at = never;
  };

  static void take_removed(const std::string& name, topic& each,
                           std::vector<topic_partition>& removed) {
    const std::size_t count = each.lease->partitions.size();
    if (count == 0 || std::exchange(each.id, each.lease->id) == each.lease->id) return;
    while (std::cmp_greater(each.known, count)) removed.push_back({name, --each.known});
  }

  metadata_cache* cache_;
  std::chrono::milliseconds timeout_;
  std::map<std::string, topic> topics_;
};

}  // namespace KWIRE_NAMESPACE::detail
