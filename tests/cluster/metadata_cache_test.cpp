#include <kwire/cluster/metadata_cache.hpp>

#include "support/check.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

metadata_response cluster_with(std::int32_t leader, std::int32_t epoch, uuid id = {1, 1}) {
  metadata_response_topic topic{.name = "t", .topic_id = id};
  topic.partitions.push_back({.leader_id = leader, .leader_epoch = epoch, .replica_nodes = {1, 2}});
  return {.brokers = {{.node_id = 2, .host = "b"}, {.node_id = 1, .host = "a"}}, .topics = {topic}};
}

metadata_response cluster_without_topic(error_code code = error_code::unknown_topic_or_partition) {
  metadata_response response = cluster_with(1, 0);
  response.topics = {{.error_code = code, .name = "t"}};
  return response;
}

struct cache_fixture {
  void speak_up_to(std::int16_t version) {
    const api_range offered[] = {{api_key::metadata, 0, version}};
    versions = negotiated_versions(metadata_cache::apis, offered);
  }

  void refresh(const metadata_response& response) {
    cache.request_refresh();
    now = (std::max)(now, cache.next_deadline());
    REQUIRE(cache.next_request(1, versions, now));
    cache.on_response(1, response, now);
  }

  [[nodiscard]] std::int32_t leader() const { return topic.partitions.at(0).leader; }
  [[nodiscard]] bool is_settled() const { return cache.next_deadline() == now + 300s; }

  metadata_cache cache;
  const topic_info& topic = cache.add_topic("t");
  negotiated_versions versions{metadata_cache::apis, metadata_cache::apis};
  time_point now = time_point{} + 1h;
};

// Parts, and the callers of `add_topic`, point into the cache.
template <class Cache>
concept follows_topics = requires(Cache&& cache) { std::forward<Cache>(cache).add_topic("t"); };
static_assert(follows_topics<metadata_cache&> && !follows_topics<metadata_cache>);
static_assert(!std::is_move_constructible_v<metadata_cache>);
static_assert(!std::is_move_assignable_v<metadata_cache>);

TEST_CASE_FIXTURE(cache_fixture, "the cache asks for its topics, one request at a time") {
  const auto first = std::get<0>(cache.next_request(-1, versions, now).value());
  CHECK(first.version == api_version{13});
  CHECK(first.request.topics->at(0).name == "t");
  cache.add_topic("u");
  CHECK_FALSE(cache.next_request(-2, versions, now));
  cache.on_response(-2, cluster_with(2, 0), now);
  CHECK(cache.brokers().empty());

  cache.on_response(-1, cluster_with(2, 0), now);
  CHECK(cache.find_broker(leader())->host == "b");
  CHECK(cache.find_topic(uuid{1, 1}) == &topic);
  CHECK(cache.find_partition("t", 1) == nullptr);
  CHECK(std::get<0>(cache.next_request(1, versions, now).value()).request.topics->size() == 2);
}

TEST_CASE_FIXTURE(cache_fixture, "a topic stays until its last user removes it") {
  cache.add_topic("t");
  cache.remove_topic("t");
  CHECK(cache.find_topic("t") == &topic);
  cache.remove_topic("t");
  CHECK(cache.find_topic("t") == nullptr);
}

TEST_CASE_FIXTURE(cache_fixture, "leader epochs never go back, even across an error") {
  refresh(cluster_with(1, 5));
  CHECK(is_settled());
  refresh(cluster_with(2, 4));
  CHECK(leader() == 1);
  CHECK_FALSE(is_settled());
  refresh(cluster_without_topic());
  CHECK(topic.partitions.empty());
  refresh(cluster_with(2, 4));
  CHECK(leader() == 1);
  refresh(cluster_with(2, 6));
  CHECK(leader() == 2);
  CHECK(is_settled());
}

TEST_CASE_FIXTURE(cache_fixture, "a lagging broker takes no partitions away") {
  metadata_response grown = cluster_with(1, 0);
  grown.topics[0].partitions.push_back({.partition_index = 1, .leader_id = 2, .leader_epoch = 0});
  refresh(grown);
  refresh(cluster_with(1, 0));
  CHECK(topic.partitions.size() == 2);
}

TEST_CASE_FIXTURE(cache_fixture, "a topic reaches to its highest partition") {
  metadata_response answer = cluster_with(1, 0);
  auto& listed = answer.topics[0].partitions;
  listed.push_back({.partition_index = 2, .leader_id = 2, .leader_epoch = 0});
  refresh(answer);
  REQUIRE(topic.partitions.size() == 3);
  CHECK(topic.partitions[1].leader == -1);
  CHECK(topic.partitions[2].leader == 2);
  CHECK_FALSE(is_settled());

  SUBCASE("and a repeat adds none") {
    listed.insert(listed.end(), 3, {.partition_index = 1, .leader_id = 1, .leader_epoch = 0});
    refresh(answer);
    CHECK(topic.partitions.size() == 3);
    CHECK(is_settled());
  }
  SUBCASE("and one that is skipped later stays") {
    listed.erase(listed.begin());
    refresh(answer);
    CHECK(leader() == 1);
  }
}

