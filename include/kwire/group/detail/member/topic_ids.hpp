// Which topic a name meant when a member used it: a topic that is created anew has another id.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include <kwire/cluster/metadata_cache.hpp>

namespace KWIRE_NAMESPACE::detail {

/// By name. Zero stands for an id that is not known.
using topic_ids = std::map<std::string, uuid, std::less<>>;

inline uuid topic_id_of(const metadata_cache& cache, std::string_view name) {
  const topic_info* topic = cache.find_topic(name);
  return topic != nullptr ? topic->id : uuid();
}

/// Whether the name is known to have passed from the topic with this id to another.
inline bool is_topic_replaced(const metadata_cache& cache, std::string_view name, uuid id) {
  const uuid current = topic_id_of(cache, name);
  return !id.is_zero() && !current.is_zero() && current != id;
}

/// The topics of a request, whose answer has either their names or their ids.
class asked_topics {
 public:
  void add(const std::string& name, uuid id) {
    ids_[name] = id;
    names_[id] = name;
  }

  [[nodiscard]] bool has_all_ids() const { return !names_.contains(uuid()); }

  [[nodiscard]] uuid id_of(std::string_view name) const {
    const auto found = ids_.find(name);
    return found != ids_.end() ? found->second : uuid();
  }

  /// For a topic of the answer. Empty if it was not asked for.
  template <class Topic>
  [[nodiscard]] std::string_view name_of(const Topic& answered) const {
    if constexpr (requires { answered.topic_id; }) {
      if (!answered.topic_id.is_zero() && has_all_ids()) {
        const auto found = names_.find(answered.topic_id);
        return found != names_.end() ? std::string_view(found->second) : std::string_view();
      }
    }
    const auto found = ids_.find(std::string_view(answered.name));
    return found != ids_.end() ? std::string_view(found->first) : std::string_view();
  }

 private:
  topic_ids ids_;
  std::map<uuid, std::string> names_;
};

}  // namespace KWIRE_NAMESPACE::detail
