// Runs every fuzz target without libFuzzer. A property that does not hold aborts.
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
  for (const auto& entry : std::filesystem::recursive_directory_iterator(findings)) {
    if (entry.is_directory()) continue;
    CAPTURE(entry.path().string());
    std::ifstream file(entry.path(), std::ios::binary);
    REQUIRE(file.is_open());
    const std::string input{std::istreambuf_iterator<char>(file), {}};
    bool has_target = false;
    for (const kwire::fuzz::target& target : kwire::fuzz::all_targets()) {
      if (entry.path().parent_path().filename() != target.name) continue;
      has_target = true;
      replay(target, input);
    }
    if (KWIRE_FUZZ_LARGE_TARGETS != 0) CHECK(has_target);
  }
}
