// Deadlines in their order, so that finding the next one does not mean looking at all of them.
#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include <kwire/cluster/time.hpp>

namespace KWIRE_NAMESPACE::detail {

/// At most one deadline for each name. Its owner remembers it, in a `place` that begins as `never`.
class timetable {
 public:
  /// To `never` takes the name out.
  void move(const std::string& name, time_point& place, time_point deadline) {
    if (deadline == place) return;
    if (place != never) entries_.erase({place, name});
    place = deadline;
    if (deadline != never) entries_.emplace(deadline, name);
  }

  [[nodiscard]] time_point first() const noexcept {
    return entries_.empty() ? never : entries_.begin()->first;
  }

  /// The names whose deadlines have come, the earliest first.
  [[nodiscard]] std::vector<std::string> due(time_point now) const {
    std::vector<std::string> names;
    for (const auto& [deadline, name] : entries_) {
      if (deadline > now) break;
      names.push_back(name);
    }
    return names;
  }

 private:
  std::set<std::pair<time_point, std::string>> entries_;
};

}  // namespace KWIRE_NAMESPACE::detail
