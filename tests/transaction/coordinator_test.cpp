// What the comparisons with Kafka do not show: deadlines, limits, bad logs, and where kwire
// differs.
#include "rig.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

/// One node, which leads every partition and stores at once. The manual quotes it.
struct lone_broker {
  void serve(kwire::time_point now) {
    for (;;) {
      if (const auto write = coordinator.next_write()) {
        coordinator.on_stored(write->id, append_state(write->batch), now);
      } else if (const auto marker = coordinator.next_marker()) {
        coordinator.on_marker_stored(marker->id, append_marker(*marker), now);
      } else if (const auto response = coordinator.next_response()) {
        std::visit([&](const auto& message) { respond(response->token, message); },
                   response->message);
      } else {
        return;
      }
    }
  }

  error_code append_state(const byte_buffer& /*batch*/) { return note("state"); }
  error_code append_marker(const marker_write& write) { return note(to_string(write.partition)); }
  void respond(std::uint64_t /*token*/, const auto& /*message*/) { note("response"); }

  error_code note(const std::string& event) {
    events += event + ' ';
    return error_code::none;
  }

  transaction_coordinator& coordinator;
  std::string events = {};
};

TEST_CASE("a commit is stored, marked and completed") {
  transaction_rig rig;
  rig.send_end(rig.open("a", {{"t", 0}, {"u", 1}}), true);
  lone_broker broker{rig.coordinator};
  broker.serve(rig.now);
  CHECK(broker.events == "state t-0 u-1 state response ");
  CHECK(rig.describe("a").transaction_state == "CompleteCommit");
}

