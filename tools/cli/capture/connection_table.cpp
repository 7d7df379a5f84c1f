// Finding a segment's connection, and forgetting the quiet ones.
#include "capture/connection_table.hpp"

#include <algorithm>

namespace kwire::cli {

namespace {

/// One that is forgotten and then speaks again is picked up as if the capture started there.
constexpr std::size_t max_connections = 32768;

}  // namespace

void connection_table::accept(const tcp_segment& segment) {
  connection& link = find_or_add(segment)->link;
  memory_ -= link.memory();
  link.accept(segment);
  memory_ += link.memory();
  if (memory_ > max_memory_) shed_memory();
}

void connection_table::finish() {
  while (!entries_.empty()) remove(entries_.begin());
}

auto connection_table::find_or_add(const tcp_segment& segment) -> position {
  const ends key = std::minmax(segment.from, segment.to);
  if (const auto found = index_.find(key); found != index_.end()) {
    const position known = found->second;
    if (!known->link.is_replaced_by(segment)) {
      entries_.splice(entries_.end(), entries_, known);
      return known;
    }
    remove(known);
  }
  if (entries_.size() == max_connections) remove(entries_.begin());
  return index_[key] = entries_.emplace(entries_.end(), key, segment, state_);
}

void connection_table::remove(position gone) {
  memory_ -= gone->link.memory();
  gone->link.finish();
  index_.erase(gone->key);
  entries_.erase(gone);
}

/// Goes well below the limit, so that the next segment does not start another round.
void connection_table::shed_memory() {
  for (entry& each : entries_) {
    if (memory_ <= max_memory_ / 4 * 3) return;
    memory_ -= each.link.memory();
    each.link.shed();
    memory_ += each.link.memory();
  }
}

}  // namespace kwire::cli
