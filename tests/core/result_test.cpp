// and_then, transform and or_else.
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <doctest/doctest.h>

#include <kwire/core/result.hpp>

namespace {

using kwire::result;

/// An error type with no `message()`.
enum class chain_fault { odd, other };
using halved = result<int, chain_fault>;
using chain_status = result<void, chain_fault>;

constexpr halved half_of(int number) {
  if (number % 2 != 0) return chain_fault::odd;
  return number / 2;
}

template <class Result>
constexpr bool holds(const Result& outcome, int expected) {
  bool is_equal = false;
  return outcome.transform([&](int value) { is_equal = value == expected; }) && is_equal;
}

enum class passed_as { lvalue, const_lvalue, rvalue, const_rvalue };

/// Notes how it was called.
template <class Returned>
struct category_probe {
  passed_as& seen;

  template <class T>
  Returned operator()(T&& /*argument*/) const {
    constexpr bool is_const = std::is_const_v<std::remove_reference_t<T>>;
    if constexpr (std::is_lvalue_reference_v<T>) {
      seen = is_const ? passed_as::const_lvalue : passed_as::lvalue;
    } else {
      seen = is_const ? passed_as::const_rvalue : passed_as::rvalue;
    }
    return Returned(chain_fault::other);
  }
};

template <class Returned, class Result, class Chain>
void check_categories(Result outcome, Chain chain) {
  passed_as seen = passed_as::const_rvalue;
  const category_probe<Returned> probe{seen};
  static_cast<void>(chain(outcome, probe));
  CHECK(seen == passed_as::lvalue);
  static_cast<void>(chain(std::as_const(outcome), probe));
  CHECK(seen == passed_as::const_lvalue);
  static_cast<void>(chain(static_cast<const Result&&>(outcome), probe));
  CHECK(seen == passed_as::const_rvalue);
  static_cast<void>(chain(static_cast<Result&&>(outcome), probe));
  CHECK(seen == passed_as::rvalue);
}

}  // namespace

TEST_CASE("a chain stops at the first error, and or_else recovers from it") {
  static_assert(holds(half_of(12).and_then(half_of), 3));
  static_assert(half_of(6).and_then(half_of).and_then(half_of).error() == chain_fault::odd);
  static_assert(holds(half_of(1).or_else([](chain_fault) { return half_of(8); }), 4));
  static_assert(holds(half_of(2).or_else([](chain_fault) { return result<int>(9); }), 1));

  int calls = 0;
  CHECK(half_of(1).transform([&](int) { return ++calls; }).error() == chain_fault::odd);
  CHECK(half_of(2).or_else([&](chain_fault) { return half_of(++calls); }).has_value());
  CHECK(calls == 0);
}

TEST_CASE("results without a value chain too") {
  constexpr chain_status fine;
  constexpr chain_status failed = chain_fault::other;
  static_assert(holds(fine.and_then([] { return half_of(4); }), 2));
  static_assert(holds(fine.transform([] { return 5; }), 5));
  static_assert(fine.transform([] {}).has_value());
  static_assert(failed.transform([] {}).error() == chain_fault::other);
  static_assert(failed.and_then([] { return half_of(4); }).error() == chain_fault::other);

  const auto in_words = [](chain_fault) { return result<void, std::string>("words"); };
  CHECK(failed.or_else(in_words).error() == "words");
  CHECK(fine.or_else(in_words).has_value());
}

TEST_CASE("a value of the error's own type stays a value") {
  static_assert(half_of(2).transform([](int) { return chain_fault::odd; }).has_value());
  static_assert(holds(half_of(2).or_else([](chain_fault) { return result<int, int>(7); }), 1));
  CHECK(!half_of(1).transform([](int) { return true; }).has_value());
}

TEST_CASE("a value that can only be moved passes through a chain") {
  using owner = std::unique_ptr<int>;
  const result<owner> last =
      result<owner>(std::make_unique<int>(7))
          .and_then([](owner held) { return result<owner>(std::move(held)); })
          .or_else([](const kwire::error&) { return result<owner>(nullptr); })
          .transform([](owner held) { return held; });
  CHECK(**last == 7);
}

TEST_CASE("a step may be a pointer to a member") {
  struct named {
    std::string name;
    [[nodiscard]] int size() const { return static_cast<int>(name.size()); }
  };
  const result<named> direct = named{"abc"};
  CHECK(*direct.transform(&named::name) == "abc");
  CHECK(*direct.transform(&named::size) == 3);
  CHECK(*result<const named*>(&*direct).transform(&named::size) == 3);
}

TEST_CASE("a step gets its argument as const and as temporary as the result is") {
  const auto and_then = []<class Result>(Result&& outcome, auto step) {
    return std::forward<Result>(outcome).and_then(step);
  };
  const auto transform = []<class Result>(Result&& outcome, auto step) {
    return std::forward<Result>(outcome).transform(step);
  };
  const auto or_else = []<class Result>(Result&& outcome, auto step) {
    return std::forward<Result>(outcome).or_else(step);
  };
  check_categories<halved>(half_of(2), and_then);
  check_categories<halved>(half_of(2), transform);
  check_categories<halved>(half_of(1), or_else);
  check_categories<chain_status>(chain_status(chain_fault::odd), or_else);
}
