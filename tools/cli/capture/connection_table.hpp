// All connections of a capture, in bounded memory.
#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <utility>

#include "capture/connection.hpp"

namespace kwire::cli {

class connection_table {
 public:
  connection_table(capture_state& state, std::size_t max_memory)
      : state_(state), max_memory_(max_memory) {}

  void accept(const tcp_segment& segment);
  void finish();

 private:
  using ends = std::pair<endpoint, endpoint>;

  struct entry {
    entry(const ends& both, const tcp_segment& first, capture_state& state)
        : key(both), link(first, state) {}

    ends key;
    connection link;
  };
  using position = std::list<entry>::iterator;

  position find_or_add(const tcp_segment& segment);
  void remove(position gone);
  void shed_memory();

  capture_state& state_;
  std::size_t max_memory_;
  std::size_t memory_ = 0;
  std::list<entry> entries_;  // The one that has been quiet for longest is first.
  std::map<ends, position> index_;
};

}  // namespace kwire::cli
