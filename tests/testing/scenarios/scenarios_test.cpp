// Holds our client to the tables of fault scenarios, and the manual to their differences.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "application.hpp"
#include "table.hpp"

namespace kwire::test {
namespace {

std::vector<fault_scenario> all_fault_scenarios() {
  std::vector<fault_scenario> all;
  for (const auto& entry :
       std::filesystem::directory_iterator(KWIRE_SOURCE_DIR "/tests/testing/scenarios")) {
    if (entry.path().extension() != ".table") continue;
    const std::vector<fault_scenario> rows = read_scenarios(entry.path());
    all.insert(all.end(), rows.begin(), rows.end());
  }
  return all;
}

TEST_CASE("each fault scenario ends as its table says") {
  const std::vector<fault_scenario> scenarios = all_fault_scenarios();
  REQUIRE(scenarios.size() > 400);
  for (const fault_scenario& each : scenarios) {
    INFO(each.place);
    CHECK(scenario_application(each, 1).run(each.steps) == each.of_ours);
  }
}

TEST_CASE("the manual has a section for each difference from the Java client, and for no other") {
  std::set<std::string> reasons;
  for (const fault_scenario& each : all_fault_scenarios()) {
    INFO(each.place);
    CHECK(each.reason.empty() == (each.of_ours == each.of_java));
    if (!each.reason.empty()) reasons.insert("### " + each.reason);
  }
  std::ifstream manual(KWIRE_SOURCE_DIR "/docs/java-client.md");
  for (std::string line; std::getline(manual, line);) {
    INFO(line);
    if (line.starts_with("### ")) CHECK(reasons.erase(line) == 1);
  }
  for (const std::string& missing : reasons) FAIL_CHECK(missing);
}

}  // namespace
}  // namespace kwire::test
