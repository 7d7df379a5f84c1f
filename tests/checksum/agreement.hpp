// Checks that hold a fast CRC against the bit-by-bit definition.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/checksum/detail/dispatch.hpp>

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

template <std::uint32_t Polynomial>
void check_every_path() {
  for (const detail::crc::path& path : detail::crc::paths_for<Polynomial>) {
    if (!path.runs_here()) continue;
    INFO("path ", std::string_view(path.name));
    // 960 bytes take the widest path through two rounds of its main loop, and then its longest
    // tail.
    check_agreement(path.update, Polynomial, 960, 1, 64);
    check_agreement(path.update, Polynomial, 300'000, 37'493, 2);
  }
}

/// Under an emulator the right choice is known, and KWIRE_EXPECTED_CRC_PATH names it.
inline void check_choice(const detail::crc::path* paths) {
  const detail::crc::path& chosen = detail::crc::fastest_path(paths);
  CHECK(chosen.runs_here());
  for (const auto* faster = paths; faster != &chosen; ++faster) CHECK_FALSE(faster->runs_here());
  if (const char* expected = std::getenv("KWIRE_EXPECTED_CRC_PATH")) {
    CHECK(std::string_view(chosen.name) == expected);
  }
}

}  // namespace kwire::test
