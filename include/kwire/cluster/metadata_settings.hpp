// The settings of a metadata cache, with Kafka's names and defaults.
#pragma once

#include <chrono>
#include <cstdint>

#include <kwire/cluster/client_event.hpp>

namespace KWIRE_NAMESPACE {

/// When to ask for metadata, with the names and defaults of the Java client.
struct metadata_settings {
  std::chrono::milliseconds metadata_max_age_ms{300'000};
  std::chrono::milliseconds retry_backoff_ms{100};
  std::chrono::milliseconds retry_backoff_max_ms{1000};
  bool allow_auto_create_topics = true;
  std::uint64_t seed = 0;         ///< For the jitter of the backoff.
  client_observer observer = {};  ///< Sees the events of every part that borrows the cache.
};

}  // namespace KWIRE_NAMESPACE
