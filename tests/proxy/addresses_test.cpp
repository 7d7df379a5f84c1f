// The example proxy forgets no response that names a broker.
#include "proxy/addresses.hpp"

#include <set>
#include <string_view>

#include <doctest/doctest.h>

#include <kwire/messages/all.hpp>

namespace {

void to_proxy(std::int32_t broker, std::string& host, std::int32_t& port) {
  host = "proxy for " + host;
  port += broker;
}

/// Gives every array one element, and every host, port and broker id a value.
template <class Message>
Message naming_a_broker() {
  Message message;
  kwire::for_each_struct(message, [](auto& part) {
    kwire::for_each_field(part, []<class T>(const kwire::field_info& field, T& member) {
      if constexpr (std::is_same_v<T, std::int32_t>) {
        member = field.entity == kwire::entity_type::broker_id ? 3 : 9000;
      } else if constexpr (requires { member.resize(1); }) {
        member.resize(1);
      }
    });
  });
  kwire::for_each_value(
      message, [](const kwire::field_info& /*field*/, std::string& text) { text = "kafka"; });
  return message;
}

}  // namespace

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

TEST_CASE_TEMPLATE("each host and port is mapped, and nothing else", Message,
                   kwire::metadata_response, kwire::find_coordinator_response,
                   kwire::describe_cluster_response, kwire::produce_response, kwire::fetch_response,
                   kwire::share_fetch_response, kwire::share_acknowledge_response) {
  Message message = naming_a_broker<Message>();
  REQUIRE(proxy::map_addresses(message, to_proxy));
  kwire::for_each_value(message, [](const kwire::field_info& field, const std::string& text) {
    const bool is_host = field.entity == kwire::entity_type::host;
    CHECK(text == std::string(is_host ? "proxy for kafka" : "kafka"));
  });
  kwire::for_each_value(message, [](const kwire::field_info& field, std::int32_t& number) {
    CHECK((number == 9003) == (field.entity == kwire::entity_type::port));
  });
}
