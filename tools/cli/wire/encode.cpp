// kwire encode: the keys around a body, and where the frames go.
#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/json/from_json.hpp>
#include <kwire/protocol/encode_frames.hpp>

#include "commands.hpp"
#include "wire/apis.hpp"
#include "wire/body_settler.hpp"
#include "wire/line_failure.hpp"
#include "wire/object_reader.hpp"

namespace kwire::cli {

namespace {

/// One line of `kwire decode`. Its mistakes throw `line_failure`.
class frame_line {
 public:
  explicit frame_line(nlohmann::json& object) : object_(object) {
    check_keys();
    if ((find("request") == nullptr) == (find("response") == nullptr))
      throw line_failure(R"(needs either "request" or "response")");
    way_ = find("request") != nullptr ? direction::request : direction::response;
    if (is_bare()) check_has_no_header();
  }

  [[nodiscard]] direction way() const { return way_; }

  [[nodiscard]] bool is_cut() const { return find("cut") != nullptr; }

  /// Whether the line has a client id, and its header no place for one.
  [[nodiscard]] bool loses_client_id() const {
    if (find("clientId") == nullptr) return false;
    // In a capture, a response names the client that asked.
    if (way_ == direction::response && find("client") != nullptr) return false;
    return way_ == direction::response ||
           (read_key() == api_key::controlled_shutdown && read_version().value == 0);
  }

  void settle_body(body_settler& settler, const limits& bounds) {
    if (is_bare()) return;
    const api_key key = read_key();
    if (const struct_info* info = find_body(key, read_version(), way_)) {
      settler.settle(object_[name_of(way_)], name_of(way_), *info, key, read_version(), bounds);
    }
  }

  /// Appends the frame and returns its size. `body` is scratch space.
  std::size_t encode(byte_buffer& out, byte_buffer& body) const {
    const char* body_key = name_of(way_);
    if (is_bare()) {
      const byte_buffer whole = value_at(body_key, read_json_bytes(*find(body_key)));
      return value_at(body_key, encode_frame(out, whole));
    }

    const api_key key = read_key();
    const api_version version = read_version();
    const std::int32_t id =
        find("correlationId") != nullptr ? read_integer<std::int32_t>("correlationId") : 0;
    read_body(body, key, version);

    std::vector<unknown_tag> tags;
    if (const auto* list = find("headerTags"))
      tags = value_at("headerTags", read_json_unknown_tags(*list));
    std::vector<unknown_tag_view> tag_views;
    tag_views.reserve(tags.size());
    for (const unknown_tag& each : tags) tag_views.push_back({each.tag, each.data});

    if (way_ == direction::response) {
      const response_frame frame{{key, version, id, tag_views}, body.view()};
      return value_at(body_key, encode_response(out, frame));
    }
    std::optional<byte_buffer> client_id;
    if (const auto* text = find("clientId"))
      client_id = value_at("clientId", read_json_text(*text));
    const request_frame frame{{key, version, id, client_id, tag_views}, body.view()};
    return value_at(body_key, encode_request(out, frame));
  }

 private:
  /// Null counts as absent.
  [[nodiscard]] const nlohmann::json* find(const char* key) const {
    const auto found = object_.find(key);
    return found == object_.end() || found->is_null() ? nullptr : &*found;
  }

  [[nodiscard]] bool is_bare() const { return find("bare") != nullptr; }

  void check_keys() const {
    constexpr std::string_view known[] = {
        "request",  "response",   "api",        "apiKey", "version",      "correlationId",
        "clientId", "headerTags", "spareBytes", "opaque", "bare",         "timeMicros",
        "client",   "server",     "size",       "cut",    "capturedSize", "latencyMicros",
        "errors",   "topics",     "topicNames"};
    for (const auto& [key, value] : object_.get_ref<const nlohmann::json::object_t&>()) {
      if (std::find(std::begin(known), std::end(known), key) == std::end(known))
        throw line_failure("a frame has no key \"" + printable(key.substr(0, 80)) + '"');
    }
  }

  void check_has_no_header() const {
    for (const char* key :
         {"api", "apiKey", "version", "correlationId", "clientId", "headerTags", "spareBytes"}) {
      if (find(key) != nullptr) throw line_failure(key, "a bare frame is its base64 and no more");
    }
  }

  [[nodiscard]] api_version read_version() const {
    return api_version{read_integer<std::int16_t>("version")};
  }

  template <class Integer>
  [[nodiscard]] Integer read_integer(const char* key) const {
    const nlohmann::json* value = find(key);
    if (value == nullptr) throw line_failure(std::string("needs \"") + key + '"');
    return value_at(key, read_json_integer<Integer>(*value));
  }

