// CRC-32C: known values, and every path that this processor has.
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/checksum/crc32c.hpp>

#include "checksum/agreement.hpp"
#include "support/check.hpp"

namespace kwire::test {

static_assert(crc32c("") == 0);
static_assert(crc32c("123456789") == 0xe3069283);
static_assert(crc32c("6789", crc32c("12345")) == 0xe3069283);
static_assert(crc32c(std::array<char, 32>{}) == 0x8a9136aa);

namespace {

std::string digits =
    "123456789";  // Not constant, so that the compiler leaves the work to run time.
const std::uint32_t taken_before_main = crc32c(digits);

}  // namespace

TEST_CASE("crc32c gives the values of iSCSI's test patterns") {
  std::vector<unsigned char> bytes(32);
  CHECK(crc32c(bytes) == 0x8a9136aa);
  std::iota(bytes.begin(), bytes.end(), 0);
  CHECK(crc32c(bytes) == 0x46dd794e);
  std::iota(bytes.rbegin(), bytes.rend(), 0);
  CHECK(crc32c(bytes) == 0x113fdb5c);
  CHECK(crc32c(std::vector(32, std::byte{0xff})) == 0x62a8ab43);
}

TEST_CASE("crc32c works in a static initialiser") {
  CHECK(taken_before_main == 0xe3069283);
}

TEST_CASE("crc32c continues from a previous result at any split") {
  const std::string bytes = noise(700);
  const std::string_view whole = bytes;
  for (std::size_t split = 0; split <= whole.size(); ++split) {
    REQUIRE(crc32c(whole.substr(split), crc32c(whole.substr(0, split))) == crc32c(whole));
  }
  CHECK(crc32c(any_bytes{}, 7) == 7);
}

TEST_CASE("every crc32c path that runs here agrees with the definition") {
  check_every_path<detail::crc::castagnoli>();
}

TEST_CASE("crc32c takes the first path that runs here") {
  check_choice(detail::crc::paths_for<detail::crc::castagnoli>);
}

#if defined(__GNUC__) && defined(KWIRE_DETAIL_CRC_X86)
TEST_CASE("kwire and the compiler find the same instructions in this processor") {
  const bool sse42 = __builtin_cpu_supports("sse4.2");
  const bool pclmulqdq = sse42 && __builtin_cpu_supports("pclmul");
  const bool vpclmulqdq =
      pclmulqdq && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("vpclmulqdq");
  const bool avx512 = vpclmulqdq && __builtin_cpu_supports("avx512f");
  CHECK(detail::crc::has_sse42() == sse42);
  CHECK(detail::crc::has_pclmulqdq() == pclmulqdq);
  CHECK(detail::crc::has_vpclmulqdq() == vpclmulqdq);
  CHECK(detail::crc::has_avx512() == avx512);
}
#endif

}  // namespace kwire::test
