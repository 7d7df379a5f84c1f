// The faults of one pass over a log, in flat memory.
#pragma once

#include <cstddef>
#include <vector>

#include <kwire/io/file_error.hpp>

namespace kwire::cli {

struct fault_list {
  static constexpr std::size_t most_kept = 10;

  std::vector<file_error> first;
  std::size_t count = 0;

  void add(const file_error& fault) {
    if (count++ < most_kept) first.push_back(fault);
  }
  [[nodiscard]] bool empty() const { return count == 0; }
};

}  // namespace kwire::cli