  [[nodiscard]] api_key read_key() const {
    const nlohmann::json* api = find("api");
    if (api == nullptr && find("apiKey") == nullptr)
      throw line_failure(R"(needs "api" or "apiKey")");
    if (api == nullptr) return api_key{read_integer<std::int16_t>("apiKey")};

    const byte_buffer name = value_at("api", read_json_text(*api));
    const std::optional<api_key> key = parse_api(name.view());
    if (!key)
      throw line_failure("api: no API is named \"" + printable(name.view().substr(0, 80)) + '"');
    if (find("apiKey") != nullptr && api_key{read_integer<std::int16_t>("apiKey")} != *key)
      throw line_failure("apiKey: is not the key of " + to_string(*key));
    return *key;
  }

  void read_body(byte_buffer& body, api_key key, api_version version) const {
    const char* body_key = name_of(way_);
    const nlohmann::json& value = *find(body_key);
    const struct_info* info = find_body(key, version, way_);
    body.clear();
    if (info == nullptr && !value.is_string()) {
      throw line_failure("version " + std::to_string(version.value) + " of API " + to_string(key) +
                         " is unknown, so its body must be base64");
    }
    if (info == nullptr) {
      body = value_at(body_key, read_json_bytes(value));
    } else if (find("opaque") != nullptr) {
      // An older kwire left the header's tags in these bytes, and they would be written twice.
      throw line_failure("opaque: this release knows the API, so decode the frame again");
    } else {
      value_at(body_key, encode_json(body, *info, value, version));
    }
    if (const auto* spare = find("spareBytes"))
      body.append(value_at("spareBytes", read_json_bytes(*spare)));
  }

  nlohmann::json& object_;
  direction way_ = direction::request;
};

void encode_objects(object_reader& objects, const encode_options& options, console& screen,
                    output& responses) {
  const auto note = [&](const std::string& text) { screen.note(objects.place() + text); };
  body_settler settler(note);
  bool has_noted_client_id = false;
  bool has_noted_cut = false;
  byte_buffer frame;
  byte_buffer body;
  while (const auto text = objects.next()) {
    auto object = parse_json(*text, options.json_bounds);
    if (!object) {
      const auto offset = object.error().offset();
      throw data_failure((offset ? objects.place(*offset) : objects.place()) +
                         object.error().cause());
    }
    try {
      frame_line line(*object);
      if (line.is_cut()) {
        if (!std::exchange(has_noted_cut, true))
          note("cut: this frame and any others that are cut are left out, as their ends are lost");
        continue;
      }
      // Records take more room as JSON than as bytes, so this admits every batch that could agree.
      limits bounds = options.bounds;
      bounds.max_decompressed_size = std::max(bounds.max_decompressed_size, text->size());
      line.settle_body(settler, bounds);
      if (line.loses_client_id() && !std::exchange(has_noted_client_id, true)) {
        note("clientId: left out, since this header has no such field");
      }
      frame.clear();
      const std::size_t size = line.encode(frame, body) - frame_prefix_size;
      if (size > options.bounds.max_frame_size) {
        throw line_failure("a frame of " + std::to_string(size) + " bytes is over the " +
                           std::to_string(options.bounds.max_frame_size) + " of --max-frame-size");
      }
      (line.way() == direction::request ? screen.out : responses).write(frame);
    } catch (const line_failure& failure) {
      throw data_failure(objects.place() + failure.what());
    }
  }
}

}  // namespace

void run_encode(const encode_options& options, console& screen) {
  if (screen.out.is_terminal())
    throw usage_failure("frames are binary: send them to a file or a pipe, as in | xxd");
  file_source file(options.file, screen);
  object_reader objects(file, options.json_bounds.max_size);
  if (options.responses.empty()) return encode_objects(objects, options, screen, screen.out);

  std::error_code either_is_missing;
  const std::string input = options.file == "-" ? "/dev/stdin" : options.file;
  if (std::filesystem::equivalent(input, options.responses, either_is_missing))
    throw usage_failure("--responses would overwrite the input");
  output responses(options.responses);
  if (responses.is_terminal()) throw usage_failure("--responses cannot be a terminal");
  screen.out.outlive_reader();
  try {
    encode_objects(objects, options, screen, responses);
  } catch (...) {
    screen.out.flush();  // Whatever stopped the work, neither output loses what came before.
    responses.flush();
    throw;
  }
  screen.out.flush();
  responses.flush();
}

}  // namespace kwire::cli
