// A member whose brokers throttle it, or do not let it in.
#include "group/scripted.hpp"

namespace kwire::test {
namespace {

std::vector<client_error> errors_of(scripted_member& test) {
  std::vector<client_error> all;
  test.member.take_errors(test.now, [&](const client_error& each) { all.push_back(each); });
  return all;
}

TEST_CASE("a wrong password is reported at once in the broker's words, and fails commits") {
  const client_error refusal(error_code::sasl_authentication_failed, "invalid credentials");
  for (const std::int32_t broker : {-1, 1}) {
    scripted_member test;
    test.member.on_disconnect(broker, test.now, refusal);
    CHECK(errors_of(test) ==
          std::vector{client_error(refusal.code(), "group g: invalid credentials")});
    test.member.on_disconnect(-1, test.now, refusal);
    CHECK(errors_of(test).empty());
    test.now += 61s;
    CHECK(test.take_events() == event_list{"SASL_AUTHENTICATION_FAILED"});
  }
  scripted_member test;
  test.settle();
  test.commit(0, 11);
  test.member.on_disconnect(1, test.now, refusal);
  CHECK(test.events == event_list{"SASL_AUTHENTICATION_FAILED"});
}

TEST_CASE("an error names the request that failed, and a retry is seen") {
  scripted_member test;
  test.exchange<find_coordinator_request>({.error_code = error_code::coordinator_not_available});
  CHECK(test.observed == std::vector{event_type::retrying});
  test.now += 61s;
  const client_error stall = errors_of(test).at(0);
  CHECK(stall.local() == local_error::timed_out);
  CHECK(stall.cause().ends_with("FindCoordinator failed for group g (COORDINATOR_NOT_AVAILABLE)"));

  test.exchange<find_coordinator_request>({.error_code = error_code::group_authorization_failed});
  CHECK(test.member.fatal_error()->message() ==
        "FindCoordinator failed for group g (GROUP_AUTHORIZATION_FAILED)");
  CHECK(test.member.fatal_error()->local() == local_error::none);
}

TEST_CASE("a member waits out a throttle, even across a disconnect, and its commits get longer") {
  scripted_member test({.enable_auto_commit = false, .default_api_timeout_ms = 2s});
  test.settle();
  test.now += 3s;
  test.expect<heartbeat_request>();
  test.commit(0, 11);
  test.member.on_response(1, heartbeat_response{.throttle_time_ms = 10'000}, test.now);
  CHECK(test.is_silent());
  CHECK(test.member.next_deadline() == test.now + 10s);

  SUBCASE("with its connection") {
    test.now += 10s;
    test.exchange<heartbeat_request>();
    test.answer_commit();
    CHECK(test.take_events() == event_list{"committed"});
  }
  SUBCASE("without it") {
    test.member.on_disconnect(1, test.now);
    test.now += 9s;
    CHECK(test.is_silent());
  }
}

TEST_CASE("a driver that begins its turns with on_timeout is asked for one after a commit") {
  scripted_member test;
  test.settle();
  test.member.on_timeout(test.now);
  CHECK(test.member.next_deadline() > test.now);
  test.commit(0, 11);
  test.take_events();
  CHECK(test.member.next_deadline() <= test.now);
  test.member.on_timeout(test.now);
  CHECK(test.member.next_deadline() > test.now);
}

}  // namespace
}  // namespace kwire::test
