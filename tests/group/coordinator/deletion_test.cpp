// Topics, groups and offsets that are deleted stay deleted.
#include "rig.hpp"

namespace kwire::test {
namespace {

constexpr uuid first_id{1, 1};
constexpr uuid second_id{2, 2};

/// The only topic is `t`, for as long as it has an id.
struct changing_topic {
  std::optional<uuid> id = first_id;
  rig group{{.group_initial_rebalance_delay_ms = 0ms,
             .find_topic = [this](std::string_view name, uuid asked) -> std::optional<known_topic> {
               if (!id || (asked.is_zero() ? name != "t" : asked != *id)) return std::nullopt;
               return known_topic{"t", *id, 1};
             }}};

  /// Partition 0's offset, or -1 if the answer has none.
  std::int64_t fetch(std::int16_t version, bool asks_for_all) {
    const std::int32_t indexes[] = {0};
    const offset_fetch_request_topic_view old_topics[] = {
        {.name = "t", .partition_indexes = indexes}};
    offset_fetch_request_group_topic_view topics[] = {{.name = "t", .partition_indexes = indexes}};
    if (version == 10)
      topics[0] = {.topic_id = id.value_or(first_id), .partition_indexes = indexes};
    offset_fetch_request_view request{.group_id = "g", .topics = old_topics};
    offset_fetch_request_group_view groups[] = {{.group_id = "g", .topics = topics}};
    if (asks_for_all) request.topics = null;
    if (asks_for_all) groups[0].topics = null;
    if (version >= 8) request = {.groups = groups};
    const auto response = group.answer<offset_fetch_response>(group.send(request, version));
    const auto first = [](const auto& answers) -> std::int64_t {
      return answers.empty() ? -1 : answers[0].partitions.at(0).committed_offset;
    };
    return version < 8 ? first(response.topics) : first(response.groups.at(0).topics);
  }

  void check_every_fetch(std::int64_t expected) {
    for (std::int16_t version = 0; version <= 10; ++version) {
      CAPTURE(version);
      CHECK(fetch(version, false) == expected);
      CHECK(fetch(version, version >= 2) == expected);
    }
  }

