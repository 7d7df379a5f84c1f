// What has passed between a client and one broker.
#pragma once

#include <chrono>
#include <cstdint>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

/// Sums over all connections to the broker, since the client was made.
struct broker_counters {
  std::uint64_t connections = 0;           ///< That became ready for requests.
  std::uint64_t connection_failures = 0;   ///< That were lost, or could not be made.
  std::uint64_t requests = 0;              ///< Of the parts, without those of a connection's setup.
  std::uint64_t responses = 0;             ///< To those requests.
  std::uint64_t bytes_sent = 0;            ///< Before any TLS.
  std::uint64_t bytes_received = 0;        ///< After any TLS.
  std::chrono::milliseconds throttled{0};  ///< The pauses that the broker has asked for.
};

}  // namespace KWIRE_NAMESPACE
