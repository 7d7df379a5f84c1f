// CRC-32C of one buffer: kwire, and each of its other paths that this processor has.
// Also CRC-32, the checksum of the old record formats.
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

#include <benchmark/benchmark.h>

#include <kwire/checksum/crc32.hpp>
#include <kwire/checksum/crc32c.hpp>

#include "row.hpp"

namespace {

namespace crc = kwire::detail::crc;

template <class Checksum>
void time_crc(benchmark::State& state, const std::string& work, std::size_t size,
              std::uint32_t polynomial, Checksum checksum) {
  std::string bytes(size * static_cast<std::size_t>(kwire::bench::scale()), '\0');
  std::minstd_rand random(1);
  for (char& byte : bytes) byte = static_cast<char>(random());
  kwire::bench::share_input(work, bytes);

  benchmark::DoNotOptimize(bytes);
  for ([[maybe_unused]] auto round : state) {
    const std::uint32_t sum = checksum(bytes);
    benchmark::DoNotOptimize(sum);
  }
  kwire::bench::report(state, checksum(bytes), ~crc::bitwise(~0U, bytes, polynomial), bytes.size());
}

void add_crc32c_rows(const std::string& work, std::size_t size) {
  const auto add = [&](const std::string& who, auto checksum) {
    benchmark::RegisterBenchmark((work + "/" + who).c_str(), [=](benchmark::State& state) {
      time_crc(state, work, size, crc::castagnoli, checksum);
    });
  };
  add("kwire", [](const std::string& bytes) { return kwire::crc32c(bytes); });
  for (const crc::path& path : crc::paths) {
    if (!path.runs_here() || &path == &crc::fastest_path()) continue;
    add(std::string("kwire-") + path.name, [update = path.update](const std::string& bytes) {
      return ~update(~0U, bytes.data(), bytes.size());
    });
  }
}

[[maybe_unused]] const bool crc32c_rows_added = [] {
  add_crc32c_rows("crc32c-64", 64);
  add_crc32c_rows("crc32c-200", 200);  // About a batch of one record.
  add_crc32c_rows("crc32c-1k", 1 << 10);
  add_crc32c_rows("crc32c-16k", 16 << 10);
  add_crc32c_rows("crc32c-1m", 1 << 20);
  benchmark::RegisterBenchmark("crc32-16k/kwire", [](benchmark::State& state) {
    time_crc(state, "crc32-16k", 16 << 10, crc::ieee,
             [](const std::string& bytes) { return kwire::crc32(bytes); });
  });
  return true;
}();

}  // namespace
