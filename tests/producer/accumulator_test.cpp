#include <kwire/producer/record_accumulator.hpp>

#include "support/check.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

const std::string hundred_bytes(100, 'v');
const producer_record sized_record{.topic = "t", .partition = 0, .value = hundred_bytes};

TEST_CASE("a batch closes when the next record would pass batch_size") {
  record_accumulator accumulator({.batch_size = 61 + 2 * 109});
  CHECK(ok(accumulator.append(sized_record, {})) == 61 + 109);
  CHECK(ok(accumulator.append(sized_record, {})) == 109);
  CHECK_FALSE(accumulator.next_batch({}));
  ok(accumulator.append(sized_record, {}));
  CHECK(accumulator.next_deadline() == time_point{});
  auto full = accumulator.next_batch({});
  REQUIRE(full);
  CHECK(ok(full->records.finish()).record_count() == 2);
  CHECK(accumulator.next_deadline() == time_point{} + 5ms);
}

TEST_CASE("a batch falls due after linger_ms, or at a flush") {
  record_accumulator accumulator({.linger_ms = 7ms});
  const time_point start = time_point{} + 1s;
  CHECK(accumulator.next_deadline() == never);
  ok(accumulator.append(sized_record, start));
  ok(accumulator.append({.topic = "u", .partition = 0}, start + 3ms));
  CHECK(accumulator.next_deadline() == start + 7ms);
  CHECK_FALSE(accumulator.next_batch(start + 6ms));
  CHECK(accumulator.next_batch(start + 7ms)->destination == topic_partition{"t", 0});
  CHECK(accumulator.next_deadline() == start + 10ms);
  accumulator.flush();
  CHECK(accumulator.next_deadline() <= start);
}

TEST_CASE("a full buffer refuses records until a batch is recycled") {
  record_accumulator accumulator({.batch_size = 200, .buffer_memory = 400});
  ok(accumulator.append(sized_record, {}));
  ok(accumulator.append(sized_record, {}));
  CHECK(is_retriable(failure(accumulator.append(sized_record, {})).code()));
  CHECK(accumulator.used_memory() == 400);
  accumulator.recycle(*accumulator.next_batch({}));
  ok(accumulator.append(sized_record, {}));
}

TEST_CASE("in a buffer that is half full, a batch beside others reserves room as it grows") {
  record_accumulator accumulator({.batch_size = 5000, .buffer_memory = 16'300});
  const auto append = [&](const char* topic) {
    return accumulator.append({.topic = topic, .partition = 0, .value = hundred_bytes}, {});
  };
  for (const char* topic : {"a", "b", "c"}) ok(append(topic));
  CHECK(accumulator.used_memory() == 5000 + 5000 + 1250);
  for (int count = 1; count < 45; ++count) ok(append("c"));
  CHECK(accumulator.used_memory() == 3 * 5000);
  CHECK_FALSE(accumulator.next_batch({}));

  // This one has no room to grow.
  for (int count = 0; count < 10; ++count) ok(append("d"));
  CHECK(failure(append("d")).local() == local_error::buffer_full);
  std::string batches;
  while (auto batch = accumulator.next_batch({})) {
    batches += batch->destination.topic + std::to_string(batch->records.record_count()) + ' ';
    accumulator.recycle(std::move(*batch));
  }
  CHECK(batches == "d10 a1 b1 c45 ");
  CHECK(accumulator.used_memory() == 0);
}

TEST_CASE("an outsize record has a batch of its own, up to the limits") {
  record_accumulator roomy({.batch_size = 0});
  ok(roomy.append(sized_record, {}));
  roomy.recycle(roomy.next_batch({}).value());
  CHECK(roomy.used_memory() == 0);

  const auto refusal = [](const producer_settings& settings) {
    return failure(record_accumulator(settings).append(sized_record, {})).message();
  };
  CHECK(refusal({.max_request_size = 150}) ==
        "a record needs up to 190 bytes, which is over max_request_size (MESSAGE_TOO_LARGE)");
  CHECK(refusal({.buffer_memory = 150}).find("buffer_memory") != std::string::npos);
}

}  // namespace
}  // namespace kwire::test
