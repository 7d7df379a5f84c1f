// What wakes a fetch that waits, and what ends a fetch session.
#include <chrono>
#include <cstdint>

#include "rig.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE_FIXTURE(orders_rig, "a fetch waits for min_bytes, and is not read again before") {
  produce();
  const auto token = fetch({{"minBytes", 3 * batch_size}});
  produce();
  CHECK(waits(token));
  CHECK(log("orders").reads == 1);
  produce();
  CHECK(bytes_of(token) == 3 * batch_size);
}

TEST_CASE_FIXTURE(orders_rig, "a fetch gets what there is when its time is up") {
  const auto token = fetch({{"minBytes", 2 * batch_size}});
  produce();
  wait(499ms);
  CHECK(waits(token));
  wait(1ms);
  CHECK(bytes_of(token) == batch_size);
}

TEST_CASE_FIXTURE(orders_rig, "a fetch does not wait for bytes that its limits would leave out") {
  produce();
  produce();
  const std::int32_t limit = batch_size + 10;
  CHECK(bytes_of(fetch({{"minBytes", limit}}, limit)) == batch_size);
  CHECK(bytes_of(fetch({{"minBytes", 9999}, {"maxBytes", limit}})) == batch_size);
}

TEST_CASE_FIXTURE(orders_rig, "the high watermark wakes a fetch and a produce") {
  log("orders").has_slow_followers = true;
  const auto fetched = fetch();
  const auto produced = produce();
  CHECK(waits(fetched));
  CHECK(waits(produced));
  catch_up("orders");
  wait();
  CHECK(bytes_of(fetched) == batch_size);
  CHECK(code_of(produced) == error_code::none);

  const auto late = produce();
  wait(1s);
  CHECK(code_of(late) == error_code::request_timed_out);
}

TEST_CASE_FIXTURE(orders_rig, "a commit marker wakes a read_committed fetch") {
  use_remote_coordinator();
  const auto token = fetch({{"isolationLevel", 1}});
  begin_transaction();
  verify(error_code::none);
  CHECK(bytes_of(fetch()) == batch_size);
  CHECK(waits(token));
  write_marker();
  CHECK(bytes_of(token) > batch_size);
}

TEST_CASE_FIXTURE(orders_rig, "a fetch and a produce end when their partition goes") {
  log("orders").has_slow_followers = true;
  const auto fetched = fetch();
  const auto produced = produce();
  error_code expected = error_code::not_leader_or_follower;
  SUBCASE("to another leader") {
    set_leader("orders", 2);
    wait();
    CHECK(first_in(answer_to(produced), "leaderId") == 2);
  }
  SUBCASE("with its topic") {
    remove("orders");
    wait();
    expected = error_code::unknown_topic_or_partition;
  }
  CHECK(code_of(fetched) == expected);
  CHECK(code_of(produced) == expected);
}

TEST_CASE_FIXTURE(orders_rig, "a fetch whose connection is closed gets no response") {
  const auto token = fetch();
  handler.on_closed(token);
  produce();
  wait(1s);
  CHECK(waits(token));
}

TEST_CASE_FIXTURE(orders_rig, "a failed disk is a move to clients that know no storage error") {
  produce();
  log("orders").has_failed = true;
  CHECK(code_of(fetch(json::object(), 9999, 6)) == error_code::kafka_storage_error);
  CHECK(code_of(fetch(json::object(), 9999, 5)) == error_code::not_leader_or_follower);
}

TEST_CASE("a session is evicted for a newcomer only after two minutes without use") {
  orders_rig rig({.max_incremental_fetch_session_cache_slots = 2});
  const auto go_on = [&rig](const json& id, std::int32_t epoch) {
    return rig.fetch({{"maxWaitMs", 0}, {"sessionId", id}, {"sessionEpoch", epoch}});
  };
  const auto open = [&] { return rig.answer_to(go_on(0, 0))["sessionId"]; };
  const json used = open();
  const json idle = open();
  rig.wait(2min);
  CHECK(open() == 0);
  CHECK(rig.code_of(go_on(used, 1)) == error_code::none);
  rig.wait(1ms);
  CHECK(open() != 0);
  CHECK(rig.code_of(go_on(idle, 1)) == error_code::fetch_session_id_not_found);
  CHECK(rig.code_of(go_on(used, 2)) == error_code::none);
}

TEST_CASE_FIXTURE(orders_rig, "a fetch that a later one of its session overtakes gets no news") {
  const json id = answer_to(fetch({{"maxWaitMs", 0}, {"sessionEpoch", 0}}))["sessionId"];
  const auto earlier = fetch({{"sessionId", id}, {"sessionEpoch", 1}});
  const auto later = fetch({{"sessionId", id}, {"sessionEpoch", 2}});
  produce();
  CHECK(code_of(earlier) == error_code::invalid_fetch_session_epoch);
  CHECK(bytes_of(later) == batch_size);
}

}  // namespace
}  // namespace kwire::test
