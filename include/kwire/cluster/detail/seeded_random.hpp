// Random numbers that depend on the seed alone, on every platform.
#pragma once

#include <cstdint>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

/// SplitMix64. The standard's distributions differ from one library to the next.
class seeded_random {
 public:
  constexpr explicit seeded_random(std::uint64_t seed) noexcept : state_(seed) {}

  constexpr std::uint64_t next() noexcept {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  /// From 0 to `bound - 1`. `bound` must be positive.
  template <class Integer>
  constexpr Integer below(Integer bound) noexcept {
    return static_cast<Integer>(next() % static_cast<std::uint64_t>(bound));
  }

 private:
  std::uint64_t state_;
};

}  // namespace KWIRE_NAMESPACE::detail
