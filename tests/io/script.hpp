// Seeded runs of a writer, written down so that oracle/Replay.java can do the same with Kafka.
#pragma once

#include <string>
#include <vector>

namespace kwire::test {

struct script_run {
  std::vector<std::string> steps;
  /// For each step: its answer, the offsets, a checksum of each file, the epochs and the producers.
  std::vector<std::string> transcript;
};

/// The seed also chooses the settings, and which kinds of step are taken.
script_run run_script(int seed);

}  // namespace kwire::test
