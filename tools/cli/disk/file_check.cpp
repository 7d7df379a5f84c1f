// Checks a file by its kind, and foretells what a broker makes of each fault.
#include "disk/file_check.hpp"

#include <utility>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/io/check_segment.hpp>
#include <kwire/io/detail/checkpoint_cache.hpp>
#include <kwire/log/kraft_snapshot.hpp>

#include "disk/small_files.hpp"
#include "disk/text_files.hpp"

namespace kwire::cli {

namespace {

bool is_index(file_kind kind) {
  return kind == file_kind::offset_index || kind == file_kind::time_index ||
         kind == file_kind::transaction_index;
}

/// A broker trusts the logs of a directory that it left cleanly, but not its metadata log.
bool is_trusted(const folder& partition) {
  return !partition.is_metadata_log() && partition.parent().has({file_kind::clean_shutdown});
}

/// To find the end of such a log, it walks the last batches, and dies of a length that is none.
bool is_walked_at_start(const folder& partition, const stored_file& log) {
  return partition.is_whole && partition.holds_a_log() &&
         partition.logs().back().path == log.path && is_trusted(partition);
}

/// Where its checkpoint says that the log was flushed, if the paths show that.
std::optional<std::int64_t> recovery_point_of(const folder& partition, const limits& bounds) {
  if (!partition.is_in_log_directory) return std::nullopt;
  const auto line = detail::read_checkpoint_line(partition.path.string(),
                                                 file_kind::recovery_point_checkpoint, bounds);
  return line ? line->offset : std::nullopt;
}

/// `end` is the offset after the sound batches before `problem`.
effect effect_of_damage(const folder& partition, const stored_file& log, const file_error& problem,
                        std::int64_t end, const limits& bounds) {
  if (problem.code() == errc::limit_exceeded || partition.is_metadata_log()) return effect::none;
  if (!is_walked_at_start(partition, log)) return effect::serves_less;
  if (problem.code() == errc::bad_length && problem.field() == "length") {
    return effect::does_not_start;
  }
  const bool follows_last_record = end >= recovery_point_of(partition, bounds).value_or(INT64_MAX);
  return follows_last_record ? effect::none : effect::serves_less;
}

/// Zeros that a broker does not cut are served with the batches, and a consumer gets no further.
effect effect_of_zeros(const folder& partition, const stored_file& log, std::int64_t end,
                       const limits& bounds) {
  if (is_walked_at_start(partition, log)) return effect::does_not_start;
  if (!partition.is_in_log_directory || partition.logs().back().path == log.path) {
    return effect::none;
  }
  const bool is_kept =
      is_trusted(partition) || end <= recovery_point_of(partition, bounds).value_or(-1);
  return is_kept ? effect::serves_less : effect::none;
}

class file_checker {
 public:
  explicit file_checker(const limits& bounds) : bounds_(bounds) {}

  file_outcome run(const folder& place, const stored_file& source) && {
    check_by_kind(place, source);
    return std::move(outcome_);
  }

 private:
  void check_by_kind(const folder& place, const stored_file& source) {
    if (was_removed_by_broker(place, source)) {
      return note(source.path, "not checked: the broker has removed it meanwhile");
    }
    const file_kind kind = source.name.kind;
    if (kind == file_kind::log && !source.is_renamed) return check_log(place, source);
    if (holds_batches(kind)) return check_without_indexes(source);
    if (is_index(kind)) return check_index(place, source);
    if (is_text_file(kind)) return;  // `check_start_up` reads it as a broker does.
    if (const auto read = check_small_file(source, bounds_); !read) {
      add(finding_of(read.error(), effect::none, "a broker does without it"));
    }
  }

