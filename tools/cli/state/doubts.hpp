// What keeps an answer from being complete. Each reason is given once, however many partitions it
// holds for.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "common/console.hpp"
#include "disk/fault_list.hpp"

namespace kwire::cli {

class doubts {
 public:
  explicit doubts(console& screen) : screen_(screen) {}

  /// `reason` is printed after the list of all the places that have it.
  void add(const std::string& place, const std::string& reason) {
    places_[reason].push_back(place);
  }

  /// Prints them now, and makes the exit status `bad_data`.
  void add_faults(const std::string& place, const fault_list& faults) {
    if (faults.empty()) return;
    for (const file_error& fault : faults.first) screen_.fault(fault.message());
    const std::size_t unprinted = faults.count - faults.first.size();
    if (unprinted != 0) screen_.fault(place + ": " + std::to_string(unprinted) + " more faults");
    add(place, "not all of it could be read, so the answer is incomplete");
  }

  /// For a replica that another has stood in for.
  void add_bypassed(const fault_list& faults) {
    screen_.note(faults.first.front().message() + "; a sound copy was read instead");
  }

  void print() const {
    constexpr std::size_t most_named = 5;
    for (const auto& [reason, places] : places_) {
      std::string text = places.front();
      for (std::size_t slot = 1; slot < places.size() && slot < most_named; ++slot) {
        text.append(", ").append(places[slot]);
      }
      if (places.size() > most_named) {
        text.append(" and ").append(std::to_string(places.size() - most_named)).append(" more");
      }
      screen_.note(text.append(": ").append(reason));
    }
  }

 private:
  console& screen_;
  std::map<std::string, std::vector<std::string>> places_;
};

}  // namespace kwire::cli
