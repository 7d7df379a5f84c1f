// The highest versions that some releases of Kafka offer to a consumer, and a check of requests.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <kwire/cluster/outgoing.hpp>
#include <kwire/schema/encode.hpp>

#include "support/check.hpp"

namespace kwire::test {

enum class release : std::uint8_t { v0_11, v1_1, v2_1, v2_4, v3_0, v3_9, v4_4 };
inline constexpr int release_count = 7;

inline std::vector<api_range> apis_of(release which) {
  struct history {
    api_key key;
    std::int16_t highest[release_count];
  };
  constexpr history all[] = {{api_key::metadata, {4, 5, 7, 9, 11, 12, 13}},
                             {api_key::fetch, {5, 7, 10, 11, 12, 17, 18}},
                             {api_key::list_offsets, {2, 2, 4, 5, 7, 9, 11}},
                             {api_key::offset_for_leader_epoch, {0, 0, 2, 3, 4, 4, 4}},
                             {api_key::find_coordinator, {1, 1, 2, 3, 4, 6, 6}},
                             {api_key::join_group, {2, 2, 3, 6, 7, 9, 9}},
                             {api_key::sync_group, {1, 1, 2, 4, 5, 5, 5}},
                             {api_key::heartbeat, {1, 1, 2, 4, 4, 4, 4}},
                             {api_key::leave_group, {1, 1, 2, 4, 4, 5, 5}},
                             {api_key::offset_commit, {3, 3, 6, 8, 8, 9, 10}},
                             {api_key::offset_fetch, {3, 3, 5, 6, 8, 9, 10}},
                             {api_key::consumer_group_heartbeat, {-1, -1, -1, -1, -1, 0, 1}}};
  std::vector<api_range> ranges;
  for (const history& each : all) {
    ranges.emplace_back(each.key, 0, each.highest[static_cast<int>(which)]);
  }
  return ranges;
}

inline negotiated_versions versions_with(release which) {
  return {apis_of(which), apis_of(which)};
}

/// The newest release, but with this highest version of one API.
inline negotiated_versions versions_capped(api_key key, std::int16_t highest) {
  std::vector<api_range> ranges = apis_of(release::v4_4);
  ranges.insert(ranges.begin(), {key, 0, highest});
  return {ranges, ranges};
}

template <class Request>
void require_encodable(const outgoing<Request>& next) {
  ok(encoded_size(next.request, next.version));
}

}  // namespace kwire::test