  void check_log(const folder& place, const stored_file& log) {
    const std::int64_t base = log.name.offset;
    outcome_.log = checked_log{log.path, base};
    const auto report = check_segment(log.path, {.codecs = codecs_, .limits = bounds_});
    if (!report) return add(finding_of(report.error()));
    outcome_.batch_count = report->batch_count;
    outcome_.log->end_offset = report->segment.next_offset;
    const file_name aborts{file_kind::transaction_index, base, 0, log.name.state};
    for (const file_error& problem : report->faults) {
      if (problem.path() == log.path) {
        outcome_.log->end_offset.reset();
        const effect outcome =
            effect_of_damage(place, log, problem, report->segment.next_offset, bounds_);
        add(unless_explained(
            finding_of(problem, outcome, "run repair, or copy the partition from another replica"),
            is_unfinished_append(place, log, problem, bounds_)));
      } else if (problem.path().ends_with(to_string(aborts)) && !place.has(aborts)) {
        const error missing(errc::bad_value, "missing, so aborted records would be served");
        flaw({missing, problem.path()});
      } else {
        const bool is_short = problem.code() == errc::need_more_bytes;
        add(unless_explained(finding_of(problem, effect::none, "repair mends this"),
                             is_short && was_being_written(place, base)));
      }
    }
    if (report->faults.empty()) check_loose_ends(place, log, report->segment);
    for (const file_kind kind : {file_kind::offset_index, file_kind::time_index}) {
      const file_name index{kind, base, 0, log.name.state};
      if (!place.has(index)) note(place.path_of(index), "missing; it can be rebuilt");
    }
  }

  void check_loose_ends(const folder& place, const stored_file& log,
                        const segment_summary& segment) {
    for (const file_error& end : find_loose_ends(place, log, segment)) {
      effect outcome = effect::none;
      if (end.path() == log.path) {
        outcome = effect_of_zeros(place, log, segment.next_offset, bounds_);
      }
      if (outcome == effect::none) {
        flaw(end);
      } else {
        add(finding_of(end, outcome, "repair mends this"));
      }
    }
  }

  /// An index is checked with its log.
  void check_index(const folder& place, const stored_file& index) {
    const file_name log{file_kind::log, index.name.offset, 0, index.name.state};
    if (!place.has(log)) {
      note(index.path, "it has no log");
      fault_unless(check_small_file(index, bounds_));
    } else if (!place.is_whole) {
      check_log(place, {place.path_of(log), log});
    }
  }

  /// For a KRaft snapshot, or a log that has lost its name.
  void check_without_indexes(const stored_file& source) {
    const file_result<> sound = check_batches(source);
    if (source.name.kind == file_kind::log) return fault_unless(sound);
    if (!sound) outcome_.damaged_snapshot = sound.error();
  }

  file_result<> check_batches(const stored_file& source) {
    const file_result<file> opened = file::open(source.path);
    if (!opened) return opened.error();
    const bool is_snapshot = source.name.kind != file_kind::log;
    kraft_snapshot_checker snapshot;
    byte_buffer scratch;
    std::optional<segment_indexer> order;
    segment_scanner scanner(*opened, {.limits = bounds_});
    while (const std::optional<batch_view> batch = scanner.next()) {
      result<> sound =
          batch->for_each_record([](const record_view& /*record*/) {}, codecs_, scratch, bounds_);
      if (sound && is_snapshot) sound = snapshot.add(*batch, codecs_, bounds_);
      if (!sound) return scanner.locate(sound.error());
      if (!order) order.emplace(segment_summary{.base_offset = batch->base_offset()});
      if (const auto placed = order->add(*batch); !placed) return scanner.locate(placed.error());
      ++outcome_.batch_count;
    }
    if (!scanner.status() || !is_snapshot || snapshot.finish()) return scanner.status();
    return file_error(snapshot.finish().error().at(scanner.position()), source.path);
  }

  void add(finding found) { outcome_.found.push_back(std::move(found)); }

  void fault_unless(const file_result<>& sound) {
    if (!sound) add(finding_of(sound.error()));
  }

  void note(const std::string& path, std::string remark) {
    add({.level = severity::note, .path = path, .cause = std::move(remark)});
  }

  /// A note, or a fault for `--strict`: no record is lost, and `repair` mends it.
  void flaw(const file_error& problem) {
    finding found = finding_of(problem, effect::none, "repair mends this");
    found.level = severity::doubt;
    add(std::move(found));
  }

  limits bounds_;
  all_codecs codecs_;
  file_outcome outcome_;
};

}  // namespace

file_outcome check_one_file(const folder& place, const stored_file& source, const limits& bounds) {
  return file_checker(bounds).run(place, source);
}

}  // namespace kwire::cli
