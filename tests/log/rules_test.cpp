// The edges of the rules. tests/io/kafka_test.cpp compares them with Kafka's over whole runs.
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <kwire/log/compactor.hpp>
#include <kwire/log/leader_epoch_cache.hpp>

#include "log/batches.hpp"
#include "support/check.hpp"

namespace kwire::test {
namespace {

template <class Owner>
concept lends_entries = requires { std::declval<Owner>().entries(); };
template <class Owner>
concept lends_producer = requires { std::declval<Owner>().find(7); };
template <class Owner>
concept lends_batches = requires { std::declval<Owner>().batches(); };
template <class Owner>
concept lends_segment = requires { std::declval<Owner>().segment(); };
template <class Keys, class Producers>
concept makes_compactor =
    std::is_constructible_v<compactor, Keys, Producers, std::span<const segment_summary>,
                            log_settings, log_marks, std::int64_t>;

static_assert(lends_entries<leader_epoch_cache&> && !lends_entries<leader_epoch_cache>);
static_assert(lends_entries<producer_state&> && !lends_entries<producer_state>);
static_assert(lends_producer<producer_state&> && !lends_producer<producer_state>);
static_assert(lends_batches<producer_entry&> && !lends_batches<producer_entry>);
static_assert(lends_segment<segment_indexer&> && !lends_segment<segment_indexer>);
static_assert(makes_compactor<compaction_keys&, producer_state&>);
static_assert(!makes_compactor<compaction_keys, producer_state&>);
static_assert(!makes_compactor<compaction_keys&, producer_state>);
static_assert(!std::is_constructible_v<offset_index_view, std::string, std::int64_t>);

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

/// One round over a log whose first segment, `clean`, holds only `batch`.
byte_buffer compacted_alone(const batch_view& batch, const segment_summary& clean) {
  const compaction_keys keys({.first_dirty_offset = 20});
  const producer_state producers;
  const segment_summary segments[] = {clean,
                                      {.base_offset = 10, .modified_time = 5000},
                                      {.base_offset = 20, .modified_time = 9000}};
  compactor round(keys, producers, segments, {.delete_retention_ms = 1000}, {}, 9999);
  round.begin_segment(clean, {});
  byte_buffer out;
  ok(round.add(out, batch));
  return out;
}

TEST_CASE("an old tombstone goes by the age of its segment, if that is known") {
  byte_buffer bytes;
  message_set_builder builder(bytes);
  builder.append({.key = "k"});
  const batch_view tombstone = ok(read_batch(ok(builder.finish())));
  CHECK(compacted_alone(tombstone, {.modified_time = 4000}).empty());
  CHECK_FALSE(compacted_alone(tombstone, {.modified_time = 4001}).empty());
  CHECK_FALSE(compacted_alone(tombstone, {}).empty());
}

TEST_CASE("a batch that compaction writes again loses its records' attributes") {
  batch_builder builder;
  builder.append({.key = "k", .attributes = 1});
  const byte_buffer out = compacted_alone(ok(builder.finish()), {});
  const batch_view kept = ok(read_batch(out));
  CHECK(kept.delete_horizon() == 10999);
  CHECK(ok(kept.records()).begin()->attributes == 0);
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
  CHECK_FALSE(epochs.truncate_from_end(-1));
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
