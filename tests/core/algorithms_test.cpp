#include <vector>

#include <doctest/doctest.h>

#include <kwire/core/detail/algorithms.hpp>

namespace {

struct keyed_row {
  int key = 0;
  bool is_marked = false;
};

TEST_CASE("the algorithms take an empty range, whose data is null") {
  using namespace kwire::detail;
  std::vector<keyed_row> none;
  sort_by(none, &keyed_row::key);
  CHECK_FALSE(any_of(none, &keyed_row::is_marked));
  CHECK(all_of(none, &keyed_row::is_marked));
  CHECK(first_where(none, &keyed_row::is_marked) == none.end());
  CHECK(lower_bound_by(none, 1, &keyed_row::key) == none.end());
  CHECK_FALSE(sorted_contains(std::vector<int>(), 1));
}

TEST_CASE("a search by key finds the first of equals, or the place for a new one") {
  using namespace kwire::detail;
  std::vector<keyed_row> rows = {{7}, {3}, {5, true}, {3}};
  sort_by(rows, &keyed_row::key);
  CHECK(lower_bound_by(rows, 3, &keyed_row::key) == rows.begin());
  CHECK(lower_bound_by(rows, 4, &keyed_row::key) == rows.begin() + 2);
  CHECK(lower_bound_by(rows, 8, &keyed_row::key) == rows.end());
  CHECK(first_where(rows, &keyed_row::is_marked) == rows.begin() + 2);
}

}  // namespace
