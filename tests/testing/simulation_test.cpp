// Seeded runs of the whole client under random faults. In the environment, KWIRE_SEEDS says how
// many to make, and KWIRE_FIRST_SEED where to start.
#include <cstdlib>
#include <string>

#include "testing/simulation/run.hpp"

namespace kwire::test::simulation {
namespace {

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

/// Every fourth seed is a pipeline's.
void run_seed(std::uint64_t seed) {
  CAPTURE(seed);
  seeded_run(seed, seed % 4 == 3).run();
}

TEST_CASE("nothing is lost, repeated or reordered, and no partition has two owners" *
          doctest::test_suite("simulation")) {
  const std::uint64_t first = from_environment("KWIRE_FIRST_SEED", 0);
  const std::uint64_t count = from_environment("KWIRE_SEEDS", 4);
  for (std::uint64_t seed = first; seed < first + count; ++seed) run_seed(seed);
}

TEST_CASE("the runs that meet rare cases pass") {
  run_seed(17);    // A batch is overtaken at a broker that has forgotten its producer.
  run_seed(491);   // A member gets a lost partition back while its transaction is committing.
  run_seed(649);   // A partition's only replica in sync crashes, and is back before it is fenced.
  run_seed(1599);  // A revocation stops waiting for a transaction.
}

}  // namespace
}  // namespace kwire::test::simulation
