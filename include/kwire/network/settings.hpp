// The settings of a network client, with Kafka's names and defaults.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include <kwire/cluster/client_event.hpp>
#include <kwire/cluster/metadata_settings.hpp>
#include <kwire/core/limits.hpp>
#include <kwire/network/sasl_mechanism.hpp>

namespace KWIRE_NAMESPACE {

/// The settings of a `network_client`. Each means what it does in the Java client, unless it says
/// otherwise.
struct network_settings {
  /// Such as `a:9092,[::1]:9092`. The port is 9092 where it is left out.
  std::string bootstrap_servers = {};
  std::string client_id = "kwire";  ///< Brokers log it, and apply quotas by it.
  sasl_mechanism sasl = {};         ///< None by default.
  client_observer observer = {};    ///< Sees the events of the network client and of its parts.
  metadata_settings metadata = {};  ///< Its `observer` and `seed` are taken from this struct.

  /// For requests whose part has no timeout of its own, and for each step of a connection's setup.
  std::chrono::milliseconds request_timeout_ms{30'000};
  /// From the `connect` action to `on_connected`, so with any TLS handshake.
  std::chrono::milliseconds socket_connection_setup_timeout_ms{10'000};
  /// A connection that has carried no request for this long is closed. Negative for never.
  std::chrono::milliseconds connections_max_idle_ms{540'000};
  std::chrono::milliseconds reconnect_backoff_ms{50};        ///< After the first failure.
  std::chrono::milliseconds reconnect_backoff_max_ms{1000};  ///< After many.
  /// The known brokers are dropped when metadata has been wanted for this long in vain.
  std::chrono::milliseconds metadata_recovery_rebootstrap_trigger_ms{300'000};

  kwire::limits limits = {};  ///< For the responses.
  std::uint64_t seed = 0;     ///< Give each client its own, or all will ask the same broker first.
  /// Called when there is work that no socket and no deadline announces, such as a SASL token that
  /// has arrived. It should make the event loop take a turn.
  std::function<void()> wake = {};
};

}  // namespace KWIRE_NAMESPACE
