// The flags that say how to reach a cluster, and any setting under Kafka's name.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>

#include <kwire/sasl/client_properties.hpp>

#include "broker_flag.hpp"

namespace client {

/// Sets each of `values`, and shows the first as the default.
template <class... Durations>
void add_duration(CLI::App& command, const std::string& flag, std::chrono::milliseconds& value,
                  Durations&... others) {
  const auto set = [&value, &others...](std::int32_t count) {
    value = std::chrono::milliseconds(count);
    ((others = value), ...);
  };
  command.add_option_function<std::int32_t>(flag, set)
      ->check(CLI::Range(0, INT32_MAX).description(""))
      ->default_str(std::to_string(value.count()));
}

inline kwire::client_properties read_properties_file(const std::string& path) {
  std::string text(std::size_t{5} << 20, '\0');  // Over the reader's limit, which it then names.
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file && !file.eof()) throw CLI::ValidationError("--config", path + " cannot be read");
  text.resize(static_cast<std::size_t>(file.gcount()));
  return kwire::client_properties(text);
}

/// Both flags are read together, since neither need be complete without the other.
inline void add_property_flags(CLI::App& command, kwire::client_settings& settings) {
  const auto read_both = [&command, &settings] {
    const std::vector<std::string>& files = command.get_option("--config")->results();
    kwire::client_properties properties;
    if (!files.empty()) properties = read_properties_file(files.back());
    if (!properties.contains("client.id")) properties.set("client.id", settings.network.client_id);
    for (const std::string& each : command.get_option("-X")->results()) properties.set(each);
    auto read = kwire::read_client_properties(properties);
    if (!read) throw CLI::ValidationError(read.error().cause());
    settings = std::move(*read);
  };
  command
      .add_option_function<std::string>(
          "--config", [read_both](const std::string& /*path*/) { read_both(); },
          "A client.properties; -X and the other flags override it")
      ->type_name("FILE");
  const auto read_without_file = [&command, read_both](const std::vector<std::string>& /*pairs*/) {
    if (command.count("--config") == 0) read_both();
  };
  command
      .add_option_function<std::vector<std::string>>("-X", read_without_file,
                                                     "A setting under Kafka's name; repeat it")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

/// Add these first. Flags take effect in the order in which they were added, so each later one
/// overrides the properties.
inline void add_network_flags(CLI::App& command, kwire::client_settings& settings) {
  add_property_flags(command, settings);
  kwire::network_settings& network = settings.network;
  const auto set_servers = [&network](const std::vector<std::string>& addresses) {
    network.bootstrap_servers.clear();
    for (const std::string& each : addresses) {
      const kwire::broker_info server = parse_address(each);
      network.bootstrap_servers += '[' + server.host + "]:" + std::to_string(server.port) + ',';
    }
  };
  command.add_option_function<std::vector<std::string>>("--broker", set_servers, "HOST:PORT,...")
      ->delimiter(',');
  command.add_option("--client-id", network.client_id)->capture_default_str();
  add_duration(command, "--connect-timeout-ms", network.socket_connection_setup_timeout_ms);
  add_duration(command, "--request-timeout-ms", network.request_timeout_ms,
               settings.producer.request_timeout_ms, settings.consumer.request_timeout_ms,
               settings.member.request_timeout_ms);
  command.callback([&network] {
    if (network.bootstrap_servers.empty())
      throw CLI::RequiredError("--broker or bootstrap.servers");
  });
}

}  // namespace client
