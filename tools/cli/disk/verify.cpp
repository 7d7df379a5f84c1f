// `kwire verify`: has each file checked, and holds the files against each other.
#include <optional>
#include <utility>
#include <vector>

#include "commands.hpp"
#include "common/ordered_work.hpp"
#include "disk/file_check.hpp"
#include "disk/start_up.hpp"

namespace kwire::cli {

namespace {

/// An outcome is a few lines at most, so the other jobs may go far past one large segment.
constexpr std::size_t most_files_ahead = 4096;

class verifier {
 public:
  verifier(const verify_options& options, console& screen)
      : options_(options), screen_(screen), found_(options, screen) {}

  void run() {
    const std::vector<folder> folders = find_folders(options_.paths, screen_);
    check_files(folders);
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
  void check_files(const std::vector<folder>& folders) {
    std::vector<std::pair<const folder*, const stored_file*>> files;
    for (const folder& place : folders) {
      for (const stored_file& source : place.files) {
        files.emplace_back(&place, &source);
        screen_.expect_work(source.size);
      }
    }
    const auto check = [&](std::size_t slot) {
      return check_one_file(*files[slot].first, *files[slot].second, options_.bounds);
    };
    ordered_work<file_outcome> work(files.size(), check, job_count(options_.jobs),
                                    most_files_ahead);
    for (const folder& place : folders) {
      end_offset_.reset();
      for (const stored_file& source : place.files) report(source, work.next());
      for (const stored_file& source : place.leftovers) {
        if (source.name.state != file_state::swap) continue;
        found_.note(source.path, "not checked: a compaction has yet to put it in place");
      }
    }
  }

  void report(const stored_file& source, const file_outcome& outcome) {
    if (outcome.log) follow_with(*outcome.log);
    for (const finding& found : outcome.found) found_.add(found);
    if (outcome.damaged_snapshot) damaged_snapshots_.push_back(*outcome.damaged_snapshot);
    const bool is_sound_snapshot =
        source.name.kind == file_kind::producer_snapshot && outcome.found.empty();
    if (is_sound_snapshot && end_offset_ && source.name.offset > *end_offset_) {
      found_.note(source.path, "it is past the end of the log, so a broker would discard it");
    }
    found_.count_batches(outcome.batch_count);
    found_.count_file();
    screen_.advance(source.size);
  }

  void follow_with(const checked_log& log) {
    if (end_offset_ && *end_offset_ > log.base_offset) {
      const error overlap(errc::bad_value, "it starts at {}, but the log before it ends at {}",
                          log.base_offset, *end_offset_ - 1);
      found_.fault({overlap.at(0), log.path});
    }
    end_offset_ = log.end_offset;
    if (end_offset_) segment_ends_[log.path] = *end_offset_;
  }

  const verify_options& options_;
  console& screen_;
  findings found_;
  std::optional<std::int64_t> end_offset_;  // Of the last log so far, if it is sound.
  std::vector<file_error> damaged_snapshots_;
  segment_ends segment_ends_;
};

}  // namespace

void run_verify(const verify_options& options, console& screen) {
  verifier(options, screen).run();
}

}  // namespace kwire::cli
