// How a user fuzzes a handler of their own. docs/untrusted-input.md quotes it.
#include <cstdlib>
#include <string>

#include <kwire/messages/heartbeat.hpp>
#include <kwire/protocol/dispatch.hpp>
#include <kwire/protocol/encode_frames.hpp>

namespace {

bool serve_heartbeat(kwire::bytes_view bytes, std::string& out) {
  const auto frame = kwire::parse_request(bytes);
  const auto answer = [&](const kwire::request_header& header, const auto& /*request*/) {
    return kwire::encode_response(out, kwire::reply_to(header), kwire::heartbeat_response_view{});
  };
  return frame && kwire::dispatch<kwire::heartbeat_request_view>(*frame, answer);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::span<const std::uint8_t> frame(data, size);
  std::string out;
  const bool is_served = serve_heartbeat(frame, out);
  // A property of your own. Here: a whole frame is written, or nothing is.
  if (is_served ? !kwire::read_frame(out) : !out.empty()) std::abort();
  return 0;
}