  /// What the log holds, to a coordinator that knows nothing of topics.
  [[nodiscard]] std::int64_t logged() const {
    rig reader;
    reader.log.append(group.log);
    reader.restart();
    return reader.committed();
  }
};

TEST_CASE("a deleted topic has no offsets, nor has a later topic of its name") {
  changing_topic topic;
  topic.group.send_commit(500);
  topic.check_every_fetch(500);
  SUBCASE("deleted") {
    topic.id.reset();
  }
  SUBCASE("made again") {
    topic.id = second_id;
  }
  topic.check_every_fetch(-1);
  topic.group.restart();
  topic.check_every_fetch(-1);
  CHECK(topic.logged() == 500);
  topic.group.wait(10min);
  CHECK(topic.logged() == -1);
}

TEST_CASE("a loaded offset without a topic id belongs to the topic of that time") {
  changing_topic topic;
  topic.group.add(offset_commit_key{.group = "g", .topic = "t"}, offset_commit_value{.offset = 5});
  topic.group.restart();
  topic.check_every_fetch(5);
  topic.id = second_id;
  topic.check_every_fetch(-1);
}

TEST_CASE("a deleted topic's tombstones keep their place among commits that are under way") {
  for (const bool is_told : {false, true}) {
    for (const bool commits_anew : {false, true}) {
      CAPTURE(is_told);
      CAPTURE(commits_anew);
      changing_topic topic;
      rig& group = topic.group;
      group.send_commit(499);
      group.stores_at_once = false;
      group.send_commit(500);
      topic.id = second_id;
      if (commits_anew) group.send_commit(7);
      is_told ? group.delete_topic("t", first_id) : group.wait(10min);
      group.store_all_in_reverse();
      CHECK(topic.logged() == (commits_anew ? 7 : -1));
      topic.id = uuid{};  // No id hides what is left in memory.
      CHECK(group.committed() == (commits_anew ? 7 : -1));
      CHECK(group.unanswered.empty());
    }
  }
}

TEST_CASE("told of a deleted topic, a coordinator needs no ids, and keeps all else") {
  rig group;
  joiner member;
  group.join(member);
  group.send_sync(member);
  for (const char* name : {"s", "t", "tt"}) group.send_commit(5, member, name);
  group.delete_topic("t", first_id);
  for (int loads = 0; loads < 2; ++loads) {
    CHECK(group.committed("s") == 5);
    CHECK(group.committed("t") == -1);
    CHECK(group.committed("tt") == 5);
    CHECK(group.heartbeat(member) == error_code::none);
    group.restart();
  }
}

TEST_CASE("a deleted topic's offsets are found, however they came") {
  rig group({.has_transactions = true});
  const offset_commit_key key{.group = "g", .topic = "t"};
  SUBCASE("by a load") {
    group.add(key, offset_commit_value{.offset = 5});
    group.restart();
  }
  SUBCASE("by a load, in a transaction") {
    group.add(key, offset_commit_value{.offset = 5}, 1);
    group.restart();
  }
  SUBCASE("in a transaction, beside one that was aborted") {
    group.send_txn_commit(1, 5);
    group.send_txn_commit(2, 6);
    group.coordinator.on_transaction_ended(2, false, group.now);
  }
  SUBCASE("after a commit that failed") {
    group.stores_at_once = false;
    group.send_commit(4);
    group.send_commit(5);
    group.store(error_code::not_enough_replicas);
  }
  SUBCASE("after a tombstone that failed") {
    group.send_commit(5);
    group.stores_at_once = false;
    group.delete_topic("t", {});
    group.store(error_code::not_enough_replicas);
  }
  group.stores_at_once = true;
  group.delete_topic("t", {});
  group.end_transaction(1, true);
  group.restart();
  CHECK(group.committed() == -1);
}

TEST_CASE("a transaction's commit does not bring back a deleted offset") {
  rig group;
  const offset_commit_key key{.group = "g", .topic = "t"};
  group.add(key, offset_commit_value{.offset = 5}, 1);
  SUBCASE("by a tombstone in the log") {
    group.add_tombstone(key);
  }
  SUBCASE("with its group, after a load") {
    group.restart();
    CHECK(group.deleted(group.send_delete()) == error_code::none);
  }
  group.end_transaction(1, true);
  group.restart();
  CHECK(group.committed() == -1);
}

TEST_CASE("a group is deleted only once its tombstones are stored") {
  rig group;
  group.send_commit(5);
  group.stores_at_once = false;
  const auto failed = group.send_delete();
  CHECK(group.unanswered.contains(failed));
  group.store(error_code::kafka_storage_error);
  CHECK(group.deleted(failed) == error_code::not_coordinator);
  CHECK(group.committed() == 5);

  group.send_commit(6);
  const auto token = group.send_delete();
  std::int64_t left = -1;
  SUBCASE("with a commit from before") {}
  SUBCASE("but not a commit from after") {
    group.send_commit(left = 7);
  }
  group.store_all_in_reverse();
  CHECK(group.deleted(token) == error_code::none);
  CHECK(group.committed() == left);
  group.restart();
  CHECK(group.committed() == left);
}

TEST_CASE("a group can be deleted after the limit of a batch was lowered") {
  rig group;
  group.send_commit(5);
  group.settings.message_max_bytes = 61;
  group.restart();
  CHECK(group.deleted(group.send_delete()) == error_code::none);
  group.restart();
  CHECK(group.committed() == -1);
}

TEST_CASE("offsets of a group that never had a member age from their commits") {
  rig group;
  // Kafka writes such a record at the first attempt to join.
  group.add(group_metadata_key{.group = "g"}, group_metadata_value{.current_state_timestamp = 1},
            -1, api_version{3});
  group.restart();
  CHECK(group.describe().group_state == "Empty");
  group.send_commit(5);
  group.restart();
  group.wait(10min);
  CHECK(group.committed() == 5);
}

}  // namespace
}  // namespace kwire::test
