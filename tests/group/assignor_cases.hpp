// Reads the lines that Assignors.java prints, and measures assignments.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

#include <kwire/group/assignor.hpp>

#include "support/check.hpp"

namespace kwire::test {

/// An assignment is written as a digit for each partition, its owner, or a dot for none.
struct assignor_case {
  explicit assignor_case(const std::string& line) {
    std::istringstream in(line);
    std::size_t count = 0;
    for (in >> count; count > 0; --count) read_topic(in);
    for (in >> count; count > 0; --count) read_member(in);
    in >> range >> round_robin >> sticky >> cooperative;
    REQUIRE(cooperative.size() == partitions.size());
  }

  [[nodiscard]] std::string answer_of(const partition_assignor& assignor) const {
    const group_assignment shares = assignor.assign(members, topics);
    std::string owners(partitions.size(), '.');
    for (std::size_t who = 0; who < shares.size(); ++who) {
      for (const topic_partition& name : shares[who]) {
        char& owner = owners.at(place_of(name));
        REQUIRE(owner == '.');
        REQUIRE(std::ranges::count(members[who].topics, name.topic) == 1);
        owner = static_cast<char>('0' + who);
      }
    }
    return owners;
  }

  /// Heaviest first, so that less is more even.
  [[nodiscard]] std::vector<long> loads(const std::string& owners) const {
    std::vector<long> all;
    all.reserve(members.size());
    for (std::size_t who = 0; who < members.size(); ++who) {
      all.push_back(static_cast<long>(std::ranges::count(owners, static_cast<char>('0' + who))));
    }
    std::ranges::sort(all, std::greater<>());
    return all;
  }

  [[nodiscard]] int remote(const std::string& owners) const {
    int count = 0;
    for (std::size_t place = 0; place < owners.size(); ++place) {
      if (owners[place] == '.' || racks[place].empty()) continue;
      const std::string& rack = members[static_cast<std::size_t>(owners[place] - '0')].rack;
      if (!rack.empty() && std::ranges::count(racks[place], rack) == 0) ++count;
    }
    return count;
  }

  /// How many partitions are taken from the member with the latest claim.
  [[nodiscard]] int moves(const std::string& owners) const {
    std::string claims(owners.size(), '.');
    std::vector<std::int32_t> generations(owners.size(), -2);
    for (std::size_t who = 0; who < members.size(); ++who) {
      for (const topic_partition& name : members[who].owned_partitions) {
        const std::size_t place = place_of(name);
        if (members[who].generation <= generations[place]) continue;
        generations[place] = members[who].generation;
        claims[place] = static_cast<char>('0' + who);
      }
    }
    int count = 0;
    for (std::size_t place = 0; place < owners.size(); ++place) {
      if (claims[place] != '.' && claims[place] != owners[place]) ++count;
    }
    return count;
  }

  /// The same group, one generation after this assignment.
  [[nodiscard]] assignor_case after(const std::string& owners) const {
    assignor_case next = *this;
    for (assignor_member& member : next.members) {
      member.owned_partitions.clear();
      member.generation = 6;
    }
    for (std::size_t place = 0; place < owners.size(); ++place) {
      if (owners[place] == '.') continue;
      next.members[static_cast<std::size_t>(owners[place] - '0')].owned_partitions.push_back(
          partitions[place]);
    }
    return next;
  }

  std::vector<assignor_topic> topics;
  std::vector<assignor_member> members;
  std::vector<topic_partition> partitions;
  std::vector<std::vector<std::string>> racks;
  std::string range, round_robin, sticky, cooperative;

 private:
  [[nodiscard]] std::size_t place_of(const topic_partition& name) const {
    return static_cast<std::size_t>(std::ranges::find(partitions, name) - partitions.begin());
  }

  void read_topic(std::istream& in) {
    assignor_topic& topic = topics.emplace_back();
    std::string masks;
    in >> topic.name >> topic.partition_count >> masks;
    for (const char mask : masks) {
      partitions.push_back({topic.name, static_cast<std::int32_t>(topic.replica_racks.size())});
      auto& names = topic.replica_racks.emplace_back();
      for (int rack = 0; rack < 3; ++rack) {
        if (((mask - '0') >> rack & 1) != 0) names.push_back(std::to_string(rack));
      }
      racks.push_back(names);
    }
  }

  void read_member(std::istream& in) {
    assignor_member& member = members.emplace_back();
    std::string instance, subscribed, owned;
    in >> member.member_id >> instance >> member.rack >> member.generation >> subscribed >> owned;
    if (instance != ".") member.group_instance_id = instance;
    if (member.rack == ".") member.rack.clear();
    for (std::size_t place = 0; place < subscribed.size(); ++place) {
      if (subscribed[place] == '1') member.topics.push_back(topics[place].name);
    }
    for (std::size_t place = 0; place < owned.size(); ++place) {
      if (owned[place] == '1') member.owned_partitions.push_back(partitions[place]);
    }
  }
};

}  // namespace kwire::test
