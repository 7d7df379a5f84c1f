// Committing, fetching, expiring and loading offsets.
#include "rig.hpp"

namespace kwire::test {
namespace {

using namespace std::string_literals;

constexpr uuid id_of_t{7, 7};

std::optional<known_topic> only_t(std::string_view name, uuid id) {
  if (id.is_zero() ? name != "t" : id != id_of_t) return std::nullopt;
  return known_topic{"t", id_of_t, 2};
}

void add_batch(rig& group, bytes_view key, nullable<bytes_view> value,
               const batch_options& options = {}) {
  batch_builder builder(group.log, options);
  builder.append({.key = key, .value = value});
  ok(builder.finish());
}

/// Group g, topic t, partition 0.
std::string key_of_type(char type) {
  return "\0"s + type + "\0\1g\0\1t\0\0\0\0"s;
}

/// Version 0, with no metadata and no time.
std::string oldest_value(char offset) {
  return std::string(9, '\0') + offset + std::string(10, '\0');
}

TEST_CASE("a commit counts only once it is stored") {
  rig group;
  group.stores_at_once = false;
  const auto token = group.send_commit(5);
  CHECK(group.unanswered.contains(token));
  CHECK(group.committed() == -1);
  group.store();
  CHECK(group.commit_outcome(token) == error_code::none);
  const auto failed = group.send_commit(6);
  group.store(error_code::message_too_large);
  CHECK(group.commit_outcome(failed) == error_code::invalid_commit_offset_size);
  CHECK(group.committed() == 5);

  group.send_commit(8);
  group.send_commit(7);
  std::swap(group.writes[0], group.writes[1]);
  group.store();
  group.store();
  CHECK(group.committed() == 7);
}

TEST_CASE("a commit is written in Kafka's layout") {
  rig group;
  group.send_commit(5);
  std::vector<std::string> parts;
  ok(ok(read_batch(group.log)).for_each_record([&](const record_view& record) {
    parts = {std::string(*record.key), std::string(*record.value)};
  }));
  const auto value = "\0\3\0\0\0\0\0\0\0\5\xff\xff\xff\xff\0\0\0\0\x01\x8b\xcf\xe5\x68\0"s;
  CHECK(parts == std::vector{key_of_type(1), value});
}

TEST_CASE("every version commits and fetches") {
  for (std::int16_t version = 0; version <= 10; ++version) {
    CAPTURE(version);
    rig group({.find_topic = only_t});
    const bytes_view name = version < 10 ? "t" : "";
    const uuid id = version < 10 ? uuid{} : id_of_t;
    const offset_commit_request_partition_view partitions[] = {
        {.committed_offset = 5, .committed_leader_epoch = 3, .committed_metadata = "note"},
        {.partition_index = 2}};
    const offset_commit_request_topic_view topics[] = {
        {.name = name, .topic_id = id, .partitions = partitions},
        {.name = "u", .topic_id = {version / 10, 0}, .partitions = partitions}};
    const auto committed = group.answer<offset_commit_response>(
        group.send(offset_commit_request_view{.group_id = "g", .topics = topics}, version));
    CHECK(committed.topics[0].partitions[0].error_code == error_code::none);
    CHECK(committed.topics[0].partitions[1].error_code == error_code::unknown_topic_or_partition);
    CHECK(committed.topics[1].partitions[0].error_code ==
          (version < 10 ? error_code::unknown_topic_or_partition : error_code::unknown_topic_id));
    group.restart();

    const auto check = [](const auto& answers, bool asked_for_all) {
      REQUIRE(answers.size() == 1);
      REQUIRE(answers[0].partitions.size() == (asked_for_all ? 1 : 2));
      CHECK(answers[0].partitions[0].committed_offset == 5);
      CHECK(answers[0].partitions[0].committed_leader_epoch == 3);
      CHECK(answers[0].partitions[0].metadata == "note");
      CHECK(answers[0].partitions.back().committed_offset == (asked_for_all ? 5 : -1));
    };
    const std::int32_t indexes[] = {0, 0, 1};
    const offset_fetch_request_topic_view old_topics[] = {
        {.name = name, .partition_indexes = indexes}};
    const offset_fetch_request_group_topic_view new_topics[] = {
        {.name = name, .topic_id = id, .partition_indexes = indexes}};
    for (const bool all : {false, version >= 2}) {
      offset_fetch_request_view request{.group_id = "g", .topics = old_topics};
      offset_fetch_request_group_view groups[] = {{.group_id = "g", .topics = new_topics}};
      if (all) request.topics = null;
      if (all) groups[0].topics = null;
      if (version >= 8) request = {.groups = groups};
      const auto response = group.answer<offset_fetch_response>(group.send(request, version));
      version < 8 ? check(response.topics, all) : check(response.groups.at(0).topics, all);
    }
  }
}

TEST_CASE("a commit too large for a batch stores nothing") {
  rig group({.message_max_bytes = 100});
  const std::string topic(100, 't');
  CHECK(group.commit_outcome(group.send_commit(1, {}, topic)) ==
        error_code::invalid_commit_offset_size);
  CHECK(group.log.empty());
}

TEST_CASE("offsets expire a retention time after their last use") {
  rig group({.group_initial_rebalance_delay_ms = 0ms,
             .offsets_retention_minutes = 1min,
             .offsets_retention_check_interval_ms = 1s});
  SUBCASE("without members, from the commit") {
    group.send_commit(5);
  }
  SUBCASE("with members, from when the last one left") {
    joiner member{.metadata = "\0\0\0\0\0\1\0\1t\xff\xff\xff\xff"s};  // Subscribes to t.
    group.join(member);
    group.send_sync(member);
    group.send_commit(5, member);
    group.send_commit(6, member, "unsubscribed");
    group.beat_for(member, 59s);
    CHECK(group.committed("unsubscribed") == 6);
    group.beat_for(member, 1s);
    CHECK(group.committed("unsubscribed") == -1);
    group.leave(member);
  }
  SUBCASE("or when an old client asked") {
    const offset_commit_request_partition_view partitions[] = {{.committed_offset = 5}};
    const offset_commit_request_topic_view topics[] = {{.name = "t", .partitions = partitions}};
    group.send(
        offset_commit_request_view{.group_id = "g", .retention_time_ms = 90'000, .topics = topics},
        2);
    group.wait(30s);
  }
  group.restart();
  group.wait(59s);
  CHECK(group.committed() == 5);
  group.wait(1s);
  CHECK(group.describe().group_state == "Dead");
  group.restart();
  CHECK(group.describe().group_state == "Dead");
}

TEST_CASE("a deleted group stays deleted, however many batches its tombstones take") {
  rig group({.message_max_bytes = 120});
  for (char letter = 'a'; letter <= 'z'; ++letter) group.send_commit(1, {}, {&letter, 1});
  CHECK(group.committed() == 1);
  const bytes_view names[] = {"g"};
  const auto token = group.send(delete_groups_request_view{.groups_names = names}, 2);
  CHECK(group.answer<delete_groups_response>(token).results.at(0).error_code == error_code::none);
  group.restart();
  CHECK(group.describe().group_state == "Dead");
}

TEST_CASE("loading follows transactions, and passes over what it does not know") {
  rig group;
  const auto commit_in = [&](std::int64_t producer, char offset) {
    const std::string key = key_of_type(1);
    const std::string value = oldest_value(offset);
    add_batch(group, key, value, {.producer_id = producer, .is_transactional = producer >= 0});
  };
  const auto end = [&](std::int64_t producer, bool is_commit) {
    const std::string key = "\0\0\0"s + static_cast<char>(is_commit);
    const std::string value(6, '\0');
    add_batch(group, key, value,
              {.producer_id = producer, .is_transactional = true, .is_control = true});
    group.restart();
    return group.committed();
  };
  const std::string legacy_key = key_of_type(0);
  const std::string unknown_key = key_of_type(99);
  const std::string value = oldest_value(1);
  add_batch(group, legacy_key, value);
  add_batch(group, unknown_key, "?");
  commit_in(1, 2);
  commit_in(2, 3);
  CHECK(end(2, false) == 1);
  CHECK(end(1, true) == 2);
  commit_in(1, 4);
  commit_in(-1, 5);
  CHECK(end(1, true) == 5);
  group.send_commit(6);
  CHECK(group.committed() == 6);
}

TEST_CASE("a damaged record does not load") {
  rig group;
  const std::string key = key_of_type(1);
  add_batch(group, key, bytes_view(key.data(), 3));
  CHECK(
      failure(group_coordinator().load(ok(read_batch(group.log)))).message().starts_with("value"));
  group.log.data()[group.log.size() - 2] ^= 1;
  CHECK(failure(group_coordinator().load(ok(read_batch(group.log)))).code() == errc::bad_checksum);
}

}  // namespace
}  // namespace kwire::test
