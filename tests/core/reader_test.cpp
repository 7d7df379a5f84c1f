#include <memory>
#include <sstream>
#include <string>

#include <kwire/core/detail/reader.hpp>

#include "support/check.hpp"
#include "support/hex.hpp"

namespace {

using namespace kwire;
using namespace kwire::test;

template <class Unsigned>
std::string varint_hex(Unsigned value) {
  char bytes[10];
  const auto size = static_cast<std::size_t>(detail::store_varint(bytes, value) - bytes);
  CHECK(size == detail::varint_size(value));
  detail::reader in({bytes, size});
  CHECK(in.varint<Unsigned>("value") == value);
  CHECK(in.left() == 0);
  return to_hex({bytes, size});
}

TEST_CASE("varints at each boundary") {
  CHECK(varint_hex(0U) == "00");
  CHECK(varint_hex(127U) == "7f");
  CHECK(varint_hex(128U) == "80 01");
  CHECK(varint_hex(16384U) == "80 80 01");
  CHECK(varint_hex(UINT32_MAX) == "ff ff ff ff 0f");
  CHECK(varint_hex(detail::zigzag(-1)) == "01");
  CHECK(varint_hex(detail::zigzag(INT32_MIN)) == "ff ff ff ff 0f");
  CHECK(varint_hex(detail::zigzag(std::int64_t{1} << 35)) == "80 80 80 80 80 02");
  CHECK(varint_hex(detail::zigzag(std::int64_t{INT64_MIN})) == "ff ff ff ff ff ff ff ff ff 01");
  CHECK(detail::unzigzag(std::uint64_t{UINT64_MAX}) == INT64_MIN);
}

TEST_CASE("varints may be padded and lose surplus bits, but not run on") {
  const std::string bytes = from_hex("81 80 00  ff ff ff ff 7f  80 80 80 80 80 00");
  detail::reader in(bytes);
  CHECK(in.varint<std::uint32_t>("padded") == 1);
  CHECK(in.varint<std::uint32_t>("surplus") == UINT32_MAX);
  in.varint<std::uint32_t>("long");
  CHECK(in.failure().code() == errc::bad_varint);
  CHECK(in.failure().message() == "long: varint is over 5 bytes long, at byte 8");
}

TEST_CASE("a reader keeps its first failure") {
  detail::reader in("\xff\xfe\x01");
  CHECK(in.fixed<std::int16_t>("first") == -2);
  CHECK(in.fixed<std::int32_t>("second") == 0);
  CHECK(in.fixed<std::int8_t>("third") == 0);
  CHECK(in.failure().message() == "second: needs 4 bytes, but 1 are left, at byte 2");
}

TEST_CASE("an error prints its field, its cause and its place") {
  const error bare(errc::bad_count, "count {} exceeds the {} bytes left", 900, 12);
  CHECK(bare.message() == "count 900 exceeds the 12 bytes left");
  CHECK_FALSE(bare.shifted_by(5).offset().has_value());
  std::ostringstream text;
  text << bare.at(870).shifted_by(1).in("partitions").in("topics", 3);
  CHECK(text.str() == "topics[3].partitions: count 900 exceeds the 12 bytes left, at byte 871");
  CHECK(error(errc::bad_value, "{}", INT64_MIN).cause() == "-9223372036854775808");
}

TEST_CASE("a result holds a value or an error") {
  result<std::string> outcome = "value";
  CHECK(outcome->size() == 5);
  outcome = error(errc::refused, "no");
  CHECK(outcome.value_or("else") == "else");
  CHECK(failure(outcome).code() == errc::refused);
  static_assert(std::is_same_v<decltype(*std::move(outcome)), std::string>);
  static_assert(std::is_trivially_copyable_v<result<int>>);
}

TEST_CASE("a temporary result gives up a value that cannot be copied") {
  using owner = result<std::unique_ptr<int>>;
  CHECK(*owner(std::make_unique<int>(7)).value_or(nullptr) == 7);
  CHECK_FALSE(owner(error(errc::refused, "no")).value_or(nullptr));
}

}  // namespace
