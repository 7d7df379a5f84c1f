// `kwire verify`: checks each file, and the files against each other.
#include <algorithm>
#include <map>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/io/check_segment.hpp>
#include <kwire/log/checkpoints.hpp>
#include <kwire/log/kraft_snapshot.hpp>

#include "commands.hpp"
#include "disk/findings.hpp"
#include "disk/folders.hpp"
#include "disk/small_files.hpp"

namespace kwire::cli {

namespace {

bool is_index(file_kind kind) {
  return kind == file_kind::offset_index || kind == file_kind::time_index ||
         kind == file_kind::transaction_index;
}

bool is_offset_checkpoint(file_kind kind) {
  return kind >= file_kind::recovery_point_checkpoint && kind <= file_kind::cleaner_checkpoint;
}

/// Places an error at an entry of a checkpoint, which follows the version and the count.
error at_checkpoint_entry(const error& problem, std::string_view text, std::size_t entry) {
  std::size_t start = 0;
  for (std::size_t skipped = 0; skipped < entry + 2; ++skipped) {
    start = text.find_first_not_of(" \t\r\n", text.find_first_of("\r\n", start));
  }
  return problem.at(start).in("entries", static_cast<std::int64_t>(entry));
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
    if (place.is_whole && end_offset_) end_offsets_[place.path] = *end_offset_;
  }

  void check_file(const folder& place, const stored_file& source) {
    if (was_removed_by_broker(place, source)) {
      return found_.note(source.path, "not checked: the broker has removed it meanwhile");
    }
    const file_kind kind = source.name.kind;
    if (kind == file_kind::log && !source.is_renamed) return check_log(place, source);
    if (holds_batches(kind)) return found_.fault_unless(check_batches(source));
    if (is_index(kind)) return check_index(place, source);
    if (const auto read = check_small_file(source, options_.bounds); !read) {
      return found_.fault(read.error());
    }
    if (kind == file_kind::leader_epoch_checkpoint) check_epochs(source);
    if (is_offset_checkpoint(kind) && place.is_whole) check_offsets(place, source);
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
        found_.mismatch(problem, is_unfinished_append(place, log, problem, options_.bounds));
      } else if (problem.path().ends_with(to_string(aborts)) && !place.has(aborts)) {
        const error missing(errc::bad_value, "missing, so aborted records would be served");
        found_.flaw({missing, problem.path()});
      } else {
        found_.mismatch(problem,
                        problem.code() == errc::need_more_bytes && was_being_written(place, base));
      }
    }
    if (report->faults.empty()) {
      for (const file_error& end : find_loose_ends(place, log, report->segment)) found_.flaw(end);
    }
    for (const file_kind kind : {file_kind::offset_index, file_kind::time_index}) {
      const file_name index{kind, base, 0, log.name.state};
      if (!place.has(index)) found_.note(place.path_of(index), "missing; it can be rebuilt");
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

  /// For a KRaft snapshot, or a log that has lost its name and so its indexes.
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

  /// Calls `check(entries, slot, place)`, where `place` turns an error into one at that entry.
  template <class Reader, class Checker>
  void for_each_entry(const stored_file& source, Reader read, const Checker& check) {
    const file_result<byte_buffer> text = read_file(source.path, options_.bounds);
    if (!text) return found_.fault(text.error());
    const auto entries = read(*text);
    if (!entries) return found_.fault({entries.error(), source.path});
    for (std::size_t slot = 0; slot < entries->size(); ++slot) {
      check(*entries, slot, [&](const error& problem) {
        return file_error(at_checkpoint_entry(problem, text->view(), slot), source.path);
      });
    }
  }

  void check_epochs(const stored_file& source) {
    const auto check = [&](const auto& entries, std::size_t slot, const auto& place) {
      const auto [epoch, start] = entries[slot];
      if (epoch < 0 || start < 0) {
        found_.fault(place({errc::bad_value, "an epoch or an offset is negative"}));
      } else if (slot > 0 &&
                 (epoch <= entries[slot - 1].epoch || start < entries[slot - 1].start_offset)) {
        found_.fault(place({errc::bad_value, "it does not come after the entry before it"}));
      } else if (end_offset_ && start > *end_offset_ && slot + 1 == entries.size()) {
        found_.note(source.path, "an epoch starts past the end of the log; a broker would drop it");
      }
    };
    for_each_entry(source, read_leader_epoch_checkpoint, check);
  }

  /// After a clean stop, an offset past the end of its log shows that records have been lost.
  void check_offsets(const folder& top, const stored_file& source) {
    const bool was_running = !top.has({file_kind::clean_shutdown});
    const auto check = [&](const auto& entries, std::size_t slot, const auto& place) {
      const auto& [topic, partition, offset] = entries[slot];
      const std::filesystem::path path = top.path / to_string(directory_name{topic, partition});
      const auto end = end_offsets_.find(path);
      if (end == end_offsets_.end() || offset <= end->second) return;
      const error past(errc::bad_value, "offset {} is past the end of its log, {}", offset,
                       end->second);
      found_.mismatch(place(past), was_running);
    };
    for_each_entry(source, read_offset_checkpoint, check);
  }

  const verify_options& options_;
  console& screen_;
  findings found_;
  all_codecs codecs_;
  byte_buffer scratch_;
  std::optional<std::int64_t> end_offset_;  // Of the last log so far, if it is sound.
  std::map<std::filesystem::path, std::int64_t> end_offsets_;
};

}  // namespace

void run_verify(const verify_options& options, console& screen) {
  verifier(options, screen).run();
}

}  // namespace kwire::cli
