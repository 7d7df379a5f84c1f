// CRC-32C of one buffer: kwire, each of its paths that this processor has, and ISA-L.
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

#include <benchmark/benchmark.h>
#include <isa-l/crc.h>

#include <kwire/checksum/crc32c.hpp>

namespace {

namespace crc = kwire::detail::crc;

template <class Checksum>
void time_crc32c(benchmark::State& state, std::size_t size, Checksum checksum) {
  std::string bytes(size, '\0');
  std::minstd_rand random(1);
  for (char& byte : bytes) byte = static_cast<char>(random());
  if (checksum(bytes) != ~crc::bitwise(~0U, bytes, crc::castagnoli)) {
    state.SkipWithError("wrong checksum");
  }

  benchmark::DoNotOptimize(bytes);
  for ([[maybe_unused]] auto round : state) {
    const std::uint32_t sum = checksum(bytes);
    benchmark::DoNotOptimize(sum);
  }
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(size));
}

void add_crc32c_rows(const std::string& work, std::size_t size) {
  const auto add = [&](const std::string& who, auto checksum) {
    benchmark::RegisterBenchmark((work + "/" + who).c_str(), [=](benchmark::State& state) {
      time_crc32c(state, size, checksum);
    });
  };
  add("kwire", [](const std::string& bytes) { return kwire::crc32c(bytes); });
  for (const crc::path& path : crc::paths) {
    if (!path.runs_here() || &path == &crc::fastest_path()) continue;
    add(std::string("kwire-") + path.name, [update = path.update](const std::string& bytes) {
      return ~update(~0U, bytes.data(), bytes.size());
    });
  }
  add("isa-l", [](std::string& bytes) {
    auto* data = reinterpret_cast<unsigned char*>(bytes.data());
    return ~crc32_iscsi(data, static_cast<int>(bytes.size()), ~0U);
  });
}

[[maybe_unused]] const bool crc32c_rows_added = [] {
  add_crc32c_rows("crc32c-64", 64);
  add_crc32c_rows("crc32c-200", 200);  // About a batch of one record.
  add_crc32c_rows("crc32c-1k", 1 << 10);
  add_crc32c_rows("crc32c-16k", 16 << 10);
  add_crc32c_rows("crc32c-1m", 1 << 20);
  return true;
}();

}  // namespace
