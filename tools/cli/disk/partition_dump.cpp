// Turns the flags into cursors, and prints what those give.
#include "disk/partition_dump.hpp"

#include <algorithm>
#include <list>

#include "disk/lost_records.hpp"
#include "disk/sole_replicas.hpp"
#include "disk/watched_partition.hpp"

namespace kwire::cli {

namespace {

class partition_dumper {
 public:
  partition_dumper(const dump_options& options, match_printer& printer, console& screen)
      : options_(options),
        printer_(printer),
        screen_(screen),
        sole_(options.bounds, screen),
        lost_(options.bounds, screen) {}

  void dump(const folder& place) {
    const partition_cursor_options reading = cursor_options(place);
    watched_partition partition(place, reading, screen_);
    partition_cursor& cursor = partition.cursor();
    std::int64_t first = place.is_whole ? 0 : place.files[0].name.offset;
    first = std::max(first, options_.from_offset.value_or(0));
    cursor.seek(first);
    if (options_.last) {
      const std::int64_t floor = cursor.position();
      printer_.enter(place);
      const auto matches = [&](const record_view& record) { return printer_.matches(record); };
      const file_result<> found = cursor.seek_to_last(*options_.last, matches);
      if (!found) throw data_failure(found.error().message());
      if (cursor.position() > floor) first = cursor.position();
    } else if (!options_.follows) {
      for (const stored_file& log : place.logs()) screen_.expect_work(log.size);
    }
    if (options_.is_committed) lost_.report(place, cursor, first, reading.end_offset);
    print_rest(partition);
    if (options_.follows) return followed_.push_back(std::move(partition));
    partition.explain_end();
  }

  void follow() {
    const auto has_ended = [&](watched_partition& partition) {
      return partition.is_gone() ||
             partition.cursor().position() > options_.to_offset.value_or(INT64_MAX);
    };
    for (followed_.remove_if(has_ended); !followed_.empty(); followed_.remove_if(has_ended)) {
      wait_for_changes(screen_);
      for (watched_partition& partition : followed_) {
        if (partition.catch_up()) print_rest(partition);
      }
    }
  }

 private:
  partition_cursor_options cursor_options(const folder& place) {
    partition_cursor_options reading{
        .read_committed = options_.is_committed,
        .partition = {.codecs = printer_.codecs(), .limits = options_.bounds}};
    if (options_.to_offset && *options_.to_offset < INT64_MAX) {
      reading.end_offset = *options_.to_offset + 1;
    }
    if (!place.is_whole && !options_.follows) {
      reading.end_offset = std::min(reading.end_offset, next_base_offset(place));
    }
    if (!options_.is_committed) return reading;
    if (sole_.is_ahead_of_checkpoint(place)) {
      reading.high_watermark = INT64_MAX;
    } else if (!has_saved_high_watermark(place)) {
      reading.high_watermark = INT64_MAX;
      screen_.note(place.path.string() +
                   ": its high watermark is not on record, so all of its log counts as replicated");
    }
    return reading;
  }

  static bool has_saved_high_watermark(const folder& place) {
    return place.partition && !place.is_metadata_log() &&
           place.parent().has({file_kind::high_watermark_checkpoint});
  }

  /// Of the segment after the one that was named.
  static std::int64_t next_base_offset(const folder& segment) {
    std::int64_t next = INT64_MAX;
    for (const auto& entry : std::filesystem::directory_iterator(segment.path / ".")) {
      const std::optional<file_name> name = parse_file_name(entry.path().filename().string());
      if (!name || *name != file_name{file_kind::log, name->offset}) continue;
      if (name->offset > segment.files[0].name.offset) next = std::min(next, name->offset);
    }
    return next;
  }

  void print_rest(watched_partition& partition) {
    const partition_cursor& cursor = partition.cursor();
    printer_.enter(partition.place());
    while (const std::optional<batch_view> batch = partition.next()) {
      if (cursor.batch_path() != last_path_) {
        last_path_ = cursor.batch_path();
        std::error_code is_gone;
        const std::uint64_t size = std::filesystem::file_size(last_path_, is_gone);
        printer_.print_heading(partition.place(), last_path_, is_gone ? 0 : size);
      }
      printer_.print({*batch, last_path_, cursor.batch_position(), cursor.first_wanted_offset()});
      screen_.advance(batch->size());
    }
  }

  const dump_options& options_;
  match_printer& printer_;
  console& screen_;
  sole_replicas sole_;
  lost_records lost_;
  std::list<watched_partition> followed_;
  std::string last_path_;
};

}  // namespace

void dump_partitions(const std::vector<folder>& folders, const dump_options& options,
                     match_printer& printer, console& screen) {
  partition_dumper dumper(options, printer, screen);
  for (const folder& place : folders) {
    try {
      dumper.dump(place);
    } catch (const data_failure& failure) {
      screen.fault(failure.what());
    }
  }
  dumper.follow();
}

}  // namespace kwire::cli
