// The file work of one round of compaction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <sys/stat.h>

#include <kwire/io/detail/partition_contents.hpp>
#include <kwire/io/detail/segment_writer.hpp>
#include <kwire/log/compactor.hpp>

namespace KWIRE_NAMESPACE::detail {

inline auto aborted_in_segment(const partition_contents& log, std::size_t slot) {
  return collect_aborted(log, log.segments[slot].base_offset, log.segments[slot + 1].base_offset);
}

/// Walks the dirty part of the first `count` segments.
inline file_result<compaction_keys> find_keys(const partition_contents& log, std::size_t count,
                                              const compaction_options& options) {
  compaction_keys keys(options);
  const auto add = [&](const batch_view& batch) {
    return keys.add(batch, log.options.codecs, log.options.limits);
  };
  for (std::size_t slot = log.slot_of(options.first_dirty_offset); slot < count; ++slot) {
    const auto aborted = aborted_in_segment(log, slot);
    if (!aborted) return aborted.error();
    keys.begin_segment(*aborted);
    // From the segment's start, so that each marker meets the transaction that it ends.
    const file_result<bool> has_room = log.for_each_batch(slot, 0, add);
    if (!has_room) return has_room.error();
    if (!*has_room) break;
    keys.end_segment(log.segments[slot + 1].base_offset);
  }
  return keys;
}

inline file_result<> copy_survivors(const partition_contents& log, std::size_t slot,
                                    compactor& rules, segment_writer& target) {
  constexpr std::size_t write_size = std::size_t{256} << 10;
  byte_buffer batches;
  std::vector<transaction_index_entry> aborted;
  file_result<> written;
  const auto write = [&] {
    written = target.append(batches, aborted);
    batches.clear();
    aborted.clear();
    return written.has_value();
  };
  const auto copy = [&](const batch_view& batch) -> result<bool> {
    const auto kept_abort = rules.add(batches, batch, log.options.codecs, log.options.limits);
    if (!kept_abort) return kept_abort.error();
    if (kept_abort->has_value()) aborted.push_back(**kept_abort);
    return batches.size() < write_size || write();
  };
  const auto overlapping = aborted_in_segment(log, slot);
  if (!overlapping) return overlapping.error();
  rules.begin_segment(log.segments[slot], *overlapping);
  if (const auto walked = log.for_each_batch(slot, 0, copy); !walked) return walked.error();
  if (written) write();
  return written;
}

inline file_result<> set_modified_time(const file& target, std::int64_t time) {
  timespec times[2] = {};
  times[0].tv_nsec = UTIME_OMIT;
  times[1].tv_sec = static_cast<time_t>(time / 1000);
  times[1].tv_nsec = time < 0 ? 0 : static_cast<long>(time % 1000) * 1'000'000;
  if (::futimens(target.descriptor(), times) == 0) return {};
  return system_failure("cannot set the time", target.path());
}

struct cleaned_segment {
  segment_summary summary{};
  bool has_aborts = false;
};

/// Writes what is left of `count` segments, as `.cleaned` files.
inline file_result<cleaned_segment> write_cleaned(const partition_contents& log, std::size_t first,
                                                  std::size_t count, compactor& rules) {
  const segment_files files = log.files(first).in_state(file_state::cleaned);
  if (const auto removed = files.remove(); !removed) return removed.error();
  auto target =
      segment_writer::open(files, {.base_offset = files.base_offset}, log.options.settings);
  if (!target) return target.error();
  file_result<> done;
  for (std::size_t slot = first; done && slot < first + count; ++slot) {
    done = copy_survivors(log, slot, rules, *target);
  }
  const std::int64_t modified_time = log.segments[first + count - 1].modified_time;
  if (done) done = target->seal();
  const auto set_time = [&](const file& cleaned) {
    return set_modified_time(cleaned, modified_time);
  };
  if (done) done = target->log()->change(set_time);
  if (done) done = target->sync_all();
  if (!done) return done.error();
  cleaned_segment cleaned{target->segment(), target->has_aborts()};
  cleaned.summary.modified_time = modified_time;
  return cleaned;
}

inline file_result<> rename_if_present(const segment_files& from, const segment_files& to,
                                       file_kind kind) {
  file_result<> renamed = rename_file(from.path(kind), to.path(kind));
  const bool is_absent =
      !renamed && kind == file_kind::transaction_index && renamed.error().error_number() == ENOENT;
  return is_absent ? file_result<>() : renamed;
}

/// Kafka's steps, so that a broker too can finish them after a crash. The change is certain once
/// the log is named `.swap`.
inline file_result<> swap_in_cleaned(const partition_contents& log, std::size_t first,
                                     std::size_t count) {
  const segment_files live = log.files(first);
  const segment_files cleaned = live.in_state(file_state::cleaned);
  const segment_files swap = live.in_state(file_state::swap);
  file_result<> done;
  const auto rename_indexes = [&](const segment_files& from, const segment_files& to) {
    for (const file_kind kind : segment_file_kinds) {
      if (done && kind != file_kind::log) done = rename_if_present(from, to, kind);
    }
  };
  const auto sync = [&] {
    if (done) done = sync_path(log.directory);
  };

  sync();
  rename_indexes(cleaned, swap);
  sync();
  if (done) done = rename_if_present(cleaned, swap, file_kind::log);
  sync();
  for (std::size_t slot = first; done && slot < first + count; ++slot) {
    done = log.files(slot).remove();
  }
  sync();
  if (done) done = rename_if_present(swap, live, file_kind::log);
  sync();
  rename_indexes(swap, live);
  sync();
  return done;
}

}  // namespace KWIRE_NAMESPACE::detail
