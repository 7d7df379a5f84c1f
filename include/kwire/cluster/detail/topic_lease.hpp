// Keeps a topic in a metadata cache for as long as it lives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/cluster/detail/failures.hpp>
#include <kwire/cluster/metadata_cache.hpp>

namespace KWIRE_NAMESPACE::detail {

class topic_lease {
 public:
  topic_lease(metadata_cache& cache, std::string_view name)
      : topic_(&cache.add_topic(name), release{&cache}) {}

  const topic_info& operator*() const noexcept { return *topic_; }
  const topic_info* operator->() const noexcept { return topic_.get(); }

  [[nodiscard]] metadata_cache& cache() const noexcept { return *topic_.get_deleter().cache; }

  /// A partition that is not known has no leader.
  [[nodiscard]] const partition_info& partition(std::int32_t index) const noexcept {
    static const partition_info unknown;
    const auto place = static_cast<std::size_t>(index);
    return place < topic_->partitions.size() ? topic_->partitions[place] : unknown;
  }

  /// For a topic of which the cluster gave an error. It is retriable if that may pass.
  [[nodiscard]] client_error failure() const {
    const error_code code = topic_->error_code;
    client_error given = request_failed(api_key::metadata, code, "topic " + topic_->name);
    if (is_retriable(code) || !topic_error_may_pass(code)) return given;
    return {error_code::leader_not_available, given.message(), local_error::no_metadata};
  }

  /// For a topic that no broker has described yet. It is retriable unless the client is refused.
  [[nodiscard]] client_error delay() const {
    const std::optional<client_error>& obstacle = cache().last_failure();
    if (obstacle && is_refusal(*obstacle)) return *obstacle;
    std::string cause = "no broker has described topic " + topic_->name + " yet";
    if (obstacle) cause += "; at the last attempt, " + obstacle->message();
    return {error_code::leader_not_available, std::move(cause), local_error::no_metadata};
  }

 private:
  struct release {
    metadata_cache* cache;
    void operator()(const topic_info* topic) const { cache->remove_topic(topic->name); }
  };

  std::unique_ptr<const topic_info, release> topic_;
};

}  // namespace KWIRE_NAMESPACE::detail
