// Numbers a group's members, topics and racks in Java's order, so that assignors compare no names.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/group/assignor.hpp>

namespace KWIRE_NAMESPACE::detail {

using index_list = std::vector<std::uint32_t>;
inline constexpr std::uint32_t no_number = UINT32_MAX;

template <class Container>
std::uint32_t count_of(const Container& items) noexcept {
  return static_cast<std::uint32_t>(items.size());
}

/// In place of `<`, which on a big-endian machine in libstdc++ 12.2 compares only the first quarter
/// of each list. So does `lexicographical_compare`, unless it is given a comparison.
struct index_list_less {
  bool operator()(const index_list& left, const index_list& right) const noexcept {
    const auto is_before = [](std::uint32_t one, std::uint32_t other) { return one < other; };
    return std::lexicographical_compare(left.begin(), left.end(), right.begin(), right.end(),
                                        is_before);
  }
};

/// Orders UTF-8 as Java orders the same text. In UTF-16, U+E000 to U+FFFF come after the
/// characters that need a surrogate pair.
inline bool utf16_less(std::string_view left, std::string_view right) noexcept {
  const auto rank = [](char byte) {
    const int value = static_cast<unsigned char>(byte);
    return value == 0xee || value == 0xef ? value + 0x100 : value;
  };
  const auto is_before = [&](char one, char other) { return rank(one) < rank(other); };
  return std::lexicographical_compare(left.begin(), left.end(), right.begin(), right.end(),
                                      is_before);
}

/// Static members come first, so that they keep their places when their member ids change.
inline bool member_less(const assignor_member& left, const assignor_member& right) noexcept {
  if (left.group_instance_id && right.group_instance_id) {
    return utf16_less(*left.group_instance_id, *right.group_instance_id);
  }
  if (left.group_instance_id || right.group_instance_id) return left.group_instance_id.has_value();
  return utf16_less(left.member_id, right.member_id);
}

class group_index {
 public:
  struct member {
    const assignor_member* given;
    std::uint32_t rack;
  };
  struct topic {
    const assignor_topic* given;
    std::uint32_t partition_count;
    std::uint32_t audience = 0;
  };

  group_index(std::span<const assignor_member> given_members,
              std::span<const assignor_topic> given_topics)
      : first_member_(given_members.data()) {
    for (const assignor_member& given : given_members) {
      members.push_back({&given, given.rack.empty() ? no_number : number_rack(given.rack)});
    }
    sort_all(members, [](const member& left, const member& right) {
      return member_less(*left.given, *right.given);
    });
    number_topics(given_topics);
    find_audiences();
  }

  [[nodiscard]] std::uint32_t find_topic(std::string_view name) const {
    const auto found = topic_numbers_.find(name);
    return found == topic_numbers_.end() ? no_number : found->second;
  }

  [[nodiscard]] const index_list& subscribers(const topic& of) const {
    return audiences[of.audience];
  }

  /// Sorted, without repeats.
  index_list replica_racks(const topic& of, std::uint32_t partition) {
    index_list racks;
    if (partition >= of.given->replica_racks.size()) return racks;
    for (const std::string& name : of.given->replica_racks[partition]) {
      racks.push_back(number_rack(name));
    }
    sort_all(racks);
    racks.erase(std::unique(racks.begin(), racks.end()), racks.end());
    return racks;
  }

  [[nodiscard]] bool has_rack(std::uint32_t who) const { return members[who].rack != no_number; }

  /// A member without a rack is near everything.
  [[nodiscard]] bool is_near(std::uint32_t who, const index_list& racks) const {
    return !has_rack(who) || sorted_contains(racks, members[who].rack);
  }

  void give(group_assignment& assignment, std::uint32_t who, const topic& from,
            std::uint32_t partition) const {
    const auto place = static_cast<std::size_t>(members[who].given - first_member_);
    assignment[place].emplace_back(topic_partition{from.given->name, std::int32_t(partition)});
  }

  std::vector<member> members;
  std::vector<topic> topics;
  /// Sorted lists of members. Topics that have the same subscribers share one.
  std::vector<index_list> audiences;

 private:
  std::uint32_t number_rack(std::string_view name) {
    return rack_numbers_.try_emplace(name, count_of(rack_numbers_)).first->second;
  }

  void number_topics(std::span<const assignor_topic> given_topics) {
    for (const assignor_topic& given : given_topics) {
      if (given.partition_count > 0 && topic_numbers_.try_emplace(given.name, 0).second) {
        topics.push_back({&given, static_cast<std::uint32_t>(given.partition_count)});
      }
    }
    sort_all(topics, [](const topic& left, const topic& right) {
      return utf16_less(left.given->name, right.given->name);
    });
    for (std::uint32_t number = 0; number < topics.size(); ++number) {
      topic_numbers_[topics[number].given->name] = number;
    }
  }

  void find_audiences() {
    // Neighbours mostly subscribe alike, so names are looked up once for each run of them.
    index_list run_starts;
    std::vector<index_list> runs_of_topic(topics.size());
    for (std::uint32_t who = 0; who < members.size(); ++who) {
      if (who > 0 && members[who].given->topics == members[who - 1].given->topics) continue;
      const std::uint32_t run = count_of(run_starts);
      run_starts.push_back(who);
      for (const std::string& name : members[who].given->topics) {
        const std::uint32_t number = find_topic(name);
        if (number == no_number) continue;
        index_list& runs = runs_of_topic[number];
        if (runs.empty() || runs.back() != run) runs.push_back(run);
      }
    }
    run_starts.push_back(count_of(members));

    index_list order(topics.size());
    std::iota(order.begin(), order.end(), 0U);
    sort_all(order, [&](std::uint32_t left, std::uint32_t right) {
      return index_list_less()(runs_of_topic[left], runs_of_topic[right]);
    });
    const index_list* previous = nullptr;
    for (const std::uint32_t number : order) {
      if (previous == nullptr || *previous != runs_of_topic[number]) {
        previous = &runs_of_topic[number];
        index_list& audience = audiences.emplace_back();
        for (const std::uint32_t run : *previous) {
          for (auto who = run_starts[run]; who < run_starts[run + 1]; ++who)
            audience.push_back(who);
        }
      }
      topics[number].audience = count_of(audiences) - 1;
    }
  }

  const assignor_member* first_member_;
  std::unordered_map<std::string_view, std::uint32_t> topic_numbers_;
  std::unordered_map<std::string_view, std::uint32_t> rack_numbers_;
};

}  // namespace KWIRE_NAMESPACE::detail
