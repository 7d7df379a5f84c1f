// What a client that has no `network_client` hears from a test cluster.
#pragma once

#include <cstdint>
#include <string>

#include <kwire/network/network_action.hpp>

namespace KWIRE_NAMESPACE {

/// What a socket would report.
struct connection_event {
  /// The three things that can happen.
  enum class kind : std::uint8_t {
    connected,  ///< The broker has accepted the connection.
    received,   ///< `bytes` have arrived.
    closed,     ///< It was refused or has ended, and `bytes` say why.
  };

  kind what = kind::closed;       ///< What has happened.
  connection_id connection = {};  ///< As `test_cluster::connect` gave it.
  std::string bytes = {};         ///< What has arrived, or the reason for the end.
};

}  // namespace KWIRE_NAMESPACE
