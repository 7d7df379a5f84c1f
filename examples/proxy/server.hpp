// The proxy's sockets: a port to start from, and one for each broker that a response has named.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <kwire/cluster/metadata_cache.hpp>

#include "record_editor.hpp"

namespace proxy {

struct server_options {
  std::vector<kwire::broker_info> bootstrap_servers;
  std::string listen = "127.0.0.1";
  std::string advertise;   ///< The host that clients are told to use.
  std::uint16_t port = 0;  ///< Broker `n` gets `port + 1 + n`. With 0, the system picks them all.
  std::size_t max_connections = 400;
  kwire::limits bounds;
  record_edits edits;
};

/// Prints the address to start from, and serves until SIGINT or SIGTERM.
void serve(const server_options& options);

}  // namespace proxy
