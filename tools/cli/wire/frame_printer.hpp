// One line of JSON for each frame.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <kwire/protocol/parse.hpp>

#include "common/console.hpp"
#include "wire/apis.hpp"
#include "wire/expander.hpp"

namespace kwire::cli {

/// What is known of a frame besides its bytes.
struct frame_context {
  std::string client;  ///< With `server` and the time, only in a capture.
  std::string server;
  std::int64_t time_micros = 0;
  bool is_consumer_group = true;  ///< Until a frame names another protocol type.
};

/// Offsets in errors count from the start of `frame`. After an error, nothing has been printed.
class frame_printer {
 public:
  frame_printer(output& out, bool expands, const limits& bounds);

  result<> print(bytes_view frame, const request_frame& request, frame_context& context);
  result<> print(bytes_view frame, const response_frame& response, frame_context& context);

  /// A frame with no header that can be read, whole and in base64. `kind` says why.
  void print_bare(bytes_view frame, direction way, std::string_view kind,
                  const frame_context& context);

  /// A fault inside the records of the last frame, which was printed all the same.
  std::optional<std::string> take_fault() { return expander_.take_fault(); }

 private:
  template <class Frame>
  result<> print_frame(bytes_view frame, const Frame& parsed, direction way,
                       frame_context& context);
  result<std::size_t> write_body(json_writer& json, const struct_info& info, bytes_view body,
                                 api_key key, api_version version, frame_context& context);

  output& out_;
  bool expands_;
  expander expander_;
};

}  // namespace kwire::cli
