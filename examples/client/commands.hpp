// The commands and their options. Each returns the exit status, or throws.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kwire/consumer/settings.hpp>
#include <kwire/group/member_settings.hpp>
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

struct consume_options {
  std::string topic;
  std::uint64_t count = UINT64_MAX;
  std::optional<char> key_separator;
  bool prints_offsets = false;
  bool prints_rebalances = false;
  kwire::consumer_settings settings;
  kwire::member_settings member;  ///< Without a `group_id`, every partition is read.
};

int produce(const network_options& network, const produce_options& options);
int consume(const network_options& network, const consume_options& options);

}  // namespace client
