// What a test cluster can do to single requests.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include <kwire/messages/error_code.hpp>
#include <kwire/protocol/encode_frames.hpp>

namespace KWIRE_NAMESPACE {

/// Which requests of clients are hit, and what happens to them. For `test_cluster::inject`.
struct request_fault {
  /// What becomes of the response.
  enum class fate : std::uint8_t {
    sent,          ///< It goes to the client.
    lost,          ///< It never comes, and nothing more does on that connection.
    disconnected,  ///< The connection is closed in its place.
  };

  api_key api = api_key::produce;             ///< Only requests of this API are hit.
  std::optional<std::int32_t> broker = {};    ///< If set, only those to this broker.
  std::optional<std::string> client_id = {};  ///< If set, only those from this client.
  std::size_t times = 1;                      ///< How many are hit. `SIZE_MAX` is for good.

  /// The answer, in each place where that API has one.
  error_code error = error_code::none;
  fate response = fate::sent;  ///< What becomes of the answer.
  /// Whether the broker does what was asked although the client gets an error or no answer.
  bool is_carried_out = false;
  std::chrono::milliseconds delay{0};  ///< How long the answer is held back.
  /// Goes into the response, and the broker reads nothing of the connection for so long.
  std::chrono::milliseconds throttle_time{0};
  /// Given the response, writes the bytes that go in its place, with their size. It must not call
  /// the cluster. See `edit_response`.
  std::function<void(const response_frame& response, byte_buffer& out)> edit = {};
};

/// For `request_fault::edit`: calls `change(Response&)` on the response. It aborts if the fault is
/// for another API, or if the result cannot be encoded at the request's version.
template <response_message Response, class Change>
[[nodiscard]] auto edit_response(Change change) {
  return [change = std::move(change)](const response_frame& frame, byte_buffer& out) mutable {
    Response response = decode_body<Response>(frame).value();
    change(response);
    static_cast<void>(encode_response(out, frame.header, response).value());
  };
}

}  // namespace KWIRE_NAMESPACE
