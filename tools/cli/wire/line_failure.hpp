// How reading a line of JSON fails.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace kwire::cli {

/// What is wrong with a line, without its place.
struct line_failure : std::runtime_error {
  using std::runtime_error::runtime_error;

  /// `path` is in JSON keys, as in `request.topics[0]`.
  line_failure(const std::string& path, const std::string& cause)
      : std::runtime_error(path + ": " + cause) {}
};

/// The value of a result, or else a `line_failure` with its error, below `path`.
template <class Result>
auto value_at(const std::string& path, Result outcome) {
  if (!outcome) throw line_failure(outcome.error().in(path.c_str()).message());
  return *std::move(outcome);
}

}  // namespace kwire::cli
