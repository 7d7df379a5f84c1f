// Each half needs a standard library that has its feature. tests/interop/with-libc++ runs both.
#include <memory>
#include <string>

#include <doctest/doctest.h>

#include <kwire/interop/std.hpp>
#include <kwire/io/file_error.hpp>
#include <kwire/json/error.hpp>
#include <kwire/messages/heartbeat.hpp>
#include <kwire/messages/sasl_authenticate.hpp>

#if defined(KWIRE_NEEDS_ALL_OF_STD) && !(defined(__cpp_lib_format) && defined(__cpp_lib_expected))
#error "This standard library would leave tests out"
#endif

#ifdef __cpp_lib_format

TEST_CASE("std::format prints names and messages as to_string does") {
  const kwire::topic_partition partition{"orders", 3};
  const kwire::error_code code = kwire::error_code::not_leader_or_follower;
  const std::string line = std::format("{:>10}: {}", partition, code);
  CHECK(line == "  orders-3: NOT_LEADER_OR_FOLLOWER");

  CHECK(std::format("{} v{:02}", kwire::api_key::fetch, kwire::api_version{4}) == "Fetch v04");
  CHECK(std::format("{}", kwire::error_code{30000}) == "30000");
  CHECK(std::format("{}", kwire::uuid{0, 1}) == "AAAAAAAAAAAAAAAAAAAAAQ");
  CHECK(std::format("{:.2}", kwire::compression_type::zstd) == "zs");
  CHECK(std::format("{}", kwire::file_name{}) == to_string(kwire::file_name{}));
  const kwire::directory_name directory{.topic = "orders", .partition = 3};
  CHECK(std::format("{}", directory) == "orders-3");
  CHECK(std::format("{}", kwire::heartbeat_response_view{}) ==
        "HeartbeatResponse{throttle_time_ms=0, error_code=NONE}");
  CHECK(std::format("{}", kwire::sasl_authenticate_request{.auth_bytes = "{}"}) ==
        "SaslAuthenticateRequest{auth_bytes=<masked>}");
}

TEST_CASE("std::format prints each kind of error with all that it adds") {
  const kwire::error plain(kwire::errc::bad_value, "is {}", 7);
  CHECK(std::format("{}", plain) == "is 7");
  CHECK(std::format("{}", kwire::file_error(plain, "a.log")) == "a.log: is 7");
  const kwire::json_error quoting(plain, "seven");
  CHECK(std::format("{}", quoting) == quoting.message());
  CHECK(std::format("{}", kwire::produce_rejection{.cause = plain}) == "is 7");
  const kwire::client_error late(kwire::error_code::request_timed_out, "no answer");
  CHECK(std::format("{}", late) == late.message());
}

#endif

#ifdef __cpp_lib_expected

TEST_CASE("a result becomes a std::expected") {
  const std::string text = "AAAAAAAAAAAAAAAAAAAAAQ";
  std::expected<kwire::uuid, kwire::error> id = kwire::to_expected(kwire::parse_uuid(text));
  CHECK(id.value().low == 1);
  CHECK(kwire::to_expected(kwire::parse_uuid("?")).error().code() == kwire::errc::bad_syntax);

  static_assert(kwire::to_expected(kwire::result<>()).has_value());
  static_assert(kwire::to_expected(kwire::result<void, int>(3)).error() == 3);
  static_assert(kwire::to_expected(kwire::result<int, int>(std::in_place, 3)).value() == 3);
  static_assert(!kwire::to_expected(kwire::result<bool, int>(3)).has_value());
  CHECK(
      *kwire::to_expected(kwire::result<std::unique_ptr<int>>(std::make_unique<int>(4))).value() ==
      4);

  const auto decoded =
      kwire::decode<kwire::heartbeat_response>({"\0\x1b", 2}, kwire::api_version{0});
  CHECK((kwire::to_expected(decoded).value() == *decoded));
}

#endif
