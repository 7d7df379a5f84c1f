// What makes a coordinator refuse a ConsumerGroupHeartbeat.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/core/detail/trimmed.hpp>
#include <kwire/group/detail/coordinator/context.hpp>

namespace KWIRE_NAMESPACE::detail {

struct heartbeat_refusal {
  error_code code;
  std::string_view reason;  ///< For the client's log.
};

using heartbeat_verdict = std::optional<heartbeat_refusal>;

/// False for null.
inline bool is_only_space(nullable<bytes_view> text) {
  return text && trimmed(*text).empty();
}

/// Empty if the fields make sense together.
inline std::string_view flaw_of(const consumer_group_heartbeat_request_view& request,
                                api_version version) {
  const std::int32_t epoch = request.member_epoch;
  const bool needs_member_id = version >= api_version{1} || epoch > 0 || epoch == leaving_epoch;
  if (needs_member_id && is_only_space(request.member_id)) return "member_id is empty";
  if (is_only_space(request.group_id)) return "group_id is empty";
  if (is_only_space(request.instance_id)) return "instance_id is empty";
  if (is_only_space(request.rack_id)) return "rack_id is empty";
  if (request.group_id.size() > max_string_size || request.member_id.size() > max_string_size) {
    return "group_id or member_id is too long to store";
  }
  if (epoch < absent_epoch) return "member_epoch is below -2";
  if (epoch == absent_epoch && !request.instance_id) return "member_epoch -2 needs an instance_id";
  if (epoch != joining_epoch) return {};
  if (request.rebalance_timeout_ms == -1) return "a join needs a rebalance_timeout_ms";
  if (!request.topic_partitions || !request.topic_partitions->empty()) {
    return "a join needs an empty list as its topic_partitions";
  }
  const bool subscribes = request.subscribed_topic_names || request.subscribed_topic_regex;
  return subscribes ? "" : "a join needs subscribed_topic_names or a subscribed_topic_regex";
}

inline heartbeat_verdict check_heartbeat(const coordinator_context& context,
                                         const consumer_group_heartbeat_request_view& request,
                                         api_version version) {
  if (!context.settings.find_topic) {
    return {{error_code::unsupported_version, "this broker has only the classic group protocol"}};
  }
  if (const std::string_view flaw = flaw_of(request, version); !flaw.empty()) {
    return {{error_code::invalid_request, flaw}};
  }
  const std::string_view assignor = request.server_assignor.value_or("uniform");
  if (assignor != "uniform" && assignor != "range") {
    return {{error_code::unsupported_assignor, "the assignors are uniform and range"}};
  }
  return {};
}

inline heartbeat_verdict check_group_type(const coordinated_group& group, std::int32_t epoch) {
  if (group.consumers) return {};
  if (group.phase != group_phase::empty) {
    return {{error_code::group_id_not_found,
             "the group has members with the classic protocol, which must all leave first"}};
  }
  if (epoch == joining_epoch) return {};
  return {{error_code::group_id_not_found, "there is no such consumer group"}};
}

/// A member that missed a response may still use the epoch before, if it owns nothing that it lost.
inline heartbeat_verdict check_epoch(const current_assignment& current, std::int32_t epoch,
                                     const std::optional<partitions_by_id>& owned) {
  if (current.state == reconciliation_state::unknown && !(owned && owned->empty())) {
    return {{error_code::fenced_member_epoch, "the member's stored state is unknown"}};
  }
  if (epoch == joining_epoch || epoch == current.epoch) return {};
  const auto is_assigned = [&](const auto& one) { return current.assigned.contains(one); };
  const bool is_previous = epoch < current.epoch && epoch == current.previous_epoch;
  if (is_previous && owned && all_of(*owned, is_assigned)) return {};
  return {{error_code::fenced_member_epoch, "the member has another epoch, and has to join again"}};
}

}  // namespace KWIRE_NAMESPACE::detail
