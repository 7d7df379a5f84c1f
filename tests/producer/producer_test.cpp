#include <set>
#include <type_traits>

#include <kwire/producer/producer.hpp>

#include "producer/handmade_answers.hpp"
#include "support/allocations.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

// What a producer borrows cannot be a temporary, and its queues point into it.
static_assert(std::is_constructible_v<producer, metadata_cache&, producer_settings, codec_set<>&>);
static_assert(!std::is_constructible_v<producer, metadata_cache&, producer_settings, codec_set<>>);
static_assert(!std::is_constructible_v<producer, metadata_cache>);
static_assert(!std::is_constructible_v<batch_sender, metadata_cache>);
static_assert(!std::is_move_constructible_v<producer>);
static_assert(!std::is_move_constructible_v<batch_sender>);
static_assert(!std::is_copy_constructible_v<record_accumulator>);
static_assert(!std::is_assignable_v<decltype(producer_record::topic)&, std::string>);
static_assert(!std::is_assignable_v<decltype(producer_record::value)&, std::string>);

struct producer_fixture : handmade_answers {
  void start(const producer_settings& settings, std::int32_t partitions = 1) {
    subject.emplace(cache, settings);
    CHECK(refusal({.topic = "t"}) == error_code::leader_not_available);
    describe(partitions);
  }

  error_code refusal(const producer_record& record) {
    return failure(subject->send(record, now)).code();
  }

  /// Returns the partition of each record that succeeded.
  std::vector<std::int32_t> turn() {
    std::vector<std::int32_t> partitions;
    subject->take_results(now, [&](const record_result& each) {
      if (each.error != nullptr) {
        errors.push_back(each.error->message());
      } else {
        partitions.push_back(each.partition);
      }
    });
    return partitions;
  }

  std::optional<producer> subject;
  std::vector<std::string> errors;
};

TEST_CASE_FIXTURE(producer_fixture, "a batch lingers, and grows while its partition is busy") {
  start({});
  give_id(*subject);
  ok(subject->send({.topic = "t"}, now));
  turn();
  CHECK(subject->wants(1));
  CHECK_FALSE(subject->wants(2));
  CHECK(sent(*subject).empty());
  CHECK(subject->next_deadline() == now + 5ms);
  now += 5ms;
  CHECK(sent(*subject) == "7.0:0+1");
  for (int round = 0; round < 3; ++round, now += 10ms) {
    ok(subject->send({.topic = "t"}, now));
    CHECK(sent(*subject).empty());
  }
  subject->on_response(1, response_of({}), now);
  CHECK(sent(*subject) == "7.0:1+3");
  CHECK(turn().size() == 1);
  CHECK(subject->pending() == 3);
}

TEST_CASE_FIXTURE(producer_fixture, "a partition comes from the record, or else the partitioner") {
  const auto by_length = [](nullable<any_bytes> key, std::int32_t /*count*/) {
    return static_cast<std::int32_t>(key->size());
  };
  start({.acks = 0, .partitioner = by_length}, 4);
  ok(subject->send({.topic = "t", .partition = 1, .key = "abc"}, now));
  ok(subject->send({.topic = "t", .key = "abc"}, now));
  CHECK(refusal({.topic = "t", .key = "abcd"}) == error_code::unknown_topic_or_partition);
  subject->flush();
  sent(*subject);
  CHECK(turn() == std::vector{1, 3});
}

TEST_CASE_FIXTURE(producer_fixture,
                  "records with no key fill whole batches, with no allocation each") {
  start({.acks = 0, .linger_ms = 1s}, 8);
  const std::string value(100, 'v');
  std::size_t allocations = 0;
  for (int round = 0; round < 2; ++round) {
    const std::size_t before = allocation_count();
    for (int count = 0; count < 14'800; ++count) {
      if (!subject->send({.topic = "t", .value = value}, now)) FAIL("refused");
    }
    allocations = allocation_count() - before;
    subject->flush();
    const std::string batches = sent(*subject);
    CHECK(std::ranges::count(batches, '+') <= 101);
    std::vector<std::int32_t> partitions = turn();
    CHECK(std::set(partitions.begin(), partitions.end()).size() == 8);
  }
  CHECK(allocations < 500);
}

