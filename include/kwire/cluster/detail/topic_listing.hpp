// The names of all of a cluster's topics, which a subscription by pattern chooses from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/messages/metadata.hpp>

namespace KWIRE_NAMESPACE::detail {

class all_topics_lease;

struct cluster_topic {
  std::string name;
  uuid id;
  bool is_internal = false;

  friend bool operator==(const cluster_topic&, const cluster_topic&) = default;
};

struct topic_listing {
  /// Takes the answer to a request for all topics.
  template <class Form>
  void update(const basic_metadata_response<Form>& response) {
    std::vector<cluster_topic> listed;
    for (const auto& topic : response.topics) {
      const bool exists = topic.error_code == error_code::none ||
                          topic.error_code == error_code::leader_not_available;
      if (!exists || !topic.name) continue;
      listed.push_back({std::string(*topic.name), topic.topic_id, topic.is_internal});
    }
    sort_by(listed, &cluster_topic::name);
    if (revision == 0 || listed != topics) ++revision;
    topics = std::move(listed);
  }

  std::vector<cluster_topic> topics;
  std::uint64_t revision = 0;
  std::size_t users = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
