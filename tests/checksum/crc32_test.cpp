// CRC-32: known values, and every path that this processor has.
#include <string>

#include <kwire/checksum/crc32.hpp>

#include "checksum/agreement.hpp"
#include "support/check.hpp"

namespace kwire::test {

static_assert(crc32("") == 0);
static_assert(crc32("123456789") == 0xcbf43926);
static_assert(crc32("6789", crc32("12345")) == 0xcbf43926);

TEST_CASE("crc32 gives zlib's values") {
  CHECK(crc32(std::string("123456789")) == 0xcbf43926);
  CHECK(crc32(std::string(32, '\0')) == 0x190a55ad);
  CHECK(crc32(std::string(32, '\xff')) == 0xff6cab0b);
  CHECK(crc32(std::string(1000, 'k')) == 0x72b1cbab);
}

TEST_CASE("crc32 continues from a previous result") {
  CHECK(crc32(std::string("6789"), crc32("12345")) == 0xcbf43926);
  CHECK(crc32(any_bytes{}, 7) == 7);
}

TEST_CASE("every crc32 path that runs here agrees with the definition") {
  check_every_path<detail::crc::ieee>();
}

TEST_CASE("crc32 takes the first path that runs here") {
  check_choice(detail::crc::paths_for<detail::crc::ieee>);
}

}  // namespace kwire::test
