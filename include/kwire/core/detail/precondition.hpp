// Assertions on what callers promise. Bad input never reaches these: it is an `error`.
#pragma once

#include <cstdio>
#include <cstdlib>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

[[noreturn]] KWIRE_COLD inline void precondition_failed(const char* broken_rule) noexcept {
  std::fprintf(stderr, "kwire: %s\n", broken_rule);
  std::abort();
}

/// Ignores NDEBUG, so that every translation unit sees the same inline functions.
KWIRE_INLINE constexpr void precondition(bool holds, const char* broken_rule) noexcept {
  if (!holds) precondition_failed(broken_rule);
}

}  // namespace KWIRE_NAMESPACE::detail
