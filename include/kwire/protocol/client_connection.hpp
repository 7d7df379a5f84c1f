// The client's end of one connection, without the socket.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/detail/owned_index.hpp>
#include <kwire/protocol/encode_frames.hpp>
#include <kwire/protocol/frame_reader.hpp>
#include <kwire/protocol/negotiation.hpp>
#include <kwire/protocol/request_tracker.hpp>

namespace KWIRE_NAMESPACE {

/// What a `client_connection` tells its broker of itself, and the limits on the responses.
struct connection_settings {
  std::string client_id = "kwire";
  std::string client_software_name = "kwire";
  std::string client_software_version = KWIRE_VERSION_TEXT;
  kwire::limits limits = {};
  /// With `node_id`, the broker that this connection is meant for. From ApiVersions v5 on, another
  /// one refuses it with REBOOTSTRAP_REQUIRED. Set both or neither.
  std::optional<std::string> cluster_id = {};
  std::int32_t node_id = -1;  ///< The id of the broker in `cluster_id`.
};

/// Negotiates versions, numbers requests and matches their responses. Write `output()` to the
/// socket, give `input()` what arrives, and call `next_response()`; `ready()` then turns true.
/// After an error from `next_response()`, close the socket and start again with a new object.
class client_connection {
 public:
  /// Queues the first ApiVersions request. `apis` is copied.
  template <class Form = view_form>
  explicit client_connection(std::span<const api_range> apis, connection_settings settings = {})
      : settings_(std::move(settings)), input_(settings_.limits), negotiation_(apis) {
    status_ = ask_for_versions<Form>();
  }

  /// Whether the versions have been agreed, so that requests may be sent.
  [[nodiscard]] bool ready() const noexcept { return negotiation_.done(); }
  /// The versions that both sides speak, once `ready()`. They live as long as this connection.
  [[nodiscard]] const negotiated_versions& versions() const noexcept {
    return negotiation_.versions();
  }

  /// Queues a request at the highest common version, and returns its correlation id.
  template <request_message Request>
  result<std::int32_t> send(const Request& request) {
    detail::precondition(ready(), "a request was sent before versions were negotiated");
    const result<api_version> version = versions().highest(key_of<Request>);
    if (!version) return version.error();
    return send(request, *version);
  }

  /// Queues a request at a version of the caller's choice, and returns its correlation id.
  /// `sender` is for `send_requests`; leave it out.
  template <request_message Request>
  result<std::int32_t> send(const Request& request, api_version version,
                            detail::sender_id sender = detail::sent_by_hand) {
    const request_header header{
        .version = version, .correlation_id = next_id_, .client_id = settings_.client_id};
    if (auto written = encode_request(output_, header, request); !written) return written.error();
    tracker_.sent(header, request, sender);
    next_id_ = next_id_ == INT32_MAX ? 0 : next_id_ + 1;
    return header.correlation_id;
  }

  /// For the exchange after SaslHandshake v0. The answer has the key `bare_sasl_token`.
  result<> send_bare_sasl_token(any_bytes token) {
    if (auto written = encode_frame(output_, token); !written) return written.error();
    tracker_.sent_bare_sasl_token();
    return {};
  }

  /// The bytes to write. They move when anything is queued or consumed, and at a `send` that
  /// fails, so an asynchronous write should use `take_output`.
  [[nodiscard]] bytes_view output() const noexcept { return output_.view().substr(written_); }

  /// Says that the first `count` bytes of `output()` were written.
  void consume_output(std::size_t count) noexcept {
    detail::precondition(count <= output().size(), "more bytes were consumed than were queued");
    written_ += count;
    if (written_ >= output().size()) output_.erase_front(std::exchange(written_.value, 0));
  }

  /// Replaces the contents of `bytes` with all of the output, by swapping the two buffers.
  void take_output(byte_buffer& bytes) noexcept {
    output_.erase_front(std::exchange(written_.value, 0));
    bytes.clear();
    bytes.swap(output_);
  }

  /// Takes what arrives, by `feed`, or by `prepare` and `commit`.
  [[nodiscard]] frame_reader& input() noexcept { return input_; }

  /// How many requests have no response yet.
  [[nodiscard]] std::size_t waiting() const noexcept { return tracker_.waiting(); }

  /// The API of the oldest request that has no response yet, if there is one.
  [[nodiscard]] std::optional<api_key> awaited_key() const noexcept {
    return tracker_.awaited_key();
  }

  /// The code with which the broker has refused ApiVersions, or `error_code::none`.
  [[nodiscard]] error_code versions_refusal() const noexcept { return negotiation_.refusal(); }

  /// The next response, or nothing until more bytes arrive. It expires when `input()` is next given
  /// bytes. The responses of the negotiation are handled here, and may queue more output.
  template <class Form = view_form>
  result<std::optional<response_frame>> next_response() {
    while (status_) {
      const auto frame = input_.next();
      if (!frame) return frame.error();
      if (!*frame) return std::nullopt;
      const auto response = tracker_.match(**frame);
      if (response && ready()) return *response;
      status_ = response ? negotiate<Form>(*response) : response.error();
    }
    return status_.error();
  }

 private:
  // These and their callers are templates, so that only files that connect compile the codec.

  template <class Form>
  result<> ask_for_versions() {
    basic_api_versions_request<Form> request{
        .client_software_name = settings_.client_software_name,
        .client_software_version = settings_.client_software_version,
        .node_id = settings_.node_id};
    if (settings_.cluster_id) request.cluster_id = *settings_.cluster_id;
    if (auto sent = send(request, negotiation_.request_version()); !sent) return sent.error();
    return {};
  }

  template <class Form>
  result<> negotiate(const response_frame& response) {
    using reply = basic_api_versions_response<Form>;
    if (auto stepped = negotiation_.on_response<reply>(response); !stepped) return stepped;
    return ready() ? result<>() : ask_for_versions<Form>();
  }

  connection_settings settings_;
  frame_reader input_;
  version_negotiation negotiation_;
  request_tracker tracker_;
  byte_buffer output_;
  detail::owned_index written_;
  std::int32_t next_id_ = 0;
  result<> status_;
};

}  // namespace KWIRE_NAMESPACE
