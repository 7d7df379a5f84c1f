// One line of JSON for each frame that passes the filter.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <kwire/protocol/parse.hpp>

#include "common/console.hpp"
#include "wire/expander.hpp"
#include "wire/frame_filter.hpp"
#include "wire/seen_frame.hpp"

namespace kwire::cli {

/// Offsets in errors count from the start of `frame`. After an error, nothing has been printed.
class frame_printer {
 public:
  using counter = std::function<void(const seen_frame&, const frame_context&)>;

  /// If there is a `count`, frames go to it and none is printed.
  frame_printer(output& out, bool expands, const limits& bounds, frame_filter filter = {},
                counter count = {});

  /// `asked` gets what the response will need, even after an error.
  result<> print(captured_bytes frame, const request_frame& request, frame_context& context,
                 request_facts& asked);
  /// `asked` is null if the request was not seen.
  result<> print(captured_bytes frame, const response_frame& response, frame_context& context,
                 const request_facts* asked);
  result<> print_body(bytes_view body, direction way, api_key key, api_version version);

  /// A frame with no header that can be read, whole and in base64. `kind` says why.
  void print_bare(captured_bytes frame, direction way, std::string_view kind,
                  const frame_context& context);

  /// A fault inside the records of the last frame, which was printed all the same.
  std::optional<std::string> take_fault() { return expander_.take_fault(); }

  [[nodiscard]] const topic_names& names() const { return names_; }
  [[nodiscard]] bool has_filtered_out_all() const { return filter_.is_set() && !has_passed_any_; }
  /// The bare frames that could be neither filtered nor counted, SASL tokens aside.
  [[nodiscard]] std::uint64_t unjudged_frames() const { return unjudged_frames_; }

 private:
  [[nodiscard]] bool prints_all() const { return !count_ && !filter_.is_set(); }
  result<> learn_facts(seen_frame& seen, const frame_context& context);
  result<> pass_on(const seen_frame& seen, frame_context& context);
  result<> write_body(json_writer& json, const seen_frame& seen, frame_context& context);

  output& out_;
  bool expands_;
  expander expander_;
  frame_filter filter_;
  counter count_;
  topic_names names_;
  bool has_passed_any_ = false;
  std::uint64_t unjudged_frames_ = 0;
};

}  // namespace kwire::cli
