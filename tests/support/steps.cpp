#include "support/steps.hpp"

namespace {
std::uint64_t blocks_entered = 0;
}

/// The compiler calls it from each basic block of a file built with -fsanitize-coverage=trace-pc.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void __sanitizer_cov_trace_pc() {
  ++blocks_entered;
}

std::uint64_t kwire::test::steps_so_far() noexcept {
  return blocks_entered;
}
