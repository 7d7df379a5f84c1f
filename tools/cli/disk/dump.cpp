// `kwire dump`: prints the files of a log directory.
#include <deque>
#include <span>

#include <kwire/io/segment_scanner.hpp>

#include "commands.hpp"
#include "disk/folders.hpp"
#include "disk/match_printer.hpp"
#include "disk/partition_dump.hpp"
#include "disk/piped_log.hpp"
#include "disk/remote_files.hpp"
#include "disk/small_files.hpp"

namespace kwire::cli {

namespace {

/// The batches that hold the last matches of a log that can be read only once.
class last_batches {
 public:
  explicit last_batches(std::uint64_t wanted) : wanted_(wanted) {}

  /// A batch with a bad CRC has no matches, so it is reported at once.
  void add(const placed_batch& placed, match_printer& printer) {
    if (!placed.batch.check_crc()) return printer.print(placed);
    std::size_t count = 0;
    printer.for_each_match(placed.batch, [&](std::int64_t offset) {
      offsets_.push_back(offset);
      ++count;
    });
    const bool is_shown_marker = placed.batch.is_control() && !printer.filter().is_set();
    if (count == 0 && (kept_.empty() || !is_shown_marker)) return;
    kept_.push_back({byte_buffer(placed.batch.bytes()), placed.position, count});
    for (; offsets_.size() > wanted_; offsets_.pop_front()) {
      --kept_.front().match_count;
      while (!kept_.empty() && kept_.front().match_count == 0) kept_.pop_front();
    }
  }

  void print(const std::string& path, match_printer& printer) const {
    for (const kept_batch& each : kept_) {
      printer.print({read_batch(each.bytes.view()).value(), path, each.position, offsets_.front()});
    }
  }

 private:
  struct kept_batch {
    byte_buffer bytes;
    std::uint64_t position;
    std::size_t match_count;
  };

  std::uint64_t wanted_;
  std::deque<kept_batch> kept_;
  std::deque<std::int64_t> offsets_;
};

class dumper {
 public:
  dumper(const dump_options& options, console& screen)
      : options_(options), printer_(options, screen), screen_(screen) {}

  void run() {
    std::vector<folder> folders;
    for (const std::string& path : options_.paths) add_folders(path, folders);
    const std::vector<folder> partitions = take_partitions(folders);
    for (folder& place : folders) {
      place.files = wanted_files(place);
      for (const stored_file& source : place.files) screen_.expect_work(source.size);
    }
    for (const folder& place : folders) {
      for (const stored_file& source : place.files) dump_file(place, source);
    }
    dump_partitions(partitions, options_, printer_, screen_);
    printer_.finish();
  }

 private:
  void add_folders(const std::string& path, std::vector<folder>& folders) {
    if (is_piped(path)) {
      folder& pipe = folders.emplace_back();
      pipe.files = {{.path = path, .name = {file_kind::log}, .is_renamed = true}};
      pipe.is_whole = false;
      return;
    }
    if (auto remote = find_remote_files(path, screen_)) return folders.push_back(*remote);
    for (const folder& place : find_folders({path}, screen_)) folders.push_back(place);
    const auto inner = std::filesystem::path(path) / remote_index_cache_name;
    if (auto cache = find_remote_files(inner, screen_)) folders.push_back(*cache);
  }

  /// Moves out what is read through a cursor, and leaves only the files that are named alone.
  std::vector<folder> take_partitions(std::vector<folder>& folders) const {
    if (!options_.is_committed && !options_.follows && !options_.last) return {};
    std::vector<folder> partitions;
    std::vector<folder> others;
    for (folder& place : folders) {
      if (place.is_whole) {
        if (place.holds_a_log() && place.files[0].is_renamed) {
          throw usage_failure(place.path.string() + ": remote segments may overlap, so " +
                              "--committed, --last and --follow do not read them as one log");
        }
        if (is_wanted_partition(place)) partitions.push_back(std::move(place));
      } else {
        (is_in_partition(place.files[0]) ? partitions : others).push_back(std::move(place));
      }
    }
    folders = std::move(others);
    return partitions;
  }

