// The transactional producer on the test cluster, in both of Kafka's transaction protocols.
#include <chrono>
#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "support/check.hpp"
#include "support/cluster_transactions.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;
using kind = transaction_error_kind;
using fate = request_fault::fate;
using texts = std::vector<std::string>;

/// Runs the rest of the test case once for each `transaction.version`.
std::int16_t each_transaction_version() {
  std::int16_t version = 0;
  SUBCASE("transaction.version 0") {
    version = 0;
  }
  SUBCASE("transaction.version 2") {
    version = 2;
  }
  return version;
}

struct ledger {
  explicit ledger(producer_settings settings = {}, const topic_configs& configs = {},
                  std::uint64_t seed = 0, std::int16_t level = each_transaction_version())
      : version(level),
        cluster({.seed = seed,
                 .broker = {.transaction_version = version},
                 .on_request =
                     [this](std::int32_t /*broker*/, const request_frame& request) {
                       versions[request.header.key].push_back(request.header.version.value);
                     }}),
        client(cluster, with_id(std::move(settings))) {
    ok(cluster.create_topic("ledger", 2, configs));
  }

  static producer_settings with_id(producer_settings settings) {
    settings.transactional_id = "teller";
    return settings;
  }

  /// Begins a transaction with this value in both partitions.
  void begin_with(const std::string& value) {
    ok(client.sender.begin_transaction());
    ok(client.send("ledger", 0, value));
    ok(client.send("ledger", 1, value));
  }

  void commit_with(const std::string& value) {
    begin_with(value);
    ok(client.commit());
  }

  cluster_transactor::outcome send_offset(std::int64_t offset,
                                          const group_metadata& group = {"audit"}) {
    return client.sender.send_offsets({{{"ledger", 0}, offset}}, group, cluster.now());
  }

  void check_committed(const texts& expected) {
    cluster.run_for(1s, [&] { client.turn(); });
    for (const std::int32_t partition : {0, 1}) {
      texts values;
      for (const auto& each : cluster.records("ledger", partition)) values.push_back(*each.value);
      CHECK(values == expected);
    }
  }

  std::int64_t committed_offset() {
    cluster_client other(cluster);
    std::int64_t offset = -2;
    const auto keep = [&](const std::vector<partition_offset>& all) { offset = all[0].offset; };
    consumer_group_member member(other.network.metadata(), {.group_id = "audit"},
                                 {.on_assigned = keep});
    other.network.attach(member);
    ok(member.set_assignment({{"ledger", 0}}));
    client.run_until([&] {
      member.poll(cluster.now());
      return offset != -2;
    });
    return offset;
  }

  std::int16_t version;
  std::map<api_key, std::vector<std::int16_t>> versions;  ///< Of each request that was sent.
  test_cluster cluster;
  cluster_transactor client;
};

void check_error(const cluster_transactor::outcome& outcome, kind what, error_code code,
                 bool may_be_committed = false) {
  const transaction_error error = failure(outcome);
  INFO(error.message());
  CHECK(error.kind() == what);
  CHECK(error.code() == code);
  CHECK(error.may_be_committed() == may_be_committed);
}

TEST_CASE_FIXTURE(ledger, "records and offsets are committed together, or aborted together") {
  begin_with("a");
  ok(send_offset(10));
  client.flush();
  check_committed({});
  ok(client.commit());

  begin_with("b");
  ok(send_offset(20));
  cluster.run_for(1s, [&] { client.turn(); });
  ok(client.abort());
  CHECK(committed_offset() == 10);

  commit_with("c");
  check_committed({"a", "c"});
  CHECK(client.codes == std::vector(6, error_code::none));

  const bool is_new = version == 2;
  CHECK(versions[api_key::add_partitions_to_txn].empty() == is_new);
  CHECK(versions[api_key::add_offsets_to_txn].empty() == is_new);
  CHECK(versions[api_key::produce].back() == (is_new ? 13 : 11));
  CHECK(versions[api_key::txn_offset_commit].back() == (is_new ? 5 : 4));
  CHECK(versions[api_key::end_txn].back() == (is_new ? 5 : 4));
}

