// Carries a SASL mechanism's tokens over one connection.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <kwire/cluster/detail/failures.hpp>
#include <kwire/cluster/outgoing.hpp>
#include <kwire/cluster/time.hpp>
#include <kwire/messages/sasl_authenticate.hpp>
#include <kwire/messages/sasl_handshake.hpp>
#include <kwire/network/detail/sasl_secrets.hpp>
#include <kwire/network/sasl_mechanism.hpp>
#include <kwire/protocol/client_connection.hpp>

namespace KWIRE_NAMESPACE::detail {

/// For a frame that could not be read or written.
inline client_error bad_exchange(api_key key, const error& failure) {
  return {error_code::network_exception, to_string(key) + " failed: " + failure.message(),
          local_error::bad_response};
}

/// One authentication, from the handshake on. Nothing else may be in flight meanwhile.
class sasl_session {
 public:
  using outcome = result<void, client_error>;

  outcome begin(const sasl_mechanism& mechanism, const sasl_peer& peer,
                client_connection& connection) {
    const auto version = choose_version(connection.versions(), {api_key::sasl_handshake, 0, 1});
    if (!version) {
      return client_error(error_code::illegal_sasl_state, "the listener does not offer SASL",
                          local_error::no_common_version);
    }
    name_ = mechanism.name;
    exchange_ = mechanism.start(peer);
    has_bare_tokens_ = version->value == 0;
    return send(connection, sasl_handshake_request_view{.mechanism = name_}, *version);
  }

  outcome on_response(const response_frame& frame, client_connection& connection, time_point now) {
    if (frame.header.key == api_key::sasl_handshake) {
      if (outcome taken = take_handshake(frame); !taken) return taken;
    } else if (frame.header.key == bare_sasl_token) {
      from_broker_.emplace(frame.body);
    } else if (outcome taken = take_token(frame); !taken) {
      return taken;
    }
    return resume(connection, now);
  }

  /// Lets a mechanism that waits go on, if it can.
  outcome resume(client_connection& connection, time_point now) {
    if (!from_broker_) return {};
    const auto step = exchange_(bytes_view(*from_broker_));
    if (!step) return step.error();
    if (step->next == sasl_step::kind::wait) return {};
    from_broker_.reset();
    if (step->next == sasl_step::kind::done) {
      exchange_ = {};
      secrets_ = {};
      return {};
    }
    if (++tokens_sent_ > most_tokens) {
      return client_error(error_code::sasl_authentication_failed,
                          "the SASL exchange does not come to an end", local_error::authentication);
    }
    token_sent_at_ = now;
    secrets_.add(step->secret.empty() ? step->token : step->secret);
    secrets_.add_as_base64(step->token);
    return send_token(step->token, connection);
  }

  [[nodiscard]] bool is_done() const noexcept { return !exchange_; }

  /// Before Kafka 1.0, a broker that refuses the credentials just closes the connection.
  [[nodiscard]] bool is_refused_by_closing() const noexcept {
    return has_bare_tokens_ && tokens_sent_ > 0 && !is_done();
  }

  /// When to authenticate again. The broker closes a connection at its first request after the
  /// session's end, and one that re-authenticates twice in a second.
  [[nodiscard]] time_point renew_at(time_point done_at) const noexcept {
    if (lifetime_.count() <= 0) return never;
    const time_point in_good_time = later(token_sent_at_, lifetime_ - lifetime_ / 5);
    return (std::max)(in_good_time, later(done_at, std::chrono::milliseconds(1001)));
  }

 private:
  static constexpr int most_tokens = 32;

  template <class Request>
  static outcome send(client_connection& connection, const Request& request, api_version version) {
    const auto sent = connection.send(request, version);
    if (!sent) return bad_exchange(key_of<Request>, sent.error());
    return {};
  }

  outcome send_token(const std::string& token, client_connection& connection) const {
    if (has_bare_tokens_) {
      const result<> sent = connection.send_bare_sasl_token(token);
      if (!sent) return bad_exchange(api_key::sasl_authenticate, sent.error());
      return {};
    }
    const auto version = choose_version(connection.versions(), {api_key::sasl_authenticate, 0, 2});
    return send(connection, sasl_authenticate_request_view{.auth_bytes = token},
                version.value_or(api_version{0}));
  }

  outcome take_handshake(const response_frame& frame) {
    const auto answer = decode_body<sasl_handshake_response_view>(frame);
    if (!answer) return bad_exchange(api_key::sasl_handshake, answer.error());
    if (answer->error_code == error_code::none) {
      from_broker_.emplace();
      return {};
    }
    std::string offered;
    for (const bytes_view name : answer->mechanisms) {
      offered.append(offered.empty() ? "the listener offers " : ", ").append(name);
    }
    if (offered.empty()) offered = "the listener offers no SASL mechanism";
    return request_failed(api_key::sasl_handshake, answer->error_code, name_, offered);
  }

  outcome take_token(const response_frame& frame) {
    const auto answer = decode_body<sasl_authenticate_response_view>(frame);
    if (!answer) return bad_exchange(api_key::sasl_authenticate, answer.error());
    if (answer->error_code != error_code::none) {
      return request_failed(api_key::sasl_authenticate, answer->error_code, name_,
                            secrets_.quote(text_of(answer->error_message)));
    }
    lifetime_ = std::chrono::milliseconds(answer->session_lifetime_ms);
    from_broker_.emplace(answer->auth_bytes);
    return {};
  }

  std::string name_;
  sasl_exchange exchange_;
  sasl_secrets secrets_;
  std::optional<std::string> from_broker_;  // What the mechanism has yet to act on.
  std::chrono::milliseconds lifetime_{0};
  time_point token_sent_at_ = at_once;
  int tokens_sent_ = 0;
  bool has_bare_tokens_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
