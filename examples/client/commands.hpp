// The commands and their options. Each returns the exit status, or throws.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kwire/network/client_settings.hpp>

namespace client {

struct produce_options {
  std::string topic;
  std::int32_t partition = kwire::any_partition;
  std::optional<char> key_separator;
  std::vector<std::string> headers;
  bool prints_offsets = false;
  bool reads_json = false;
};

struct consume_options {
  std::string topic;
  std::uint64_t count = UINT64_MAX;
  std::optional<char> key_separator;
  bool prints_offsets = false;
  bool prints_rebalances = false;
};

int produce(const kwire::client_settings& settings, const produce_options& options);

/// Without a `group_id`, every partition is read.
int consume(const kwire::client_settings& settings, const consume_options& options);

}  // namespace client
