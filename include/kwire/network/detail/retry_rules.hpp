// When a request that the program has routed may be sent again.
#pragma once

#include <string_view>

#include <kwire/cluster/first_error.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Whether sending it twice does no more than sending it once.
constexpr bool is_repeatable(api_key key) noexcept {
  const std::string_view name = find_api(key)->name;
  if (name.starts_with("Describe") || name.starts_with("List") || name.ends_with("Describe")) {
    return true;
  }
  return key == api_key::metadata || key == api_key::api_versions || key == api_key::fetch ||
         key == api_key::find_coordinator || key == api_key::offset_fetch ||
         key == api_key::offset_for_leader_epoch || key == api_key::delete_records;
}

/// The broker is not the one for this request, or not yet, and so has done nothing.
constexpr bool is_misrouted(error_code code) noexcept {
  return code == error_code::not_controller || code == error_code::not_coordinator ||
         code == error_code::coordinator_not_available ||
         code == error_code::coordinator_load_in_progress;
}

/// A leader can lose its partition after it has appended, so these say nothing of what was done.
constexpr bool is_leader_unsettled(error_code code) noexcept {
  return code == error_code::not_leader_or_follower || code == error_code::leader_not_available ||
         code == error_code::replica_not_available || code == error_code::kafka_storage_error ||
         code == error_code::offset_not_available || code == error_code::unknown_leader_epoch;
}

/// Whether the whole request should go again. One that changes something does so only if none of
/// it has succeeded.
template <class Response>
bool asks_for_retry(const Response& response, bool is_for_leader) {
  constexpr bool may_repeat = is_repeatable(key_of<Response>);
  bool has_passing_error = false;
  bool has_other_outcome = false;
  auto judge = [&](const error_report& report, int depth) {
    const bool is_passing = is_misrouted(report.code) ||
                            (may_repeat && is_for_leader && is_leader_unsettled(report.code));
    has_passing_error |= is_passing;
    has_other_outcome |= !is_passing && (depth > 0 || report.code != error_code::none);
  };
  for_each_error_report(response, {}, 0, judge);
  return has_passing_error && (may_repeat || !has_other_outcome);
}

}  // namespace KWIRE_NAMESPACE::detail
