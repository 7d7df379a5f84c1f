// doctest, and short ways to check a kwire::result.
#pragma once

#include <ostream>
#include <utility>

#include <doctest/doctest.h>

#include <kwire/core/result.hpp>

namespace kwire::test {

/// The value of a call that has to succeed. Otherwise the test stops with the error's message.
template <class Result>
auto ok(Result&& outcome) {
  if (!outcome) FAIL(outcome.error().message());
  return std::forward<Result>(outcome).value();
}

/// The error of a call that has to fail.
template <class Result>
auto failure(const Result& outcome) {
  REQUIRE_FALSE(outcome.has_value());
  return outcome.error();
}

}  // namespace kwire::test
