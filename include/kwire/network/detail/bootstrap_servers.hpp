// Reads `bootstrap.servers`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/cluster_info.hpp>
#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/core/detail/take_until.hpp>
#include <kwire/log/detail/text.hpp>

namespace KWIRE_NAMESPACE::detail {

inline constexpr std::int32_t default_port = 9092;

constexpr bool is_port(std::int32_t number) noexcept {
  return number > 0 && number <= UINT16_MAX;
}

inline std::string address_of(const broker_info& broker) {
  const bool is_ipv6 = broker.host.find(':') != std::string::npos;
  return (is_ipv6 ? '[' + broker.host + ']' : broker.host) + ':' + std::to_string(broker.port);
}

/// `host`, `host:port` or `[address]:port`. A listener's name in front, as in `SSL://`, is ignored.
inline std::optional<broker_info> parse_server(std::string_view text) {
  if (const std::size_t name_end = text.find("://"); name_end != std::string_view::npos) {
    text.remove_prefix(name_end + 3);
  }
  const bool has_brackets = text.starts_with('[');
  const std::size_t host_end = text.find(has_brackets ? ']' : ':');
  if (has_brackets && host_end == std::string_view::npos) return std::nullopt;

  const std::string_view host =
      has_brackets ? text.substr(1, host_end - 1) : text.substr(0, host_end);
  text.remove_prefix(host.size() + (has_brackets ? 2 : 0));
  if (host.empty() || host.find_first_of("\"'/;@") != std::string_view::npos) return std::nullopt;
  if (text.empty()) return broker_info{.host = std::string(host), .port = default_port};

  const auto port = parse_integer<std::int32_t>(text.substr(1));
  if (!text.starts_with(':') || !port || !is_port(*port)) return std::nullopt;
  return broker_info{.host = std::string(host), .port = *port};
}

/// The servers have the ids -1, -2 and so on.
inline result<std::vector<broker_info>, client_error> parse_bootstrap_servers(
    std::string_view list) {
  const auto fault = [](std::string cause) {
    return client_error(error_code::invalid_config, std::move(cause), local_error::bad_settings);
  };
  std::vector<broker_info> servers;
  while (!list.empty()) {
    const std::string_view entry = take_until(list, ", \t\r\n");
    if (entry.empty()) continue;
    std::optional<broker_info> server = parse_server(entry);
    if (!server) return fault("bootstrap_servers: \"" + std::string(entry) + "\" is not host:port");
    server->id = -1 - static_cast<std::int32_t>(servers.size());
    servers.push_back(std::move(*server));
  }
  if (servers.empty()) return fault("bootstrap_servers names no server");
  return servers;
}

}  // namespace KWIRE_NAMESPACE::detail
