// What a benchmark needs in order to be compared with its peers by bench/run.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <string_view>

#include <benchmark/benchmark.h>

namespace kwire::bench {

/// How many times its usual size each piece of work has.
inline int scale() {
  const char* factor = std::getenv("KWIRE_BENCH_SCALE");
  return factor == nullptr ? 1 : std::stoi(factor);
}

/// Makes the uneven inputs. A seed, from KWIRE_BENCH_SEED, gives the same ones on any platform.
class dice {
 public:
  dice() {
    if (const char* seed = std::getenv("KWIRE_BENCH_SEED")) engine_.seed(std::stoull(seed));
  }

  /// Both ends are included.
  int between(int least, int most) {
    return least + static_cast<int>(engine_() % static_cast<std::uint64_t>(most - least + 1));
  }

  bool one_in(int count) { return between(1, count) == 1; }

  std::string letters(int least, int most) {
    std::string text(static_cast<std::size_t>(between(least, most)), ' ');
    std::uint64_t bits = engine_();
    for (char& letter : text) {
      bits = bits * 6364136223846793005U + 1;
      letter = static_cast<char>('a' + (bits >> 60));
    }
    return text;
  }

 private:
  std::mt19937_64 engine_{1};
};

/// Leaves the bytes of a row where its peers will read them, if bench/run has asked for that.
inline void share_input(const std::string& name, std::string_view bytes) {
  const char* folder = std::getenv("KWIRE_BENCH_INPUTS");
  if (folder == nullptr) return;
  const std::filesystem::path path = std::filesystem::path(folder) / name;
  if (!exists(path)) std::ofstream(path, std::ios::binary) << bytes;
}

/// Ends a row. Everyone who does the same work has to come to the same answer.
inline void report(benchmark::State& state, std::uint64_t answer, std::uint64_t expected,
                   std::size_t bytes) {
  if (answer != expected) state.SkipWithError("wrong answer");
  state.SetLabel(std::to_string(answer));
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(bytes));
}

}  // namespace kwire::bench
