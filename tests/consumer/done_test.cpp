// Records that are marked as done, or handed back.
#include <algorithm>
#include <random>
#include <set>

#include "consumer/scripted.hpp"

namespace kwire::test {
namespace {

std::int64_t committable(const scripted_consumer& test) {
  return test.reader.positions().at(0).offset;
}

TEST_CASE("only what is done without a gap can be committed, in whatever order it is marked") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    scripted_consumer test({.enable_mark_done = true});
    test.reader.assign({{t0, 0}});
    test.fetch();
    // Compaction has removed 4 to 9, and the last batch is of another epoch.
    test.answer({{.high_watermark = 16,
                  .records = batch_of(0, 4) + batch_of(10, 3) +
                             batch_of(13, 3, {.partition_leader_epoch = 7})}});
    REQUIRE(test.seen.size() == 10);
    std::set<std::int64_t> waiting(test.seen.begin(), test.seen.end());
    std::shuffle(test.seen.begin(), test.seen.end(), std::mt19937(seed));
    CHECK_FALSE(test.reader.mark_done(t0, 5));
    for (const std::int64_t offset : test.seen) {
      CHECK(committable(test) == *waiting.begin());
      CHECK((test.reader.positions().at(0).leader_epoch == 7) == (*waiting.begin() >= 13));
      CHECK(test.reader.counters(t0)->in_flight == waiting.size());
      CHECK(test.reader.mark_done(t0, offset));
      CHECK_FALSE(test.reader.mark_done(t0, offset));
      waiting.erase(offset);
    }
    CHECK(committable(test) == 16);
  }
}

TEST_CASE("aborted records are not waited for") {
  scripted_consumer test(
      {.isolation_level = isolation_level::read_committed, .enable_mark_done = true});
  test.reader.assign({{t0, 0}});
  test.fetch();
  const batch_options aborted{
      .producer_id = 9, .producer_epoch = 0, .base_sequence = 0, .is_transactional = true};
  test.answer({{.last_stable_offset = 4,
                .aborted_transactions = {{{.producer_id = 9, .first_offset = 1}}},
                .records = batch_of(0, 1) + batch_of(1, 3, aborted)}});
  CHECK(committable(test) == 0);
  test.reader.mark_done(t0, 0);
  CHECK(committable(test) == 4);
}

TEST_CASE("a partition that drains is not fetched, even if it is resumed, until it is assigned") {
  scripted_consumer test({.enable_mark_done = true});
  test.reader.assign({{t0, 0}});
  test.fetch();
  test.answer({{.records = batch_of(0, 1)}});
  test.fetch();
  CHECK_FALSE(test.reader.drain({t0, t1}));
  test.answer({{.records = batch_of(1, 1)}});
  test.reader.resume(t0);
  CHECK(test.is_silent());
  test.reader.mark_done(t0, 0);
  CHECK(test.reader.drain({t0}));
  CHECK(test.seen == offset_list{0});
  CHECK(test.reader.assignment() == std::vector{t0});
  test.reader.assign({{t0, 1}});
  CHECK(first_offset(test.fetch()) == 1);
}

TEST_CASE("a record that is put back is fetched again") {
  scripted_consumer test({.enable_mark_done = true});
  std::function<void()> before = [] {};
  test.on_records = [&](fetched_records& records) {
    for (const record_view& record : records) {
      if (record.offset < 2) continue;
      before();
      records.put_back(record);
    }
  };
  test.reader.assign({{t0, 0}});
  test.fetch();
  const auto answer = [&] { test.answer({{.high_watermark = 4, .records = batch_of(0, 4)}}); };

  SUBCASE("at once, but after a backoff if it was the first") {
    answer();
    CHECK(first_offset(test.fetch()) == 2);
    answer();
    CHECK(test.is_silent());
    test.now = test.reader.next_deadline();
    CHECK(first_offset(test.fetch()) == 2);
    CHECK(test.reader.counters(t0)->records == 2);
    CHECK(test.reader.counters(t0)->in_flight == 2);
  }
  SUBCASE("after a pause") {
    before = [&] { test.reader.pause(t0); };
    answer();
    CHECK(test.reader.position(t0) == 2);
  }
  SUBCASE("unless a seek passes it") {
    before = [&] { test.reader.seek({t0, 9}); };
    answer();
    CHECK(test.reader.position(t0) == 9);
    CHECK(test.reader.counters(t0)->in_flight == 2);
  }
  SUBCASE("unless its partition is gone") {
    before = [&] { test.reader.unassign({t0}); };
    answer();
    CHECK_FALSE(test.reader.mark_done(t0, 0));
  }
}

}  // namespace
}  // namespace kwire::test
