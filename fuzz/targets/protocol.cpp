// Frames, headers, error responses, and the client's end of a connection.
#include <kwire/messages/heartbeat.hpp>
#include <kwire/protocol/advertise.hpp>
#include <kwire/protocol/client_connection.hpp>
#include <kwire/protocol/error_response.hpp>
#include <kwire/schema/to_json.hpp>

#include "bodies.hpp"

namespace kwire::fuzz {
namespace {

constexpr limits small_frames{.max_frame_size = 1000};
constexpr api_range spoken_apis[] = {{api_key::api_versions, 0, 4}, {api_key::heartbeat, 1, 4}};

/// A reader that is fed in pieces agrees with `read_frame` on the whole.
void check_frames(bytes_view input) {
  const std::size_t piece = 1 + std::size_t{take_choice(input)};
  frame_reader reader(small_frames);
  bytes_view rest = input;
  for (std::size_t fed = 0; fed < input.size(); fed += piece) {
    reader.feed(input.substr(fed, piece));
    require(reader.capacity() <= 4 * (fed + piece), "memory follows the bytes that came");
    for (auto frame = reader.next(); !frame || *frame; frame = reader.next()) {
      const result<bytes_view> wanted = read_frame(rest, small_frames);
      require(accepted(frame, input) == wanted.has_value(), "cuts do not change the verdict");
      if (!frame) return;
      require(**frame == *wanted, "cuts do not change a frame");
      rest.remove_prefix(frame_prefix_size + wanted->size());
    }
  }
  require(!read_frame(rest, small_frames), "no frame is held back");
  require(reader.finish().has_value() == rest.empty(), "a stream may end only between frames");
}

void check_connection(bytes_view input) {
  const std::size_t piece = 1 + std::size_t{take_choice(input)};
  client_connection connection(spoken_apis, {.limits = small_frames});
  std::int32_t awaited = -1;
  for (std::size_t fed = 0; fed < input.size(); fed += piece) {
    connection.input().feed(input.substr(fed, piece));
    for (bool has_more = true; has_more;) {
      const auto response = connection.next_response();
      if (!accepted(response, input)) return require(!connection.next_response(), "errors stay");
      has_more = response->has_value();
      if (has_more) {
        require((*response)->header.correlation_id == awaited, "a response is for its request");
        accepted(decode_body<heartbeat_response_view>(**response), input);
      }
      if (!connection.ready() || connection.waiting() > 0) continue;
      const auto version = connection.versions().highest(api_key::heartbeat);
      if (!version) return;
      require(versions_of(spoken_apis, api_key::heartbeat).contains(*version),
              "only a version that we named is chosen");
      awaited = must(connection.send(heartbeat_request_view{.group_id = "g"}), "we can send");
    }
  }
}

seed_list stream_seeds() {
  seed_list seeds;
  for (const bool refuses_first : {false, true}) {
    byte_buffer stream;
    request_header asked{.key = api_key::api_versions, .version = api_version{4}};
    if (refuses_first) {
      const api_range older[] = {{api_key::api_versions, 0, 2}};
      must(answer_api_versions(stream, asked, older), "a refusal can be written");
      asked = {.key = api_key::api_versions, .version = api_version{2}, .correlation_id = 1};
    }
    must(answer_api_versions(stream, asked, spoken_apis), "an answer can be written");
    for (const std::int32_t later : {1, 2}) {
      const response_header header{.version = api_version{4},
                                   .correlation_id = asked.correlation_id + later};
      must(encode_response(stream, header, heartbeat_response_view{}), "a response can be written");
    }
    for (const std::size_t piece : {0U, 6U, 255U}) {
      seeds.push_back(choice(piece) + std::string(stream.view()));
    }
  }
  return seeds;
}

void repair_stream(std::string& input) {
  for (std::size_t at = 1; at + frame_prefix_size <= input.size();) {
    const std::size_t left = input.size() - at - frame_prefix_size;
    const std::size_t stated = detail::load<std::uint32_t>(&input[at]);
    const std::size_t size = frame_prefix_size + (stated < left ? stated : left);
    detail::store_frame_prefix(&input[at], size);
    at += size;
  }
}

const api_schema& schema_for(const request_header& header) {
  return api_schemas[static_cast<std::size_t>(header.key)];
}

void check_refusal(const request_frame& request) {
  const request_header& header = request.header;
  byte_buffer out;
  const auto size = encode_error_response(out, request, error_code::invalid_request, "no");
  if (!expects_response(request)) return require(size && out.empty(), "acks=0 gets no answer");
  const bool is_valid = is_known(header.key, header.version) &&
                        check_encoded(schema_for(header).request, request.body, header.version);
  require(accepted(size, request.body) == is_valid, "just the valid requests can be refused");
  if (!size) return require(out.empty(), "a failure adds nothing");

  const bytes_view frame = must(read_frame(out), "a refusal is a frame");
  const auto response = must(parse_response(frame, header.key, header.version), "it has a header");
  require(response.header.correlation_id == header.correlation_id, "it is for the request");
  const auto used = check_encoded(schema_for(header).response, response.body, header.version);
  require(must(used, "a refusal is a valid response") == response.body.size(), "it has no spare");
}

void check_request(bytes_view input) {
  const result<request_frame> request = parse_request(input);
  if (!accepted(request, input)) return;
  byte_buffer out;
  must(encode_request(out, *request), "a parsed request can be passed on");
  const auto again = must(parse_request(must(read_frame(out), "it is a frame")), "it parses");
  const request_header& header = request->header;
  require(again.header.key == header.key && again.header.version == header.version &&
              again.header.correlation_id == header.correlation_id &&
              again.header.client_id == header.client_id &&
              detail::equal_tags(again.header.unknown_tags, header.unknown_tags) &&
              again.body == request->body,
          "a request is passed on unchanged");
  check_refusal(*request);
}

std::string request_bytes(const request_header& header, const std::string& body) {
  std::string bytes;
  must(encode_request(bytes, request_frame{header, body}), "a request can be written");
  return bytes.substr(frame_prefix_size);
}

seed_list request_seeds() {
  seed_list seeds;
  for (std::size_t key = 0; key < std::size(api_schemas); ++key) {
    const struct_info& info = api_schemas[key].request;
    for (api_version version{info.versions.min}; info.versions.contains(version); ++version.value) {
      const request_header header{static_cast<api_key>(key), version, 1, "id"};
      const auto seed = static_cast<std::uint32_t>(seeds.size());
      seeds.push_back(request_bytes(header, sample_body(info, version, seed)));
    }
  }
  return seeds;
}

void repair_request(std::string& input) {
  const result<request_frame> request = parse_request(input);
  if (!request || !is_known(request->header.key, request->header.version)) return;
  const auto& [header, body] = *request;
  input = request_bytes(header, repaired_body(schema_for(header).request, header.version, body));
}

const registration frames_target({"frames", check_frames, stream_seeds, repair_stream});
const registration connection_target({"connection", check_connection, stream_seeds, repair_stream});
const registration requests_target({"requests", check_request, request_seeds, repair_request});

}  // namespace
}  // namespace kwire::fuzz
