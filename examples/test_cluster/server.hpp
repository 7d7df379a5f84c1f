// Puts a test cluster on loopback.
#pragma once

#include <cstdint>

#include <kwire/testing/settings.hpp>

namespace test_server {

/// The most partitions that one flag or command may ask for.
inline constexpr std::int32_t most_new_partitions = 10'000;

/// Serves until SIGINT, SIGTERM or the command `quit`. A `first_port` of 0 takes free ports. It
/// throws if it cannot start.
void serve(kwire::test_cluster_settings settings, std::uint16_t first_port);

}  // namespace test_server
