// A request may name a partition any number of times. Kafka answers for it once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include <kwire/schema/array_view.hpp>

namespace broker {

template <class Entry>
struct merged_entry : Entry {
  bool is_repeated = false;
};

template <class Entry>
struct merged_topic {
  std::string_view name;
  std::vector<merged_entry<Entry>> partitions = {};
};

/// Each partition keeps the place of its first entry, and has the contents of its last. The three
/// members say what this request calls its fields. The result borrows from the request.
template <class Topic, class Entry>
std::vector<merged_topic<Entry>> merge_repeats(const kwire::array_view<Topic>& topics,
                                               kwire::bytes_view Topic::* name,
                                               kwire::array_view<Entry> Topic::* entries,
                                               std::int32_t Entry::* index) {
  struct place {
    std::size_t topic;
    std::size_t partition;
  };
  std::vector<merged_topic<Entry>> merged;
  std::map<std::string_view, std::map<std::int32_t, place>> places;
  for (const Topic topic : topics) {
    if (merged.empty() || merged.back().name != topic.*name) merged.push_back({topic.*name});
    auto& kept = merged.back().partitions;
    auto& known = places[topic.*name];
    for (const Entry entry : topic.*entries) {
      const auto [at, is_new] = known.emplace(entry.*index, place{merged.size() - 1, kept.size()});
      if (is_new) {
        kept.push_back({entry});
      } else {
        merged[at->second.topic].partitions[at->second.partition] = {entry, true};
      }
    }
    if (kept.empty()) merged.pop_back();
  }
  return merged;
}

}  // namespace broker
