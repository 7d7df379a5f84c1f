// The log directories that real brokers wrote. The variable KWIRE_DIRECTORIES says where they are.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include <kwire/io/file.hpp>
#include <kwire/log/file_names.hpp>

#include "support/check.hpp"

namespace kwire::test {

struct broker_file {
  std::filesystem::path path;
  file_name name;
  std::string bytes;
};

/// Every file of both releases, stopped and live. One whose name is not known fails the test.
inline std::vector<broker_file> read_broker_files() {
  const char* root = std::getenv("KWIRE_DIRECTORIES");
  REQUIRE(root != nullptr);
  std::vector<broker_file> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (entry.is_directory() || entry.path().extension() == ".txt") continue;
    const std::optional<file_name> name = parse_file_name(entry.path().filename().string());
    REQUIRE_MESSAGE(name.has_value(), entry.path().string());
    const byte_buffer bytes = ok(read_file(entry.path()));
    files.push_back({entry.path(), *name, std::string(bytes.view())});
  }
  return files;
}

inline const std::vector<broker_file>& broker_files() {
  static const std::vector<broker_file> files = read_broker_files();
  return files;
}

}  // namespace kwire::test
