#include <set>

#include <kwire/cluster/backoff.hpp>

#include "support/check.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

std::int64_t wait_after(backoff& waits, std::int64_t failures) {
  return (waits.after(failures, {}) - time_point{}) / 1ms;
}

TEST_CASE("a backoff doubles, varies by a fifth and is capped") {
  struct expected {
    std::int64_t failures, least, most;
  };
  backoff waits(100ms, 1000ms, 1);
  for (const auto [failures, least, most] : {expected{1, 80, 120},
                                             {2, 160, 240},
                                             {4, 640, 960},
                                             {5, 800, 1000},
                                             {INT64_MAX, 800, 1000}}) {
    std::set<std::int64_t> seen;
    for (int draw = 0; draw < 4000; ++draw) seen.insert(wait_after(waits, failures));
    CHECK(*seen.begin() == least);
    CHECK(*seen.rbegin() == most);
  }
}

TEST_CASE("a backoff with no room to grow is constant") {
  backoff waits(100ms, 50ms, 1);
  CHECK(wait_after(waits, 3) == 50);
  backoff none(0ms, 50ms, 1);
  CHECK(wait_after(none, INT64_MAX) == 0);
}

TEST_CASE("a wait past the clock's range never ends") {
  CHECK(detail::later(time_point{} + 1h, (std::chrono::milliseconds::max)()) == never);
  CHECK(detail::later(never, 1ms) == never);
}

}  // namespace
}  // namespace kwire::test
