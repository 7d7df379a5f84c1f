// The topics in which coordinators keep their state.
#pragma once

#include <string_view>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

inline constexpr std::string_view offsets_topic_name = "__consumer_offsets";
inline constexpr std::string_view transaction_topic_name = "__transaction_state";
inline constexpr std::string_view share_state_topic_name = "__share_group_state";

constexpr bool is_internal_topic_name(std::string_view name) noexcept {
  return name == offsets_topic_name || name == transaction_topic_name ||
         name == share_state_topic_name;
}

}  // namespace KWIRE_NAMESPACE::detail
