// Reads what Hashes.java printed.
#pragma once

#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include "support/check.hpp"
#include "support/hex.hpp"

namespace kwire::test {

struct java_hash {
  std::string bytes;
  std::int32_t partition_count = 0;
  std::int32_t key_partition = 0;
  std::int32_t coordinator_partition = 0;
  bool is_topic_name = false;
};

inline std::vector<java_hash> java_hashes() {
  std::ifstream file(KWIRE_SOURCE_DIR "/tests/cluster/hashes.txt");
  std::vector<java_hash> all;
  java_hash line;
  while (file >> line.bytes >> line.partition_count >> line.key_partition >>
         line.coordinator_partition >> line.is_topic_name) {
    line.bytes = from_hex(line.bytes.substr(1));
    all.push_back(line);
  }
  REQUIRE(all.size() > 400);
  return all;
}

}  // namespace kwire::test
