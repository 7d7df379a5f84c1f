#include <kwire/record/batch_builder.hpp>
#include <kwire/replication/election.hpp>
#include <kwire/replication/idempotence.hpp>
#include <kwire/replication/partition_leader.hpp>
#include <kwire/replication/placement.hpp>
#include <kwire/replication/truncation.hpp>

#include "support/check.hpp"

namespace {

using namespace kwire;
using namespace kwire::test;
using namespace std::chrono_literals;
using ids = std::vector<std::int32_t>;

constexpr time_point start{1h};
constexpr replication_settings two_in_sync{.min_insync_replicas = 2};

partition_leadership led_by_0(ids isr) {
  return {.replicas = {0, 1, 2}, .isr = std::move(isr), .leader = 0};
}

TEST_CASE("acks=all waits for the slowest of the ISR, and other acks for nobody") {
  partition_leader leader(led_by_0({0, 1, 2}), {}, two_in_sync, start);
  leader.on_append(10, start);
  CHECK(leader.acknowledgement(1, 10) == error_code::none);
  CHECK(leader.on_fetch(1, 0, 10, start) == error_code::none);
  CHECK(leader.on_fetch(2, 0, 4, start) == error_code::none);
  CHECK(leader.high_watermark() == 4);
  CHECK_FALSE(leader.acknowledgement(-1, 10).has_value());
  CHECK(leader.on_fetch(2, 0, 10, start) == error_code::none);
  CHECK(leader.acknowledgement(-1, 10) == error_code::none);
  CHECK(leader.on_fetch(2, 0, 0, start) == error_code::none);
  CHECK(leader.high_watermark() == 10);

  CHECK(leader.check_produce(2) == error_code::invalid_required_acks);
  CHECK(leader.on_fetch(2, -1, 0, start) == error_code::fenced_leader_epoch);
  CHECK(leader.on_fetch(9, 0, 0, start) == error_code::unknown_leader_epoch);
  CHECK(leader.on_fetch(2, 0, 11, start) == error_code::offset_out_of_range);
}

TEST_CASE("a follower that lags leaves the ISR, but only once the controller agrees") {
  partition_leadership partition = led_by_0({0, 1, 2});
  partition_leader leader(partition, {}, two_in_sync, start);
  for (int second = 0; second <= 30; ++second) {  // Replica 1 is always one append behind.
    leader.on_append(second + 1, start + second * 1s);
    CHECK(leader.on_fetch(1, 0, second, start + second * 1s) == error_code::none);
  }
  CHECK_FALSE(leader.next_proposal(start + 30s).has_value());
  CHECK(leader.next_deadline() == start + 30001ms);
  const isr_proposal proposal = leader.next_proposal(start + 30001ms).value();
  CHECK(proposal.isr == ids{0, 1});
  CHECK(leader.high_watermark() == 0);

  CHECK(alter_isr(partition, proposal, ids{0, 1, 2}, two_in_sync) == error_code::none);
  CHECK(alter_isr(partition, proposal, ids{0, 1, 2}, two_in_sync) ==
        error_code::invalid_update_version);
  leader.on_update(partition, start + 31s);
  CHECK(leader.high_watermark() == 30);
}

TEST_CASE("a lag that is beyond the clock's range drops nobody") {
  const replication_settings patient{.replica_lag_time_max_ms = (std::chrono::milliseconds::max)()};
  partition_leader leader(led_by_0({0, 1, 2}), {}, patient, start);
  leader.on_append(1, start);
  CHECK(leader.next_deadline() == never);
  CHECK_FALSE(leader.next_proposal(start + 24h).has_value());
}

TEST_CASE("below min.insync.replicas nothing is committed") {
  partition_leadership partition = led_by_0({0, 1});
  partition_leader leader(partition, {}, two_in_sync, start);
  leader.on_append(5, start);
  CHECK(leader.on_fetch(1, 0, 3, start) == error_code::none);
  elect_leader(partition, {.active = {0}}, two_in_sync);
  leader.on_update(partition, start + 1min);
  CHECK(partition.eligible_leaders == ids{1});
  CHECK(leader.high_watermark() == 3);
  CHECK(leader.check_produce(-1) == error_code::not_enough_replicas);
  CHECK(leader.check_produce(1) == error_code::none);
  CHECK(leader.acknowledgement(-1, 3) == error_code::not_enough_replicas_after_append);

  partition_leader alone({.replicas = {0}, .isr = {0}, .leader = 0}, {}, two_in_sync, start);
  alone.on_append(5, start);
  CHECK(alone.acknowledgement(-1, 5) == error_code::none);
}

TEST_CASE("a follower joins once it has all of earlier epochs, and counts from the proposal on") {
  partition_leader leader(led_by_0({0, 1}), {.log_end_offset = 10, .high_watermark = 4},
                          two_in_sync, start);
  CHECK(leader.on_fetch(2, 0, 6, start) == error_code::none);
  CHECK_FALSE(leader.next_proposal(start).has_value());
  CHECK(leader.on_fetch(2, 0, 10, start) == error_code::none);
  CHECK(leader.next_proposal(start).value().isr == ids{0, 1, 2});
  leader.on_append(20, start);
  CHECK(leader.on_fetch(1, 0, 20, start) == error_code::none);
  CHECK(leader.high_watermark() == 10);
  leader.on_proposal_refused(start);
  CHECK(leader.high_watermark() == 20);
}

TEST_CASE("with no complete replica, the last leader is awaited") {
  partition_leadership partition = led_by_0({0});
  CHECK(elect_leader(partition, {.active = {1, 2}, .restarted_uncleanly = {0}}));
  CHECK(partition.leader == -1);
  CHECK_FALSE(elect_leader(partition, {.active = {0, 1, 2}}, {.elect_last_known_leader = false}));
  CHECK(elect_leader(partition, {.active = {0, 1, 2}}));
  CHECK(
      partition ==
      partition_leadership{
          .replicas = {0, 1, 2}, .isr = {0}, .leader = 0, .leader_epoch = 2, .partition_epoch = 2});
}

TEST_CASE("a last leader that is back before it is missed leads again, in a new epoch") {
  partition_leadership partition = led_by_0({0});
  CHECK(elect_leader(partition, {.active = {0, 1, 2}, .restarted_uncleanly = {0}}));
  CHECK(partition.leader == 0);
  CHECK(partition.isr == ids{0});
  CHECK(partition.leader_epoch == 1);
}

TEST_CASE("the controller refuses a bad ISR") {
  partition_leadership partition = led_by_0({0});
  CHECK(alter_isr(partition, {{0, 1}, 1, 0}, ids{0, 1}) == error_code::not_controller);
  CHECK(alter_isr(partition, {{0, 1}}, ids{0}) == error_code::ineligible_replica);
  for (const ids& isr : {ids{1}, ids{0, 0}, ids{0, 7}}) {
    CHECK(alter_isr(partition, {isr}, ids{0, 1, 7}) == error_code::invalid_request);
  }
  CHECK(partition == led_by_0({0}));
}

TEST_CASE("a follower that never had the leader's epoch cuts in two rounds") {
  const leader_epoch_entry led[] = {{1, 0}, {3, 21}, {5, 30}};
  const leader_epoch_entry followed[] = {{1, 0}, {2, 25}, {4, 28}};
  const leader_epoch_cache leader(led);
  leader_epoch_cache follower(followed);
  CHECK(truncation_offset(follower, 40, find_divergence(leader, 35, 4, 40).value()) == 28);
  follower.truncate_from_end(28);
  CHECK(truncation_offset(follower, 28, find_divergence(leader, 35, 2, 28).value()) == 21);
  CHECK_FALSE(find_divergence(leader, 35, 1, 21).has_value());
}

TEST_CASE("a follower that led and wrote nothing drops that epoch, and no record") {
  const leader_epoch_entry led[] = {{1, 0}, {6, 44}};
  const leader_epoch_entry followed[] = {{1, 0}, {4, 24}};
  const leader_epoch_cache leader(led);
  leader_epoch_cache follower(followed);
  CHECK(truncation_offset(follower, 24, find_divergence(leader, 44, 4, 24).value()) == 24);
  CHECK(follower.truncate_from_end(24));
  CHECK_FALSE(find_divergence(leader, 44, follower.latest_epoch().value(), 24).has_value());
  follower.assign(1, 24);
  CHECK(follower.epoch_at(0) == 1);
}

TEST_CASE("an open transaction holds the last stable offset, and guards its producer") {
  const auto batch_of = [](byte_buffer& bytes, std::int32_t sequence, bool transactional) {
    batch_builder builder(bytes, {.base_offset = 5,
                                  .producer_id = 1,
                                  .producer_epoch = 2,
                                  .base_sequence = sequence,
                                  .is_transactional = transactional});
    builder.append({});
    return ok(builder.finish());
  };
  byte_buffer bytes;
  producer_state producers;
  ok(producers.add(batch_of(bytes, 0, true)));
  CHECK(last_stable_offset(producers, 3) == 3);
  CHECK(last_stable_offset(producers, 9) == 5);
  CHECK(check_producer(producers, batch_of(bytes, 1, false)).error_code ==
        error_code::invalid_txn_state);

  transaction_marker marker{
      .offset = 6, .producer_id = 1, .producer_epoch = 1, .coordinator_epoch = 4};
  CHECK(check_transaction_marker(producers, marker) == error_code::invalid_producer_epoch);
  marker.producer_epoch = 2;
  CHECK(check_transaction_marker(producers, marker) == error_code::none);
  ok(producers.add(ok(write_transaction_marker(bytes, marker))));
  marker.coordinator_epoch = 3;
  CHECK(check_transaction_marker(producers, marker) == error_code::transaction_coordinator_fenced);
}

TEST_CASE("a placement that cannot be met says why") {
  const broker_info twice[] = {{1}, {1}};
  CHECK(failure(place_replicas(twice, {})).cause() == "broker 1 is named twice");
  CHECK(failure(place_replicas({}, {})).cause() ==
        "a replication factor of 1 cannot be met by 0 brokers");
  CHECK(failure(place_replicas({twice, 1}, {.partition_count = 0})).code() == errc::bad_value);
}

}  // namespace
