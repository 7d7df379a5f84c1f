// Answers that get a consumer nowhere, and topics and versions that are not what it expects.
#include <set>

#include "consumer/scripted.hpp"

namespace kwire::test {
namespace {

/// An event loop whose brokers answer at once, and always alike.
struct stubborn_brokers : scripted_consumer {
  using scripted_consumer::scripted_consumer;

  /// Returns how many requests were made in 70 seconds.
  int run() {
    int requests = 0;
    for (const time_point end = now + 70s; now < end && requests < 1000;) {
      reader.take_errors(now,
                         [&](const consumer_error& each) { errors.insert(each.error.cause()); });
      const int before = requests;
      for (const std::int32_t broker : {1, 2}) requests += serve(broker) ? 1 : 0;
      if (requests == before) now = (std::min)(reader.next_deadline(), end);
    }
    return requests;
  }

  bool serve(std::int32_t broker) {
    const auto next = reader.next_request(broker, versions, now);
    if (!next) return false;
    if (std::holds_alternative<outgoing<fetch_request>>(*next)) {
      on_fetch(broker);
    } else {
      reader.on_response(broker, offsets, now);
    }
    return true;
  }

  std::function<void(std::int32_t)> on_fetch;
  list_offsets_response offsets{.topics = {{"t", {{.offset = 5}}}}};
  std::set<std::string> errors;
};

TEST_CASE("a fetch that brings only the start of a batch is an error") {
  scripted_consumer test;
  test.reader.assign({{t0, 5}, {t1, 0}});
  test.fetch();
  std::string bytes = batch_of(5, 20).substr(0, 100);
  SUBCASE("alone") {}
  SUBCASE("short of a header") {
    bytes.resize(5);
  }
  SUBCASE("after a batch below the position") {
    bytes = batch_of(0, 5) + bytes;
  }
  test.answer({{.records = bytes}, {.partition_index = 1, .records = batch_of(0, 1)}});
  CHECK(test.only_error().message() ==
        "cannot read t-0: at offset 5, the " + std::to_string(bytes.size()) +
            " bytes that the broker sent hold no whole batch to go on with (CORRUPT_MESSAGE)");
  CHECK(test.reader.is_paused(t0));
  CHECK(test.reader.positions() == std::vector<partition_offset>{{t0, 5}, {t1, 1}});
}

TEST_CASE("answers that bring no progress are paced, and then reported") {
  stubborn_brokers test;
  test.reader.assign({{t0, 5}});
  std::string last;
  const auto always = [&](const std::vector<fetch_response_partition>& partitions) {
    test.on_fetch = [&test, partitions](std::int32_t broker) { test.answer(partitions, broker); };
  };
  SUBCASE("batches below the position") {
    always({{.high_watermark = 9, .records = batch_of(0, 5)}});
    last = "an answer whose batches all end below the position";
  }
  SUBCASE("no records, though there are more") {
    always({{.high_watermark = 9}});
    last = "an answer without records, though the partition has more";
  }
  SUBCASE("only a partition that was not asked for") {
    always({{.partition_index = 1, .records = batch_of(5, 1)}});
    last = "an answer that leaves it out";
  }
  SUBCASE("a session that never names it") {
    test.session_id = 9;
    always({});
    last = "an answer that leaves it out";
  }
  SUBCASE("a reset to an offset that is out of range again") {
    always({{.error_code = error_code::offset_out_of_range}});
    last = "OFFSET_OUT_OF_RANGE";
  }
  SUBCASE("a reset that is never answered") {
    test.offsets = {};
    always({{.error_code = error_code::offset_out_of_range}});
    last = "UNKNOWN_SERVER_ERROR: the answer to ListOffsets leaves a partition out";
  }
  SUBCASE("a session that is never found") {
    test.on_fetch = [&](std::int32_t broker) {
      const fetch_response lost{.error_code = error_code::fetch_session_id_not_found};
      test.reader.on_response(broker, lost, test.now);
    };
    last = "FETCH_SESSION_ID_NOT_FOUND: Fetch failed";
  }
  SUBCASE("brokers that each name the other as the new leader") {
    test.on_fetch = [&test, epoch = 0](std::int32_t broker) mutable {
      test.answer({{.error_code = error_code::not_leader_or_follower,
                    .current_leader = {3 - broker, ++epoch}}},
                  broker);
    };
    last = "NOT_LEADER_OR_FOLLOWER: Fetch failed";
  }
  CHECK(test.run() < 200);
  CHECK(test.errors ==
        std::set{"cannot read t-0: no broker has served it for 60000 ms, last with " + last});
  CHECK(test.seen.empty());
}

TEST_CASE("replicas that prefer each other are paced, and then reported") {
  stubborn_brokers test({.client_rack = "r"});
  test.reader.assign({{t0, 5}});
  test.on_fetch = [&](std::int32_t broker) {
    test.answer({{.high_watermark = 5, .preferred_read_replica = 3 - broker}}, broker);
  };
  CHECK(test.run() < 200);
  CHECK(test.errors.size() == 1);
}

TEST_CASE("the consumer waits at the end of a partition if its broker does not") {
  for (const std::int32_t preferred : {-1, 1}) {
    stubborn_brokers test;
    test.reader.assign({{t0, 5}});
    test.on_fetch = [&](std::int32_t /*broker*/) {
      test.answer({{.high_watermark = 5, .preferred_read_replica = preferred}});
    };
    CHECK(test.run() == 3 + 70s / 500ms);
    CHECK(test.errors.empty());
    for (std::int64_t offset = 5; offset < 15; ++offset) {
      test.fetch();
      test.answer({{.records = batch_of(offset, 1)}});
    }
    CHECK(test.seen.size() == 10);
  }
}

TEST_CASE("one partition's records do not vouch for another that is left out") {
  scripted_consumer test;
  test.reader.assign({{t0, 0}, {t1, 0}});
  for (std::int64_t offset = 0; offset < 7; ++offset, test.now += 10s) {
    test.fetch();
    test.answer({{.high_watermark = offset + 1, .records = batch_of(offset, 1)}});
  }
  CHECK(test.only_error().cause().starts_with("cannot read t-1: no broker has served it"));
}

TEST_CASE("a position in a deleted topic is neither given for a commit nor used") {
  scripted_consumer test({.auto_offset_reset = offset_reset::earliest});
  test.reader.assign({{t0, 500}});
  SUBCASE("it was never fetched from") {}
  SUBCASE("it is paused") {
    test.reader.pause(t0);
  }
  SUBCASE("it is being fetched from") {
    test.fetch();
  }
  SUBCASE("it is being looked up") {
    test.reader.seek_to_beginning(t0);
    test.expect<list_offsets_request>();
  }
  const uuid old_id = std::exchange(test.topic_id, {2, 2});
  test.lead(1, 0);
  CHECK(test.reader.positions().empty());

  const fetch_response_partition moved{.error_code = error_code::not_leader_or_follower,
                                       .current_leader = {2, 7}};
  test.reader.on_response(1, fetch_response{.responses = {{"", old_id, {moved}}}}, test.now);
  test.reader.on_response(1, list_offsets_response{.topics = {{"t", {{.offset = 500}}}}}, test.now);
  CHECK(test.cache.find_partition("t", 0)->leader_epoch == 0);
  test.reader.resume(t0);
  CHECK(test.answer_offset(0) == earliest_timestamp);
  CHECK(first_offset(test.fetch()) == 0);
}

TEST_CASE("ListOffsets v0 finds the ends of a partition, but no time") {
  scripted_consumer test;
  test.versions = versions_capped(api_key::list_offsets, 0);
  test.reader.assign({{t0}, {t1}});
  test.reader.seek_to_time(t1, 99);
  CHECK(test.expect<list_offsets_request>().request.topics.at(0).partitions.size() == 1);
  const list_offsets_response response{.topics = {{"t", {{.old_style_offsets = {7}}}}}};
  test.reader.on_response(1, to_view(response), test.now);
  CHECK(test.reader.position(t0) == 7);
  CHECK(test.only_error().cause() ==
        "cannot read t-1: a seek to a time needs ListOffsets v1, which its broker lacks");
}

}  // namespace
}  // namespace kwire::test
