// Small things that every request of a consumer or a member is built with.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

inline std::int32_t wire_milliseconds(std::chrono::milliseconds duration) noexcept {
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(duration.count(), 0, INT32_MAX));
}

/// The last of `topics` if it has this name, and otherwise a new one.
template <class Topic>
Topic& topic_entry(std::vector<Topic>& topics, std::string Topic::* field,
                   const std::string& name) {
  if (topics.empty() || topics.back().*field != name) topics.emplace_back().*field = name;
  return topics.back();
}

}  // namespace KWIRE_NAMESPACE::detail
