// Counts the basic blocks that a call runs through, which is the same on every run.
// A test that uses it is added with kwire_add_growth_test.
#pragma once

#include <cstdint>

namespace kwire::test {

std::uint64_t steps_so_far() noexcept;

template <class Work>
std::uint64_t steps_of(Work&& work) {
  const std::uint64_t before = steps_so_far();
  work();
  return steps_so_far() - before;
}

}  // namespace kwire::test
