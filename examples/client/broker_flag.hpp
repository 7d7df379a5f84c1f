// The flag that says where a cluster is.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include <kwire/cluster/metadata_cache.hpp>

namespace client {

inline kwire::broker_info parse_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const char* const end = text.data() + text.size();
  std::uint16_t port = 0;
  if (colon == 0 || colon == std::string::npos ||
      std::from_chars(text.data() + colon + 1, end, port).ptr != end || port == 0) {
    throw CLI::ValidationError("--broker", "'" + text + "' is not HOST:PORT");
  }
  const bool is_ipv6 = text.front() == '[' && text[colon - 1] == ']';
  return {.host = is_ipv6 ? text.substr(1, colon - 2) : text.substr(0, colon), .port = port};
}

inline void add_broker_flag(CLI::App& command, std::vector<kwire::broker_info>& servers) {
  const auto set = [&servers](const std::vector<std::string>& addresses) {
    for (const auto& address : addresses) servers.push_back(parse_address(address));
  };
  command.add_option_function<std::vector<std::string>>("--broker", set, "HOST:PORT,...")
      ->delimiter(',')
      ->required();
}

}  // namespace client
