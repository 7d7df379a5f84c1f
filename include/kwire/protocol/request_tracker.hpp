// Matches responses to requests. A response names neither its API nor its version.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <kwire/core/detail/owned_index.hpp>
#include <kwire/messages/api_traits.hpp>
#include <kwire/protocol/parse.hpp>

namespace KWIRE_NAMESPACE {

/// False only for Produce with acks=0.
template <request_message Request>
constexpr bool expects_response([[maybe_unused]] const Request& request) noexcept {
  if constexpr (key_of<Request> == api_key::produce) {
    return request.acks != 0;
  } else {
    return true;
  }
}

/// False only for Produce with acks=0, which it tells without decoding the body. A newer Produce is
/// taken to start like the last known one.
constexpr bool expects_response(const request_frame& request) noexcept {
  const auto& [header, body] = request;
  if (header.key != api_key::produce) return true;
  detail::reader in(body);
  if (find_api(header.key)->flexible_versions.contains(header.version)) {
    auto tags = is_known(header.key, header.version) ? 0 : in.varint<std::uint32_t>(nullptr);
    for (; tags > 0 && !in.failed(); --tags) {
      in.varint<std::uint32_t>(nullptr);
      in.take(in.varint<std::uint32_t>(nullptr), nullptr);
    }
    const auto id_prefix = in.varint<std::uint32_t>(nullptr);
    if (id_prefix > 0) in.take(id_prefix - 1, nullptr);
  } else if (header.version.value >= 3) {
    const auto id_length = in.fixed<std::int16_t>(nullptr);
    if (id_length > 0) in.take(static_cast<std::size_t>(id_length), nullptr);
  }
  return in.fixed<std::int16_t>(nullptr) != 0 || in.failed();
}

/// The key of a frame that has no header: after SaslHandshake v0, SASL tokens travel bare.
inline constexpr api_key bare_sasl_token{-1};

/// One for each connection, on which responses come in the order of their requests.
class request_tracker {
 public:
  /// Notes a request that has been sent, unless it gets no response, as Produce with acks=0 does.
  /// `sender` is for `send_requests`; leave it out.
  template <request_message Request>
  void sent(const request_header& header, const Request& request, detail::sender_id sender = {}) {
    if (expects_response(request))
      waiting_.push_back({key_of<Request>, header.version, header.correlation_id, sender});
  }

  /// Notes a request that has been passed on as a frame, unless it gets no response. It keeps none
  /// of its bytes.
  void sent(const request_frame& request) {
    const request_header& header = request.header;
    if (expects_response(request))
      waiting_.push_back({header.key, header.version, header.correlation_id});
  }

  /// Its answer has the key `bare_sasl_token`, and the whole frame as its body.
  void sent_bare_sasl_token() { waiting_.push_back({bare_sasl_token, {}, 0}); }

  /// How many requests have no response yet.
  [[nodiscard]] std::size_t waiting() const noexcept { return waiting_.size() - answered_; }

  /// The API of the oldest request that has no response yet, if there is one.
  [[nodiscard]] std::optional<api_key> awaited_key() const noexcept {
    if (waiting() == 0) return std::nullopt;
    return waiting_[answered_].key;
  }

  /// Reads the header of the next response. After an error, close the connection.
  result<response_frame> match(bytes_view frame) {
    if (waiting() == 0)
      return error(errc::unexpected_response, "a response came, but no request is waiting").at(0);
    const pending oldest = waiting_[answered_];
    if (oldest.key == bare_sasl_token) {
      pop();
      return response_frame{.header = {.key = bare_sasl_token}, .body = frame};
    }
    // The id is compared first: the rest of a stray response may not parse as this header.
    const bool has_id = frame.size() >= sizeof oldest.correlation_id;
    const auto id = has_id ? detail::load<std::int32_t>(frame.data()) : oldest.correlation_id;
    if (id != oldest.correlation_id) {
      return error(errc::unexpected_response, "is {}, but the oldest waiting request has {}", id,
                   oldest.correlation_id)
          .at(0)
          .in("correlation_id")
          .in("header");
    }
    auto response = parse_response(frame, oldest.key, oldest.version);
    if (!response) return response;
    response->header.sender = oldest.sender;
    pop();
    return response;
  }

 private:
  struct pending {
    api_key key;
    api_version version;
    std::int32_t correlation_id;
    detail::sender_id sender = {};
  };

  void pop() noexcept {
    answered_ += 1;
    if (answered_ < waiting()) return;  // Erasing only then keeps the total work linear.
    waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(answered_));
    answered_ = 0;
  }

  std::vector<pending> waiting_;
  detail::owned_index answered_;
};

}  // namespace KWIRE_NAMESPACE
