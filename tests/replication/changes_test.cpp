// Settings, replicas and brokers that change under a partition's stored state.
#include <kwire/replication/election.hpp>
#include <kwire/replication/partition_leader.hpp>

#include "support/check.hpp"

namespace changes {

using namespace kwire;
using namespace std::chrono_literals;
using ids = std::vector<std::int32_t>;

constexpr time_point start{1h};
constexpr leader_start at_40{.log_end_offset = 40, .high_watermark = 40};

constexpr replication_settings min_isr(std::int32_t count) {
  return {.min_insync_replicas = count};
}

/// Broker 1 leads alone, and broker 2 left under a minimum of 2.
partition_leadership with_2_eligible() {
  partition_leadership partition{.replicas = {1, 2}, .isr = {1, 2}, .leader = 1};
  elect_leader(partition, {.active = {1}}, min_isr(2));
  REQUIRE(partition.eligible_leaders == ids{2});
  return partition;
}

TEST_CASE("a replica that left before the minimum ISR was lowered is not elected") {
  partition_leadership partition = with_2_eligible();
  replication_settings settings = min_isr(1);
  partition_leader leader(partition, at_40, settings, start);
  leader.on_append(50, start);
  REQUIRE(leader.acknowledgement(-1, 50) == error_code::none);

  SUBCASE("as it is") {}
  SUBCASE("from a store that keeps only Kafka's fields") {
    partition = {.replicas = {1, 2}, .isr = {1}, .eligible_leaders = {2}, .leader = 1};
  }
  SUBCASE("though the minimum is back, and only the leader's proposal came between") {
    CHECK(leader.next_deadline() == start);
    const auto proposal = leader.next_proposal(start);
    REQUIRE(proposal.has_value());
    CHECK(alter_isr(partition, *proposal, ids{1}, settings) == error_code::none);
    settings = min_isr(2);
  }
  elect_leader(partition, {}, settings);
  elect_leader(partition, {.active = {2}}, settings);
  CHECK(partition.leader == -1);
  elect_leader(partition, {.active = {1, 2}}, settings);
  CHECK(partition.leader == 1);
}

TEST_CASE("any change of the minimum ISR clears the eligible leaders, and no other setting does") {
  for (const std::int32_t minimum : {1, 2, 3, 4}) {
    CAPTURE(minimum);
    partition_leadership partition{.replicas = {1, 2, 3, 4}, .isr = {1, 2, 3}, .leader = 1};
    elect_leader(partition, {.active = {1}}, min_isr(3));
    CHECK(partition == partition_leadership{.replicas = {1, 2, 3, 4},
                                            .isr = {1},
                                            .eligible_leaders = {2, 3},
                                            .leader = 1,
                                            .partition_epoch = 1});
    const replication_settings changed{minimum, 1s, true, false};
    CHECK(elect_leader(partition, {.active = {1}}, changed) == (minimum != 3));
    CHECK(partition.eligible_leaders.empty() == (minimum != 3));
  }
}

TEST_CASE("a leader that missed a rise of the minimum ISR commits nothing past eligible leaders") {
  partition_leader leader({.replicas = {1, 2}, .isr = {1, 2}, .leader = 1}, at_40, min_isr(1),
                          start);
  partition_leadership partition = with_2_eligible();
  leader.on_append(50, start);
  leader.on_update(partition, start);
  const auto proposal = leader.next_proposal(start);
  REQUIRE(proposal.has_value());
  CHECK(alter_isr(partition, *proposal, ids{1}, min_isr(2)) == error_code::none);
  leader.on_update(partition, start);
  CHECK(leader.high_watermark() == 40);
  CHECK(leader.check_produce(-1) == error_code::not_enough_replicas);
  CHECK_FALSE(leader.next_proposal(start).has_value());
  CHECK(leader.next_deadline() == never);

  elect_leader(partition, {.active = {1}}, min_isr(1));
  leader.on_update(partition, start);
  CHECK(leader.high_watermark() == 50);
}

TEST_CASE("a broker that is no longer a replica neither leads nor is in sync") {
  const election_input all{.active = {1, 2, 3}};
  partition_leadership led{.replicas = {2, 3}, .isr = {1, 2}, .leader = 1};
  CHECK(elect_leader(led, all, min_isr(2)));
  CHECK(led.leader == 2);
  CHECK(led.isr == ids{2});
  CHECK(led.eligible_leaders.empty());

  partition_leadership offline{.replicas = {3}, .eligible_leaders = {2}, .last_known_leader = 1};
  elect_leader(offline, all);
  CHECK(offline == partition_leadership{.replicas = {3}, .partition_epoch = 1});
}

TEST_CASE("a leader follows a change of the replicas") {
  partition_leader leader({.replicas = {1, 2}, .isr = {1}, .leader = 1}, at_40, {}, start);
  leader.on_update({.replicas = {1, 3}, .isr = {1, 3}, .leader = 1, .partition_epoch = 1}, start);
  leader.on_append(50, start);
  CHECK(leader.high_watermark() == 40);
  CHECK_FALSE(leader.next_proposal(start).has_value());
  CHECK(leader.on_fetch(2, 0, 50, start) == error_code::unknown_leader_epoch);
  CHECK(leader.on_fetch(3, 0, 50, start) == error_code::none);
  CHECK(leader.high_watermark() == 50);
}

TEST_CASE("what a broker fetched before it crashed does not bring it into the ISR") {
  partition_leadership partition{.replicas = {1, 2}, .isr = {1}, .leader = 1};
  partition_leader leader(partition, at_40, {}, start);
  REQUIRE(leader.on_fetch(2, 0, 40, start) == error_code::none);
  const election_input crash{.active = {1, 2}, .restarted_uncleanly = {2}};
  SUBCASE("the proposal is on its way") {
    const isr_proposal proposal = leader.next_proposal(start).value();
    CHECK(elect_leader(partition, crash));
    CHECK(alter_isr(partition, proposal, ids{1, 2}) == error_code::invalid_update_version);
  }
  SUBCASE("it is not made yet") {
    CHECK(elect_leader(partition, crash));
  }
  leader.on_update(partition, start);
  CHECK_FALSE(leader.next_proposal(start).has_value());
  REQUIRE(leader.on_fetch(2, 0, 40, start) == error_code::none);
  CHECK(leader.next_proposal(start).has_value());
}

TEST_CASE("the controller checks a proposal in Kafka's order") {
  const auto verdict = [](const isr_proposal& proposal) {
    partition_leadership partition{
        .replicas = {1, 2}, .isr = {1}, .leader = 1, .leader_epoch = 5, .partition_epoch = 5};
    return alter_isr(partition, proposal, ids{1});
  };
  const ids with_stranger{1, 2, 7};
  CHECK(verdict({with_stranger, 6, 4}) == error_code::not_controller);
  CHECK(verdict({with_stranger, 5, 6}) == error_code::not_controller);
  CHECK(verdict({with_stranger, 4, 6}) == error_code::not_controller);
  CHECK(verdict({with_stranger, 4, 4}) == error_code::fenced_leader_epoch);
  CHECK(verdict({with_stranger, 5, 4}) == error_code::invalid_update_version);
  CHECK(verdict({with_stranger, 5, 5}) == error_code::invalid_request);
  CHECK(verdict({{1, 2}, 5, 5}) == error_code::ineligible_replica);
}

TEST_CASE("a leader takes a lower minimum ISR once the controller has") {
  partition_leader leader({.replicas = {1, 2}, .isr = {1, 2}, .leader = 1}, at_40, min_isr(2),
                          start);
  partition_leadership partition = with_2_eligible();
  leader.on_update(partition, start);
  leader.on_append(50, start);
  leader.on_settings_changed(min_isr(1), start);
  CHECK(leader.high_watermark() == 40);
  elect_leader(partition, {.active = {1}}, min_isr(1));
  leader.on_update(partition, start);
  CHECK(leader.high_watermark() == 50);
}

TEST_CASE("a proposal counts after any failure that leaves its fate open") {
  struct row {
    error_code code;
    bool is_withdrawn;
    bool is_sent_again;
  };
  for (const row each : {row{error_code::ineligible_replica, true, false},
                         row{error_code::operation_not_attempted, true, false},
                         row{error_code::invalid_request, false, false},
                         row{error_code::invalid_update_version, false, false},
                         row{error_code::fenced_leader_epoch, false, false},
                         row{error_code::not_controller, false, true},
                         row{error_code::request_timed_out, false, true}}) {
    partition_leader leader({.replicas = {1, 2}, .isr = {1}, .leader = 1}, at_40, {}, start);
    REQUIRE(leader.on_fetch(2, 0, 40, start) == error_code::none);
    REQUIRE(leader.next_proposal(start).has_value());
    leader.on_append(50, start);
    CHECK(leader.on_proposal_failed(each.code, start) == each.is_sent_again);
    CHECK(leader.high_watermark() == (each.is_withdrawn ? 50 : 40));
  }
}

}  // namespace changes
