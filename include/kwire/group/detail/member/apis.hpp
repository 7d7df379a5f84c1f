// The requests of a member, and the versions of them that it speaks.
#pragma once

#include <variant>

#include <kwire/cluster/outgoing.hpp>
#include <kwire/messages/consumer_group_heartbeat.hpp>
#include <kwire/messages/find_coordinator.hpp>
#include <kwire/messages/heartbeat.hpp>
#include <kwire/messages/join_group.hpp>
#include <kwire/messages/leave_group.hpp>
#include <kwire/messages/offset_commit.hpp>
#include <kwire/messages/offset_fetch.hpp>
#include <kwire/messages/sync_group.hpp>

namespace KWIRE_NAMESPACE::detail {

/// OffsetCommit and OffsetFetch v0 keep offsets in ZooKeeper, where no other member would look.
inline constexpr api_range member_apis[] = {
    {api_key::find_coordinator, {0, 6}}, {api_key::join_group, {0, 9}},
    {api_key::sync_group, {0, 5}},       {api_key::heartbeat, {0, 4}},
    {api_key::leave_group, {0, 5}},      {api_key::consumer_group_heartbeat, {0, 1}},
    {api_key::offset_commit, {1, 10}},   {api_key::offset_fetch, {1, 10}}};

using member_request =
    std::variant<outgoing<find_coordinator_request>, outgoing<join_group_request>,
                 outgoing<sync_group_request>, outgoing<heartbeat_request>,
                 outgoing<leave_group_request>, outgoing<consumer_group_heartbeat_request>,
                 outgoing<offset_commit_request>, outgoing<offset_fetch_request>>;

/// The first version that carries a `group_instance_id`.
constexpr std::int16_t first_static_version(api_key key) noexcept {
  if (key == api_key::join_group) return 5;
  if (key == api_key::sync_group || key == api_key::heartbeat) return 3;
  return key == api_key::offset_commit ? 7 : 0;
}

}  // namespace KWIRE_NAMESPACE::detail
