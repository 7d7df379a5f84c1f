// Offsets that are committed in transactions, and offsets that are deleted on request.
#include "rig.hpp"

namespace kwire::test {
namespace {

struct transactional_rig : rig {
  transactional_rig() : rig({.group_initial_rebalance_delay_ms = 0ms, .has_transactions = true}) {}

  void mark(std::int64_t producer, bool is_commit) {
    end_transaction(producer, is_commit);
    coordinator.on_transaction_ended(producer, is_commit, now);
  }
};

bool is_unstable(rig& group) {
  const std::int32_t indexes[] = {0};
  const offset_fetch_request_topic_view topics[] = {{.name = "t", .partition_indexes = indexes}};
  const auto token = group.send(
      offset_fetch_request_view{.group_id = "g", .topics = topics, .require_stable = true}, 7);
  const auto response = group.answer<offset_fetch_response>(token);
  return response.topics.at(0).partitions.at(0).error_code == error_code::unstable_offset_commit;
}

TEST_CASE("a transaction's offset is pending until its marker, across a restart too") {
  for (const bool is_commit : {true, false}) {
    for (const bool restarts : {true, false}) {
      transactional_rig group;
      group.send_commit(5);
      group.log.clear();
      CHECK(group.txn_outcome(group.send_txn_commit(7, 9)) == error_code::none);
      const batch_view batch = ok(read_batch(group.log));
      CHECK(batch.is_transactional());
      CHECK(batch.producer_id() == 7);
      CHECK(batch.producer_epoch() == 3);
      if (restarts) group.restart();
      const std::int64_t before = restarts ? -1 : 5;
      group.mark(8, true);
      CHECK(group.committed() == before);
      CHECK(is_unstable(group));
      group.mark(7, is_commit);
      CHECK(group.committed() == (is_commit ? 9 : before));
      CHECK_FALSE(is_unstable(group));
    }
  }
}

TEST_CASE("of a transaction's offset and another, the later in the log counts") {
  transactional_rig group;
  group.send_txn_commit(7, 1);
  group.send_txn_commit(8, 2);
  group.restart();
  group.mark(8, true);
  group.mark(7, true);
  CHECK(group.committed() == 2);
  group.send_txn_commit(7, 3);
  group.send_commit(4);
  CHECK(is_unstable(group));
  group.mark(7, true);
  CHECK(group.committed() == 4);
}

TEST_CASE("a transaction's write may fail, or be reported after its marker") {
  transactional_rig group;
  group.send_txn_commit(7, 1);
  group.stores_at_once = false;
  const auto failed = group.send_txn_commit(7, 2);
  group.store(error_code::not_enough_replicas);
  CHECK(group.txn_outcome(failed) == error_code::coordinator_not_available);
  group.mark(7, true);
  CHECK(group.committed() == 1);

  group.send_txn_commit(7, 3);
  group.coordinator.on_transaction_ended(7, true, group.now);
  group.store();
  CHECK(group.committed() == 3);
  CHECK_FALSE(is_unstable(group));
}

TEST_CASE("a producer that names a member is fenced with it") {
  transactional_rig group;
  const joiner stranger{.id = "m", .generation = 2};
  CHECK(group.txn_outcome(group.send_txn_commit(7, 1, stranger)) == error_code::illegal_generation);
  joiner leader;
  joiner follower;
  group.form(leader, follower);
  CHECK(group.txn_outcome(group.send_txn_commit(7, 1, stranger)) == error_code::unknown_member_id);
  CHECK(group.txn_outcome(group.send_txn_commit(7, 1, leader)) == error_code::none);
  CHECK(group.txn_outcome(group.send_txn_commit(7, 1)) == error_code::none);
  --leader.generation;
  CHECK(group.txn_outcome(group.send_txn_commit(7, 1, leader)) == error_code::illegal_generation);
  CHECK(group.txn_outcome(group.send_txn_commit(-1, 1)) == error_code::invalid_producer_id_mapping);
}

TEST_CASE("a pending offset does not expire") {
  transactional_rig group;
  group.send_txn_commit(7, 1);
  group.wait(8 * 24h);
  group.mark(7, true);
  CHECK(group.committed() == 1);
}

TEST_CASE("a broker without transactions takes none, and waits for none") {
  rig group;
  CHECK(group.txn_outcome(group.send_txn_commit(7, 1)) == error_code::unsupported_version);
  group.add(offset_commit_key{.group = "g", .topic = "t"}, offset_commit_value{.offset = 1}, 7);
  group.restart();
  CHECK_FALSE(is_unstable(group));
}

TEST_CASE("OffsetDelete removes an offset, a pending one too") {
  transactional_rig group;
  CHECK(group.delete_offset() == error_code::group_id_not_found);
  group.send_commit(5);
  group.send_commit(6, {}, "u");
  group.send_txn_commit(7, 9);
  CHECK(group.delete_offset() == error_code::none);
  group.mark(7, true);
  CHECK(group.committed() == -1);
  group.restart();
  CHECK(group.committed() == -1);
  CHECK(group.committed("u") == 6);
}

TEST_CASE("OffsetDelete spares the topics that members subscribe to") {
  rig group;
  group.send_commit(5);
  group.send_commit(6, {}, "u");
  joiner member{.metadata = std::string("\0\0\0\0\0\1\0\1t\xff\xff\xff\xff", 13)};
  group.join(member);
  CHECK(group.delete_offset("t") == error_code::group_subscribed_to_topic);
  CHECK(group.delete_offset("u") == error_code::none);
  CHECK(group.committed("t") == 5);
  CHECK(group.committed("u") == -1);
}

}  // namespace
}  // namespace kwire::test
