// Notices when a topic that has been read is deleted and created again.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include <kwire/cluster/metadata_cache.hpp>

namespace KWIRE_NAMESPACE::detail {

/// An offset means nothing in a later topic of the same name, so whoever keeps one has to know.
class fetched_topics {
 public:
  explicit fetched_topics(const metadata_cache& cache) : cache_(&cache) {}

  void on_records(const std::string& topic) {
    if (ids_.contains(topic)) return;
    const topic_info* known = cache_->find_topic(topic);
    if (known != nullptr && !known->id.is_zero()) ids_.emplace(topic, known->id);
  }

  /// Those that the metadata has shown under another id since their records came.
  std::set<std::string> take_replaced() {
    std::set<std::string> replaced;
    if (std::exchange(revision_, cache_->revision()) == cache_->revision()) return replaced;
    std::erase_if(ids_, [&](const auto& each) {
      const topic_info* known = cache_->find_topic(each.first);
      if (known == nullptr) return true;  // Nothing reads it any longer.
      if (known->id.is_zero() || known->id == each.second) return false;
      replaced.insert(each.first);
      return true;
    });
    return replaced;
  }

 private:
  const metadata_cache* cache_;
  std::map<std::string, uuid> ids_;
  std::uint64_t revision_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
