// The edges of the rules. tests/io/kafka_test.cpp compares them with Kafka's over whole runs.
#include <string>
#include <vector>

#include <kwire/log/compactor.hpp>
#include <kwire/log/leader_epoch_cache.hpp>

#include "log/batches.hpp"
#include "support/check.hpp"

namespace kwire::test {
namespace {

index_update add_batch(segment_indexer& indexer, std::int64_t timestamp) {
  const std::string batch =
      make_batch({.base_offset = indexer.segment().next_offset}, {{"k", "v", timestamp}});
  return ok(indexer.add(*read_batch(batch)));
}

TEST_CASE("a batch is indexed after strictly more than the interval") {
  segment_indexer indexer({.base_offset = 10}, {.index_interval_bytes = 140});
  for (const std::int64_t timestamp : {5, 9, 7})
    CHECK_FALSE(add_batch(indexer, timestamp).offset_entry);
  const index_update update = add_batch(indexer, 9);
  CHECK(update.offset_entry == offset_index_entry{13, 210});
  CHECK(update.time_entry == time_index_entry{9, 11});
  CHECK(indexer.seal() == std::nullopt);
}

TEST_CASE("a segment rolls by size, time and offset") {
  const log_settings settings{.segment_bytes = 200, .segment_ms = 50};
  segment_indexer timed({}, settings);
  add_batch(timed, 1000);
  CHECK_FALSE(timed.must_roll({130, INT32_MAX, 1050}, 9999));
  CHECK_FALSE(timed.must_roll({130, 1, INT64_MIN}));
  CHECK(timed.must_roll({131, 1, 1000}));
  CHECK(timed.must_roll({70, 1, 1051}));
  CHECK(timed.must_roll({70, std::int64_t{INT32_MAX} + 1, 1000}));

  segment_indexer untimed({}, settings);
  add_batch(untimed, -1);
  CHECK_FALSE(untimed.must_roll({70, 1, 9999}, 50));
  CHECK(untimed.must_roll({70, 1, -1}, 51));
}

const std::vector<segment_summary> three_segments = {
    {.base_offset = 0, .next_offset = 10, .size = 100, .max_timestamp = 1000},
    {.base_offset = 10, .next_offset = 20, .size = 100, .modified_time = 2000},
    {.base_offset = 20, .next_offset = 30, .size = 100, .max_timestamp = 3000}};

TEST_CASE("retention goes by start, size and age, and stays below the high watermark") {
  const auto expired = [](const log_settings& settings, const log_marks& marks, std::int64_t now) {
    return count_expired_segments(three_segments, settings, marks, now);
  };
  CHECK(expired({}, {.start_offset = 19}, 0) == 1);
  CHECK(expired({.retention_bytes = 201}, {}, 0) == 0);
  CHECK(expired({.retention_bytes = 200}, {}, 0) == 1);
  CHECK(expired({.retention_ms = 500}, {}, 2500) == 1);
  CHECK(expired({.retention_ms = 500}, {}, 2501) == 2);
  CHECK(expired({.retention_ms = 0}, {}, INT64_MAX) == 3);
  CHECK(expired({.retention_ms = 0}, {.high_watermark = 29}, INT64_MAX) == 2);
  CHECK(expired({.retention_ms = -1}, {}, INT64_MAX) == 0);
}

TEST_CASE("compaction leaves active, unstable and young segments alone") {
  const log_settings lag{.min_compaction_lag_ms = 500};
  CHECK(count_compactable_segments(three_segments, {}, {}, 0) == 2);
  CHECK(count_compactable_segments(three_segments, {}, {.last_stable_offset = 19}, 0) == 1);
  CHECK(count_compactable_segments(three_segments, lag, {}, 2499) == 1);
  CHECK(count_compactable_segments(three_segments, lag, {}, 2500) == 2);
  CHECK(count_mergeable_segments(three_segments, {.segment_bytes = 299}, 30) == 2);
  CHECK(count_mergeable_segments(three_segments, {}, INT64_MAX) == 2);
}

TEST_CASE("an epoch ends where the next one starts") {
  const leader_epoch_entry saved[] = {{2, 10}, {4, 20}, {7, 30}};
  leader_epoch_cache epochs(saved);
  CHECK(epochs.end_of(7, 99) == leader_epoch_end{7, 99});
  CHECK(epochs.end_of(5, 99) == leader_epoch_end{4, 30});
  CHECK(epochs.end_of(1, 99) == leader_epoch_end{1, 10});
  CHECK(epochs.end_of(8, 99) == leader_epoch_end{});
  CHECK(epochs.end_of(-1, 99) == leader_epoch_end{});
  CHECK_FALSE(epochs.assign(7, 35));
  CHECK(epochs.assign(3, 25));
  CHECK(epochs.epoch_at(24) == 2);
  CHECK(epochs.truncate_from_start(12));
  CHECK(epochs.epoch_at(11) == std::nullopt);
  CHECK(epochs.truncate_from_end(25));
  CHECK(epochs.latest_epoch() == 2);
}

TEST_CASE("a transaction is unstable until its marker is replicated, and keeps its producer") {
  producer_state producers;
  const auto apply = [&](const std::string& batch) {
    return ok(producers.add(*read_batch(batch)));
  };
  apply(make_batch(in_transaction(0, 7, INT32_MAX), {{}, {}}));
  apply(make_batch(in_transaction(2, 8)));
  const producer_batch wrapped{INT32_MAX, 0, 0, 1, 1000};
  CHECK(producers.find(7)->batches().back() == wrapped);
  const producer_state restored(producers.snapshot());
  CHECK(restored.find(7)->batches().back() == wrapped);

  CHECK(apply(make_marker(3, 7, false)) == transaction_index_entry{7, 0, 3, 2});
  CHECK(apply(make_marker(4, 7, false)) == std::nullopt);
  producers.set_high_watermark(3);
  CHECK(producers.first_unstable_offset() == 0);
  producers.set_high_watermark(4);
  CHECK(producers.first_unstable_offset() == 2);

  producers.expire(1009, {.producer_id_expiration_ms = 10});
  CHECK(producers.entries().size() == 2);
  producers.expire(1010, {.producer_id_expiration_ms = 10});
  CHECK(producers.find(7) == nullptr);
  CHECK(producers.find(8) != nullptr);
}

}  // namespace
}  // namespace kwire::test
