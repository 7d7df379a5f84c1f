// Groups of each type. In tests/group/coordinator, Kafka judges the offsets of more histories.
#include <kwire/state/group_replayer.hpp>
#include <kwire/state/share_replayer.hpp>

#include "support/allocations.hpp"
#include "written_log.hpp"

namespace kwire::test {
namespace {

struct offsets_log : written_log {
  group_replayer replayer;

  void commit(std::int64_t offset, const uuid& topic_id = {}) {
    put(offset_commit_key{"billing", "orders", 0},
        offset_commit_value{.offset = offset, .topic_id = topic_id});
  }

  std::vector<group_image> groups(const metadata_image* metadata = nullptr) {
    ok(replay(replayer));
    return replayer.groups(metadata);
  }

  group_image group(const metadata_image* metadata = nullptr) { return groups(metadata).at(0); }
};

metadata_image with_orders(const uuid& id) {
  return {.topics = {{id, {.name = "orders", .id = id}}}, .topic_ids = {{"orders", id}}};
}

TEST_CASE("an offset in a transaction is pending until its marker") {
  offsets_log log;
  log.commit(100);
  log.producer = 7;
  log.commit(9000);
  const group_image open = log.group();
  CHECK(open.offsets.at(0).offset == 100);
  CHECK((open.pending_offsets.at(0).offset == 9000 && open.pending_offsets.at(0).producer_id == 7));
  log.end_transaction(7, false);
  CHECK((log.group().offsets.at(0).offset == 100 && log.group().pending_offsets.empty()));
  log.commit(200);
  log.end_transaction(7, true);
  CHECK(log.group().offsets.at(0).offset == 200);
}

TEST_CASE("an offset in a deleted topic is left out, even if the name is in use again") {
  offsets_log log;
  log.commit(500, {1, 1});
  const metadata_image same = with_orders({1, 1});
  const metadata_image other = with_orders({2, 2});
  const metadata_image none;
  CHECK(log.group(&same).offsets.size() == 1);
  CHECK(log.group(&other).offsets.empty());
  CHECK(log.group(&none).offsets.empty());
  log.commit(5);
  CHECK(log.group(&other).offsets.size() == 1);
}

TEST_CASE("a repeated commit allocates nothing") {
  offsets_log log;
  const auto commit_everywhere = [&](std::int64_t offset) {
    for (const char letter : {'a', 'b'}) {
      const std::string name(40, letter);
      log.put(offset_commit_key{name, name, 0},
              offset_commit_value{.offset = offset, .metadata = name});
    }
  };
  commit_everywhere(0);
  log.groups();
  for (std::int64_t offset = 1; offset <= 50; ++offset) commit_everywhere(offset);
  const std::size_t before = allocation_count();
  const result<> replayed = log.replay(log.replayer);
  CHECK(allocation_count() == before);
  ok(replayed);
  CHECK(log.group().offsets.at(0).offset == 50);
}

TEST_CASE("a consumer group's state follows its epochs, in any order of its records") {
  offsets_log log;
  log.commit(1);
  const consumer_group_current_member_assignment_key holder{"billing", "m"};
  log.put(holder, consumer_group_current_member_assignment_value{
                      .member_epoch = 2, .assigned_partitions = {{{1, 1}, {1, 0}}}});
  log.put(consumer_group_member_metadata_key{"billing", "m"},
          consumer_group_member_metadata_value{.client_id = "app"});
  log.put(consumer_group_metadata_key{"billing"}, consumer_group_metadata_value{.epoch = 3});
  CHECK(log.group().state == "Assigning");
  log.put(consumer_group_target_assignment_metadata_key{"billing"},
          consumer_group_target_assignment_metadata_value{.assignment_epoch = 3});
  const metadata_image metadata = with_orders({1, 1});
  const group_image group = log.group(&metadata);
  CHECK((group.type == "consumer" && group.state == "Reconciling" && group.offsets.size() == 1));
  const member_image& member = group.members.at(0);
  CHECK((member.client_id == "app" && member.assignment.at(0).topic == "orders"));
  CHECK(member.assignment.at(0).partitions == std::vector{0, 1});
  log.put(holder, consumer_group_current_member_assignment_value{.member_epoch = 3});
  CHECK(log.group().state == "Stable");

  log.tombstone(share_group_metadata_key{"billing"});  // Of another type, and long ago.
  log.tombstone(consumer_group_member_metadata_key{"billing", "m"});
  CHECK(log.group().state == "Empty");
  log.tombstone(consumer_group_metadata_key{"billing"});
  CHECK(log.groups().empty());
}

TEST_CASE("a streams group is not ready until its topology is checked") {
  offsets_log log;
  log.put(streams_group_current_member_assignment_key{"s", "m"},
          streams_group_current_member_assignment_value{.state = 1, .active_tasks = {{"0", {2}}}});
  log.put(streams_group_topology_key{"s"}, streams_group_topology_value{.epoch = 4});
  CHECK(log.group().state == "NotReady");
  log.put(streams_group_metadata_key{"s"},
          streams_group_metadata_value{.validated_topology_epoch = 4});
  const group_image group = log.group();
  CHECK((group.type == "streams" && group.state == "Stable"));
  CHECK(group.members.at(0).active_tasks.at("0") == std::vector{2});
}

TEST_CASE("a classic member's bytes may be anything") {
  offsets_log log;
  const byte_buffer bytes = log.encode_newest(consumer_protocol_assignment{{{"orders", {3}}}});
  const std::string held(bytes.view());
  log.put(group_metadata_key{"g"},
          group_metadata_value{.protocol_type = "consumer",
                               .members = {{.member_id = "a", .assignment = held},
                                           {.member_id = "b", .assignment = "\xff"}}});
  const group_image group = log.group();
  CHECK(group.members.at(0).assignment.at(0).partitions == std::vector{3});
  CHECK(group.members.at(1).assignment.empty());
}

TEST_CASE("a bad record about a group is named, and makes no group") {
  offsets_log log;
  log.put_bytes(offset_commit_key{"g", "t", 0}, bytes_view("\0\x63", 2));
  CHECK(failure(log.replay(log.replayer)).code() == errc::unsupported_version);
  log.append(bytes_view("\0\x63", 2), null);
  CHECK(failure(log.replay(log.replayer)).cause() == "record type 99 is unknown");
  log.append(null, null);
  CHECK(failure(log.replay(log.replayer)).field() == "records[0].key.type");
  CHECK(log.groups().empty());
}

TEST_CASE("an update without a start offset keeps that of a share partition") {
  written_log log;
  share_replayer replayer;
  log.put(share_snapshot_key{"q", {1, 1}, 0}, share_snapshot_value{.start_offset = 5});
  log.put(share_update_key{"q", {1, 1}, 0},
          share_update_value{.start_offset = -1, .delivery_complete_count = 2});
  ok(log.replay(replayer));
  const share_partition_image share = replayer.partitions().at(0);
  CHECK((share.start_offset == 5 && share.delivery_complete_count == 2));
  log.tombstone(share_snapshot_key{"q", {1, 1}, 0});
  ok(log.replay(replayer));
  CHECK(replayer.partitions().empty());
}

}  // namespace
}  // namespace kwire::test
