// What a partition's leader checks of a transaction's batches and markers.
#include <kwire/replication/idempotence.hpp>

#include "cases.hpp"

namespace kwire::test {
namespace {

/// A leader with one producer, whose batches have one record each.
class verifying_leader {
 public:
  std::string step(const std::string& action, std::istream& words) {
    const auto epoch = next_word<std::int16_t>(words);
    const auto number = next_word<std::int32_t>(words);
    const auto third = next_word<std::int16_t>(words);
    if (action == "verify") return verify(epoch, number, third);
    if (action == "mark") return mark(epoch, number, third);
    return append(epoch, number, third != 0, next_word<std::uint64_t>(words));
  }

  std::string verify(std::int16_t epoch, std::int32_t sequence, std::int16_t version) {
    const auto next = verifier.begin(producers_, data(epoch, sequence, true), version, 0);
    if (next.error_code != error_code::none) return to_string(next.error_code);
    return "guard " + std::to_string(next.guard);
  }

  std::string append(std::int16_t epoch, std::int32_t sequence, bool is_transactional,
                     std::uint64_t guard) {
    const batch_view batch = data(epoch, sequence, is_transactional);
    const producer_verdict verdict = verifier.check(producers_, batch, guard);
    if (verdict.error_code != error_code::none) return to_string(verdict.error_code);
    if (verdict.duplicate) return "offset " + std::to_string(verdict.duplicate->base_offset);
    return store(batch);
  }

  std::string mark(std::int16_t epoch, std::int32_t coordinator_epoch, std::int16_t version) {
    const transaction_marker marker{.offset = end_offset_,
                                    .producer_id = 7,
                                    .producer_epoch = epoch,
                                    .is_commit = true,
                                    .coordinator_epoch = coordinator_epoch};
    const error_code code = check_transaction_marker(producers_, marker, version);
    if (code != error_code::none) return to_string(code);
    bytes_.clear();
    return store(ok(write_transaction_marker(bytes_, marker)));
  }

  transaction_verifier verifier;

 private:
  batch_view data(std::int16_t epoch, std::int32_t sequence, bool is_transactional) {
    bytes_.clear();
    batch_builder builder(bytes_, {.base_offset = end_offset_,
                                   .producer_id = 7,
                                   .producer_epoch = epoch,
                                   .base_sequence = sequence,
                                   .is_transactional = is_transactional});
    builder.append({.value = ""});
    return ok(builder.finish());
  }

  std::string store(const batch_view& batch) {
    ok(producers_.add(batch));
    verifier.on_appended(batch);
    return "offset " + std::to_string(end_offset_++);
  }

  producer_state producers_;
  byte_buffer bytes_;
  std::int64_t end_offset_ = 0;
};

TEST_CASE("a leader takes the batches and markers that Kafka's takes" *
          doctest::test_suite("judged")) {
  replay_cases<verifying_leader>("/leader_cases.txt", 490);
}

TEST_CASE("a marker that comes between the coordinator's answer and the append voids the guard") {
  verifying_leader leader;
  REQUIRE(leader.verify(1, 0, 0) == "guard 1");
  REQUIRE(leader.mark(1, 0, 0) == "offset 0");
  CHECK(leader.append(1, 0, true, 1) == "INVALID_TXN_STATE");
}

TEST_CASE("under version 2 a late copy of a marker does not end the next transaction") {
  verifying_leader leader;
  REQUIRE(leader.verify(2, 0, 2) == "guard 1");
  REQUIRE(leader.mark(2, 0, 2) == "offset 0");
  REQUIRE(leader.append(2, 0, true, 1) == "offset 1");
  CHECK(leader.mark(2, 0, 2) == "INVALID_PRODUCER_EPOCH");
  CHECK(leader.mark(3, 0, 2) == "offset 2");
}

TEST_CASE("a guard that nothing follows expires with the producers") {
  verifying_leader leader;
  REQUIRE(leader.verify(1, 0, 2) == "guard 1");
  leader.verifier.expire(log_settings().producer_id_expiration_ms - 1);
  CHECK(leader.verify(1, 0, 2) == "guard 1");
  leader.verifier.expire(log_settings().producer_id_expiration_ms);
  CHECK(leader.append(1, 0, true, 1) == "INVALID_TXN_STATE");
}

TEST_CASE("a producer gets only the codes that its version of Produce knows") {
  const auto code = [](error_code answer, std::int16_t version) {
    return produce_error_of_verification(answer, api_version{version});
  };
  CHECK(code(error_code::none, 3) == error_code::none);
  CHECK(code(error_code::producer_fenced, 12) == error_code::invalid_producer_epoch);
  CHECK(code(error_code::transaction_abortable, 10) == error_code::invalid_txn_state);
  CHECK(code(error_code::transaction_abortable, 11) == error_code::transaction_abortable);
  CHECK(code(error_code::concurrent_transactions, 11) == error_code::not_enough_replicas);
  CHECK(code(error_code::concurrent_transactions, 12) == error_code::concurrent_transactions);
  CHECK(code(error_code::not_coordinator, 12) == error_code::not_enough_replicas);
}

}  // namespace
}  // namespace kwire::test
