// The lines by which a test gives orders to the cluster.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <kwire/testing/test_cluster.hpp>

namespace test_server {

inline constexpr std::size_t longest_command = 65'536;

struct reply {
  std::string text;  ///< `ok`, with any answer after a space, or `error: ` and the cause.
  bool ends_program = false;
};

/// Carries out one line. A line that is refused changes nothing.
reply run_command(kwire::test_cluster& cluster, std::int32_t brokers, std::string_view line);

}  // namespace test_server
