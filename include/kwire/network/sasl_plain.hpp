// The SASL mechanism PLAIN, of RFC 4616.
#pragma once

#include <string>
#include <utility>

#include <kwire/network/detail/sasl_credentials.hpp>
#include <kwire/network/sasl_mechanism.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

struct plain_exchange {
  std::string user;
  std::string password;
  bool has_sent = false;

  result<sasl_step, client_error> operator()(bytes_view from_broker) {
    if (const auto fault = find_plain_fault(user, password)) return *fault;
    if (!std::exchange(has_sent, true)) {
      return sasl_step{sasl_step::kind::send, '\0' + user + '\0' + password, password};
    }
    if (!from_broker.empty()) return bad_challenge("PLAIN", "the broker answered with a challenge");
    return sasl_step{sasl_step::kind::done};
  }
};

}  // namespace detail

/// Sends the password as it is, so use it over TLS. Both texts are UTF-8, not empty, and without
/// NUL; otherwise each connection fails with `local_error::bad_settings`, and neither is sent.
[[nodiscard]] inline sasl_mechanism sasl_plain(std::string user, std::string password) {
  const detail::plain_exchange fresh{std::move(user), std::move(password)};
  return {"PLAIN", [fresh](const sasl_peer& /*peer*/) -> sasl_exchange { return fresh; }};
}

}  // namespace KWIRE_NAMESPACE
