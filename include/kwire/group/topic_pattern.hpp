// The topics that a member subscribes to by the form of their names.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

/// For `consumer_group_member::subscribe_pattern`. Each group protocol uses one of the two members,
/// so a pattern that has both works in either.
struct topic_pattern {
  /// For the `consumer` protocol: an RE2/J expression, which the broker matches with whole names.
  std::string text = {};
  /// For the classic protocol: whether a topic is wanted. It is not asked about internal topics,
  /// and must not call the member.
  std::function<bool(std::string_view)> matches = {};
};

}  // namespace KWIRE_NAMESPACE