TEST_CASE("the deadlines are the timeout and then the expiry, and after those there is none") {
  transaction_rig rig;
  CHECK(rig.coordinator.next_deadline() == never);
  rig.open("a", {{"t", 0}});
  CHECK(rig.coordinator.next_deadline() == rig.now + 60'001ms);
  rig.wait(60'001ms);
  rig.store_all();
  REQUIRE(rig.markers.size() == 1);
  CHECK(rig.markers[0].marker ==
        transaction_marker{.timestamp = rig.timestamp, .producer_id = 0, .producer_epoch = 1});
  CHECK(rig.coordinator.next_deadline() == rig.now + 168h);
  rig.wait(168h);
  rig.store_all();
  CHECK(rig.coordinator.next_deadline() == never);
  rig.restart();
  CHECK(rig.describe("a").error_code == error_code::transactional_id_not_found);
}

TEST_CASE("markers that fail together wait together, and longer each time") {
  transaction_rig rig;
  rig.send_end(rig.open("a", {{"t", 0}, {"t", 1}, {"t", 2}}), true);
  rig.coordinator.on_stored(rig.coordinator.next_write()->id, error_code::none, rig.now);
  for (const auto usual : {100ms, 200ms, 400ms}) {
    int failed = 0;
    for (; const auto write = rig.coordinator.next_marker(); ++failed) {
      rig.coordinator.on_marker_stored(write->id, error_code::network_exception, rig.now);
    }
    CHECK(failed == 3);
    const auto wait = rig.coordinator.next_deadline() - rig.now;
    CHECK((wait >= usual * 4 / 5 && wait <= usual * 6 / 5));
    rig.timestamp -= 3'600'000;  // A retry does not go by the wall clock.
    rig.wait(usual * 6 / 5);
  }
  rig.store_all();
  CHECK(rig.markers.size() == 3);
}

TEST_CASE("the record that completes a transaction is written again after any failure") {
  transaction_rig rig;
  rig.send_end(rig.open("a"), false);
  rig.coordinator.on_stored(rig.coordinator.next_write()->id, error_code::none, rig.now);
  CHECK(rig.response<end_txn_response>().producer_epoch == 1);
  rig.coordinator.on_stored(rig.coordinator.next_write()->id, error_code::kafka_storage_error,
                            rig.now);
  rig.wait(1s);
  rig.store_all();
  CHECK(rig.describe("a").transaction_state == "CompleteAbort");
}

TEST_CASE("a request for several transactions is answered once, when all are stored") {
  transaction_rig rig;
  const transactional_producer first = rig.open("a");
  const transactional_producer second = rig.open("b");
  const std::int32_t partitions[] = {0};
  const add_partitions_to_txn_request_topic_view topics[] = {{"t", partitions}};
  const add_partitions_to_txn_request_transaction_view transactions[] = {
      {"a", first.id, first.epoch, false, topics},
      {"unknown", 0, 0, true, topics},
      {"b", second.id, second.epoch, false, topics}};
  rig.send(add_partitions_to_txn_request_view{transactions}, 4);
  const std::uint64_t earlier = rig.coordinator.next_write()->id;
  rig.coordinator.on_stored(rig.coordinator.next_write()->id, error_code::not_leader_or_follower,
                            rig.now);
  CHECK_FALSE(rig.coordinator.next_response());
  rig.coordinator.on_stored(earlier, error_code::none, rig.now);
  std::vector<error_code> codes;
  for (const auto& one : rig.response<add_partitions_to_txn_response>().results_by_transaction) {
    codes.push_back(one.topic_results.at(0).results_by_partition.at(0).partition_error_code);
  }
  CHECK(codes == std::vector{error_code::none, error_code::invalid_producer_id_mapping,
                             error_code::not_coordinator});

  rig.send(add_partitions_to_txn_request_view{}, 4);
  CHECK(rig.response<add_partitions_to_txn_response>().results_by_transaction.empty());
}

TEST_CASE("a transaction cannot outgrow its record, and one that fits can end") {
  transaction_rig rig({.message_max_bytes = 200});
  const transactional_producer producer = rig.open("a");
  std::int32_t added = 0;
  for (error_code code = error_code::none; code == error_code::none; ++added) {
    rig.send_add(producer, {{"t", added}});
    rig.store_all();
    code = transaction_rig::first_code(rig.response<add_partitions_to_txn_response>());
    REQUIRE((code == error_code::none || code == error_code::unknown_server_error));
    REQUIRE(added < 50);
  }
  rig.send_end(producer, true);
  rig.store_all();
  CHECK(std::ssize(rig.markers) == added - 1);
  for (const batch_view& batch : batch_reader(rig.log)) CHECK(batch.bytes().size() <= 200);
}

TEST_CASE("with no callback, producer ids go on from the log") {
  transaction_rig rig;
  CHECK(rig.open("a").id == 0);
  CHECK(rig.open(std::string("\0\xff", 2)).id == 1);
  rig.restart();
  CHECK(rig.open("c").id == 2);
  CHECK(rig.open(std::string("\0\xff", 2)).epoch == 1);
}

TEST_CASE("under version 0 a transaction of the newer protocol is still stored whole") {
  transaction_rig rig({.transaction_version = 0});
  rig.send_end(rig.open("a", {{"t", 0}}), true);
  rig.log += rig.coordinator.next_write()->batch.view();
  rig.restart({.transaction_version = 0});
  CHECK(rig.coordinator.next_marker()->transaction_version == 2);
}

TEST_CASE("what kwire lacks is refused") {
  transaction_rig rig;
  rig.send(list_transactions_request_view{.transactional_id_pattern = "a.*"}, 2);
  CHECK(rig.response<list_transactions_response>().error_code == error_code::unsupported_version);
  rig.send(init_producer_id_request_view{.transactional_id = "a", .enable2_pc = true}, 6);
  CHECK(rig.response<init_producer_id_response>().error_code ==
        error_code::transactional_id_authorization_failed);
}

std::string stored_value(const transaction_log_value& value) {
  std::string bytes;
  ok(encode_versioned(bytes, value, api_version{1}));
  return bytes;
}

result<> load_record(transaction_coordinator& coordinator, std::string_view key,
                     std::string_view value) {
  batch_builder builder;
  builder.append({.key = key, .value = value});
  return coordinator.load(ok(builder.finish()));
}

constexpr bytes_view key_of_a{"\0\0\0\1a", 5};

TEST_CASE("a load names what is wrong with a record, and passes over later versions") {
  transaction_coordinator coordinator;
  const auto message = [&](const transaction_log_value& value) {
    return failure(load_record(coordinator, key_of_a, stored_value(value))).message();
  };
  CHECK(message({.transaction_status = 6}).find("value.transaction_status") != std::string::npos);
  CHECK(message({.producer_epoch = -1}).find("the epoch -1") != std::string::npos);
  transaction_log_value long_name{.transaction_status = 1};
  long_name.transaction_partitions->push_back({std::string(250, 't'), {0}});
  CHECK(message(long_name).find("250") != std::string::npos);
  CHECK_FALSE(load_record(coordinator, key_of_a, ""));
  CHECK_FALSE(load_record(coordinator, "", stored_value({})));
  CHECK(load_record(coordinator, key_of_a, {"\0\2?", 3}));
  CHECK(load_record(coordinator, {"\0\1?", 3}, "?"));
  coordinator.start(0, {});
  CHECK(coordinator.next_deadline() == never);
}

TEST_CASE("a two-phase commit that Kafka stored never times out") {
  transaction_coordinator coordinator;
  ok(load_record(coordinator, key_of_a,
                 stored_value({.transaction_timeout_ms = INT32_MAX, .transaction_status = 1})));
  coordinator.start(0, {});
  CHECK(coordinator.next_deadline() == never);
}

}  // namespace
}  // namespace kwire::test
