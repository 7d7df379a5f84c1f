// What a consumer asks of which broker, and what it does when that fails.
#include "consumer/scripted.hpp"

namespace kwire::test {
namespace {

template <class Cache, class Codecs>
constexpr bool makes_consumer =
    std::is_constructible_v<consumer, Cache, consumer_settings, void (*)(fetched_records&), Codecs>;
static_assert(makes_consumer<metadata_cache&, codec_set<>&>);
static_assert(!makes_consumer<metadata_cache, codec_set<>&>);
static_assert(!makes_consumer<metadata_cache&, codec_set<>>);
static_assert(!std::is_move_constructible_v<consumer>);         // A listener points to it.
static_assert(!std::is_move_constructible_v<fetched_records>);  // It must not outlive its handler.

TEST_CASE("a fetch carries the settings") {
  scripted_consumer test({.fetch_min_bytes = 2,
                          .fetch_max_bytes = 3,
                          .max_partition_fetch_bytes = 4,
                          .fetch_max_wait_ms = 5ms,
                          .client_rack = "r"});
  test.reader.assign({{t1, 6}});
  const fetch_request_partition wanted{
      .partition = 1, .current_leader_epoch = 0, .fetch_offset = 6, .partition_max_bytes = 4};
  CHECK(test.fetch() == fetch_request{.max_wait_ms = 5,
                                      .min_bytes = 2,
                                      .max_bytes = 3,
                                      .session_epoch = 0,
                                      .topics = {{"t", test.topic_id, {wanted}}},
                                      .rack_id = "r"});
}

TEST_CASE("every version of every request can be encoded") {
  for (const api_range& api : consumer::apis) {
    for (std::int16_t version = api.versions.min; version <= api.versions.max; ++version) {
      scripted_consumer test({.isolation_level = isolation_level::read_committed});
      test.versions = versions_capped(api.key, version);
      test.reader.assign({{t0}, {t1, 0}});
      test.answer_offset(0);
      test.session_id = test.expect<fetch_request>().version.value >= 7 ? 9 : 0;
      test.answer({{.records = batch_of(0, 2, {.partition_leader_epoch = 0})}});
      test.reader.pause(t1);
      test.lead(1, 1);
      test.expect<offset_for_leader_epoch_request>();
      test.answer_epoch_end(1, 0, 2);
      CHECK(test.fetch().forgotten_topics_data.size() == (test.session_id == 0 ? 0 : 1));
      CHECK(test.seen == offset_list{0, 1});
    }
  }
}

TEST_CASE("an old broker is asked by name, and is trusted after an election") {
  scripted_consumer test;
  test.topic_id = {};
  test.lead(1, 1);
  test.versions = versions_capped(api_key::offset_for_leader_epoch, 2);
  test.reader.assign({{t0, 5, 0}});
  CHECK(test.expect<fetch_request>().version == api_version{12});
  test.answer({});
  test.versions = versions_capped(api_key::fetch, 3);
  CHECK(test.is_silent());
  CHECK(test.only_error().code() == error_code::unsupported_version);
}

TEST_CASE("the end offset is known though a session does not repeat it") {
  scripted_consumer test;
  test.session_id = 9;
  test.reader.assign({{t0, 5}});
  test.fetch();
  SUBCASE("after the partition is assigned anew") {
    test.answer({{.high_watermark = 5}});
    test.reader.unassign({t0});
    test.reader.assign({{t0, 5}});
  }
  SUBCASE("after a seek has voided the answer that told it") {
    test.reader.seek({t0, 5});
    test.answer({{.high_watermark = 5}});
  }
  CHECK(test.fetch().topics.empty());
  test.answer({});
  CHECK(test.reader.end_offset(t0) == 5);
}

TEST_CASE("a session names only what has changed") {
  scripted_consumer test;
  test.session_id = 9;
  test.reader.assign({{t0, 0}, {t1, 0}});
  CHECK(test.fetch().topics[0].partitions.size() == 2);
  test.answer({{.partition_index = 1, .records = batch_of(0, 2)}});

  const fetch_request second = test.fetch();
  CHECK(std::pair(second.session_id, second.session_epoch) == std::pair(9, 1));
  CHECK(second.topics[0].partitions.size() == 1);
  CHECK(first_offset(second) == 2);
  test.answer({});

  test.reader.unassign({t0});
  const fetch_request third = test.fetch();
  CHECK(third.topics.empty());
  CHECK(third.forgotten_topics_data.at(0) == fetch_request_forgotten_topic{"t", {1, 1}, {0}});

  std::int32_t expected_id = 9;
  SUBCASE("the broker has evicted it") {
    test.reader.on_response(1, fetch_response{0, error_code::fetch_session_id_not_found}, test.now);
    expected_id = 0;
  }
  SUBCASE("the broker has closed it") {
    test.session_id = expected_id = 0;
    test.answer({});
  }
  SUBCASE("the epoch is wrong") {
    test.reader.on_response(1, fetch_response{0, error_code::invalid_fetch_session_epoch},
                            test.now);
  }
  SUBCASE("the answer is lost") {
    test.reader.on_disconnect(1, test.now);
  }
  test.now += 1s;
  const fetch_request full = test.fetch();
  CHECK(std::pair(full.session_id, full.session_epoch) == std::pair(expected_id, 0));
  CHECK(first_offset(full) == 2);
}

TEST_CASE("without a session, the partition that was served goes to the back") {
  scripted_consumer test;
  test.reader.assign({{t0, 0}, {t1, 0}});
  test.fetch();
  test.answer({{.records = batch_of(0, 2)}});
  CHECK(test.fetch().topics[0].partitions[0].partition == 1);
}

TEST_CASE("a retriable error backs off, unless it names the new leader") {
  scripted_consumer test;
  test.reader.assign({{t0, 0}});
  test.fetch();
  test.answer({{.error_code = error_code::not_leader_or_follower}});
  CHECK(test.is_silent());
  CHECK(test.cache.next_deadline() < test.now + 1s);
  CHECK(test.reader.next_deadline() <= test.now + 120ms);
  test.now = test.reader.next_deadline();
  test.fetch();
  test.answer({{.error_code = error_code::fenced_leader_epoch, .current_leader = {2, 1}}});
  CHECK(test.fetch(2).topics[0].partitions[0].current_leader_epoch == 1);
}

TEST_CASE("a replica that the leader prefers is used until it fails or its time is up") {
  scripted_consumer test({.client_rack = "r"});
  test.reader.assign({{t0, 4}});
  test.fetch();
  test.answer({{.preferred_read_replica = 2}});
  test.fetch(2);
  SUBCASE("it is behind") {
    test.answer({{.error_code = error_code::offset_out_of_range}}, 2);
    test.now += 1s;
  }
  SUBCASE("its time is up") {
    test.answer({}, 2);
    test.now += 300s;
    CHECK(test.is_silent(2));
  }
  CHECK(first_offset(test.fetch(1)) == 4);
  test.answer({{.preferred_read_replica = 77}});
  CHECK(test.is_silent(1));
}

TEST_CASE("a refusal pauses the partition, whether from a fetch or from the metadata") {
  scripted_consumer test;
  test.reader.assign({{t0, 0}});
  SUBCASE("fetch") {
    test.fetch();
    test.answer({{.error_code = error_code::topic_authorization_failed}});
  }
  SUBCASE("metadata") {
    test.lead(1, 0, error_code::topic_authorization_failed);
  }
  CHECK(test.only_error().code() == error_code::topic_authorization_failed);
  CHECK(test.reader.next_deadline() == never);
}

TEST_CASE("a broker that does not answer is overdue, and then reported") {
  scripted_consumer test;
  test.reader.assign({{t0, 0}});
  test.fetch();
  CHECK(test.reader.next_deadline() == test.now + 30'500ms);
  CHECK_FALSE(test.reader.is_overdue(1, test.now + 30s));
  test.now += 61s;
  CHECK(test.reader.is_overdue(1, test.now));
  test.reader.on_disconnect(1, test.now);
  CHECK(test.only_error().cause() ==
        "cannot read t-0: no broker has served it for 60000 ms, last with NETWORK_EXCEPTION: the "
        "connection to broker 1 failed");
  CHECK_FALSE(test.reader.is_paused(t0));
}

TEST_CASE("what was not asked for is ignored") {
  scripted_consumer test;
  test.reader.assign({{t0, 0}, {{"t", -1}, 0}, {{"t", 9}, 0}});
  test.answer({{.records = batch_of(0, 1)}});
  CHECK(test.fetch().topics[0].partitions.size() == 1);
  test.answer({{.records = batch_of(0, 1)}}, 2);
  test.answer({{.partition_index = 1, .records = batch_of(0, 1)},
               {.records = batch_of(0, 2)},
               {.records = batch_of(2, 2)}});
  CHECK(test.seen == offset_list{0, 1});
}

}  // namespace
}  // namespace kwire::test