TEST_CASE_FIXTURE(ledger, "the manual's transaction, which waits for nothing but its commit") {
  commit_with("a");  // So that the topic is known.
  transactional_producer& producer = client.sender;
  const time_point now = cluster.now();
  texts log;

  producer.begin_transaction().value();
  producer.send({.topic = "ledger", .key = "ann", .value = "-5"}, now).value();
  producer.send({.topic = "ledger", .key = "bob", .value = "+5"}, now).value();
  producer.commit_transaction(now, [&](const auto& outcome) {
    log.push_back(outcome ? "committed" : outcome.error().message());
  });

  client.run_until([&] { return !log.empty(); });
  CHECK(log == texts{"committed"});
  CHECK(client.codes == std::vector(4, error_code::none));
}

TEST_CASE_FIXTURE(ledger, "a transaction may be empty, or hold offsets alone") {
  ok(client.sender.begin_transaction());
  ok(client.commit());
  begin_with("never sent");
  ok(client.abort());
  CHECK(client.codes == std::vector(2, error_code::transaction_abortable));

  ok(client.sender.begin_transaction());
  ok(send_offset(7));
  ok(client.commit());
  CHECK(committed_offset() == 7);
  check_committed({});
}

TEST_CASE_FIXTURE(ledger, "a call at the wrong time changes nothing") {
  check_error(client.send("ledger", 0, "x"), kind::misuse, error_code::invalid_txn_state);
  check_error(send_offset(1), kind::misuse, error_code::invalid_txn_state);
  check_error(client.commit(), kind::misuse, error_code::invalid_txn_state);
  ok(client.abort());
  begin_with("a");
  check_error(client.sender.begin_transaction(), kind::misuse, error_code::invalid_txn_state);
  ok(client.commit());
  check_error(client.commit(), kind::misuse, error_code::invalid_txn_state);
  check_committed({"a"});
}

TEST_CASE_FIXTURE(ledger, "a commit fails if any part of its transaction has") {
  commit_with("a");
  const auto check_doomed = [&](error_code code) {
    check_error(client.commit(), kind::abortable, code);
    check_error(client.send("ledger", 0, "x"), kind::abortable, code);
    check_error(client.sender.begin_transaction(), kind::abortable, code);
    CHECK(client.sender.pending() == 0);
    ok(client.abort());
  };
  for (const error_code code :
       {error_code::invalid_record, error_code::out_of_order_sequence_number,
        error_code::transaction_abortable, error_code::unknown_producer_id}) {
    cluster.inject({.error = code, .is_carried_out = code == error_code::invalid_record});
    begin_with("refused by a broker");
    check_doomed(code);
  }

  begin_with("refused by the client");
  check_error(client.send("ledger", 0, std::string(2'000'000, 'x')), kind::abortable,
              error_code::message_too_large);
  check_doomed(error_code::message_too_large);

  begin_with("failed by the program");
  client.sender.fail_transaction({error_code::rebalance_in_progress, "lost"});
  check_doomed(error_code::rebalance_in_progress);

  begin_with("failed while its commit was under way");
  client.sender.commit_transaction(cluster.now(), {});
  client.sender.fail_transaction({error_code::rebalance_in_progress, "lost"});
  check_doomed(error_code::rebalance_in_progress);

  begin_with("with a bad offset");
  check_error(send_offset(-1), kind::abortable, error_code::invalid_request);
  check_doomed(error_code::invalid_request);

  cluster_member reader(cluster, "ledger", {.group_id = "audit", .enable_auto_commit = false});
  client.run_until([&] {
    reader.turn();
    return reader.count > 0;
  });
  group_metadata stale = reader.member.group_metadata();
  stale.member_id = "gone";
  begin_with("from a member that has lost its place");
  ok(send_offset(5, stale));
  check_doomed(error_code::unknown_member_id);

  begin_with("b");
  ok(send_offset(6, reader.member.group_metadata()));
  ok(client.commit());
  check_committed({"a", "b"});
  CHECK(committed_offset() == 6);
}

TEST_CASE("records and offsets that run out of time fail the commit") {
  ledger test({.request_timeout_ms = 2s, .delivery_timeout_ms = 5s});
  test.commit_with("a");
  for (const api_key api : {api_key::produce, api_key::txn_offset_commit}) {
    test.cluster.inject(
        {.api = api, .times = SIZE_MAX, .response = fate::lost, .is_carried_out = true});
    test.begin_with("late");
    ok(test.send_offset(3));
    check_error(test.client.commit(), kind::abortable, error_code::request_timed_out);
    test.cluster.heal();
    ok(test.client.abort());
  }
  test.commit_with("b");
  test.check_committed({"a", "b"});
  CHECK(test.committed_offset() == -1);
}

