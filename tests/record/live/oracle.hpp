// Runs the Java oracle and other programs for the live tests.
#pragma once

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include <unistd.h>

#include "record/vectors.hpp"

namespace kwire::test {

/// The standard output of a shell command that has to succeed.
inline std::string output_of(const std::string& command) {
  CAPTURE(command);
  std::FILE* const pipe = popen(command.c_str(), "r");
  REQUIRE(pipe != nullptr);
  std::string output;
  char chunk[4096];
  while (const std::size_t size = std::fread(chunk, 1, sizeof chunk, pipe))
    output.append(chunk, size);
  REQUIRE(pclose(pipe) == 0);
  return output;
}

/// The same, with `input` on its standard input.
inline std::string output_of(const std::string& command, const std::string& input) {
  const auto file = std::filesystem::temp_directory_path() / ("kwire-" + std::to_string(getpid()));
  std::ofstream(file, std::ios::binary) << input;
  std::string output = output_of(command + " <'" + file.string() + "'");
  std::filesystem::remove(file);
  return output;
}

inline oracle_lines ask_oracle(const std::string& release, const std::string& arguments,
                               const std::string& input = "") {
  const std::string command = "'" KWIRE_SOURCE_DIR "/tools/kafka/java' " + release +
                              " '" KWIRE_SOURCE_DIR "/tests/record/oracle' " + arguments;
  return oracle_lines(std::istringstream(output_of(command, input)));
}

}  // namespace kwire::test
