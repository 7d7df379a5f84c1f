// A subscription with no group: every partition of some topics.
#pragma once

#include <algorithm>
#include <chrono>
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
    std::vector<partition_offset> added;  ///< To a topic that is being read, so read them whole.
    std::vector<client_error> errors;
  };

  /// A topic that is missing may be on its way, so it is reported only after `patience`.
  whole_topics(metadata_cache& cache, std::chrono::milliseconds patience)
      : cache_(&cache), patience_(patience) {}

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
      auto& list = each.known == 0 ? found.first_seen : found.added;
      for (; std::cmp_less(each.known, each.lease->partitions.size()); ++each.known) {
        list.push_back({{name, each.known}});
      }
      // From then on it is the consumer that reports.
      each.report_at = each.known > 0 ? never : (std::min)(each.report_at, later(now, patience_));

      const error_code code = each.lease->error_code;
      const bool is_refused = std::exchange(each.last_code, code) != code &&
                              code != error_code::none && !is_retriable(code);
      if (!is_refused && now < each.report_at) continue;
      found.errors.push_back(code == error_code::none ? each.lease.delay() : each.lease.failure());
      each.report_at = later(now, (std::max)(patience_, std::chrono::milliseconds(1000)));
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
    error_code last_code = error_code::none;
    time_point report_at = never;
  };

  metadata_cache* cache_;
  std::chrono::milliseconds patience_;
  std::map<std::string, topic> topics_;
};

}  // namespace KWIRE_NAMESPACE::detail
