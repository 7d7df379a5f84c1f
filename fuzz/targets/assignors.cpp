// The assignors, for members that claim what they like.
#include <algorithm>
#include <set>

#include <kwire/group/range_assignor.hpp>
#include <kwire/group/round_robin_assignor.hpp>
#include <kwire/group/sticky_assignor.hpp>

#include "script.hpp"

namespace kwire::fuzz {
namespace {

/// Members claim what they like, and subscribe to topics that may not exist.
std::vector<assignor_member> choose_members(script& from) {
  std::vector<assignor_member> members;
  while (!from.has_ended() && members.size() < 6) {
    assignor_member member{.member_id = choice(members.size()), .generation = from.number(1)};
    if (from.is_rare()) member.group_instance_id = choice(from.next());
    member.rack = from.pick({"", "a", "b", "c"});
    for (int left = from.next() % 4; left > 0; --left) {
      member.topics.push_back(choice(from.next() % 4));
    }
    for (int left = from.next() % 6; left > 0; --left) {
      member.owned_partitions.push_back({choice(from.next() % 4), from.number(from.next() % 8)});
    }
    members.push_back(std::move(member));
  }
  return members;
}

void check_assignors(bytes_view input) {
  script from(input);
  const partition_assignor assignor = from.pick(
      {range_assignor, round_robin_assignor, sticky_assignor, cooperative_sticky_assignor})();
  std::vector<assignor_topic> topics;
  for (std::size_t number = 0; number < 3; ++number) {
    assignor_topic topic{choice(number), from.next() % 8};
    for (int left = from.is_rare() ? 0 : topic.partition_count; left > 0; --left) {
      topic.replica_racks.push_back({from.pick({"a", "b", "c", ""}), from.pick({"a", "b"})});
    }
    topics.push_back(std::move(topic));
  }
  const std::vector<assignor_member> members = choose_members(from);
  const group_assignment shares = assignor.assign(members, topics);
  require(shares.size() == members.size(), "each member has a share");

  std::set<topic_partition> wanted;
  std::set<topic_partition> claimed;
  for (const assignor_member& member : members) {
    claimed.insert(member.owned_partitions.begin(), member.owned_partitions.end());
    for (const assignor_topic& topic : topics) {
      if (std::ranges::count(member.topics, topic.name) == 0) continue;
      for (int index = 0; index < topic.partition_count; ++index)
        wanted.insert({topic.name, index});
    }
  }
  for (std::size_t who = 0; who < members.size(); ++who) {
    for (const topic_partition& name : shares[who]) {
      require(wanted.erase(name) == 1, "a partition exists, and is given once");
      require(std::ranges::count(members[who].topics, name.topic) > 0, "it goes to a subscriber");
      require(!assignor.is_cooperative || !claimed.contains(name) ||
                  std::ranges::count(members[who].owned_partitions, name) > 0,
              "a cooperative round gives away nothing that is still owned");
    }
  }
  for (const topic_partition& name : wanted) {
    require(assignor.is_cooperative && claimed.contains(name), "only what has to move waits");
  }
}

const registration assignors_target({"assignors", check_assignors, script_seeds});

}  // namespace
}  // namespace kwire::fuzz
