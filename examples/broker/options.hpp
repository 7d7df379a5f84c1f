// What the flags of kwire-broker set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <kwire/log/settings.hpp>

namespace broker {

/// How many descriptors clients may hold, so that they cannot starve the logs.
struct descriptor_shares {
  std::size_t responses = 0;  ///< Files whose records wait to be sent.
  std::size_t connections = 0;
};

struct options {
  std::string directory;
  std::string listen_address = "127.0.0.1";
  std::string advertised_host;
  std::uint16_t port = 9092;
  std::int32_t partitions = 1;
  std::int32_t max_partitions = 1000;
  std::size_t max_request_bytes = std::size_t{100} << 20;
  std::int32_t initial_rebalance_delay_ms = 0;
  std::int32_t retention_check_interval_ms = 300'000;
  kwire::log_settings log;
  descriptor_shares descriptors;  ///< `serve` sets them, from the limit of the process.
};

/// Serves until SIGINT or SIGTERM. It throws if it cannot start.
void serve(options chosen);

}  // namespace broker
