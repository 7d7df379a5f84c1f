// A member's standing in its group, as a transaction has to name it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

/// What a transactional producer sends with a group's offsets, so that the coordinator can refuse
/// those of a member that has lost its partitions. Without a member, set only `group_id`.
struct group_metadata {
  std::string group_id = {};        ///< The group whose offsets are committed.
  std::int32_t generation_id = -1;  ///< Or the member's epoch. It is -1 outside the group.
  std::string member_id = {};       ///< Empty until the member has one.
  std::optional<std::string> group_instance_id = {};  ///< Set for a static member.

  friend bool operator==(const group_metadata&, const group_metadata&) = default;
};

}  // namespace KWIRE_NAMESPACE
