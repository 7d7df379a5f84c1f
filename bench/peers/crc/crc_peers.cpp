// ISA-L and Google's crc32c on the bytes that kwire's benchmark shared.
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

#include <benchmark/benchmark.h>

// Declared here, so that the linter can read this file where the libraries are not installed.
extern "C" unsigned crc32_iscsi(unsigned char* bytes, int size, unsigned crc);
extern "C" std::uint32_t crc32_gzip_refl(std::uint32_t crc, const unsigned char* bytes,
                                         std::uint64_t size);
extern "C" std::uint32_t crc32c_value(const std::uint8_t* bytes, std::size_t size);

namespace {

void add_row(const std::string& work, const std::string& who, auto checksum) {
  benchmark::RegisterBenchmark((work + "/" + who).c_str(), [=](benchmark::State& state) {
    std::ifstream file(std::getenv("KWIRE_BENCH_INPUTS") + ("/" + work), std::ios::binary);
    std::string bytes(std::istreambuf_iterator<char>(file), {});
    benchmark::DoNotOptimize(bytes);
    for ([[maybe_unused]] auto round : state) {
      const std::uint32_t sum = checksum(bytes);
      benchmark::DoNotOptimize(sum);
    }
    state.SetLabel(std::to_string(checksum(bytes)));
  });
}

}  // namespace

int main(int count, char** words) {
  for (const char* work : {"crc32c-64", "crc32c-1k", "crc32c-16k", "crc32c-1m"}) {
    add_row(work, "google-crc32c", [](const std::string& bytes) {
      return crc32c_value(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
    });
    add_row(work, "isa-l", [](std::string& bytes) {
      auto* data = reinterpret_cast<unsigned char*>(bytes.data());
      return ~crc32_iscsi(data, static_cast<int>(bytes.size()), ~0U);
    });
  }
  add_row("crc32-16k", "isa-l", [](const std::string& bytes) {
    return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  });
  benchmark::Initialize(&count, words);
  benchmark::RunSpecifiedBenchmarks();
}
