// Seeded runs of the whole client under random faults. In the environment, KWIRE_SEEDS says how
// many to make, and KWIRE_FIRST_SEED where to start.
#include <cstdlib>
#include <set>
#include <string>

#include "testing/simulation/run.hpp"

namespace kwire::test::simulation {
namespace {

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

/// Every fourth seed is a pipeline's.
rare_cases run_seed(std::uint64_t seed) {
  CAPTURE(seed);
  seeded_run one(seed, seed % 4 == 3);
  one.run();
  return one.met();
}

TEST_CASE("nothing is lost, repeated or reordered, and no partition has two owners" *
          doctest::test_suite("simulation")) {
  const std::uint64_t first = from_environment("KWIRE_FIRST_SEED", 0);
  const std::uint64_t count = from_environment("KWIRE_SEEDS", 4);
  for (std::uint64_t seed = first; seed < first + count; ++seed) run_seed(seed);
}

/// A change to when the client sends a request changes what a seed meets. Then it looks further,
/// among the seeds of the same kind.
bool is_met_from(std::uint64_t first, rare_case wanted) {
  for (std::uint64_t seed = first; seed < first + 1000; seed += 4) {
    if (run_seed(seed).contains(wanted)) return true;
  }
  return false;
}

TEST_CASE("the runs that meet rare cases pass") {
  CHECK(is_met_from(17, rare_case::overtaken_batch));
  CHECK(is_met_from(95, rare_case::regained_while_committing));
  CHECK(is_met_from(15, rare_case::revocation_stopped_waiting));
}

/// A coordinator that gives partition 0 to each member that gets any.
request_fault doubled_assignment(rebalancing protocol) {
  const auto add_first = [](auto& topics) {
    if (!topics.empty()) topics.front().partitions.push_back(0);
  };
  const auto of_heartbeat = [=](consumer_group_heartbeat_response& response) {
    if (response.assignment) add_first(response.assignment->topic_partitions);
  };
  const auto of_sync = [=](sync_group_response& response) {
    auto assignment = decode_versioned<consumer_protocol_assignment>(response.assignment);
    if (!assignment) return;
    add_first(assignment->assigned_partitions);
    response.assignment.clear();
    ok(encode_versioned(response.assignment, *assignment, api_version{0}));
  };
  if (protocol == rebalancing::by_broker) {
    return {.api = api_key::consumer_group_heartbeat,
            .times = SIZE_MAX,
            .edit = edit_response<consumer_group_heartbeat_response>(of_heartbeat)};
  }
  return {.api = api_key::sync_group,
          .times = SIZE_MAX,
          .edit = edit_response<sync_group_response>(of_sync)};
}

TEST_CASE("a partition with two owners is found, even among faults that excuse some members") {
  std::set untried{rebalancing::eager, rebalancing::cooperative, rebalancing::by_broker};
  for (std::uint64_t seed = 0; !untried.empty(); ++seed) {
    CAPTURE(seed);
    seeded_run one(seed, /*is_pipeline=*/false);
    if (!one.plan().has_faults || untried.erase(one.plan().protocol) == 0) continue;
    one.plant(doubled_assignment(one.plan().protocol));
    CHECK_THROWS_AS(one.run(), two_owners);
  }
}

}  // namespace
}  // namespace kwire::test::simulation
