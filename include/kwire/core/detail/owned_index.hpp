// An index that follows its container through a move.
#pragma once

#include <cstddef>
#include <utility>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A move leaves it zero, as it leaves the container beside it empty. So a class that has both
/// stays usable after a move, with no move operations of its own.
struct owned_index {
  std::size_t value = 0;

  constexpr owned_index() noexcept = default;
  constexpr owned_index(const owned_index&) noexcept = default;
  constexpr owned_index(owned_index&& other) noexcept : value(std::exchange(other.value, 0)) {}
  constexpr owned_index& operator=(owned_index other) noexcept { return *this = other.value; }

  constexpr owned_index& operator=(std::size_t index) noexcept {
    value = index;
    return *this;
  }
  constexpr owned_index& operator+=(std::size_t step) noexcept { return *this = value + step; }
  constexpr operator std::size_t() const noexcept { return value; }
};

}  // namespace KWIRE_NAMESPACE::detail
