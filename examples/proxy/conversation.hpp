// What the proxy does to the frames of one connection. It does no I/O.
#pragma once

#include <utility>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/protocol/request_tracker.hpp>

#include "addresses.hpp"
#include "record_editor.hpp"

namespace proxy {

class conversation {
 public:
  conversation(address_map map, record_editor& editor, const kwire::limits& bounds)
      : map_(std::move(map)), editor_(editor), bounds_(bounds) {}

  // Each adds to `out` what the other side is to get. After an error, close the connection.
  kwire::result<> pass_request(kwire::bytes_view frame, kwire::byte_buffer& out);
  kwire::result<> pass_response(kwire::bytes_view frame, kwire::byte_buffer& out);

 private:
  /// After SaslHandshake v0, tokens travel without headers.
  enum class bare_tokens { none, first, more };

  bool is_token(kwire::bytes_view frame);
  kwire::result<> edit_response(const kwire::response_frame& response, kwire::byte_buffer& out);

  address_map map_;
  record_editor& editor_;
  kwire::limits bounds_;
  kwire::request_tracker tracker_;
  bare_tokens tokens_ = bare_tokens::none;
};

}  // namespace proxy
