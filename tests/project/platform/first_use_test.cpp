// Several threads take the first checksums of a process at once. Built alone, under TSan.
#include <cstdint>
#include <latch>
#include <string>
#include <thread>
#include <vector>

#include <kwire/checksum/crc32.hpp>
#include <kwire/checksum/crc32c.hpp>

#include "support/check.hpp"

namespace kwire::test {
namespace {

constexpr int thread_count = 8;

/// What each thread gets, when all are let go together.
template <class Checksum>
std::vector<std::uint32_t> from_every_thread(Checksum checksum) {
  const std::string digits = "123456789";
  std::vector<std::uint32_t> sums(thread_count);
  std::latch start(thread_count);
  std::vector<std::thread> threads;
  threads.reserve(sums.size());
  for (std::uint32_t& sum : sums) {
    threads.emplace_back([&] {
      start.arrive_and_wait();
      sum = checksum(digits);
    });
  }
  for (std::thread& thread : threads) thread.join();
  return sums;
}

TEST_CASE("threads choose the path of crc32c together") {
  const auto sums = from_every_thread([](any_bytes bytes) { return crc32c(bytes); });
  for (const std::uint32_t sum : sums) CHECK(sum == 0xe3069283);
}

TEST_CASE("threads choose the path of crc32 and fill its table together") {
  const auto sums = from_every_thread([](any_bytes bytes) { return crc32(bytes); });
  for (const std::uint32_t sum : sums) CHECK(sum == 0xcbf43926);
}

}  // namespace
}  // namespace kwire::test
