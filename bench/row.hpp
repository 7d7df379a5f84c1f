// What a benchmark needs in order to be compared with its peers by bench/run.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include <benchmark/benchmark.h>

namespace kwire::bench {

/// How many times its usual size each piece of work has.
inline int scale() {
  const char* factor = std::getenv("KWIRE_BENCH_SCALE");
  return factor == nullptr ? 1 : std::stoi(factor);
}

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
