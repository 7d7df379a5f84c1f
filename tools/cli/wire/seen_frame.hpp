// All that is known of one frame, for whoever filters, counts or prints it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kwire/protocol/header.hpp>

#include "wire/apis.hpp"
#include "wire/frame_facts.hpp"

namespace kwire::cli {

/// What is known of a connection besides its bytes.
struct frame_context {
  std::string client;  ///< With `server` and the time, only in a capture.
  std::string server;
  std::int64_t time_micros = 0;
  bool is_consumer_group = true;  ///< Until a frame names another protocol type.

  [[nodiscard]] bool is_capture() const { return !client.empty(); }

  /// `client` without its port, and an IPv6 address without its brackets.
  [[nodiscard]] std::string client_host() const {
    const std::string host = client.substr(0, client.rfind(':'));
    return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  }
};

/// What a response inherits from its request.
struct request_facts {
  std::int64_t time_micros = 0;
  std::optional<std::string> client_id = {};
  std::vector<std::string> topics = {};
};

struct seen_frame {
  direction way;
  api_key key;
  api_version version;
  std::optional<std::int32_t> correlation_id = {};  ///< Nothing for a body with no header.
  nullable<bytes_view> client_id = {};              ///< For a response, that of its request.
  array_view<unknown_tag_view> header_tags = {};
  captured_bytes frame = {};
  bytes_view body = {};  ///< The end of `frame.start`.

  std::optional<std::int64_t> latency_micros = {};
  frame_facts facts = {};  ///< Read only if they are needed. A response has its request's topics.
};

}  // namespace kwire::cli
