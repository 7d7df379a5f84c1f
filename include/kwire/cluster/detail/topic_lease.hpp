// Keeps a topic in a metadata cache for as long as it lives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include <kwire/cluster/detail/failures.hpp>
#include <kwire/cluster/metadata_cache.hpp>

namespace KWIRE_NAMESPACE::detail {

class topic_lease {
 public:
  topic_lease(metadata_cache& cache, std::string_view name)
      : topic_(&cache.add_topic(name), release{&cache}) {}

  const topic_info& operator*() const noexcept { return *topic_; }
  const topic_info* operator->() const noexcept { return topic_.get(); }

  /// A partition that is not known has no leader.
  [[nodiscard]] const partition_info& partition(std::int32_t index) const noexcept {
    static const partition_info unknown;
    const auto place = static_cast<std::size_t>(index);
    return place < topic_->partitions.size() ? topic_->partitions[place] : unknown;
  }

  /// For a topic of which the cluster gave an error.
  [[nodiscard]] client_error failure() const {
    return request_failed(api_key::metadata, topic_->error_code, "topic " + topic_->name);
  }

 private:
  struct release {
    metadata_cache* cache;
    void operator()(const topic_info* topic) const { cache->remove_topic(topic->name); }
  };

  std::unique_ptr<const topic_info, release> topic_;
};

}  // namespace KWIRE_NAMESPACE::detail
