// Error codes by version, entries that repeat, and values at their limits.
#include "rig.hpp"

namespace kwire::test {
namespace {

error_code commit_with_metadata(rig& group, bytes_view metadata) {
  const offset_commit_request_partition_view partitions[] = {{.committed_metadata = metadata}};
  const offset_commit_request_topic_view topics[] = {{.name = "t", .partitions = partitions}};
  return group.commit_outcome(
      group.send(offset_commit_request_view{.group_id = "g", .topics = topics}, 9));
}

TEST_CASE("a member's commit to an unknown group gets its version's code") {
  for (std::int16_t version = 1; version <= 9; ++version) {
    CAPTURE(version);
    rig group;
    const offset_commit_request_partition_view partitions[] = {{}};
    const offset_commit_request_topic_view topics[] = {{.name = "t", .partitions = partitions}};
    const offset_commit_request_view request{
        .group_id = "g", .generation_id_or_member_epoch = 1, .member_id = "m", .topics = topics};
    CHECK(group.commit_outcome(group.send(request, version)) ==
          (version < 9 ? error_code::illegal_generation : error_code::group_id_not_found));
    group.send_commit(5);
    CHECK(group.commit_outcome(group.send(request, version)) == error_code::unknown_member_id);
  }
}

TEST_CASE("a member of an unknown group is unknown before its protocols are looked at") {
  rig group;
  joiner lost{.id = "m", .protocols = {}};
  CHECK(group.join(lost).error_code == error_code::unknown_member_id);
}

TEST_CASE("an offset's metadata is measured as a Java string") {
  rig group({.offset_metadata_max_bytes = 2});
  for (const char* fits : {"\xc3\xa9\xe2\x82\xac", "\xf0\x9f\x99\x82"}) {
    CHECK(commit_with_metadata(group, bytes_view(std::string_view(fits))) == error_code::none);
  }
  for (const char* too_long : {"abc", "a\xf0\x9f\x99\x82", "\x80\x80\x80"}) {
    CHECK(commit_with_metadata(group, bytes_view(std::string_view(too_long))) ==
          error_code::offset_metadata_too_large);
  }
}

TEST_CASE("a filter of groups may have space around it") {
  rig group;
  group.send_commit(5);
  const bytes_view states[] = {" EMPTY "};
  const auto token = group.send(list_groups_request_view{.states_filter = states}, 5);
  CHECK(group.answer<list_groups_response>(token).groups.size() == 1);
}

TEST_CASE("a new member never gets the id of a loaded one") {
  rig group;
  joiner old{.instance = "one", .version = 5};
  group.join(old);
  group.send_sync(old);
  group.restart();
  joiner next{.instance = "one", .version = 5};
  group.join(next);
  CHECK(group.heartbeat(old) == error_code::fenced_instance_id);
}

TEST_CASE("a partition that a commit repeats is written once, with its last offset") {
  rig group;
  std::vector<offset_commit_request_partition_view> partitions(1000);
  partitions.back().committed_offset = 7;
  const offset_commit_request_topic_view topic{.name = "t", .partitions = partitions};
  const offset_commit_request_topic_view topics[] = {topic, topic};
  const auto token = group.send(offset_commit_request_view{.group_id = "g", .topics = topics}, 8);
  CHECK(group.answer<offset_commit_response>(token).topics.at(1).partitions.size() == 1000);
  CHECK(group.log.size() < 120);
  CHECK(group.committed() == 7);
}

TEST_CASE("a group that a fetch repeats gets one answer, with all that was asked") {
  int lookups = 0;
  rig group({.find_topic = [&lookups](std::string_view name, uuid) {
    ++lookups;
    return std::optional(known_topic{std::string(name), {}, 1});
  }});
  for (const char* name : {"a", "b", "c"}) group.send_commit(5, {}, name);
  const std::int32_t indexes[] = {0};
  const offset_fetch_request_group_topic_view only_b[] = {
      {.name = "b", .partition_indexes = indexes}};
  std::vector<offset_fetch_request_group_view> groups(1000, {.group_id = "g", .topics = null});
  groups[0].topics = only_b;
  lookups = 0;
  const auto response = group.answer<offset_fetch_response>(
      group.send(offset_fetch_request_view{.groups = groups}, 8));
  REQUIRE(response.groups.size() == 1);
  std::string given;
  for (const auto& topic : response.groups[0].topics) {
    given += topic.name + std::to_string(topic.partitions.size());
  }
  CHECK(given == "b1a1c1");
  CHECK(lookups == 4);
}

TEST_CASE("a protocol that a join repeats counts once") {
  rig group;
  joiner leader;
  joiner follower;
  group.form(leader, follower);
  follower.protocols.assign(1000, "range");
  CHECK(group.join(follower).generation_id == 2);
}

TEST_CASE("what is acknowledged at the limit of a string loads, and what is past it is refused") {
  for (const std::size_t size : {32'767U, 32'768U}) {
    for (const uuid id : {uuid{}, uuid{1, 1}}) {
      CAPTURE(size);
      rig group({.group_initial_rebalance_delay_ms = 0ms,
                 .offset_metadata_max_bytes = SIZE_MAX,
                 .find_topic = [id](std::string_view, uuid) {
                   return std::optional(known_topic{"t", id, 1});
                 }});
      const std::string text(size, 'x');
      CHECK((commit_with_metadata(group, text) == error_code::none) == (size == 32'767));
      joiner member{.instance = text.substr(0, 32'767), .version = 5};
      group.join(member);
      CHECK(group.synced(group.send_sync(member)) == error_code::none);
      group.restart();
      CHECK(group.committed() == (size == 32'767 ? 0 : -1));
      CHECK(group.heartbeat(member) == error_code::none);
    }
  }
}

TEST_CASE("a group that is too large to read back is not written, whatever the setting") {
  rig group({.group_initial_rebalance_delay_ms = 0ms, .message_max_bytes = SIZE_MAX});
  joiner leader;
  group.join(leader);
  const std::string share(limits().max_frame_size, 's');
  const sync_group_request_assignment_view shares[] = {
      {.member_id = leader.id, .assignment = share}};
  const sync_group_request_view request{
      .group_id = "g", .generation_id = 1, .member_id = leader.id, .assignments = shares};
  CHECK(group.synced(group.send(request, 3)) == error_code::unknown_server_error);
  CHECK(group.log.empty());
}

}  // namespace
}  // namespace kwire::test
