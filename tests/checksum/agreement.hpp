// Checks that hold a fast CRC against the bit-by-bit definition.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/checksum/detail/path.hpp>

#include "support/check.hpp"

namespace kwire::test {

inline std::string noise(std::size_t size) {
  std::string bytes(size, '\0');
  std::mt19937 random(1);
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

/// The register after each prefix of the bytes, the empty one first.
inline std::vector<std::uint32_t> states_along(std::string_view bytes, std::uint32_t polynomial) {
  std::vector<std::uint32_t> states{0x12345678};
  for (const char& byte : bytes) {
    states.push_back(detail::crc::bitwise(states.back(), {&byte, 1}, polynomial));
  }
  return states;
}

/// Runs each length at each alignment. The input ends with its allocation, so that a sanitizer
/// sees a read past it.
inline void check_agreement(detail::crc::kernel update, std::uint32_t polynomial,
                            std::size_t longest, std::size_t length_step, std::size_t alignments) {
  const std::string bytes = noise(longest + alignments);
  const std::vector<std::uint32_t> states = states_along(bytes, polynomial);
  for (std::size_t start = 0; start < alignments; ++start) {
    for (std::size_t size = 0; size <= longest; size += length_step) {
      const std::vector<char> copy(bytes.data(), bytes.data() + start + size);
      CAPTURE(start);
      CAPTURE(size);
      REQUIRE(update(states[start], copy.data() + start, size) == states[start + size]);
    }
  }
}

/// 960 bytes take the widest path through two rounds of its main loop, and then its tail.
inline void check_short_inputs(detail::crc::kernel update, std::uint32_t polynomial) {
  check_agreement(update, polynomial, 960, 1, 32);
}

inline void check_long_inputs(detail::crc::kernel update, std::uint32_t polynomial) {
  check_agreement(update, polynomial, 300'000, 37'493, 2);
}

}  // namespace kwire::test