TEST_CASE_FIXTURE(ledger, "a successor fences a producer, and aborts its transaction") {
  begin_with("old");
  client.flush();
  cluster_transactor successor(cluster, with_id({}));
  ok(successor.init());
  check_error(client.commit(), kind::fatal, error_code::producer_fenced);
  check_error(client.abort(), kind::fatal, error_code::producer_fenced);
  check_error(client.sender.begin_transaction(), kind::fatal, error_code::producer_fenced);
  check_error(client.send("ledger", 0, "x"), kind::fatal, error_code::producer_fenced);
  CHECK(client.sender.fatal_error()->code() == error_code::producer_fenced);
  check_committed({});
}

TEST_CASE("a transaction that has timed out cannot commit") {
  ledger test({.transaction_timeout_ms = 3s});
  test.begin_with("slow");
  test.cluster.run_for(30s, [&] { test.client.turn(); });
  const transaction_error error = failure(test.client.commit());
  CHECK(error.kind() == kind::fatal);
  CHECK_FALSE(error.may_be_committed());
  test.check_committed({});
}

/// Kafka does not store what tells a repeated InitProducerId from a stale one. So each new epoch
/// that the earlier protocol asks for is a chance to be fenced, if the coordinator then moves.
struct ledger_with_fragile_epoch : ledger {
  ledger_with_fragile_epoch() : ledger({.request_timeout_ms = 2s}, {}, 0, 0) { commit_with("a"); }

  cluster_transactor::outcome abort_and_move_coordinator() {
    cluster.inject({.api = api_key::init_producer_id,
                    .times = SIZE_MAX,
                    .response = fate::lost,
                    .is_carried_out = true});
    ok(client.abort());
    cluster.run_for(5s, [&] { client.turn(); });
    cluster.heal();
    ok(cluster.move_coordinator("teller", coordinator_type::transaction));
    return client.init();
  }

  void await_request(api_key api) {
    const std::size_t before = versions[api].size();
    client.run_until([&] { return versions[api].size() > before; });
  }
};

TEST_CASE_FIXTURE(ledger_with_fragile_epoch, "an abort that leaves no doubt keeps the epoch") {
  begin_with("b");
  SUBCASE("its offsets were refused") {
    client.flush();
    cluster.inject({.api = api_key::txn_offset_commit, .error = error_code::illegal_generation});
    ok(send_offset(1));
    check_error(client.commit(), kind::abortable, error_code::illegal_generation);
  }
  SUBCASE("a record was never sent") {
    client.flush();
    ok(client.send("ledger", 0, "unsent"));
  }
  SUBCASE("a batch was in flight, and then stored") {
    cluster.inject({.times = 2, .is_carried_out = true, .delay = 500ms});
    await_request(api_key::produce);
  }
  ok(abort_and_move_coordinator());
  commit_with("c");
  check_committed({"a", "c"});
}

TEST_CASE_FIXTURE(ledger_with_fragile_epoch, "an abort that leaves doubt needs a new epoch") {
  begin_with("b");
  SUBCASE("a batch was refused") {
    cluster.inject({.error = error_code::invalid_record});
    client.flush();
  }
  SUBCASE("a batch was in flight, and got no answer") {
    cluster.inject({.response = fate::lost});
    await_request(api_key::produce);
  }
  SUBCASE("offsets were in flight, and got no answer") {
    client.flush();
    cluster.inject({.api = api_key::txn_offset_commit, .response = fate::lost});
    ok(send_offset(1));
    await_request(api_key::txn_offset_commit);
  }
  SUBCASE("the coordinator did not know the producer") {
    client.flush();
    cluster.inject({.api = api_key::add_offsets_to_txn, .error = error_code::unknown_producer_id});
    ok(send_offset(1));
    check_error(client.commit(), kind::abortable, error_code::unknown_producer_id);
  }
  check_error(abort_and_move_coordinator(), kind::fatal, error_code::producer_fenced);
  check_committed({"a"});
}