  [[nodiscard]] bool is_wanted_partition(const folder& place) const {
    if (!place.partition && !place.holds_a_log()) return false;
    if (!options_.is_committed || !place.is_in_log_directory) return true;
    return place.state() == directory_state::live && !place.is_metadata_log();
  }

  /// Throws a `usage_failure` for a file that is not, if the flags need that.
  [[nodiscard]] bool is_in_partition(const stored_file& source) const {
    if (!source.is_renamed && source.name == file_name{file_kind::log, source.name.offset}) {
      return true;
    }
    if (options_.is_committed || (options_.follows && !is_piped(source.path))) {
      throw usage_failure(source.path + ": " +
                          (options_.is_committed ? "--committed" : "--follow") +
                          " needs a partition's folder, or a segment in one under its own name");
    }
    return false;
  }

  [[nodiscard]] std::vector<stored_file> wanted_files(const folder& place) const {
    const record_filter& filter = printer_.filter();
    std::vector<stored_file> wanted;
    for (std::span rest = place.files; !rest.empty(); rest = rest.subspan(1)) {
      const file_kind kind = rest[0].name.kind;
      if (!place.is_whole && !holds_batches(kind) && (options_.format || options_.last)) {
        throw usage_failure(rest[0].path + ": it holds no records");
      }
      const bool is_left_out = kind == file_kind::lock ||
                               (options_.format && kind != file_kind::log) ||
                               (filter.is_set() && !filter.may_match(rest));
      if (!place.is_whole || !is_left_out) wanted.push_back(rest[0]);
    }
    return wanted;
  }

  void dump_file(const folder& place, const stored_file& source) {
    printer_.enter(place, source.name.kind);
    if (source.is_renamed && is_piped(source.path)) return dump_pipe(place, source.path);
    if (was_removed_by_broker(place, source)) {
      return screen_.note(source.path + ": the broker has removed it meanwhile");
    }
    printer_.print_heading(place, source.path, source.size);

    file_result<> read;
    if (holds_batches(source.name.kind)) {
      read = dump_segment(source);
    } else {
      read = print_small_file(source, options_.bounds, screen_.out, options_.as_json);
      screen_.advance(source.size);
    }
    if (read) return;
    if (is_unfinished_append(place, source, read.error(), options_.bounds)) {
      screen_.note(read.error().message() + "; the broker was still writing it");
    } else {
      screen_.fault(read.error().message());
    }
  }

  void dump_pipe(const folder& place, const std::string& path) {
    file_source bytes(path, screen_);
    printer_.print_heading(place, path, std::nullopt);
    piped_log log(bytes, options_.bounds);
    dump_batches(log, bytes.name());
    if (!log.status()) screen_.fault(log.status().error().message());
  }

  file_result<> dump_segment(const stored_file& source) {
    const file_result<file> opened = file::open(source.path);
    if (!opened) return opened.error();
    segment_scanner scanner(*opened, {.limits = options_.bounds});
    dump_batches(scanner, source.path);
    if (source.size > scanner.position()) screen_.advance(source.size - scanner.position());
    return scanner.status();
  }

  /// A bad batch is reported, and the next is read. Only a bad header ends the file.
  template <class Scanner>
  void dump_batches(Scanner& scanner, const std::string& path) {
    last_batches last(options_.last.value_or(0));
    while (const std::optional<batch_view> batch = scanner.next()) {
      const placed_batch placed{*batch, path, scanner.batch_position()};
      options_.last ? last.add(placed, printer_) : printer_.print(placed);
      // The source of a piped log moves the bar itself.
      if (std::is_same_v<Scanner, segment_scanner>) screen_.advance(batch->size());
    }
    last.print(path, printer_);
  }

  const dump_options& options_;
  match_printer printer_;
  console& screen_;
};

}  // namespace

void run_dump(const dump_options& options, console& screen) {
  dumper(options, screen).run();
}

}  // namespace kwire::cli
