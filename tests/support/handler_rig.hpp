// A request handler that is asked and answers in JSON, so that no message's codec is compiled.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include <kwire/broker/request_handler.hpp>
#include <kwire/json/from_json.hpp>
#include <kwire/messages/all.hpp>
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/protocol/parse.hpp>
#include <kwire/schema/to_json.hpp>

#include "support/memory_host.hpp"

namespace kwire::test {

inline const api_schema& schema_of(api_key key) {
  return api_schemas[static_cast<std::size_t>(key)];
}

inline nlohmann::json json_of_bytes(bytes_view bytes) {
  byte_buffer text;
  json_writer(text).bytes(bytes);
  return parse_json(text).value();
}

/// Without its size.
inline std::string request_of(api_key key, api_version version, const nlohmann::json& body) {
  byte_buffer encoded;
  encode_json(encoded, schema_of(key).request, body, version).value();
  std::string frame;
  encode_request(frame, request_frame{{key, version}, encoded}).value();
  return frame.substr(frame_prefix_size);
}

/// Without its size.
inline std::string response_of(api_key key, api_version version, const nlohmann::json& body) {
  byte_buffer encoded;
  encode_json(encoded, schema_of(key).response, body, version).value();
  std::string frame;
  encode_response(frame, response_frame{reply_to({key, version}), encoded}).value();
  return frame.substr(frame_prefix_size);
}

/// It aborts on a response that nobody awaits, or that is not valid.
class handler_rig {
 public:
  explicit handler_rig(broker_settings settings = {})
      : handler(host, std::move(settings), timestamp(), now) {}

  time_point now = time_point{} + std::chrono::hours(1);
  memory_host host;
  request_handler handler;
  std::map<std::uint64_t, request_header> awaited;
  /// By token. A string is why the connection is to be closed, and null is for acks=0.
  std::map<std::uint64_t, nlohmann::json> answers;
  std::deque<broker_call> calls;

  [[nodiscard]] std::int64_t timestamp() const {
    return std::chrono::floor<std::chrono::milliseconds>(now.time_since_epoch()).count();
  }

  std::uint64_t send(const std::string& frame) {
    const std::uint64_t token = ++last_token_;
    const auto request = parse_request(frame);
    awaited[token] =
        request ? request_header{request->header.key, request->header.version} : request_header{};
    handler.on_request({.token = token}, frame, timestamp(), now);
    drain();
    return token;
  }

  void answer(const broker_call& call, const std::optional<std::string>& frame) {
    handler.on_answer(call.id, frame ? std::optional<bytes_view>(*frame) : std::nullopt,
                      timestamp(), now);
    drain();
  }

  void wait(std::chrono::nanoseconds time = {}) {
    now += time;
    if (handler.next_deadline() <= now) handler.advance(timestamp(), now);
    drain();
  }

  void create(const std::string& name, std::size_t partitions = 1) {
    const uuid id =
        host.create_topic(name, broker_host::assignment(partitions, {1}), {}, false).value();
    announce(name, id, partitions);
  }

  void remove(const std::string& name) {
    const hosted_topic gone = host.known.at(name);
    host.delete_topic(gone.id).value();
    announce(name, gone.id, gone.partitions.size());
  }

  hand_moved_log& log(const std::string& topic) { return host.logs.at({host.known.at(topic).id}); }

  /// This and the next are about partition 0, and are only noted until the next call.
  void catch_up(const std::string& topic) {
    log(topic).catch_up();
    handler.on_partition_changed(host.known.at(topic).id, 0);
  }

  void set_leader(const std::string& topic, std::int32_t broker) {
    host.set_leader(host.known.at(topic), 0, broker);
    handler.on_partition_changed(host.known.at(topic).id, 0);
  }

 private:
  void announce(const std::string& name, uuid id, std::size_t partitions) {
    handler.on_topic_changed(name, id);
    for (std::int32_t index = 0; std::cmp_less(index, partitions); ++index) {
      handler.on_partition_changed(id, index);
    }
  }

  void drain() {
    while (auto call = handler.next_call()) calls.push_back(std::move(*call));
    while (const auto response = handler.next_response()) {
      const auto asked = awaited.extract(response->token);
      detail::precondition(!asked.empty(), "a response must be to a request that has had none");
      answers[response->token] = read(*response, asked.mapped());
    }
  }

  static nlohmann::json read(const broker_response& response, request_header asked) {
    if (!response.status) return response.status.error().message();
    std::string frame;
    response.bytes.for_each_piece([&frame](payload_view piece) { frame += piece.bytes(); });
    if (frame.empty()) return nullptr;
    // An ApiVersions request of no known version is refused in version 0.
    const bool is_known = schema_of(asked.key).response.versions.contains(asked.version);
    if (!is_known) asked.version = api_version{0};
    const auto parsed = parse_response(read_frame(frame).value(), asked.key, asked.version).value();
    byte_buffer text;
    json_writer writer(text);
    write_json(writer, schema_of(asked.key).response, parsed.body, parsed.header.version).value();
    return parse_json(text).value();
  }

  std::uint64_t last_token_ = 0;
};

}  // namespace kwire::test
