// How much one JSON text may claim.
#pragma once

#include <cstddef>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

/// How much one JSON text may claim. Past a limit, the error is `errc::limit_exceeded`.
struct json_limits {
  /// The text's bytes. The default fits a frame of 100 MiB whose records are also spelled out.
  std::size_t max_size = std::size_t{512} << 20;
  /// Objects and arrays inside each other. Kafka's messages need fewer than 16.
  std::size_t max_depth = 64;
  /// The parsed text, by a close estimate; and then the message, like `limits::max_message_memory`.
  std::size_t max_memory = std::size_t{1} << 30;
};

}  // namespace KWIRE_NAMESPACE
