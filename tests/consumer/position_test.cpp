// Positions: where they start, how records and seeks move them, and how they are checked.
#include <stdexcept>

#include <kwire/record/control.hpp>

#include "consumer/scripted.hpp"

namespace kwire::test {
namespace {

TEST_CASE("a partition without an offset starts where auto_offset_reset says") {
  for (const auto policy : {offset_reset::earliest, offset_reset::latest}) {
    scripted_consumer test({.auto_offset_reset = policy});
    test.reader.assign({{t0}});
    CHECK(test.reader.positions().empty());
    CHECK(test.answer_offset(7) == (policy == offset_reset::earliest ? -2 : -1));
    CHECK(first_offset(test.fetch()) == 7);
    test.answer({{.error_code = error_code::offset_out_of_range}});
    test.answer_offset(9);
    CHECK(test.reader.position(t0) == 9);
  }
}

TEST_CASE("with auto_offset_reset none, a missing or bad offset is an error and a pause") {
  scripted_consumer test({.auto_offset_reset = offset_reset::none});
  test.reader.assign({{t0}});
  CHECK(test.only_error().code() == error_code::offset_not_available);
  CHECK(test.is_silent());
  test.reader.seek({t0, 5});
  test.reader.resume(t0);
  test.fetch();
  test.answer({{.error_code = error_code::offset_out_of_range}});
  CHECK(test.only_error().message() ==
        "cannot read t-0: offset 5 is out of range, and auto_offset_reset is none "
        "(OFFSET_OUT_OF_RANGE)");
  CHECK(test.reader.is_paused(t0));
}

TEST_CASE("a seek to a time with no record goes to the end") {
  scripted_consumer test;
  CHECK_FALSE(test.reader.seek_to_time(t0, 99));
  test.reader.assign({{t0, 0}});
  CHECK(test.reader.seek_to_time(t0, 99));
  CHECK(test.answer_offset(-1) == 99);
  CHECK(test.answer_offset(40) == -1);
  CHECK(test.reader.position(t0) == 40);
}

TEST_CASE("records are not copied, and the position covers only those that were taken") {
  scripted_consumer test;
  test.reader.assign({{t0, 1}});
  test.fetch();
  const fetch_response response{
      .responses = {{"", test.topic_id, {{.high_watermark = 5, .records = batch_of(0, 5)}}}}};
  const std::string& bytes = *response.responses[0].partitions[0].records;
  test.on_records = [&](fetched_records& records) {
    for (const record_view& record : records) {
      CHECK(record.value->data() > bytes.data());
      CHECK(record.value->data() < bytes.data() + bytes.size());
      CHECK(test.reader.position(t0) == record.offset + 1);
      test.seen.push_back(record.offset);
      if (record.offset == 2) break;
    }
  };
  test.reader.on_response(1, to_view(response), test.now);
  CHECK(test.seen == offset_list{1, 2});
  CHECK(test.reader.end_offset(t0) == 5);
  CHECK(first_offset(test.fetch()) == 3);
}

TEST_CASE("the handler may seek, pause, unassign or throw") {
  scripted_consumer test;
  test.reader.assign({{t0, 0}, {t1, 0}});
  std::function<void()> action;
  std::optional<std::int64_t> expected = 1;
  SUBCASE("seek") {
    action = [&] { test.reader.seek({t0, 30}); };
    expected = 30;
  }
  SUBCASE("pause") {
    action = [&] { test.reader.pause(t0); };
  }
  SUBCASE("unassign") {
    action = [&] { test.reader.unassign({t0}); };
    expected.reset();
  }
  SUBCASE("throw") {
    action = [] { throw std::runtime_error("from the handler"); };
  }
  test.on_records = [&](fetched_records& records) {
    for (const record_view& record : records) {
      test.seen.push_back(record.offset);
      action();
    }
  };
  test.fetch();
  try {
    test.answer({{.records = batch_of(0, 3)}});
  } catch (const std::runtime_error& thrown) {
    CHECK(std::string(thrown.what()) == "from the handler");
  }
  CHECK(test.seen == offset_list{0});
  CHECK(test.reader.position(t0) == expected);
  CHECK(test.fetch().topics.size() == 1);
}

TEST_CASE("an answer from before a seek, a pause or a new assignment is ignored") {
  scripted_consumer test;
  test.reader.assign({{t0, 0}});
  test.fetch();
  SUBCASE("seek") {
    test.reader.seek({t0, 0});
  }
  SUBCASE("pause") {
    test.reader.pause(t0);
    test.reader.resume(t0);
  }
  SUBCASE("assignment") {
    test.reader.unassign({t0});
    test.reader.assign({{t0, 0}});
  }
  CHECK(test.is_silent());
  test.answer({{.records = batch_of(0, 3)}});
  CHECK(test.seen.empty());

  test.reader.seek_to_end(t0);
  test.expect<list_offsets_request>();
  test.reader.seek({t0, 2});
  test.reader.on_response(1, list_offsets_response{.topics = {{"t", {{.offset = 50}}}}}, test.now);
  CHECK(test.reader.position(t0) == 2);
}

TEST_CASE("read_committed hides aborted records and markers, and moves past them") {
  const batch_options transaction{.producer_id = 7, .producer_epoch = 0, .is_transactional = true};
  byte_buffer marker;
  ok(write_transaction_marker(marker, {.offset = 3, .producer_id = 7, .is_commit = false}));
  const fetch_response_partition answer{
      .high_watermark = 9,
      .last_stable_offset = 4,
      .aborted_transactions = {{{7, 1}}},
      .records = batch_of(0, 1) + batch_of(1, 2, transaction) + std::string(marker.view())};
  for (const bool committed : {true, false}) {
    scripted_consumer test({.isolation_level = isolation_level{committed}});
    test.reader.assign({{t0, 0}});
    CHECK(test.fetch().isolation_level == (committed ? 1 : 0));
    test.answer({answer});
    CHECK(test.seen == (committed ? offset_list{0} : offset_list{0, 1, 2}));
    CHECK(test.reader.position(t0) == 4);
    CHECK(test.reader.end_offset(t0) == (committed ? 4 : 9));
  }
}

TEST_CASE("a cut-off batch is fetched again, and a corrupt one stops its partition") {
  scripted_consumer test;
  test.reader.assign({{t0, 0}});
  test.fetch();
  test.answer({{.records = batch_of(0, 1) + batch_of(1, 2).substr(0, 64)}});
  CHECK(first_offset(test.fetch()) == 1);
  std::string corrupt = batch_of(3, 2, {.partition_leader_epoch = 99});
  corrupt.back() ^= 1;
  test.answer({{.records = batch_of(1, 2, {.partition_leader_epoch = 0}) + corrupt}});
  CHECK(test.seen == offset_list{0, 1, 2});
  CHECK(test.only_error().code() == error_code::corrupt_message);
  CHECK(test.reader.positions() == std::vector<partition_offset>{{t0, 3, 0}});
  CHECK(test.is_silent());
}

TEST_CASE("a new leader is asked where the position's epoch ends") {
  offset_reset policy = offset_reset::latest;
  std::int64_t end = 3;
  SUBCASE("nothing was cut") {
    end = 8;
  }
  SUBCASE("the log was cut") {}
  SUBCASE("the log was cut, and nothing may be reset") {
    policy = offset_reset::none;
  }
  scripted_consumer test({.auto_offset_reset = policy});
  test.reader.assign({{t0, 0}});
  test.fetch();
  test.answer({{.records = batch_of(0, 5, {.partition_leader_epoch = 0})}});
  test.lead(2, 1);
  CHECK_FALSE(test.reader.wants(1));
  const auto asked = test.expect<offset_for_leader_epoch_request>(2).request;
  CHECK(asked.replica_id == -1);
  CHECK(asked.topics[0].partitions[0].leader_epoch == 0);
  CHECK(asked.topics[0].partitions[0].current_leader_epoch == 1);
  test.answer_epoch_end(2, 0, end);
  if (policy == offset_reset::none) {
    CHECK(test.only_error().cause() ==
          "cannot read t-0: the log was truncated to offset 3, below the position 5");
  } else {
    CHECK(first_offset(test.fetch(2)) == (std::min)(end, std::int64_t{5}));
  }
}

TEST_CASE("a check that a later election has overtaken is made again") {
  scripted_consumer test;
  test.lead(1, 1);
  test.reader.assign({{t0, 5, 0}});
  test.expect<offset_for_leader_epoch_request>();
  test.lead(1, 2);
  test.answer_epoch_end(1, 0, 5);
  test.expect<offset_for_leader_epoch_request>();
  test.answer_epoch_end(1, -1, -1);
  CHECK(test.answer_offset(1) == -1);
}

TEST_CASE("an offset from a newer epoch than the metadata's waits for the metadata") {
  scripted_consumer test;
  test.reader.assign({{t0, 5, 3}});
  CHECK(test.is_silent());
  test.lead(2, 3);
  CHECK(first_offset(test.fetch(2)) == 5);
}

TEST_CASE("a topic that is created anew is not read from the old position") {
  scripted_consumer test({.auto_offset_reset = offset_reset::earliest});
  test.reader.assign({{t0, 5}});
  test.fetch();
  test.answer({{.error_code = error_code::unknown_topic_id}});
  test.topic_id = {2, 2};
  test.lead(1, 0);
  test.answer_offset(0);
  CHECK(test.fetch().topics[0].topic_id == test.topic_id);
}

}  // namespace
}  // namespace kwire::test
