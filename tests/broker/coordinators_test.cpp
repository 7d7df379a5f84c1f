// Coordinators come and go with their partitions, and transactions are verified before an append.
#include <chrono>
#include <cstdint>

#include "rig.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

struct coordinating_rig : orders_rig {
  const std::string home = "__consumer_offsets";
  const json offsets =
      list_of({{"name", "orders"}, {"partitions", list_of({{"committedOffset", 5}})}});

  coordinating_rig() { create(home); }

  std::uint64_t commit() {
    return ask(api_key::offset_commit, 8, {{"groupId", "plain"}, {"topics", offsets}});
  }

  std::uint64_t commit_in_transaction() {
    return ask(
        api_key::txn_offset_commit, 3,
        {{"transactionalId", "tx"}, {"groupId", "plain"}, {"producerId", 7}, {"topics", offsets}});
  }

  std::uint64_t read_offsets() {
    return ask(api_key::offset_fetch, 7, {{"groupId", "plain"}, {"topics", nullptr}});
  }

  json committed() { return first_in(answer_to(read_offsets()), "committedOffset"); }
};

TEST_CASE_FIXTURE(coordinating_rig, "a coordinator that is dropped answers all that waited") {
  log(home).has_slow_followers = true;
  const auto joined = ask(api_key::join_group, 3,
                          {{"groupId", "joined"},
                           {"sessionTimeoutMs", 30'000},
                           {"rebalanceTimeoutMs", 30'000},
                           {"protocolType", "other"},
                           {"protocols", list_of({{"name", "any"}})}});
  const auto stored = commit();
  REQUIRE(awaited.size() == 2);
  SUBCASE("for another leader") {
    set_leader(home, 2);
  }
  SUBCASE("for the next epoch") {
    set_leader(home, 1);
  }
  SUBCASE("with its topic") {
    remove(home);
  }
  wait();
  CHECK(code_of(joined) == error_code::not_coordinator);
  CHECK(code_of(stored) != error_code::none);
}

TEST_CASE_FIXTURE(coordinating_rig, "a coordinator loads when all of its log is committed") {
  log(home).has_slow_followers = true;
  commit();
  set_leader(home, 1);
  CHECK(code_of(read_offsets()) == error_code::coordinator_load_in_progress);
  CHECK(code_of(write_marker(home)) == error_code::not_leader_or_follower);
  catch_up(home);
  CHECK(committed() == 5);
}

TEST_CASE_FIXTURE(coordinating_rig, "a coordinator that cannot load says why") {
  commit();
  log(home).has_failed = true;
  set_leader(home, 1);
  CHECK(code_of(read_offsets()) == error_code::coordinator_not_available);
  REQUIRE(handler.load_failure());
  CHECK(handler.load_failure()->cause.starts_with("cannot load __consumer_offsets-0"));
}

TEST_CASE_FIXTURE(coordinating_rig, "a coordinators' topic that is made anew starts empty") {
  commit();
  remove(home);
  create(home);
  CHECK(committed().is_null());
  CHECK(code_of(commit()) == error_code::none);
}

TEST_CASE_FIXTURE(coordinating_rig, "a marker that overtakes a verification voids it") {
  use_remote_coordinator();
  SUBCASE("of records") {
    const auto token = begin_transaction();
    write_marker();
    verify(error_code::none);
    verify(error_code::transaction_abortable);
    CHECK(code_of(token) == error_code::transaction_abortable);
    CHECK(log("orders").offsets().end_offset == 1);
  }
  SUBCASE("of offsets") {
    const auto token = commit_in_transaction();
    write_marker(home);
    verify(error_code::none, home);
    verify(error_code::transaction_abortable, home);
    CHECK(code_of(token) == error_code::invalid_txn_state);
    CHECK(log(home).offsets().end_offset == 1);
  }
}

TEST_CASE_FIXTURE(coordinating_rig, "a verification does not outlast its leader epoch") {
  use_remote_coordinator();
  const auto produced = begin_transaction();
  const auto stored = commit_in_transaction();
  // Another leader may have taken the marker between the two epochs.
  set_leader("orders", 1);
  set_leader(home, 1);
  verify(error_code::none);
  verify(error_code::none, home);
  CHECK(code_of(produced) == error_code::not_leader_or_follower);
  CHECK(code_of(stored) == error_code::not_coordinator);
}

TEST_CASE_FIXTURE(coordinating_rig, "a verification that gets no answer ends in a retriable code") {
  use_remote_coordinator();
  const auto produced = begin_transaction();
  const auto stored = commit_in_transaction();
  wait(30s);
  CHECK(code_of(produced) == error_code::not_enough_replicas);
  CHECK(code_of(stored) == error_code::coordinator_load_in_progress);
  verify(error_code::none);
  CHECK(log("orders").offsets().end_offset == 0);
}

}  // namespace
}  // namespace kwire::test
