// Kafka's record vectors, for a platform on which zlib is the only compression library at hand.
#include <fstream>
#include <sstream>
#include <string>

#include "record/vectors.hpp"

namespace kwire::test {
namespace {

oracle_lines plain_and_gzip_vectors() {
  std::ifstream file(KWIRE_SOURCE_DIR "/tests/record/vectors.txt");
  std::string kept;
  for (std::string line; std::getline(file, line);) {
    const std::string name = line.substr(0, line.find('/'));
    const auto has = [&name](const char* codec) { return name.find(codec) != std::string::npos; };
    if (!has("snappy") && !has("lz4") && !has("zstd")) kept += line + '\n';
  }
  return oracle_lines(std::istringstream(kept));
}

TEST_CASE("plain and gzip batches are read, built and rewritten as by Kafka") {
  const oracle_lines vectors = plain_and_gzip_vectors();
  CHECK(vectors.cases().size() == 29);
  check_reading(vectors);
  check_building(vectors);
  check_rewriting(vectors);
}

}  // namespace
}  // namespace kwire::test
