// What a fuzz target is, and the helpers that all of them use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/core/bytes.hpp>
#include <kwire/core/result.hpp>

namespace kwire::fuzz {

using seed_list = std::vector<std::string>;

struct target {
  std::string_view name;
  /// Aborts if a property does not hold.
  void (*check)(bytes_view input);
  seed_list (*seeds)();
  /// Makes lengths and CRCs right again, so that a mutated input gets past them.
  void (*repair)(std::string& input) = nullptr;
};

/// A file in targets/ defines one of these for each of its targets.
struct registration {
  explicit registration(const target& added);
};
const std::vector<target>& all_targets();

[[noreturn]] void fail(std::string_view property, std::string_view detail = {});

inline void require(bool holds, std::string_view property) {
  if (!holds) fail(property);
}

/// The value of a call that has to succeed.
template <class Result>
auto must(Result&& outcome, std::string_view property) {
  if (!outcome) fail(property, outcome.error().message());
  return std::forward<Result>(outcome).value();
}

/// Whether the call succeeded. If not, its error must print, and must point into the input.
template <class Result>
bool accepted(const Result& outcome, std::string_view input) {
  if (outcome) return true;
  const std::string message = outcome.error().message();
  if (message.empty() || outcome.error().offset().value_or(0) > input.size()) {
    fail("an error has a cause, and an offset inside the input", message);
  }
  return false;
}

/// The first bytes of an input choose what is done with the rest. Past the end they are 0.
inline std::uint8_t take_choice(bytes_view& input) {
  if (input.empty()) return 0;
  const auto choice = static_cast<std::uint8_t>(input.front());
  input.remove_prefix(1);
  return choice;
}

inline std::string choice(std::size_t number) {
  return {static_cast<char>(number)};
}

/// The same bytes for the same seed, everywhere.
std::string noise(std::size_t size, std::uint32_t seed);

}  // namespace kwire::fuzz
