// How single values are spelled.
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <string>

#include <kwire/schema/json_writer.hpp>

#include "support/check.hpp"

namespace kwire::test {
namespace {

template <class Value, class Argument>
std::string spelled(void (json_writer::*write)(Value), Argument value) {
  byte_buffer out;
  json_writer json(out);
  (json.*write)(value);
  return std::string(out.view());
}

TEST_CASE("the writer places commas, though its buffer is drained") {
  byte_buffer out;
  json_writer json(out);
  json.begin_object();
  json.key("a").begin_array();
  json.end_array();
  CHECK(out.view() == R"({"a":[])");
  out.clear();
  json.key("b").begin_array();
  json.null();
  json.boolean(true);
  json.integer(INT64_MIN);
  json.end_array();
  json.end_object();
  CHECK(out.view() == R"(,"b":[null,true,-9223372036854775808]})");
}

TEST_CASE("text escapes all that could drive a terminal") {
  const auto text = [](std::string_view value) { return spelled(&json_writer::text, value); };
  CHECK(text("") == R"("")");
  CHECK(text("a\"\\\n\r\t") == R"("a\"\\\n\r\t")");
  CHECK(text({"\0\x1b\x7f", 3}) == R"("\u0000\u001b\u007f")");
  CHECK(text("\xc2\x9b") == R"("\u009b")");
  CHECK(text("\xe2\x80\xa8") == R"("\u2028")");
  CHECK(text("\xc3\xa9\xf4\x8f\xbf\xbf") == "\"\xc3\xa9\xf4\x8f\xbf\xbf\"");
  CHECK(text("\xff") == R"({"base64":"/w=="})");
}

TEST_CASE("overlong forms, surrogates and cut characters are not UTF-8") {
  for (const char* bytes : {"\x80", "\xc0\x80", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xf0\x8f\xbf\xbf",
                            "\xf4\x90\x80\x80", "\xf8\x88\x80\x80\x80", "a\xe2\x82", "\xc3("}) {
    CHECK_FALSE(is_utf8(bytes));
  }
}

TEST_CASE("bytes are padded standard base64") {
  CHECK(spelled(&json_writer::bytes, "") == R"("")");
  CHECK(spelled(&json_writer::bytes, "\xfb") == R"("+w==")");
  CHECK(spelled(&json_writer::bytes, "\xff\xff") == R"("//8=")");
  CHECK(spelled(&json_writer::bytes, "abc") == R"("YWJj")");
}

TEST_CASE("a double has the digits that std::to_chars gives") {
  std::mt19937_64 random(1);
  const auto digits_of = [](double value) {
    char digits[32];
    return std::string(digits, std::to_chars(digits, digits + sizeof digits, value).ptr);
  };
  for (int round = 0; round < 3000; ++round) {
    const auto any = std::bit_cast<double>(random());
    const auto usual = static_cast<double>(random() >> (round % 64)) / std::pow(10, round % 30 - 5);
    if (std::isfinite(any)) REQUIRE(detail::shortest_decimal(any) == digits_of(any));
    REQUIRE(detail::shortest_decimal(usual) == digits_of(usual));
  }
  CHECK(detail::with_decimal_point("-1,5e+20") == "-1.5e+20");
  CHECK(detail::with_decimal_point("1\u066b5") == "1.5");
}

TEST_CASE("a double always looks like one") {
  const auto number = [](double value) { return spelled(&json_writer::number, value); };
  CHECK(number(1) == "1.0");
  CHECK(number(-0.0) == "-0.0");
  CHECK(number(0.1) == "0.1");
  CHECK(number(1e300) == "1e+300");
  CHECK(number(-std::numeric_limits<double>::infinity()) == R"("-Infinity")");
  CHECK(number(std::bit_cast<double>(0x7ff8'0000'0000'0000)) == R"("NaN")");
  CHECK(number(std::bit_cast<double>(0x7ff8'0000'0000'0001)) == R"({"base64":"f/gAAAAAAAE="})");
}

}  // namespace
}  // namespace kwire::test
