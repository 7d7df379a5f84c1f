// The flags of a program that has a connection pool.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include <CLI/CLI.hpp>

#include "broker_flag.hpp"
#include "connection_pool.hpp"

namespace client {

inline void add_duration(CLI::App& command, const std::string& flag,
                         std::chrono::milliseconds& value) {
  const auto set = [&value](std::int32_t count) { value = std::chrono::milliseconds(count); };
  command.add_option_function<std::int32_t>(flag, set)
      ->check(CLI::Range(0, INT32_MAX).description(""))
      ->default_str(std::to_string(value.count()));
}

inline void add_network_flags(CLI::App& command, network_options& network) {
  add_broker_flag(command, network.bootstrap_servers);
  command.add_option("--client-id", network.client_id)->capture_default_str();
  add_duration(command, "--connect-timeout-ms", network.connect_timeout);
  add_duration(command, "--request-timeout-ms", network.request_timeout);
}

}  // namespace client
