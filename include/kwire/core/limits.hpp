// How much memory one piece of input may claim.
#pragma once

#include <cstddef>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE {

/// How much memory one piece of input may claim. The defaults sit above real traffic. Past one, the
/// error is `errc::limit_exceeded`.
struct limits {
  /// One request or response, without its size prefix. Kafka's `socket.request.max.bytes`.
  /// On disk: one batch, or one file that is read whole.
  std::size_t max_frame_size = std::size_t{100} << 20;
  /// The records of one batch, once decompressed.
  std::size_t max_decompressed_size = std::size_t{128} << 20;
  /// What the strings and arrays of one owning message hold after a decode.
  std::size_t max_message_memory = std::size_t{1} << 30;
};

}  // namespace KWIRE_NAMESPACE
