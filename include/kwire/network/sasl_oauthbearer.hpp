// The SASL mechanism OAUTHBEARER, of RFC 7628.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/core/detail/precondition.hpp>
#include <kwire/network/detail/sasl_credentials.hpp>
#include <kwire/network/detail/sasl_secrets.hpp>
#include <kwire/network/sasl_mechanism.hpp>

namespace KWIRE_NAMESPACE {

/// What an identity provider has given the client.
struct oauthbearer_token {
  std::string value = {};  ///< Such as a JWT, without `Bearer` in front.
  /// Such as `logicalCluster`. A name is letters alone, and not `auth`. A value is printable ASCII.
  std::map<std::string, std::string> extensions = {};
};

/// Takes the token, or why there is none; records keep waiting only if that error's code
/// `is_retriable`. Any thread may call it, even after the client is gone. The first call counts.
using oauthbearer_reply = std::function<void(result<oauthbearer_token, client_error>)>;

namespace detail {

constexpr bool is_letter(char symbol) noexcept {
  return (symbol >= 'a' && symbol <= 'z') || (symbol >= 'A' && symbol <= 'Z');
}

inline bool is_bearer_token(std::string_view token) {
  const auto is_allowed = [](char symbol) {
    const std::string_view others = "0123456789-._~+/";
    return is_letter(symbol) || others.find(symbol) != std::string_view::npos;
  };
  while (token.ends_with('=')) token.remove_suffix(1);
  return !token.empty() && detail::all_of(token, is_allowed);
}

/// The mechanism has no escapes, so what it cannot carry is refused.
inline result<std::string, client_error> oauthbearer_message(const oauthbearer_token& token) {
  const auto fault = [](std::string_view rule) { return bad_credentials("OAUTHBEARER", rule); };
  const auto is_allowed = [](char symbol) {
    return (symbol >= ' ' && symbol <= '~') || symbol == '\t' || symbol == '\r' || symbol == '\n';
  };
  if (token.value.empty()) return fault("an empty token");
  if (!is_bearer_token(token.value)) {
    return fault("a token with more than letters, digits and -._~+/=, such as a line break");
  }
  std::string message = "n,,\1auth=Bearer " + token.value + '\1';
  for (const auto& [name, value] : token.extensions) {
    if (name.empty() || name == "auth" || !detail::all_of(name, is_letter)) {
      return fault("an extension whose name is auth, or is not letters alone");
    }
    if (value.empty() || !detail::all_of(value, is_allowed)) {
      return fault("the extension " + name + ", whose value is empty or is not printable ASCII");
    }
    message.append(name).append("=").append(value).append("\1");
  }
  return message + '\1';
}

/// Where a token that comes from any thread waits for its exchange.
class token_mailbox {
 public:
  using delivery = result<oauthbearer_token, client_error>;

  void deliver(delivery token) {
    const std::lock_guard lock(mutex_);
    if (!token_) token_.emplace(std::move(token));
    if (const std::function<void()> wake = std::exchange(wake_, nullptr)) wake();
  }

  /// The token if it has come. If not, `wake` is called when it does.
  std::optional<delivery> collect(const std::function<void()>& wake) {
    const std::lock_guard lock(mutex_);
    if (!token_) wake_ = wake;
    return token_;
  }

  /// Once it has returned, no `wake` is running or will run, so the event loop may be destroyed.
  void abandon() {
    const std::lock_guard lock(mutex_);
    wake_ = nullptr;
  }

 private:
  std::recursive_mutex mutex_;  // A `wake` may take a turn at once.
  std::optional<delivery> token_;
  std::function<void()> wake_;
};

class oauthbearer_exchange {
 public:
  explicit oauthbearer_exchange(std::function<void()> wake) : wake_(std::move(wake)) {}
  oauthbearer_exchange(const oauthbearer_exchange&) = delete;
  oauthbearer_exchange& operator=(const oauthbearer_exchange&) = delete;
  ~oauthbearer_exchange() { mailbox_->abandon(); }

  [[nodiscard]] oauthbearer_reply reply() const {
    return [box = mailbox_](token_mailbox::delivery token) { box->deliver(std::move(token)); };
  }

  result<sasl_step, client_error> step(bytes_view from_broker) {
    if (!has_sent_) return send_token();
    if (refusal_) return bad_challenge("OAUTHBEARER", "the broker refuses the token: " + *refusal_);
    if (from_broker.empty()) return sasl_step{sasl_step::kind::done};
    // A challenge is a refusal. The broker waits for this acknowledgement before it fails us.
    refusal_ = secrets_.quote(from_broker);
    return sasl_step{sasl_step::kind::send, "\1"};
  }

 private:
  result<sasl_step, client_error> send_token() {
    const std::optional<token_mailbox::delivery> delivered = mailbox_->collect(wake_);
    if (!delivered) return sasl_step{sasl_step::kind::wait};
    if (!*delivered) return delivered->error();
    const oauthbearer_token& token = **delivered;
    const result<std::string, client_error> message = oauthbearer_message(token);
    if (!message) return message.error();
    has_sent_ = true;
    secrets_.add(token.value);
    secrets_.add_as_base64(*message);
    return sasl_step{sasl_step::kind::send, *message, token.value};
  }

  std::shared_ptr<token_mailbox> mailbox_ = std::make_shared<token_mailbox>();
  std::function<void()> wake_;
  sasl_secrets secrets_;
  std::optional<std::string> refusal_;
  bool has_sent_ = false;
};

}  // namespace detail

/// `fetch_token` is called for each connection and each re-authentication, from inside the client's
/// calls, so keep a token for as long as it is good. It may reply at once, or later: the connection
/// waits for up to `request_timeout_ms`, and a late reply calls `network_settings::wake` on the
/// replying thread. A token that cannot be carried fails with `local_error::bad_settings`.
[[nodiscard]] inline sasl_mechanism sasl_oauthbearer(
    std::function<void(oauthbearer_reply)> fetch_token) {
  detail::precondition(static_cast<bool>(fetch_token), "OAUTHBEARER needs a token callback");
  auto start = [fetch = std::move(fetch_token)](const sasl_peer& peer) -> sasl_exchange {
    const auto exchange = std::make_shared<detail::oauthbearer_exchange>(peer.wake);
    fetch(exchange->reply());
    return [exchange](bytes_view from_broker) { return exchange->step(from_broker); };
  };
  return {"OAUTHBEARER", std::move(start)};
}

}  // namespace KWIRE_NAMESPACE
