// Has a metadata cache list every topic of the cluster for as long as it lives.
#pragma once

#include <cstdint>
#include <span>

#include <kwire/cluster/metadata_cache.hpp>

namespace KWIRE_NAMESPACE::detail {

class all_topics_lease {
 public:
  explicit all_topics_lease(metadata_cache& cache) : cache_(&cache) {
    if (cache_->listing_.users++ == 0) cache_->has_unasked_topic_ = true;
  }

  all_topics_lease(const all_topics_lease&) = delete;
  all_topics_lease& operator=(const all_topics_lease&) = delete;

  ~all_topics_lease() {
    if (--cache_->listing_.users == 0) cache_->listing_ = {};
  }

  /// In order of name. It is valid until the cache next changes.
  [[nodiscard]] std::span<const cluster_topic> topics() const noexcept {
    return cache_->listing_.topics;
  }

  /// Zero until a broker has listed the topics. It rises whenever the list changes.
  [[nodiscard]] std::uint64_t revision() const noexcept { return cache_->listing_.revision; }

 private:
  metadata_cache* cache_;
};

}  // namespace KWIRE_NAMESPACE::detail
