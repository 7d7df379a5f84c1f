// What a SASL mechanism is to a client, so that a program can add its own.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include <kwire/cluster/client_error.hpp>
#include <kwire/core/bytes.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE {

/// What a mechanism wants done next.
struct sasl_step {
  /// The three things that can follow.
  enum class kind : std::uint8_t {
    send,  ///< Send `token`, and call again with the broker's answer.
    wait,  ///< Call again later with the same bytes, as when a token is still being fetched.
    done,  ///< The client is authenticated.
  };

  kind next = kind::done;  ///< What follows.
  std::string token = {};  ///< Any bytes.
  /// Such as the password. The broker's words are left out of an error if they echo it. Left
  /// empty, it is the whole token.
  std::string secret = {};
};

/// One authentication. It is first called with no bytes, and then with each answer of the broker.
/// An error closes the connection. Its text reaches the program, so it must hold no secret.
/// Records fail at an error unless its code `is_retriable`.
using sasl_exchange = std::function<result<sasl_step, client_error>(bytes_view from_broker)>;

/// Where a mechanism is about to authenticate.
struct sasl_peer {
  std::string host = {};  ///< The name that the connection was made to.
  std::int32_t port = 0;  ///< The port that it was made to.
  /// Call it when an exchange that has said `wait` can go on. It is never empty.
  std::function<void()> wake = {};
};

/// A way to authenticate. The default one has no name, and stands for no SASL at all.
struct sasl_mechanism {
  std::string name = {};  ///< As the broker knows it, such as `PLAIN`.
  /// Called for each connection, and again for each re-authentication.
  std::function<sasl_exchange(const sasl_peer&)> start = {};
};

}  // namespace KWIRE_NAMESPACE
