// The example proxy forgets no response that names a broker.
#include "proxy/addresses.hpp"

#include <set>
#include <string_view>

#include <doctest/doctest.h>

#include <kwire/messages/all.hpp>

TEST_CASE("every response with an address is edited, or is about controllers") {
  std::set<std::string_view> left_alone;
  for (const kwire::api_info& api : kwire::known_apis) {
    const kwire::struct_info& info = kwire::api_schemas[static_cast<std::size_t>(api.key)].response;
    const kwire::version_range edited = kwire::versions_of(proxy::edited_apis, api.key);
    CHECK(kwire::intersect(edited, api.versions) == edited);
    for (std::int16_t version = api.versions.min; version <= api.versions.max; ++version) {
      if (edited.empty() && proxy::can_hold_address(info, kwire::api_version{version})) {
        left_alone.insert(api.name);
      }
    }
  }
  CHECK(left_alone == std::set<std::string_view>{"BeginQuorumEpoch", "DescribeQuorum",
                                                 "EndQuorumEpoch", "FetchSnapshot",
                                                 "UpdateRaftVoter", "Vote"});
}
