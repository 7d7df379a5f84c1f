// The samples of README.md and docs/messages.md.
#include <deque>
#include <memory_resource>
#include <string>
#include <vector>

#include <kwire/messages/fetch.hpp>
#include <kwire/messages/find_coordinator.hpp>
#include <kwire/messages/list_offsets.hpp>
#include <kwire/messages/metadata.hpp>
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/schema/pmr.hpp>

#include "support/check.hpp"

namespace messages_page {

using kwire::test::ok;

std::string sample_body() {
  const kwire::metadata_response response{
      .brokers = {{.node_id = 7, .host = "broker-7", .port = 9092}},
      .topics = {{.name = "orders", .partitions = {{.leader_id = 7}}}}};
  std::string body;
  ok(kwire::encode(body, response, kwire::api_version{12}));
  return body;
}

TEST_CASE("README: the first sample") {
  const std::string body = sample_body();
  std::string routes;
  const auto route = [&](std::string_view topic, int partition, int leader) {
    routes += std::string(topic) + std::to_string(partition) + std::to_string(leader);
  };
  const auto fail = [](const kwire::error& why) { FAIL(why.message()); };

  // [readme]
  kwire::metadata_request request{.topics = {{{.name = "orders"}}}};
  std::string out;
  auto sent =
      kwire::encode_request(out, {.version = kwire::api_version{12}, .correlation_id = 1}, request);

  // A view borrows from `body`, and allocates nothing.
  auto reply = kwire::decode<kwire::metadata_response_view>(body, kwire::api_version{12});
  if (!reply) return fail(reply.error());  // It names the cause, the field and the byte.
  for (auto topic : reply->topics) {
    for (auto partition : topic.partitions) {
      route(topic.name.value_or(""), partition.partition_index, partition.leader_id);
    }
  }
  // [end]
  CHECK(ok(sent) == 43);
  CHECK(routes == "orders07");
}

TEST_CASE("messages: forms") {
  const std::string body = sample_body();
  // [forms]
  constexpr kwire::api_version version{12};
  auto view = kwire::decode<kwire::metadata_response_view>(body, version);
  auto owning = kwire::decode<kwire::metadata_response>(body, version);

  kwire::metadata_response reused;  // Keeps its memory from one message to the next.
  auto outcome = kwire::decode_into(reused, body, version);

  std::pmr::monotonic_buffer_resource arena;
  auto in_arena = kwire::decode<kwire::pmr_of<kwire::metadata_response>>(body, version, arena);
  // [end]
  CHECK(outcome.has_value());
  CHECK(*view == *owning);
  CHECK(reused == *in_arena);
}

// [policy]
struct deque_form : kwire::owning_form {
  template <class T>
  using array = std::deque<T>;
};
using my_metadata = kwire::in_form<kwire::metadata_response, deque_form>;
// [end]
static_assert(std::is_same_v<decltype(my_metadata::brokers),
                             std::deque<kwire::basic_metadata_response_broker<deque_form>>>);

TEST_CASE("messages: null and empty") {
  // [null]
  kwire::metadata_request every_topic{.topics = kwire::null};
  kwire::metadata_request no_topic{.topics = kwire::empty};
  // [end]
  CHECK_FALSE(every_topic.topics.has_value());
  CHECK(no_topic == kwire::metadata_request{});
}

TEST_CASE("messages: a view to send") {
  const int descriptor = 3;
  // [gather]
  const kwire::fetch_response_partition_view partitions[] = {
      {.high_watermark = 90, .records = kwire::file_range{.file = descriptor, .size = 4096}}};
  const kwire::fetch_response_topic_view topics[] = {{.topic = "orders", .partitions = partitions}};

  kwire::gather_list pieces;
  auto size = kwire::encode(pieces, kwire::fetch_response_view{.responses = topics},
                            kwire::api_version{12});
  // [end]
  CHECK(ok(size) == pieces.size());
  pieces.consume(pieces.front().size());
  CHECK(pieces.front().file().file == descriptor);
}

TEST_CASE("messages: the visitor") {
  constexpr kwire::api_version version{4};  // Its top-level `host` went away after v3.
  kwire::find_coordinator_response response{.coordinators = {{.host = "broker-7"}}};
  // [visit]
  kwire::for_each_value(response, [&](const kwire::field_info& field, std::string& text) {
    if (!field.versions.contains(version)) return;
    if (field.entity == kwire::entity_type::host) text = "proxy.internal";
  });
  // [end]
  CHECK(response.coordinators[0].host == "proxy.internal");
  CHECK(kwire::encoded_size(response, version).has_value());
}

TEST_CASE("messages: named numbers") {
  const kwire::list_offsets_request request{
      .replica_id = kwire::replica_id::consumer,
      .isolation_level = kwire::isolation::read_committed,
      .topics = {{.name = "orders", .partitions = {{.timestamp = kwire::offset_spec::latest}}}}};
  CHECK(request.replica_id == -1);
  CHECK(request.isolation_level == 1);
  CHECK(request.topics[0].partitions[0].timestamp == -1);
  CHECK(kwire::config_resource_type::group == 32);
  CHECK(kwire::acl_resource_type::group == 3);
}

TEST_CASE("messages: a chain") {
  constexpr kwire::api_version version{12};
  const std::string body = sample_body();
  const auto count_brokers = [](const auto& response) { return response.brokers.size(); };
  const kwire::result<std::size_t> brokers =
      kwire::decode<kwire::metadata_response_view>(body, version).transform(count_brokers);
  CHECK(ok(brokers) == 1);
}

}  // namespace messages_page
