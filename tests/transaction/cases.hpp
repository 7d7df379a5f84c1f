// Reads what judge/ printed: on each line a step, an arrow, and what Kafka did.
#pragma once

#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <optional>
#include <sstream>
#include <string>

#include "support/check.hpp"

namespace kwire::test {

template <class Value>
Value next_word(std::istream& words) {
  Value value{};
  if constexpr (std::is_same_v<Value, std::string>) {
    words >> std::quoted(value);
  } else {
    words >> value;
  }
  REQUIRE_FALSE(words.fail());
  return value;
}

/// Makes a `History` for each in the file, and requires that its `step` says what Kafka did.
template <class History>
void replay_cases(const std::string& name, int least_lines) {
  const char* const folder = std::getenv("KWIRE_TRANSACTION_CASES");
  std::ifstream in((folder != nullptr ? folder : KWIRE_SOURCE_DIR "/tests/transaction") + name);
  std::optional<History> history;
  int lines = 0;
  for (std::string line; std::getline(in, line);) {
    ++lines;
    INFO("line ", lines, ": ", line);
    const std::size_t arrow = line.find(" ->");
    std::istringstream words(line.substr(0, arrow));
    const auto action = next_word<std::string>(words);
    if (action == "history") {
      history.emplace();
    } else {
      REQUIRE(history->step(action, words) == line.substr((std::min)(arrow + 4, line.size())));
    }
  }
  CHECK(lines >= least_lines);
}

}  // namespace kwire::test
