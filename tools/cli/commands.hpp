// What each subcommand is told. Only main.cpp knows how that is spelled, and compiles CLI11.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kwire/core/limits.hpp>
#include <kwire/json/limits.hpp>

#include "common/console.hpp"

namespace kwire::cli {

struct decode_options {
  std::string file = "-";
  std::string responses;                   ///< A second file, or empty.
  std::optional<std::string> response_of;  ///< API:VERSION, if `file` holds responses.
  bool is_pasted = false;
  bool expands = false;
  std::vector<std::uint16_t> ports;  ///< Of a capture; empty for all.
  std::size_t max_capture_memory = std::size_t{512} << 20;
  limits bounds;
};
void run_decode(const decode_options& options, console& screen);

struct encode_options {
  std::string file = "-";
  std::string responses;  ///< Where responses go, if not with the requests.
  limits bounds;
  json_limits json_bounds;
};
void run_encode(const encode_options& options, console& screen);

struct describe_options {
  std::string subject;  ///< API, API:VERSION or an error's name. Empty for a list of all.
  bool is_error = false;
  bool as_json = false;
};
void run_describe(const describe_options& options, console& screen);

}  // namespace kwire::cli
