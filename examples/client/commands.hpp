// The commands and their options. Each returns the exit status, or throws.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kwire/producer/settings.hpp>

#include "connection_pool.hpp"

namespace client {

struct produce_options {
  std::string topic;
  std::int32_t partition = kwire::any_partition;
  std::optional<char> key_separator;
  std::vector<std::string> headers;
  bool prints_offsets = false;
  std::chrono::milliseconds max_block_ms{60'000};
  kwire::producer_settings settings;
};

int produce(const network_options& network, const produce_options& options);

}  // namespace client
