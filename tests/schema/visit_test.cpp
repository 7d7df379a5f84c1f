#include <sstream>

#include <kwire/messages/alter_user_scram_credentials.hpp>
#include <kwire/messages/incremental_alter_configs.hpp>
#include <kwire/messages/metadata.hpp>
#include <kwire/messages/produce.hpp>
#include <kwire/messages/sasl_authenticate.hpp>

#include "schema/helpers.hpp"

namespace {

using namespace kwire;
using namespace kwire::test;

template <class Parameter, class Value, class Form>
constexpr bool visitor_is_refused =
    detail::meant_to_take<void (*)(const field_info&, Parameter), Value, Form>;

static_assert(visitor_is_refused<std::string&, bytes_view, view_form>);
static_assert(visitor_is_refused<const std::string&, const bytes_view, view_form>);
static_assert(visitor_is_refused<std::string&, const std::string, owning_form>);
static_assert(visitor_is_refused<std::int32_t&, const std::int32_t, view_form>);
static_assert(!visitor_is_refused<std::string&, std::int32_t, owning_form>);
static_assert(!visitor_is_refused<std::int32_t&, const bytes_view, view_form>);

TEST_CASE("the visitor finds every topic name and broker id, in any form") {
  const metadata_response response{
      .controller_id = 1,
      .topics = {{.name = "a", .partitions = {{.leader_id = 2, .isr_nodes = {3, 4}}}},
                 {.name = null},
                 {.name = "b"}}};
  const auto gather = [](const auto& message) {
    std::string found;
    for_each_value(message, [&](const field_info& field, std::string_view text) {
      if (field.entity == entity_type::topic_name) found += text;
    });
    for_each_value(message,
                   [&](const field_info& field, const std::same_as<std::int32_t> auto& id) {
                     if (field.entity == entity_type::broker_id) found += std::to_string(id);
                   });
    return found;
  };
  CHECK(gather(response) == "ab1234");
  CHECK(gather(to_view(response)) == "ab1234");
}

TEST_CASE("a visitor of text sees records in any form, unless they are in a file") {
  const auto gather = [](const auto& message) {
    std::string found;
    for_each_value(message,
                   [&](const field_info& /*field*/, std::string_view text) { found += text; });
    return found;
  };
  const produce_request_partition owning{.records = "batch"};
  CHECK(gather(owning) == "batch");
  CHECK(gather(to_view(owning)) == "batch");
  CHECK(gather(produce_request_partition_view{.records = file_range{.size = 5}}).empty());
}

TEST_CASE("the visitor gives names and versions, struct by struct") {
  metadata_request request{.topics = {{{.name = "a"}}}};
  std::string seen;
  for_each_struct(request, [&](auto& part) {
    for_each_field(part, [&](const field_info& field, auto& /*member*/) {
      if (field.versions.contains(v(4))) seen += std::string(field.json_name) + " ";
    });
  });
  CHECK(seen == "topics allowAutoTopicCreation name ");
}

TEST_CASE("printing escapes text and masks credentials") {
  CHECK(
      to_string(metadata_request_topic{.name = "a\n\"\x1b", .unknown_tags = {{3, "xy"}}}) ==
      R"(MetadataRequestTopic{topic_id=AAAAAAAAAAAAAAAAAAAAAA, name="a\x0a\"\x1b", tag 3=<2 bytes>})");
  CHECK(to_string(
            sasl_authenticate_response_view{.error_code = error_code::sasl_authentication_failed,
                                            .error_message = null,
                                            .auth_bytes = "hunter2"}) ==
        "SaslAuthenticateResponse{error_code=SASL_AUTHENTICATION_FAILED, error_message=null, "
        "auth_bytes=<masked>, session_lifetime_ms=0}");
  CHECK(to_string(incremental_alter_configs_request_config_view{.name = "ssl.key.password",
                                                                .value = "hunter2"})
            .ends_with("value=<masked>}"));
  CHECK(to_string(alter_user_scram_credentials_request_upsertion_view{.salt = "s",
                                                                      .salted_password = "p"})
            .ends_with("salt=<masked>, salted_password=<masked>}"));
}

TEST_CASE("codes, keys, versions and ids go to a stream") {
  std::ostringstream text;
  text << error_code::not_leader_or_follower << ' ' << api_key::fetch << ' ' << v(12) << ' '
       << uuid{0, 1};
  CHECK(text.str() == "NOT_LEADER_OR_FOLLOWER Fetch 12 AAAAAAAAAAAAAAAAAAAAAQ");
}

TEST_CASE("unknown codes and keys keep their numbers") {
  CHECK(to_string(error_code{9999}) == "9999");
  CHECK(to_string(error_code{-2}) == "-2");
  CHECK(to_string(api_key{-1}) == "-1");
  CHECK_FALSE(is_retriable(error_code{9999}));
  CHECK(is_retriable(error_code::not_leader_or_follower));
  CHECK(find_api("ListOffsets")->key == api_key::list_offsets);
}

}  // namespace
