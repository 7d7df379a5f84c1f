// A group's member, on a test cluster whose faults and lies the input chooses.
#include <set>

#include <kwire/group/member.hpp>
#include <kwire/group/round_robin_assignor.hpp>
#include <kwire/state/consumer_protocol.hpp>

#include "lying_cluster.hpp"

namespace kwire::fuzz {
namespace {

member_settings choose_member_settings(script& from) {
  member_settings settings{.group_id = "g"};
  settings.group_protocol = static_cast<group_protocol>(from.next() % 2);
  if (from.is_rare()) settings.group_instance_id = from.pick({"static", "static", "", "a b"});
  if (from.is_rare()) settings.group_remote_assignor = "uniform";
  if (from.is_rare()) settings.client_rack = "near";
  if (from.is_rare()) {
    settings.partition_assignment_strategy = {
        from.pick({round_robin_assignor, sticky_assignor, cooperative_sticky_assignor})()};
  }
  settings.session_timeout_ms = std::chrono::milliseconds(from.number(45'000));
  settings.enable_auto_commit = !from.is_rare();
  return settings;
}

/// What an application keeps in step with its member.
struct member_books {
  std::set<topic_partition> held;
  std::size_t open_commits = 0;

  [[nodiscard]] std::vector<partition_offset> positions() const {
    std::vector<partition_offset> offsets;
    offsets.reserve(held.size());
    for (const topic_partition& name : held) offsets.push_back({name, 9});
    return offsets;
  }

  rebalance_listener listener() {
    const auto take = [this](const std::vector<partition_offset>& starts) {
      for (const partition_offset& start : starts) {
        require(held.insert(start.partition).second, "no partition is assigned twice");
      }
    };
    const auto give_up = [this](const std::vector<topic_partition>& names) {
      for (const topic_partition& name : names) {
        require(held.erase(name) == 1, "only a partition that is held is taken away");
      }
    };
    return {take, give_up, give_up, [this] { return positions(); }};
  }
};

void commit_some(consumer_group_member& member, member_books& books, script& from) {
  std::vector<partition_offset> offsets = books.positions();
  if (from.is_rare()) offsets.push_back({{"t", from.number(0)}, from.number<std::int64_t>(1)});
  const auto on_done = [&books](const result<void, client_error>& /*outcome*/) {
    require(books.open_commits-- > 0, "no commit ends twice");
  };
  ++books.open_commits;
  if (!member.commit(offsets, from.now, on_done)) --books.open_commits;
}

/// The leader of a classic group is told of another member, which claims what it likes.
void add_rival(join_group_response& response, script& from) {
  if (response.members.empty()) return;
  const consumer_protocol_subscription claim{.topics = {"t"},
                                             .owned_partitions = {{"t", {from.number(0)}}},
                                             .generation_id = from.number(1)};
  response.members.push_back({.member_id = "rival"});
  must(encode_versioned(response.members.back().metadata, claim, api_version{3}), "it encodes");
}

void check_member(bytes_view input) {
  lying_cluster broker(input);
  broker.edit_each<join_group_response>([&](join_group_response& response, api_version version) {
    add_rival(response, broker);
    if (broker.is_rare()) broker.distort(response, version);
  });
  broker.lie_in<find_coordinator_response, sync_group_response, heartbeat_response,
                leave_group_response, consumer_group_heartbeat_response, offset_commit_response,
                offset_fetch_response>();
  member_books books;
  consumer_group_member member(broker.network.metadata(), choose_member_settings(broker),
                               books.listener());
  broker.attach(member);
  const bool assigns_by_hand = broker.is_rare();
  const auto turn = [&] {
    member.poll(broker.now);
    member.take_errors(broker.now, [](const client_error& /*error*/) {});
  };
  while (!broker.has_ended()) {
    const std::string topic = broker.is_rare() ? broker.pick({"unknown", ".."}) : "t";
    if (broker.next() >= 250) {
      member.leave();
    } else {
      const auto taken =
          assigns_by_hand ? member.set_assignment({{topic, 0}}) : member.subscribe({topic});
      require(taken.has_value() == (topic != ".."), "only a bad name is refused");
    }
    if (broker.is_rare()) commit_some(member, books, broker);
    broker.sleep();
    if (!broker.is_rare()) turn();
    broker.serve();
  }
  member.leave();
  // The longest session is 25 days.
  for (int round = 0; round < 3; ++round, broker.now += std::chrono::days(25)) turn();
  require(books.held.empty(), "a member that leaves holds nothing");
  require(books.open_commits == 0, "every commit ends");
  require(member.has_left(), "a member leaves in the end, even if nobody answers");
}

const registration member_target({"member", check_member, script_seeds});

}  // namespace
}  // namespace kwire::fuzz
