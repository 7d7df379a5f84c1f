// Given the same batches and calls, kwire's files are those of Kafka's log classes and cleaner.
#include <fstream>
#include <string>
#include <vector>

#include "io/fixtures.hpp"
#include "io/script.hpp"

namespace kwire::test {
namespace {

constexpr int recorded_scripts = 10;

/// A line for each script: the CRC-32 of Kafka's transcript.
const std::string recorded_path = KWIRE_SOURCE_DIR "/tests/io/oracle/transcripts.txt";

std::string joined(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

std::string digest_line(const std::vector<std::string>& transcript) {
  return std::to_string(crc32(joined(transcript))) + '\n';
}

/// Compares step by step, and returns the digests of Kafka's transcripts.
std::string compare_with_kafka(int first_seed, int count) {
  const scratch_log scratch;
  std::vector<script_run> runs;
  std::string script;
  for (int seed = first_seed; seed < first_seed + count; ++seed) {
    script += joined(runs.emplace_back(run_script(seed)).steps);
  }
  put_file(scratch.root + "/script", script);
  REQUIRE(run_command("cd '" + scratch.root + "' && " + kafka_tools + "java newest " +
                      oracle_sources + "Replay.java script logs > transcript") == 0);

  std::ifstream answers(scratch.root + "/transcript");
  std::string digests;
  for (const script_run& run : runs) {
    std::vector<std::string> kafka(run.steps.size());
    for (std::string& line : kafka) std::getline(answers, line);
    digests += digest_line(kafka);
    std::size_t step = 0;
    while (step + 1 < kafka.size() && run.transcript[step] == kafka[step]) ++step;
    INFO(run.steps[0], "\nstep ", step, ": ", run.steps[step].substr(0, 40));
    CHECK(run.transcript[step] == kafka[step]);
  }
  return digests;
}

TEST_CASE("scripts leave the files that Kafka was seen to leave") {
  std::string digests;
  for (int seed = 0; seed < recorded_scripts; ++seed) {
    digests += digest_line(run_script(seed).transcript);
  }
  CHECK(digests == contents_of(recorded_path));
}

TEST_CASE("scripts leave the files that Kafka leaves" * doctest::test_suite("java")) {
  CHECK(compare_with_kafka(0, recorded_scripts) == contents_of(recorded_path));
}

TEST_CASE("many more scripts do" * doctest::test_suite("java_full")) {
  compare_with_kafka(recorded_scripts, 100);
}

}  // namespace
}  // namespace kwire::test