TEST_CASE_FIXTURE(cache_fixture, "a topic that an answer leaves out is asked for again") {
  metadata_response silent = cluster_with(1, 0);
  silent.topics.clear();
  refresh(silent);
  CHECK(topic.error_code == error_code::unknown_topic_or_partition);
  refresh(cluster_with(1, 0));
  refresh(silent);
  CHECK(leader() == 1);
  CHECK_FALSE(is_settled());
}

TEST_CASE_FIXTURE(cache_fixture, "every version is spoken, and none creates a topic unasked") {
  for (std::int16_t version = 0; version <= 13; ++version) {
    CAPTURE(version);
    speak_up_to(version);
    metadata_cache careful({.allow_auto_create_topics = false});
    const topic_info& found = careful.add_topic("t");
    const topic_info& missing = careful.add_topic("u");
    const auto asked = std::get<0>(careful.next_request(1, versions, now).value());
    CHECK(asked.version == api_version{version});
    ok(encoded_size(asked.request, asked.version));
    const bool names_topics = asked.request.topics && !asked.request.topics->empty();
    CHECK(names_topics == !asked.request.allow_auto_topic_creation);

    careful.on_response(1, cluster_with(1, 0), now);
    CHECK(found.partitions.size() == 1);
    CHECK(missing.error_code == error_code::unknown_topic_or_partition);
  }
}

TEST_CASE_FIXTURE(cache_fixture, "a topic that is created anew starts its epochs again") {
  SUBCASE("by its id") {
    refresh(cluster_with(1, 5));
    refresh(cluster_with(2, 0, {2, 2}));
  }
  SUBCASE("with no id, after it was seen to be gone") {
    refresh(cluster_with(1, 5, {}));
    refresh(cluster_without_topic());
    refresh(cluster_with(2, 0, {}));
  }
  SUBCASE("with no id, after a long time") {
    refresh(cluster_with(1, 5, {}));
    refresh(cluster_with(2, 0, {}));
    CHECK(leader() == 1);
    now += 300s;
    refresh(cluster_with(2, 0, {}));
  }
  CHECK(leader() == 2);
  CHECK(is_settled());
}

TEST_CASE_FIXTURE(cache_fixture, "epochs before Metadata v9 are not trusted") {
  speak_up_to(8);
  refresh(cluster_with(1, 5));
  refresh(cluster_with(2, 4));
  CHECK(leader() == 2);
  CHECK(topic.partitions[0].leader_epoch == -1);
}

TEST_CASE_FIXTURE(cache_fixture, "a hint needs a newer epoch and a known broker") {
  refresh(cluster_with(1, 5));
  CHECK_FALSE(cache.on_leader_hint("t", 0, 2, 5));
  CHECK_FALSE(cache.on_leader_hint("t", 0, 3, 6));
  CHECK_FALSE(cache.on_leader_hint("t", -1, 2, 6));
  cache.on_broker_hint({.id = 3, .host = "c"});
  CHECK(cache.on_leader_hint("t", 0, 3, 6));
  CHECK(leader() == 3);
  refresh(cluster_with(1, 5));
  CHECK(leader() == -1);
  CHECK(topic.partitions[0].leader_epoch == 6);
}

TEST_CASE_FIXTURE(cache_fixture, "fruitless answers are asked for ever more slowly") {
  refresh(cluster_without_topic());
  CHECK(cache.next_deadline() <= now + 120ms);
  for (int round = 0; round < 5; ++round) refresh(cluster_without_topic());
  CHECK(cache.next_deadline() >= now + 800ms);
  CHECK(cache.next_deadline() <= now + 1s);
  refresh(cluster_without_topic(error_code::topic_authorization_failed));
  CHECK(topic.error_code == error_code::topic_authorization_failed);
  CHECK(is_settled());
}

TEST_CASE_FIXTURE(cache_fixture, "a lost request is made again after a backoff") {
  REQUIRE(cache.next_request(1, versions, now));
  cache.on_disconnect(1, now);
  CHECK_FALSE(cache.next_request(2, versions, now));
  CHECK(cache.next_request(2, versions, now + 120ms));
}

TEST_CASE_FIXTURE(cache_fixture, "answers that make no sense leave the cache sound") {
  refresh(cluster_with(1, 0));
  refresh({});
  CHECK(cache.brokers().size() == 2);
  refresh({.error_code = error_code::rebootstrap_required});
  CHECK(cache.brokers().empty());
  CHECK(leader() == -1);

  metadata_response odd = cluster_with(1, 1);
  odd.topics[0].partitions[0].partition_index = INT32_MAX;
  odd.topics.push_back({.name = null});
  refresh(odd);
  CHECK(topic.partitions.size() == 1);
  CHECK(leader() == -1);
}

TEST_CASE_FIXTURE(cache_fixture, "endless brokers and repeats of a topic are passed over") {
  metadata_response flood = cluster_with(1, 0);
  for (std::int32_t id = 3; id <= 10'001; ++id) flood.brokers.push_back({.node_id = id});
  flood.topics.push_back(cluster_with(2, 1).topics[0]);
  refresh(flood);
  cache.on_broker_hint({.id = 20'000});
  cache.on_broker_hint({.id = 1, .host = "moved"});
  CHECK(cache.brokers().size() == 10'000);
  CHECK(cache.find_broker(leader())->host == "moved");
}

}  // namespace
}  // namespace kwire::test
