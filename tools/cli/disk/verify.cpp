// `kwire verify`: checks each file, and the files against each other.
#include <optional>
#include <vector>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/io/check_segment.hpp>
#include <kwire/io/detail/partition_layout.hpp>
#include <kwire/log/kraft_snapshot.hpp>

#include "commands.hpp"
#include "disk/findings.hpp"
#include "disk/folders.hpp"
#include "disk/small_files.hpp"
#include "disk/start_up.hpp"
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

class verifier {
 public:
  verifier(const verify_options& options, console& screen)
      : options_(options), screen_(screen), found_(options, screen) {}

  void run() {
    const std::vector<folder> folders = find_folders(options_.paths, screen_);
    for (const folder& place : folders) {
      for (const stored_file& source : place.files) screen_.expect_work(source.size);
    }
    for (const folder& place : folders) check_folder(place);
    for (const finding& found : check_start_up(folders, segment_ends_, options_.bounds)) {
      if (found.level != severity::fault || !found_.has_fault_in(found.path) ||
          found.outcome != effect::none) {
        found_.add(found);
      }
    }
    for (const file_error& problem : damaged_snapshots_) {
      if (!found_.has_fault_in(problem.path())) found_.fault(problem);
    }
    found_.print_summary();
  }

 private:
  void check_folder(const folder& place) {
    end_offset_.reset();
    for (const stored_file& source : place.files) {
      check_file(place, source);
      found_.count_file();
      screen_.advance(source.size);
    }
    for (const stored_file& source : place.leftovers) {
      if (source.name.state != file_state::swap) continue;
      found_.note(source.path, "not checked: a compaction has yet to put it in place");
    }
  }

  void check_file(const folder& place, const stored_file& source) {
    if (was_removed_by_broker(place, source)) {
      return found_.note(source.path, "not checked: the broker has removed it meanwhile");
    }
    const file_kind kind = source.name.kind;
    if (kind == file_kind::log && !source.is_renamed) return check_log(place, source);
    if (holds_batches(kind)) return check_without_indexes(source);
    if (is_index(kind)) return check_index(place, source);
    if (is_text_file(kind)) return;  // `check_start_up` reads it as a broker does.
    if (const auto read = check_small_file(source, options_.bounds); !read) {
      return found_.add(finding_of(read.error(), effect::none, "a broker does without it"));
    }
    if (kind == file_kind::producer_snapshot && end_offset_ && source.name.offset > *end_offset_) {
      found_.note(source.path, "it is past the end of the log, so a broker would discard it");
    }
  }

  void check_log(const folder& place, const stored_file& log) {
    const std::int64_t base = log.name.offset;
    if (end_offset_ && *end_offset_ > base) {
      const error overlap(errc::bad_value, "it starts at {}, but the log before it ends at {}",
                          base, *end_offset_ - 1);
      found_.fault({overlap.at(0), log.path});
    }
    end_offset_.reset();
    const auto report = check_segment(log.path, {.codecs = codecs_, .limits = options_.bounds});
    if (!report) return found_.fault(report.error());
    found_.count_batches(report->batch_count);
    end_offset_ = report->segment.next_offset;
    const file_name aborts{file_kind::transaction_index, base, 0, log.name.state};
    for (const file_error& problem : report->faults) {
      if (problem.path() == log.path) {
        end_offset_.reset();
        const effect outcome =
            effect_of_damage(place, log, problem, report->segment.next_offset, options_.bounds);
        found_.mismatch(
            finding_of(problem, outcome, "run repair, or copy the partition from another replica"),
            is_unfinished_append(place, log, problem, options_.bounds));
      } else if (problem.path().ends_with(to_string(aborts)) && !place.has(aborts)) {
        const error missing(errc::bad_value, "missing, so aborted records would be served");
        found_.flaw({missing, problem.path()});
      } else {
        found_.mismatch(finding_of(problem, effect::none, "repair mends this"),
                        problem.code() == errc::need_more_bytes && was_being_written(place, base));
      }
    }
    if (end_offset_) segment_ends_[log.path] = *end_offset_;
    if (report->faults.empty()) check_loose_ends(place, log, report->segment);
    for (const file_kind kind : {file_kind::offset_index, file_kind::time_index}) {
      const file_name index{kind, base, 0, log.name.state};
      if (!place.has(index)) found_.note(place.path_of(index), "missing; it can be rebuilt");
    }
  }

  void check_loose_ends(const folder& place, const stored_file& log,
                        const segment_summary& segment) {
    for (const file_error& end : find_loose_ends(place, log, segment)) {
      effect outcome = effect::none;
      if (end.path() == log.path) {
        outcome = effect_of_zeros(place, log, segment.next_offset, options_.bounds);
      }
      if (outcome == effect::none) {
        found_.flaw(end);
      } else {
        found_.add(finding_of(end, outcome, "repair mends this"));
      }
    }
  }

  /// An index is checked with its log.
  void check_index(const folder& place, const stored_file& index) {
    const file_name log{file_kind::log, index.name.offset, 0, index.name.state};
    if (!place.has(log)) {
      found_.note(index.path, "it has no log");
      found_.fault_unless(check_small_file(index, options_.bounds));
    } else if (!place.is_whole) {
      check_log(place, {place.path_of(log), log});
    }
  }

  /// For a KRaft snapshot, or a log that has lost its name.
  void check_without_indexes(const stored_file& source) {
    const file_result<> sound = check_batches(source);
    if (source.name.kind == file_kind::log) return found_.fault_unless(sound);
    if (!sound) damaged_snapshots_.push_back(sound.error());
  }

  file_result<> check_batches(const stored_file& source) {
    const file_result<file> opened = file::open(source.path);
    if (!opened) return opened.error();
    const bool is_snapshot = source.name.kind != file_kind::log;
    kraft_snapshot_checker snapshot;
    std::optional<segment_indexer> order;
    segment_scanner scanner(*opened, {.limits = options_.bounds});
    while (const std::optional<batch_view> batch = scanner.next()) {
      result<> sound = batch->for_each_record([](const record_view& /*record*/) {}, codecs_,
                                              scratch_, options_.bounds);
      if (sound && is_snapshot) sound = snapshot.add(*batch, codecs_, options_.bounds);
      if (!sound) return scanner.locate(sound.error());
      if (!order) order.emplace(segment_summary{.base_offset = batch->base_offset()});
      if (const auto placed = order->add(*batch); !placed) return scanner.locate(placed.error());
      found_.count_batches(1);
    }
    if (!scanner.status() || !is_snapshot || snapshot.finish()) return scanner.status();
    return file_error(snapshot.finish().error().at(scanner.position()), source.path);
  }

  const verify_options& options_;
  console& screen_;
  findings found_;
  all_codecs codecs_;
  byte_buffer scratch_;
  std::optional<std::int64_t> end_offset_;     // Of the last log so far, if it is sound.
  std::vector<file_error> damaged_snapshots_;  // `check_start_up` may have more to say of them.
  segment_ends segment_ends_;
};

}  // namespace

void run_verify(const verify_options& options, console& screen) {
  verifier(options, screen).run();
}

}  // namespace kwire::cli
