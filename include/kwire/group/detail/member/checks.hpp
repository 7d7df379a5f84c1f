// Refuses what a member could not put on the wire, or should not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <kwire/cluster/topic_name.hpp>
#include <kwire/group/detail/member/state.hpp>

namespace KWIRE_NAMESPACE::detail {

inline bool fits_in_a_string(const std::string& text) noexcept {
  return text.size() <= INT16_MAX;
}

inline std::optional<std::string> find_fault(const member_settings& settings) {
  if (settings.group_id.empty()) return "group_id is empty";
  if (settings.group_instance_id == "") return "group_instance_id is empty";
  for (const std::string& name :
       {settings.group_id, settings.group_instance_id.value_or(""), settings.client_rack,
        settings.group_remote_assignor.value_or("")}) {
    if (!fits_in_a_string(name)) return "a name in the settings is over 32767 bytes long";
  }
  if (settings.session_timeout_ms.count() < 2 || settings.max_poll_interval_ms.count() < 1) {
    return "session_timeout_ms or max_poll_interval_ms leaves no time";
  }
  if (settings.group_protocol != group_protocol::classic) return std::nullopt;
  if (settings.heartbeat_interval_ms >= settings.session_timeout_ms) {
    return "heartbeat_interval_ms must be less than session_timeout_ms";
  }
  if (settings.partition_assignment_strategy.empty()) {
    return "partition_assignment_strategy is empty";
  }
  for (const partition_assignor& each : settings.partition_assignment_strategy) {
    if (each.name.empty() || !fits_in_a_string(each.name) || !each.assign) {
      return "an assignor lacks its name or its function";
    }
  }
  return std::nullopt;
}

inline result<void, client_error> check_subscribable(const std::string& topic) {
  const result<> valid = check_topic_name(topic);
  if (valid) return {};
  return client_error(error_code::invalid_topic_exception, valid.error().message(),
                      local_error::bad_argument);
}

inline result<void, client_error> check_pattern(const topic_pattern& pattern,
                                                group_protocol protocol) {
  const auto refuse = [](const char* why) {
    return client_error(error_code::invalid_regular_expression, why, local_error::bad_argument);
  };
  if (protocol == group_protocol::classic) {
    if (!pattern.matches) return refuse("the classic protocol needs a pattern's `matches`");
    return {};
  }
  if (pattern.text.empty()) return refuse("the consumer protocol needs a pattern's `text`");
  if (!fits_in_a_string(pattern.text)) return refuse("the pattern is over 32767 bytes long");
  return {};
}

inline result<void, client_error> check_commit(const partition_offset& place,
                                               const member_state& state) {
  const auto refuse = [&](error_code code, const char* why,
                          local_error origin = local_error::bad_argument) {
    return client_error(code, "cannot commit " + to_string(place.partition) + ": " + why, origin);
  };
  if (place.offset < 0) return refuse(error_code::offset_out_of_range, "the offset is negative");
  if (!fits_in_a_string(place.metadata)) {
    return refuse(error_code::offset_metadata_too_large, "the metadata is over 32767 bytes long");
  }
  // The coordinator would take it, and so overwrite the commits of the partition's owner.
  if (state.subscription.is_active() && !state.assignment.holds(place.partition)) {
    return refuse(error_code::rebalance_in_progress, "it is not assigned to this member",
                  local_error::wrong_state);
  }
  return check_subscribable(place.partition.topic);
}

}  // namespace KWIRE_NAMESPACE::detail
