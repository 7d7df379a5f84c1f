// Holds the record reader, which checks as little as it can, to walks that check every byte.
#include <random>
#include <string>
#include <vector>

#include <kwire/record/detail/record_fault.hpp>
#include <kwire/record/detail/take_record.hpp>

#include "record/plain_record.hpp"
#include "support/check.hpp"

namespace kwire::test {
namespace {

/// The record that `bytes` start with, which has no fault, with its varints at their shortest.
std::string plainly_reread(std::string_view bytes) {
  detail::reader in(bytes);
  const auto number = [&in] { return in.varint<std::int32_t>("number"); };
  const auto sized = [&]() -> nullable<bytes_view> {
    const std::int32_t length = number();
    if (length < 0) return null;
    return in.take(static_cast<std::size_t>(length), "bytes");
  };
  number();
  record_view record;
  record.attributes = in.fixed<std::int8_t>("attributes");
  record.timestamp = in.varint<std::int64_t>("timestamp");
  record.offset = number();
  record.key = sized();
  record.value = sized();
  std::vector<record_header_view> headers(static_cast<std::size_t>(number()));
  for (record_header_view& header : headers) header = {sized().value(), sized()};
  record.headers = headers;
  return plainly_written(record);
}

/// Says whether the record was taken. A sanitizer sees any read past the copy that this makes.
bool is_taken_as_by_plain_walks(std::string_view bytes) {
  const std::vector<char> copy(bytes.begin(), bytes.end());
  const char* next = copy.data();
  const char* const end = next + copy.size();
  const detail::record_stop stop = detail::find_record_fault(next, end);
  record_view record;
  const bool is_taken = detail::take_record(next, end, record);
  REQUIRE(is_taken == (stop.fault == detail::record_part::none));
  REQUIRE((next == (is_taken ? stop.next : copy.data())));
  if (is_taken) REQUIRE((plainly_written(record) == plainly_reread(bytes)));
  return is_taken;
}

/// Small records whose varints are often padded, and whose nulls are any negative length.
class odd_records {
 public:
  std::string next() {
    std::string body(1, static_cast<char>(random_()));
    body += padded(plain_varint((below(2) - below(2)) * (std::int64_t{1} << below(63))), 10);
    body += varint(below(200) - 20);
    body += sized(true);
    body += sized(true);
    const int headers = below(3);
    body += varint(headers);
    for (int i = 0; i < headers * 2; ++i) body += sized(i % 2 == 1);
    return varint(static_cast<int>(body.size())) + body;
  }

 private:
  int below(unsigned limit) { return static_cast<int>(random_() % limit); }

  std::string padded(std::string bytes, std::size_t longest) {
    while (bytes.size() < longest && below(3) == 0) {
      bytes.back() = static_cast<char>(bytes.back() | 0x80);
      bytes += '\0';
    }
    return bytes;
  }

  std::string varint(int number) { return padded(plain_varint(number), 5); }

  std::string sized(bool may_be_null) {
    if (may_be_null && below(3) == 0) return varint(below(2) == 0 ? -1 : -1 - below(100));
    const int size = below(3);
    return varint(size) + std::string(static_cast<std::size_t>(size), '\x82');
  }

  std::minstd_rand random_{17};
};

TEST_CASE("a record is read at each edge of a varint, and not when its last byte is missing") {
  for_each_edge_record([](const record_view& record) {
    const std::string bytes = plainly_written(record);
    CHECK(is_taken_as_by_plain_walks(bytes));
    CHECK_FALSE(is_taken_as_by_plain_walks(std::string_view(bytes).substr(0, bytes.size() - 1)));
  });
}

TEST_CASE("a record that is padded, cut or damaged is taken only if a plain walk takes it") {
  odd_records records;
  for (int round = 0; round < 100; ++round) {
    const std::string bytes = records.next();
    CHECK(is_taken_as_by_plain_walks(bytes));
    for (std::size_t place = 0; place < bytes.size(); ++place) {
      CHECK_FALSE(is_taken_as_by_plain_walks(bytes.substr(0, place)));

      // The length says that it ends here, with nothing behind it or with the rest.
      std::string shortened = bytes;
      shortened[0] = static_cast<char>(place * 2);
      is_taken_as_by_plain_walks(shortened);
      is_taken_as_by_plain_walks(shortened.substr(0, place + 1));

      for (const int byte : {0x00, 0x01, 0x02, 0x7f, 0x80, 0xff}) {
        std::string damaged = bytes;
        damaged[place] = static_cast<char>(byte);
        is_taken_as_by_plain_walks(damaged);
      }
    }
  }
}

}  // namespace
}  // namespace kwire::test
