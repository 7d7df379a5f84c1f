// The handler goes by its own ids, and by each topic's settings.
#include <cstdint>
#include <string>

#include <kwire/compression/lz4.hpp>

#include "rig.hpp"

namespace kwire::test {
namespace {

TEST_CASE("ApiVersions is refused if it is meant for another broker, or is not valid") {
  orders_rig rig({.cluster_id = "ours"});
  const auto code_for = [&rig](const json& changes, std::int16_t version = 5) {
    json body = {{"clientSoftwareName", "a-client"}, {"clientSoftwareVersion", "1.0"}};
    body.update(changes);
    const auto token = rig.ask(api_key::api_versions, version, body);
    CHECK(rig.answer_to(token).at("apiKeys").empty() == (rig.code_of(token) != error_code::none));
    return rig.code_of(token);
  };
  CHECK(code_for(json::object()) == error_code::none);
  CHECK(code_for({{"clusterId", "ours"}, {"nodeId", 1}}) == error_code::none);
  CHECK(code_for({{"clusterId", "ours"}, {"nodeId", 2}}) == error_code::rebootstrap_required);
  CHECK(code_for({{"clusterId", "other"}, {"nodeId", 1}}) == error_code::rebootstrap_required);
  CHECK(code_for({{"clusterId", "ours"}}) == error_code::invalid_request);
  CHECK(code_for({{"nodeId", 1}}) == error_code::invalid_request);
  for (const char* label : {"", "a b", "a_b", "-a", "a."}) {
    CAPTURE(label);
    CHECK(code_for({{"clientSoftwareName", label}}, 3) == error_code::invalid_request);
    CHECK(code_for({{"clientSoftwareVersion", label}}) == error_code::invalid_request);
  }
}

TEST_CASE("a topic's settings are read once, and again when the host says that they changed") {
  orders_rig rig;
  hosted_topic& topic = rig.host.known.at("orders");
  CHECK(rig.code_of(rig.produce()) == error_code::none);
  topic.configs["max.message.bytes"] = "100";
  CHECK(rig.code_of(rig.produce()) == error_code::none);
  rig.handler.on_topic_changed(topic.name, topic.id);
  CHECK(rig.code_of(rig.produce()) == error_code::message_too_large);
  rig.remove("orders");
  rig.create("orders");
  CHECK(rig.code_of(rig.produce()) == error_code::none);
}

TEST_CASE("max.decompressed.message.bytes bounds the records of a compressed batch") {
  lz4_codec codec;
  orders_rig rig({.topic_defaults = {{"max.decompressed.message.bytes", "500"}}});
  rig.host.given_codecs = codec;
  const auto code_for = [&](std::size_t value_size) {
    byte_buffer bytes;
    batch_builder builder(bytes);
    const std::string value(value_size, 'v');
    builder.append({.value = value});
    const batch_view batch = ok(builder.finish(codec, compression_type::lz4));
    return rig.code_of(rig.produce_records(json_of_bytes(batch.bytes())));
  };
  CHECK(code_for(400) == error_code::none);
  CHECK(code_for(500) == error_code::invalid_record);
}

TEST_CASE("a setting is trimmed of all that Java takes for space") {
  orders_rig rig;
  const json setting = {{"name", "cleanup.policy"}, {"value", "\tcompact ,\ndelete\r"}};
  const json topic = {{"name", "new"},
                      {"numPartitions", 1},
                      {"replicationFactor", 1},
                      {"configs", list_of(setting)}};
  rig.ask(api_key::create_topics, 4, {{"topics", list_of(topic)}});
  CHECK(rig.host.known.at("new").configs.at("cleanup.policy") == "compact,delete");
}

}  // namespace
}  // namespace kwire::test