/// Its commit has succeeded, but has timed out for want of the answer.
struct ledger_in_doubt : ledger {
  ledger_in_doubt() {
    begin_with("a");
    cluster.inject({.api = api_key::end_txn, .response = fate::lost, .is_carried_out = true});
    check_error(client.commit(5s), kind::retriable, error_code::request_timed_out, true);
    check_error(client.abort(), kind::misuse, error_code::invalid_txn_state, true);
    check_committed({"a"});
  }
};

TEST_CASE_FIXTURE(ledger_in_doubt, "a commit that has timed out can be waited for again") {
  ok(client.commit());
  commit_with("b");
  check_committed({"a", "b"});
}

TEST_CASE_FIXTURE(ledger_in_doubt, "a commit that ends while nobody waits keeps its outcome") {
  cluster.run_for(60s, [&] { client.turn(); });
  CHECK_FALSE(client.sender.in_transaction());
  check_error(client.abort(), kind::misuse, error_code::invalid_txn_state, true);
  ok(client.commit());
}

TEST_CASE_FIXTURE(ledger_in_doubt, "a commit stays in doubt when its producer is fenced") {
  cluster_transactor successor(cluster, with_id({}));
  ok(successor.init());
  check_error(client.commit(), kind::fatal, error_code::producer_fenced, true);
}

TEST_CASE_FIXTURE(ledger_in_doubt, "a commit stays in doubt when its producer is stopped") {
  client.sender.abort({error_code::unknown_server_error, "enough"});
  check_error(client.commit(), kind::fatal, error_code::unknown_server_error, true);
}

TEST_CASE_FIXTURE(ledger_in_doubt, "a commit that is in doubt never turns abortable") {
  cluster.inject({.api = api_key::end_txn, .error = error_code::transaction_abortable});
  check_error(client.commit(), kind::fatal, error_code::transaction_abortable, true);
}

TEST_CASE("a coordinator's errors are retriable, abortable or fatal") {
  using enum error_code;
  struct row {
    api_key api;
    error_code code;
    kind what;
  };
  for (const auto& [api, code, what] : std::vector<row>{
           {api_key::find_coordinator, coordinator_not_available, kind::retriable},
           {api_key::find_coordinator, transactional_id_authorization_failed, kind::fatal},
           {api_key::init_producer_id, coordinator_load_in_progress, kind::retriable},
           {api_key::init_producer_id, invalid_transaction_timeout, kind::fatal},
           {api_key::add_partitions_to_txn, concurrent_transactions, kind::retriable},
           {api_key::add_partitions_to_txn, topic_authorization_failed, kind::abortable},
           {api_key::add_partitions_to_txn, invalid_producer_id_mapping, kind::fatal},
           {api_key::add_offsets_to_txn, not_coordinator, kind::retriable},
           {api_key::add_offsets_to_txn, group_authorization_failed, kind::abortable},
           {api_key::txn_offset_commit, request_timed_out, kind::retriable},
           {api_key::txn_offset_commit, illegal_generation, kind::abortable},
           {api_key::txn_offset_commit, producer_fenced, kind::fatal},
           {api_key::end_txn, not_coordinator, kind::retriable},
           {api_key::end_txn, transaction_abortable, kind::abortable},
           {api_key::end_txn, invalid_txn_state, kind::fatal},
           {api_key::produce, invalid_producer_id_mapping, kind::fatal}}) {
    INFO(to_string(api), " ", to_string(code));
    ledger test({}, {}, 0, 0);
    test.cluster.inject({.api = api, .error = code});
    ok(test.client.sender.begin_transaction());
    // If one of these is refused, the commit says so too.
    static_cast<void>(test.client.send("ledger", 0, "a"));
    static_cast<void>(test.client.send("ledger", 1, "a"));
    static_cast<void>(test.send_offset(1));
    if (what == kind::retriable) {
      ok(test.client.commit());
    } else {
      check_error(test.client.commit(), what, code);
    }
    CHECK(test.cluster.pending_faults() == 0);
    if (what != kind::abortable) continue;
    ok(test.client.abort());
    test.commit_with("b");
    test.check_committed({"b"});
  }
}

