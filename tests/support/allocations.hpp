// Counts heap allocations. A test that includes this adds allocations.cpp to its sources.
#pragma once

#include <cstddef>

namespace kwire::test {

/// How often this thread has called `operator new`.
std::size_t allocation_count() noexcept;

}  // namespace kwire::test
