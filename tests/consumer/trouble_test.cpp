// A consumer whose brokers throttle it or do not let it in, and what it shows of its work.
#include "consumer/scripted.hpp"

namespace kwire::test {
namespace {

TEST_CASE(
    "a consumer waits out a throttle, even across a disconnect, and does not report the wait") {
  scripted_consumer test;
  test.reader.assign({{t0, 0}});
  test.fetch();
  test.reader.on_response(1, fetch_response{.throttle_time_ms = 90'000}, test.now);
  const time_point end = test.now + 90s;
  while (test.now < end) {
    CHECK(test.is_silent());
    test.reader.take_errors(test.now, [](const auto& each) { FAIL(each.error.message()); });
    test.now = test.reader.next_deadline();
  }
  CHECK(test.now == end);
  test.fetch();
  test.reader.on_response(1, fetch_response{.throttle_time_ms = 3000}, test.now);
  test.reader.on_disconnect(1, test.now);
  test.now += 2999ms;
  CHECK(test.is_silent());
  test.now += 1ms;
  test.fetch();
}

TEST_CASE("a wrong password stops the partitions behind it, in the broker's words") {
  const client_error refusal(error_code::sasl_authentication_failed, "invalid credentials");
  scripted_consumer test;
  test.reader.assign({{t0, 0}, {{"undescribed", 0}, 0}});
  test.reader.on_disconnect(-1, test.now, refusal);
  CHECK(test.only_error().cause() == "cannot read undescribed-0: invalid credentials");
  test.reader.on_disconnect(1, test.now, refusal);
  CHECK(test.only_error() == client_error(refusal.code(), "cannot read t-0: invalid credentials"));
  CHECK_FALSE(test.reader.wants(1));
  test.reader.resume(t0);
  test.fetch();
}

TEST_CASE("retries and resets reach the observer and the counters") {
  scripted_consumer test({.auto_offset_reset = offset_reset::earliest});
  test.reader.assign({{t0}});
  test.answer_offset(0);
  test.fetch();
  CHECK_FALSE(test.reader.counters(t0)->lag);
  test.answer({{.error_code = error_code::not_leader_or_follower}});
  test.now += 1s;
  test.fetch();
  test.answer({{.high_watermark = 10, .records = batch_of(0, 3)}});
  CHECK(test.observed == std::vector{event_type::offset_reset, event_type::retrying});

  const partition_counters counted = test.reader.counters(t0).value();
  CHECK(counted.records == 3);
  CHECK(counted.bytes == batch_of(0, 3).size());
  CHECK(counted.retries == 1);
  CHECK(counted.offset_resets == 1);
  CHECK(counted.lag == 7);
  CHECK_FALSE(test.reader.counters(t1));
}

TEST_CASE("partitions that are idle in a session still follow their leader, and can stall") {
  scripted_consumer test;
  test.session_id = 5;
  test.reader.assign({{t0, 0}});
  test.fetch();
  test.answer({{.high_watermark = 0}});
  CHECK(test.fetch().topics.empty());

  SUBCASE("a new leader") {
    test.lead(2, 1);
    test.answer({});
    CHECK(test.is_silent(1));
    CHECK(first_offset(test.fetch(2)) == 0);
  }
  SUBCASE("a session that the broker has closed") {
    test.session_id = 0;
    test.answer({});
    CHECK(first_offset(test.fetch()) == 0);
  }
  SUBCASE("no connection") {
    test.answer({});
    test.now = test.reader.next_deadline();
    CHECK(test.only_error().code() == error_code::request_timed_out);
  }
}

TEST_CASE("a driver that begins its turns with on_timeout is asked for one after an assignment") {
  scripted_consumer test;
  test.reader.on_timeout(test.now);
  test.reader.assign({{t0, 0}});
  test.reader.take_errors(test.now, [](const auto& /*each*/) {});
  CHECK(test.reader.next_deadline() <= test.now);
  test.reader.on_timeout(test.now);
  CHECK(test.reader.next_deadline() > test.now);
}

}  // namespace
}  // namespace kwire::test