TEST_CASE("sequence numbers outlast an idle partition's queue") {
  ledger test({.metadata_max_idle_ms = 1s});
  test.commit_with("a");
  test.cluster.run_for(5s, [&] { test.client.turn(); });
  test.begin_with("b");
  test.cluster.run_for(5s, [&] { test.client.turn(); });
  ok(test.client.send("ledger", 0, "c"));
  ok(test.client.send("ledger", 1, "c"));
  ok(test.client.commit());
  test.check_committed({"a", "b", "c"});
}

TEST_CASE("the halves of a batch that is too large stay in the transaction") {
  ledger test({}, {{"max.message.bytes", "300"}});
  const texts values(8, std::string(100, 'x'));
  for (const bool commits : {false, true}) {
    ok(test.client.sender.begin_transaction());
    for (const std::int32_t partition : {0, 1}) {
      for (const std::string& each : values) ok(test.client.send("ledger", partition, each));
    }
    test.client.flush();
    ok(commits ? test.client.commit() : test.client.abort());
  }
  test.check_committed(values);
}

TEST_CASE("settings that do not fit the kind of producer are refused") {
  metadata_cache cache;
  const auto cause = [](const auto& sender) { return sender.fatal_error().value().cause(); };
  CHECK(cause(producer(cache, {.transactional_id = "t"})) ==
        "a transactional_id needs a transactional_producer");
  for (const producer_settings& bad : {producer_settings{},
                                       {.transactional_id = ""},
                                       {.acks = 1, .transactional_id = "t"},
                                       {.transactional_id = "t", .transaction_timeout_ms = 0s}}) {
    CHECK(cause(transactional_producer(cache, bad)).starts_with("transaction"));
  }
}

void cause_trouble(test_cluster& cluster, std::mt19937_64& random) {
  const api_key apis[] = {api_key::produce,
                          api_key::add_partitions_to_txn,
                          api_key::add_offsets_to_txn,
                          api_key::txn_offset_commit,
                          api_key::end_txn,
                          api_key::init_producer_id};
  const api_key api = apis[random() % std::size(apis)];
  const bool is_carried_out = random() % 2 == 0;
  const auto broker = static_cast<std::int32_t>(1 + random() % 3);
  switch (random() % 7) {
    case 0:
      return cluster.inject(
          {.api = api, .response = fate::disconnected, .is_carried_out = is_carried_out});
    case 1:
      return cluster.inject({.api = api, .response = fate::lost, .is_carried_out = is_carried_out});
    case 2:
      return cluster.inject(
          {.error = error_code::invalid_record, .is_carried_out = is_carried_out});
    case 3:
      return static_cast<void>(cluster.move_coordinator("teller", coordinator_type::transaction));
    case 4:
      return static_cast<void>(cluster.move_leader("ledger", broker % 2));
    case 5:
      cluster.heal();
      cluster.run_for(3s);  // So that no partition is left with only this broker in sync.
      return cluster.crash(broker);
    default:
      return cluster.heal();
  }
}

TEST_CASE("under seeded faults, exactly the transactions that were said to commit are visible") {
  const std::int16_t version = each_transaction_version();
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    CAPTURE(seed);
    ledger test({.request_timeout_ms = 2s}, {}, seed, version);
    std::mt19937_64 random(seed);
    texts expected{"0"};
    std::int64_t last_offset = 0;
    test.begin_with("0");
    ok(test.send_offset(0));
    ok(test.client.commit());
    for (std::int64_t round = 1; round <= 12; ++round) {
      cause_trouble(test.cluster, random);
      // Only a new coordinator can fence this producer: it does not know a repeated InitProducerId.
      if (!test.client.init()) {
        CHECK(test.client.sender.fatal_error()->code() == error_code::producer_fenced);
        break;
      }
      test.begin_with(std::to_string(round));
      ok(test.send_offset(round));
      test.cluster.run_for(std::chrono::milliseconds(random() % 20), [&] { test.client.turn(); });
      cause_trouble(test.cluster, random);
      if (random() % 4 != 0 && test.client.commit()) {
        expected.push_back(std::to_string(round));
        last_offset = round;
      } else {
        ok(test.client.abort());
      }
    }
    test.cluster.heal();
    test.cluster.run_for(15s);
    test.check_committed(expected);
    CHECK(test.committed_offset() == last_offset);
  }
}

}  // namespace
}  // namespace kwire::test
