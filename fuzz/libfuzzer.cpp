// libFuzzer's entry points. KWIRE_FUZZ_TARGET names the target; without it, the targets are listed.
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "target.hpp"

namespace {

const kwire::fuzz::target* chosen = nullptr;

void write_seeds(const std::string& folder) {
  int number = 0;
  for (const std::string& seed : chosen->seeds()) {
    const std::string path = folder + "/seed-" + std::to_string(number++);
    if (!(std::ofstream(path, std::ios::binary) << seed << std::flush)) {
      kwire::fuzz::fail("a seed can be written", path);
    }
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("KWIRE_FUZZ_TARGET");
  for (const kwire::fuzz::target& each : kwire::fuzz::all_targets()) {
    if (name == nullptr) std::puts(std::string(each.name).c_str());
    if (name != nullptr && each.name == name) chosen = &each;
  }
  if (chosen == nullptr) std::exit(name == nullptr ? 0 : 2);
  if (const char* folder = std::getenv("KWIRE_FUZZ_SEEDS")) write_seeds(folder);
  return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->check({reinterpret_cast<const char*>(data), size});
  return 0;
}

/// One input in four is left as it is, for the checks of lengths and CRCs themselves.
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                    unsigned seed) {
  size = LLVMFuzzerMutate(data, size, max_size);
  if (chosen->repair == nullptr || seed % 4 == 0) return size;
  std::string input(reinterpret_cast<const char*>(data), size);
  chosen->repair(input);
  return input.copy(reinterpret_cast<char*>(data), max_size);
}
}
// NOLINTEND(readability-identifier-naming)
