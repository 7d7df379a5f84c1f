// Runs every fuzz target without libFuzzer. A property that does not hold aborts.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>

#include "support/check.hpp"
#include "target.hpp"

namespace {

/// From a block of just its size, so that ASan sees a read past its end.
void replay(const kwire::fuzz::target& target, std::string_view input) {
  const std::vector<char> exact(input.begin(), input.end());
  target.check(exact);
}

}  // namespace

TEST_CASE("each target holds on its seeds: whole, cut short, damaged and repaired") {
  std::mt19937 random(1);
  for (const kwire::fuzz::target& target : kwire::fuzz::all_targets()) {
    CAPTURE(target.name);
    const kwire::fuzz::seed_list seeds = target.seeds();
    REQUIRE_FALSE(seeds.empty());
    replay(target, "");
    for (std::string seed : seeds) {
      replay(target, seed);
      replay(target, seed.substr(0, random() % seed.size()));
      const std::size_t damaged = random() % seed.size();
      seed[damaged] = static_cast<char>(random());
      if (target.repair != nullptr) target.repair(seed);
      replay(target, seed);
    }
  }
}

TEST_CASE("each input that once found a fault now passes") {
  const std::filesystem::path findings = KWIRE_SOURCE_DIR "/fuzz/findings";
  const std::vector<kwire::fuzz::target>& targets = kwire::fuzz::all_targets();
  REQUIRE_FALSE(std::filesystem::is_empty(findings));
  for (const auto& folder : std::filesystem::directory_iterator(findings)) {
    const std::string name = folder.path().filename().string();
    const auto target = std::ranges::find(targets, name, &kwire::fuzz::target::name);
    REQUIRE_MESSAGE((target != targets.end()), "no target replays fuzz/findings/", name);
    for (const auto& finding : std::filesystem::directory_iterator(folder)) {
      CAPTURE(finding.path().string());
      REQUIRE(finding.is_regular_file());
      std::ifstream file(finding.path(), std::ios::binary);
      REQUIRE(file.is_open());
      replay(*target, std::string(std::istreambuf_iterator<char>(file), {}));
    }
  }
}
