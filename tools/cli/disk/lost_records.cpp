// Finds gaps as `verify` does, and holds the end of the log to the high watermark.
#include "disk/lost_records.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "disk/sole_replicas.hpp"

namespace kwire::cli {

namespace {

/// Those before a segment that starts after `first`. Each has the path of that segment.
std::vector<finding> find_gaps_after(std::int64_t first, const folder& partition,
                                     const partition_reader& log, const partition_context& context,
                                     const limits& bounds) {
  segment_ends ends;
  for (const segment_summary& segment : log.segments()) {
    ends[partition.path_of({file_kind::log, segment.base_offset})] = segment.next_offset;
  }
  std::vector<finding> gaps;
  check_for_missing_records(partition, context, ends, bounds, gaps);
  const std::span<const stored_file> logs = partition.logs();
  std::erase_if(gaps, [&](const finding& gap) {
    const auto next = std::ranges::find(logs, gap.path, &stored_file::path);
    if (next == logs.end() || next->name.offset <= first) return true;
    // Retention removes the first segments before the start offset is on record.
    return next == logs.begin() && context.is_running;
  });
  return gaps;
}

bool is_served(const folder& partition) {
  return partition.partition && partition.state() == directory_state::live;
}

}  // namespace

void lost_records::report(const folder& place, const partition_cursor& cursor, std::int64_t first,
                          std::int64_t end) {
  if (place.is_metadata_log()) return;
  if (place.is_whole) {
    report_gaps(place, cursor.log(), first);
  } else {
    for (const folder& whole : find_folders({cursor.log().directory()}, screen_)) {
      report_gaps(whole, cursor.log(), first);
    }
  }
  if (is_served(place) && cursor.last_stable_offset() < end) report_lost_end(place, cursor.log());
}

lost_records::surroundings& lost_records::surroundings_of(const folder& partition) {
  folder top = partition.parent();
  const auto [entry, is_new] = by_log_directory_.try_emplace(top.path);
  surroundings& around = entry->second;
  if (!is_new) return around;
  around.top = std::move(top);
  around.directory.top = &around.top;
  read_own_files(around.directory, bounds_);
  return around;
}

const broker& lost_records::owner_of(surroundings& around) {
  if (around.owner) return *around.owner;
  broker& owner = around.owner.emplace(broker());
  owner.node_id = around.directory.node_id.value_or(-1);
  owner.metadata = read_metadata_in(around.top, bounds_, screen_);
  return owner;
}

void lost_records::report_gaps(const folder& partition, const partition_reader& log,
                               std::int64_t first) {
  partition_context context;
  if (is_served(partition)) {
    surroundings& around = surroundings_of(partition);
    // If the strictest settings show no gap, the real ones need not be read.
    context = context_of(partition, around.directory, broker());
    context.is_in_metadata = true;
    context.is_tiered = false;
    if (find_gaps_after(first, partition, log, context, bounds_).empty()) return;
    context = context_of(partition, around.directory, owner_of(around));
  }
  if (context.is_compacted) return;
  for (const finding& gap : find_gaps_after(first, partition, log, context, bounds_)) {
    const std::string where = gap.path + ": " + gap.cause;
    if (gap.level == severity::fault) {
      screen_.fault(where + ", so the answer is incomplete, and aborted records may be in it");
    } else {
      screen_.note(where + "; unless a broker removed them, the answer is incomplete");
    }
  }
}

void lost_records::report_lost_end(const folder& partition, const partition_reader& log) {
  const log_directory& directory = surroundings_of(partition).directory;
  const auto saved = directory.high_watermarks.find(key_of(partition));
  if (directory.is_running || saved == directory.high_watermarks.end()) return;
  if (log.end_offset() >= saved->second) return;
  screen_.fault(log.directory() + ": it ends at offset " + std::to_string(log.end_offset()) +
                ", but its high watermark was " + std::to_string(saved->second) +
                ", so the answer is incomplete");
}

}  // namespace kwire::cli
