// The leaders that one Metadata response names.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <kwire/cluster/topic_partition.hpp>
#include <kwire/messages/metadata.hpp>

namespace KWIRE_NAMESPACE::detail {

struct leader_or_error {
  std::int32_t leader = -1;
  error_code code = error_code::none;
};

class leader_table {
 public:
  template <class Form>
  explicit leader_table(const basic_metadata_response<Form>& response) {
    for (const auto& topic : response.topics) {
      if (!topic.name) continue;
      const std::string name(*topic.name);
      if (topic.error_code != error_code::none) topic_errors_.emplace(name, topic.error_code);
      for (const auto& each : topic.partitions) {
        leaders_.emplace(topic_partition{name, each.partition_index}, each.leader_id);
      }
    }
  }

  [[nodiscard]] leader_or_error find(const topic_partition& name) const {
    if (const auto failed = topic_errors_.find(name.topic); failed != topic_errors_.end()) {
      return {.code = failed->second};
    }
    const auto found = leaders_.find(name);
    if (found == leaders_.end()) return {.code = error_code::unknown_topic_or_partition};
    if (found->second < 0) return {.code = error_code::leader_not_available};
    return {.leader = found->second};
  }

 private:
  std::map<std::string, error_code> topic_errors_;
  std::map<topic_partition, std::int32_t> leaders_;
};

}  // namespace KWIRE_NAMESPACE::detail