TEST_CASE_FIXTURE(producer_fixture, "batches stay large while many partitions fill the buffer") {
  start({.acks = 1, .buffer_memory = 1 << 20, .max_request_size = 50'000}, 100);
  const std::string value(100, 'v');
  produce_response response;
  response.responses.push_back({.topic_id = {1, 1}});
  for (std::int32_t index = 0; index < 100; ++index) {
    response.responses[0].partition_responses.push_back({.index = index});
  }
  std::int32_t accepted = 0;
  std::size_t stored = 0;
  std::size_t batches = 0;
  for (int round = 0; round < 40; ++round, now += 1ms) {
    while (subject->send({.topic = "t", .partition = accepted % 100, .value = value}, now)) {
      ++accepted;
    }
    const auto request = subject->next_request(1, versions, now).value();
    batches += std::get<1>(request).request.topic_data.front().partition_data.size();
    subject->on_response(1, response, now);
    stored += turn().size();
  }
  CHECK(errors.empty());
  CHECK(stored / batches >= 20);
}

TEST_CASE_FIXTURE(producer_fixture, "a record that cannot be taken is refused, and has no result") {
  start({.batch_size = 100, .buffer_memory = 100}, 2);
  CHECK(refusal({.topic = "a/b"}) == error_code::invalid_topic_exception);
  CHECK(refusal({.topic = "t", .timestamp = -2}) == error_code::invalid_timestamp);
  CHECK(refusal({.topic = "t", .partition = -2}) == error_code::invalid_request);
  ok(subject->send({.topic = "t", .partition = 0}, now));
  CHECK(is_retriable(refusal({.topic = "t", .partition = 1})));
  turn();
  CHECK(is_retriable(refusal({.topic = "t", .partition = 1})));
  CHECK(subject->next_deadline() > now);

  describe(0, error_code::topic_authorization_failed);
  CHECK(refusal({.topic = "t"}) == error_code::topic_authorization_failed);
  turn();
  CHECK(errors.size() == 1);
  CHECK(subject->pending() == 0);
}

TEST_CASE_FIXTURE(producer_fixture, "an error says whether it arose in the client, and why") {
  start({.batch_size = 100, .buffer_memory = 100}, 2);
  const auto origin = [&](const producer_record& record) {
    return failure(subject->send(record, now)).local();
  };
  const std::string large(100, 'v');
  CHECK(origin({.topic = "a/b"}) == local_error::bad_argument);
  CHECK(origin({.topic = "other"}) == local_error::no_metadata);
  CHECK(origin({.topic = "t", .value = large}) == local_error::too_large);
  ok(subject->send({.topic = "t", .partition = 0}, now));
  CHECK(origin({.topic = "t", .partition = 1}) == local_error::buffer_full);
  CHECK(refusal({.topic = "t", .partition = 1}) == error_code::throttling_quota_exceeded);
  describe(0, error_code::topic_authorization_failed);
  CHECK(origin({.topic = "t"}) == local_error::none);
}

TEST_CASE_FIXTURE(producer_fixture, "a record that never leaves ends in an error") {
  start({});
  ok(subject->send({.topic = "t"}, now));
  std::string expected = "closing (NETWORK_EXCEPTION)";
  SUBCASE("at an abort") {
    subject->abort({error_code::network_exception, "closing"});
    CHECK(refusal({.topic = "t"}) == error_code::network_exception);
  }
  SUBCASE("when its broker is out of reach") {
    expected =
        "delivery_timeout_ms ran out for t-0 before it could be sent to broker 1 "
        "(REQUEST_TIMED_OUT)";
  }
  for (int turns = 0; turns < 3 && subject->pending() > 0; ++turns) {
    now = (std::max)(now, subject->next_deadline());
    turn();
  }
  CHECK(errors == std::vector{expected});
}

TEST_CASE_FIXTURE(producer_fixture, "a backoff ends with its batch, and holds up no later record") {
  start({.linger_ms = 0ms,
         .delivery_timeout_ms = 10s,
         .retry_backoff_ms = 1min,
         .retry_backoff_max_ms = 1min});
  give_id(*subject);
  ok(subject->send({.topic = "t"}, now));
  CHECK(sent(*subject) == "7.0:0+1");
  produce_response_partition moved{.error_code = error_code::not_leader_or_follower};

  SUBCASE("which a hint has sent early") {
    moved.current_leader = {.leader_id = 2, .leader_epoch = 1};
    subject->on_response(1, response_of(moved), now);
    CHECK(sent(*subject, 2) == "7.0:0+1");
    subject->on_response(2, response_of({}), now);
    ok(subject->send({.topic = "t"}, now));
    CHECK(turn().size() == 1);
    CHECK(sent(*subject, 2) == "7.0:1+1");
  }
  SUBCASE("which has run out of time") {
    subject->on_response(1, response_of(moved), now);
    now += 10s;
    ok(subject->send({.topic = "t"}, now));
    turn();
    CHECK(errors.size() == 1);
    CHECK(sent(*subject) == "7.1:0+1");
  }
}

TEST_CASE_FIXTURE(handmade_answers, "the use that the manual shows") {
  cache.add_topic("t");
  describe(3);
  const std::int64_t wall_clock_ms = 1'700'000'000'000;
  std::vector<std::uint64_t> done;

  kwire::producer producer(cache, {.acks = 0, .linger_ms = 0ms});
  auto accepted = producer.send(
      {.topic = "t", .timestamp = wall_clock_ms, .key = "k", .value = "v", .token = 42}, now);

  CHECK(accepted.has_value());
  CHECK(sent(producer) == "-1.-1:-1+1");
  producer.take_results(now, [&](const kwire::record_result& result) {
    if (result.error == nullptr) done.push_back(result.token);
  });
  CHECK(done == std::vector<std::uint64_t>{42});
}

TEST_CASE_FIXTURE(producer_fixture, "an idle topic leaves the cache") {
  start({});
  now += 301s;
  turn();
  CHECK(cache.find_topic("t") == nullptr);
  CHECK(refusal({.topic = "t"}) == error_code::leader_not_available);
}

}  // namespace
}  // namespace kwire::test
