// Joining, syncing, leaving, and every timeout.
#include "rig.hpp"

namespace kwire::test {
namespace {

static_assert(!std::is_copy_constructible_v<group_coordinator>);
static_assert(!std::is_assignable_v<decltype(coordinator_caller::client_id)&, std::string>);

TEST_CASE("member ids differ after a restart with the same seed") {
  rig test;
  joiner before;
  test.joined(before, test.send_join(before));
  test.wait(1ms);
  test.log.clear();
  test.restart();
  joiner after;
  test.joined(after, test.send_join(after));
  CHECK(before.id != after.id);
}

TEST_CASE("a new group waits for as long as members keep coming") {
  rig group{coordinator_settings{}};
  joiner first;
  const auto token = group.send_join(first);
  std::size_t count = 1;
  std::chrono::milliseconds rest = 3s;
  SUBCASE("alone") {}
  SUBCASE("with one more") {
    group.send_join({});
    count = 2;
    rest = 6s;
  }
  SUBCASE("up to the rebalance timeout") {
    for (; count <= 29; ++count) {
      group.wait(2s);
      group.send_join({});
    }
    rest = 2s;
  }
  group.wait(rest - 1ms);
  CHECK(group.unanswered.size() == count);
  group.wait(1ms);
  CHECK(group.joined(first, token).members.size() == count);
  CHECK(first.generation == 1);
}

TEST_CASE("a promised id holds up a rebalance until it is used, given up or expired") {
  rig group;
  joiner promised{.version = 4};
  CHECK(group.join(promised).error_code == error_code::member_id_required);
  const auto token = group.send_join({});
  group.wait(9999ms);
  CHECK(group.unanswered.contains(token));
  SUBCASE("used") {
    CHECK(group.join(promised).generation_id == 1);
  }
  SUBCASE("given up") {
    CHECK(group.leave(promised) == error_code::none);
  }
  SUBCASE("expired") {
    group.wait(1ms);
    CHECK(group.join(promised).error_code == error_code::unknown_member_id);
  }
  CHECK(group.answer<join_group_response>(token).generation_id == 1);
}

TEST_CASE("the common protocol with the most votes wins") {
  rig group{coordinator_settings{}};
  const auto token = group.send_join({.protocols = {"a", "b", "c"}});
  group.send_join({.protocols = {"c", "b", "a"}});
  group.send_join({.protocols = {"d", "b", "b", "a"}});
  joiner stranger{.protocols = {"c", "d"}};
  CHECK(group.join(stranger).error_code == error_code::inconsistent_group_protocol);
  group.wait(6s);
  CHECK(group.answer<join_group_response>(token).protocol_name == "b");
}

TEST_CASE("what makes a stable group rebalance") {
  rig group;
  joiner leader;
  joiner follower;
  group.form(leader, follower);
  CHECK(group.join(follower).generation_id == 2);
  group.beat_for(leader, 9s);
  CHECK(group.heartbeat(leader) == error_code::none);
  SUBCASE("a new member") {
    group.send_join({});
  }
  SUBCASE("the leader joins") {
    group.send_join(leader);
  }
  SUBCASE("new metadata") {
    group.send_join({.id = follower.id, .metadata = "other"});
  }
  SUBCASE("a member leaves") {
    CHECK(group.leave(follower) == error_code::none);
  }
  SUBCASE("a session ends") {
    group.wait(1s);
  }
  CHECK(group.heartbeat(leader) == error_code::rebalance_in_progress);
}

TEST_CASE("at the rebalance timeout, only a static member may be absent") {
  rig group;
  joiner leader{.version = 5};
  bool is_static = false;
  SUBCASE("static") {
    is_static = true;
  }
  SUBCASE("dynamic") {
    leader.version = 3;
  }
  if (is_static) leader.instance = "one";
  joiner follower;
  group.form(leader, follower);
  follower.metadata = "other";
  const auto token = group.send_join(follower);
  group.beat_for(leader, 59s);
  CHECK(group.unanswered.contains(token));
  group.wait(1s);
  const auto response = group.joined(follower, token);
  CHECK(response.leader == follower.id);
  CHECK(response.members.size() == (is_static ? 2 : 1));
}

TEST_CASE("a group of absent static members is not looked at again and again") {
  rig group;
  joiner absent{.instance = "one", .version = 5, .rebalance_timeout_ms = 0};
  group.join(absent);
  group.send_sync(absent);
  joiner other{.rebalance_timeout_ms = 0};
  const auto token = group.send_join(other);
  group.wait(0ms);
  group.joined(other, token);
  group.leave(other);
  group.wait(0ms);
  CHECK(group.describe().group_state == "PreparingRebalance");
  CHECK(group.coordinator.next_deadline() == group.now + 1s);
}

TEST_CASE("at v0 the session timeout is the rebalance timeout") {
  rig group;
  joiner leader{.version = 0};
  joiner follower{.version = 0};
  group.form(leader, follower);
  const auto token = group.send_join(leader);
  group.beat_for(follower, 9s);
  CHECK(group.unanswered.contains(token));
  group.wait(1s);
  CHECK(group.joined(leader, token).members.size() == 1);
}

TEST_CASE("a leader that never syncs is removed, though it sends heartbeats") {
  rig group;
  joiner leader;
  joiner follower;
  group.join(leader);
  const auto token = group.send_join(follower);
  group.join(leader);
  group.joined(follower, token);
  const auto sync = group.send_sync(follower);
  group.beat_for(leader, 59s);
  CHECK(group.unanswered.contains(sync));
  group.wait(1s);
  CHECK(group.synced(sync) == error_code::rebalance_in_progress);
  CHECK(group.heartbeat(leader) == error_code::unknown_member_id);
  CHECK(group.join(follower).leader == follower.id);
}

TEST_CASE("assignments go out once they are stored") {
  rig group;
  group.stores_at_once = false;
  joiner leader;
  group.join(leader);
  const auto sync = group.send_sync(leader);
  CHECK(group.unanswered.contains(sync));
  SUBCASE("stored") {
    group.store();
    CHECK(group.answer<sync_group_response>(sync).assignment == "share");
    CHECK(group.describe().group_state == "Stable");
  }
  SUBCASE("not stored") {
    group.store(error_code::not_enough_replicas);
    CHECK(group.synced(sync) == error_code::coordinator_not_available);
    CHECK(group.describe().group_state == "PreparingRebalance");
  }
  SUBCASE("overtaken by the next generation") {
    group.send_join({});
    CHECK(group.synced(sync) == error_code::rebalance_in_progress);
    group.join(leader);
    group.store();
    CHECK(group.describe().group_state == "CompletingRebalance");
  }
}

TEST_CASE("a group that is too large to store is told so") {
  rig group({.group_initial_rebalance_delay_ms = 0ms, .message_max_bytes = 500});
  joiner leader{.metadata = std::string(500, 'm')};
  group.join(leader);
  CHECK(group.synced(group.send_sync(leader)) == error_code::unknown_server_error);
}

TEST_CASE("a static leader takes over from its former self") {
  rig group;
  joiner old{.instance = "one", .version = 9};
  joiner follower;
  group.form(old, follower);
  group.stores_at_once = false;
  joiner next{.instance = "one", .version = 9};
  const auto token = group.send_join(next);
  SUBCASE("stored") {
    group.store();
    const auto response = group.joined(next, token);
    CHECK(response.skip_assignment);
    CHECK(response.leader == next.id);
    CHECK(response.members.size() == 2);
    group.restart();
    CHECK(group.answer<sync_group_response>(group.send_sync(next)).assignment == "share");
    CHECK(group.heartbeat(old) == error_code::fenced_instance_id);
    CHECK(group.heartbeat(follower) == error_code::none);
    CHECK(group.leave({.instance = "one"}) == error_code::none);
    CHECK(group.heartbeat(next) == error_code::unknown_member_id);
  }
  SUBCASE("not stored") {
    group.store(error_code::not_leader_or_follower);
    CHECK(group.joined(next, token).error_code == error_code::not_coordinator);
    CHECK_FALSE(group.joined(next, token).protocol_name.has_value());
    CHECK(group.heartbeat(old) == error_code::none);
  }
  SUBCASE("not stored, but a whole rebalance has passed") {
    follower.metadata = "other";
    group.join(follower);
    group.joined(next, token);
    group.send_sync(next);
    std::swap(group.writes[0], group.writes[1]);
    group.store();
    group.store(error_code::not_leader_or_follower);
    CHECK(group.heartbeat(next) == error_code::none);
  }
  SUBCASE("and is itself replaced while it waits") {
    group.send_join(next);
    CHECK(group.joined(next, token).error_code == error_code::fenced_instance_id);
  }
}

TEST_CASE("a static member that changes the group's protocol causes a rebalance") {
  rig group;
  joiner old{.instance = "one", .protocols = {"a", "b"}, .version = 5};
  joiner follower{.protocols = {"a", "b"}};
  group.form(old, follower);
  group.send_join({.instance = "one", .protocols = {"b"}, .version = 5});
  CHECK(group.join(follower).protocol_name == "b");
}

TEST_CASE("a group is held to its greatest size, after a load too") {
  rig group({.group_initial_rebalance_delay_ms = 0ms, .group_max_size = 2});
  joiner leader;
  joiner follower;
  joiner third;
  group.form(leader, follower);
  CHECK(group.join(third).error_code == error_code::group_max_size_reached);
  group.settings.group_max_size = 1;
  group.restart();
  const auto token = group.send_join(follower);
  CHECK(group.join(leader).error_code == error_code::group_max_size_reached);
  CHECK(group.joined(follower, token).members.size() == 1);
}

TEST_CASE("a loaded group is as it was, with new sessions") {
  rig group;
  joiner leader;
  joiner follower;
  group.form(leader, follower);
  const std::string before = group.describe().members.at(0).member_id;
  group.wait(9s);
  group.restart();
  group.wait(9s);
  const auto after = group.describe();
  CHECK(after.group_state == "Stable");
  CHECK(after.protocol_data == "range");
  CHECK(after.members.at(0).member_id == before);
  CHECK(after.members.at(1).client_host == "/host");
  CHECK(after.members.at(1).member_metadata == "metadata");
  group.wait(1s);
  group.restart();
  CHECK(group.describe().group_state == "Empty");
  joiner next;
  CHECK(group.join(next).generation_id == 4);
}

TEST_CASE("during a rebalance, a group is described with its last assignments") {
  rig group;
  joiner leader;
  joiner follower;
  group.form(leader, follower);
  const auto described = [&] {
    const describe_groups_response_group answer = group.describe();
    const auto found =
        std::ranges::find(answer.members, leader.id, &describe_groups_response_member::member_id);
    return answer.group_state + ':' + found->member_metadata + ':' + found->member_assignment;
  };
  CHECK(described() == "Stable:metadata:share");
  group.send_join(leader);
  CHECK(described() == "PreparingRebalance::share");
  group.join(follower);
  CHECK(described() == "CompletingRebalance::share");
  group.leave(follower);
  CHECK(described() == "PreparingRebalance::");
}

TEST_CASE("groups are listed by state") {
  rig group;
  CHECK(group.describe(5).group_state == "Dead");
  CHECK(group.describe(6).error_code == error_code::group_id_not_found);
  group.send_join({});
  const auto count = [&](bytes_view state, bytes_view type) {
    const bytes_view states[] = {state};
    const bytes_view types[] = {type};
    const list_groups_request_view request{.states_filter = states, .types_filter = types};
    return group.answer<list_groups_response>(group.send(request, 5)).groups.size();
  };
  CHECK(count("completingrebalance", "Classic") == 1);
  CHECK(count("Stable", "classic") == 0);
  CHECK(count("CompletingRebalance", "consumer") == 0);
}

}  // namespace
}  // namespace kwire::test
