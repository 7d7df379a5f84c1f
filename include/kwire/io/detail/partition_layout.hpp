// Sorts out the files of a partition's directory, including those that a crash left half-way.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <kwire/io/detail/segment_files.hpp>
#include <kwire/io/stored_file.hpp>

namespace KWIRE_NAMESPACE::detail {

struct partition_layout {
  std::map<std::int64_t, segment_files> segments{};
  std::set<std::int64_t> snapshots{};
  /// The base offsets that have a `.txnindex`, in any state.
  std::set<std::int64_t> abort_indexes{};
  /// Output of a compaction that never finished. It must go before the files that show that.
  std::vector<std::string> abandoned{};
  std::vector<std::string> leftovers{};
  /// Output of a compaction that did finish, logs first.
  std::vector<file_name> swaps{};
};

/// Whether Kafka or a writer makes files of this name for a segment. A `.log.part` or a `.log.tmp`
/// is somebody's copy on its way.
constexpr bool is_segment_file(const file_name& name) noexcept {
  if (name.kind > file_kind::producer_snapshot || name.state == file_state::partial) return false;
  return name.kind != file_kind::log || name.state != file_state::temporary;
}

/// Sorted, with each segment's log before its indexes.
inline file_result<std::vector<file_name>> list_partition_files(const std::string& directory) {
  const auto listed = list_directory(directory);
  if (!listed) return listed.error();
  std::vector<file_name> names;
  for (const std::string& text : *listed) {
    const std::optional<file_name> name = parse_file_name(text);
    if (!name || !is_segment_file(*name)) continue;
    if (name->state != file_state::live && is_directory(join_path(directory, text))) continue;
    names.push_back(*name);
  }
  std::sort(names.begin(), names.end(), [](const file_name& left, const file_name& right) {
    if (left.offset != right.offset) return left.offset < right.offset;
    return left.kind != right.kind ? left.kind < right.kind : left.state < right.state;
  });
  return names;
}

/// Lets a finished `.swap` log take the place of the segments that its offsets span.
inline file_result<> place_swap(partition_layout& layout, const segment_files& swap,
                                const limits& bounds) {
  const file_result<file> log = file::open(swap.path(file_kind::log));
  if (!log) return log.error();
  const file_result<segment_probe> probe = probe_segment(swap, *log, false, bounds);
  if (!probe) return probe.error();
  layout.segments.erase(layout.segments.lower_bound(swap.base_offset),
                        layout.segments.lower_bound(probe->summary.next_offset));
  layout.segments.insert_or_assign(swap.base_offset, swap);
  return {};
}

inline file_result<partition_layout> read_layout(const std::string& directory,
                                                 const std::vector<file_name>& names,
                                                 const limits& bounds) {
  partition_layout layout;
  const auto unfinished = std::find_if(names.begin(), names.end(), [](const file_name& name) {
    return name.state == file_state::cleaned;
  });
  const auto is_finished_swap = [&](const file_name& name) {
    return name.state == file_state::swap && name.kind != file_kind::producer_snapshot &&
           (unfinished == names.end() || name.offset < unfinished->offset);
  };

  for (const file_name& name : names) {
    if (name.kind != file_kind::log || name.state != file_state::live) continue;
    layout.segments.emplace(name.offset, segment_files{directory, name.offset});
  }
  for (const file_name& name : names) {
    if (!is_finished_swap(name)) continue;
    if (name.kind == file_kind::log) {
      const segment_files swap = segment_files{directory, name.offset}.in_state(file_state::swap);
      if (const auto placed = place_swap(layout, swap, bounds); !placed) return placed.error();
    } else if (layout.segments.contains(name.offset)) {
      layout.segments[name.offset].states[static_cast<std::size_t>(name.kind)] = file_state::swap;
    }
  }

  for (const file_name& name : names) {
    const std::string path = path_of(directory, name);
    const auto segment = layout.segments.find(name.offset);
    if (name.kind == file_kind::transaction_index) layout.abort_indexes.insert(name.offset);
    if (name.kind == file_kind::producer_snapshot && name.state == file_state::live) {
      layout.snapshots.insert(name.offset);
    } else if (name.kind == file_kind::producer_snapshot || segment == layout.segments.end() ||
               segment->second.path(name.kind) != path) {
      (name.state == file_state::swap ? layout.abandoned : layout.leftovers).push_back(path);
    } else if (name.state == file_state::swap) {
      layout.swaps.push_back(name);
    }
  }
  return layout;
}

}  // namespace KWIRE_NAMESPACE::detail
