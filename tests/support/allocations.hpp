// Counts heap allocations. A test that includes this adds allocations.cpp to its sources.
#pragma once

#include <cstddef>

namespace kwire::test {

/// How often this thread has called `operator new`.
std::size_t allocation_count() noexcept;

/// How many bytes those calls have asked for, freed or not.
std::size_t allocated_bytes() noexcept;

/// The most that one call has asked for since this was last called.
std::size_t take_largest_allocation() noexcept;

}  // namespace kwire::test
