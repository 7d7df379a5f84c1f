// `kwire dump`: prints the files of a log directory.
#include <span>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/io/segment_scanner.hpp>

#include "commands.hpp"
#include "disk/folders.hpp"
#include "disk/line.hpp"
#include "disk/record_printer.hpp"
#include "disk/small_files.hpp"
#include "disk/times.hpp"

namespace kwire::cli {

namespace {

/// Both ends of each range are included.
class record_filter {
 public:
  explicit record_filter(const dump_options& options)
      : first_offset_(options.from_offset.value_or(INT64_MIN)),
        last_offset_(options.to_offset.value_or(INT64_MAX)),
        first_time_(options.from_time ? parse_time(*options.from_time) : INT64_MIN),
        last_time_(options.to_time ? parse_time(*options.to_time) : INT64_MAX),
        key_(options.key),
        is_set_(options.from_offset || options.to_offset || options.from_time || options.to_time ||
                options.key) {
    if (first_offset_ > last_offset_) throw usage_failure("--from-offset is past --to-offset");
    if (first_time_ > last_time_) throw usage_failure("--from-time is after --to-time");
  }

  [[nodiscard]] bool is_set() const { return is_set_; }

  /// For the first of `files`. A log ends before the next one starts.
  [[nodiscard]] bool may_match(std::span<const stored_file> files) const {
    if (files[0].name.kind != file_kind::log || files[0].name.offset > last_offset_) return false;
    return files.size() == 1 || files[1].name.kind != file_kind::log ||
           files[1].name.offset > first_offset_;
  }

  /// An old compressed batch states only its last offset, and some producers state no time.
  [[nodiscard]] bool may_match(const batch_view& batch) const {
    if (batch.last_offset() < first_offset_) return false;
    if (batch.magic() < 2) return true;
    return batch.base_offset() <= last_offset_ &&
           (batch.max_timestamp() < 0 || batch.max_timestamp() >= first_time_);
  }

  [[nodiscard]] bool matches(const record_view& record) const {
    return record.offset >= first_offset_ && record.offset <= last_offset_ &&
           record.timestamp >= first_time_ && record.timestamp <= last_time_ &&
           (!key_ || record.key == std::string_view(*key_));
  }

 private:
  std::int64_t first_offset_;
  std::int64_t last_offset_;
  std::int64_t first_time_;
  std::int64_t last_time_;
  std::optional<std::string> key_;
  bool is_set_;
};

class dumper {
 public:
  dumper(const dump_options& options, console& screen)
      : options_(options), filter_(options), screen_(screen) {
    if (options.topic) require_internal_topic(*options.topic);
  }

  void run() {
    std::vector<folder> folders = find_folders(options_.paths, screen_);
    for (folder& place : folders) {
      place.files = wanted_files(place);
      for (const stored_file& source : place.files) screen_.expect_work(source.size);
    }
    for (const folder& place : folders) {
      for (const stored_file& source : place.files) dump_file(place, source);
    }
  }

 private:
  [[nodiscard]] std::vector<stored_file> wanted_files(const folder& place) const {
    std::vector<stored_file> wanted;
    for (std::span rest = place.files; !rest.empty(); rest = rest.subspan(1)) {
      if (place.is_whole && rest[0].name.kind == file_kind::lock) continue;
      if (!place.is_whole || !filter_.is_set() || filter_.may_match(rest))
        wanted.push_back(rest[0]);
    }
    return wanted;
  }

  void dump_file(const folder& place, const stored_file& source) {
    if (was_removed_by_broker(place, source)) {
      return screen_.note(source.path + ": the broker has removed it meanwhile");
    }
    line heading(screen_.out, options_.as_json, "file");
    heading.text("path", source.path).number("size", static_cast<std::int64_t>(source.size));
    if (options_.as_json && place.partition) {
      heading.text("topic", place.partition->topic).number("partition", place.partition->partition);
    }
    heading.end();

    file_result<> read;
    if (holds_batches(source.name.kind)) {
      read = dump_batches(source, topic_of(place, source));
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

  [[nodiscard]] std::string_view topic_of(const folder& place, const stored_file& source) const {
    if (options_.topic) return *options_.topic;
    if (source.name.kind != file_kind::log) return "__cluster_metadata";
    return place.partition ? std::string_view(place.partition->topic) : "";
  }

  /// A bad batch is reported, and the next is read. Only a bad header ends the file.
  file_result<> dump_batches(const stored_file& source, std::string_view topic) {
    const file_result<file> opened = file::open(source.path);
    if (!opened) return opened.error();
    record_printer printer(screen_.out, options_, topic);
    segment_scanner scanner(*opened, {.limits = options_.bounds});
    while (const std::optional<batch_view> batch = scanner.next()) {
      const result<> sound = dump_batch(*batch, scanner, printer);
      if (!sound) screen_.fault(scanner.locate(sound.error()).message());
      screen_.advance(batch->size());
    }
    if (source.size > scanner.position()) screen_.advance(source.size - scanner.position());
    return scanner.status();
  }

  result<> dump_batch(const batch_view& batch, const segment_scanner& scanner,
                      record_printer& printer) {
    bool is_shown = !filter_.is_set();
    if (is_shown) printer.print_batch(batch, scanner.batch_position());
    if (!filter_.may_match(batch) || (is_shown && options_.omits_records)) return batch.check_crc();
    const auto print = [&](const record_view& record) {
      if (!filter_.matches(record)) return;
      if (!std::exchange(is_shown, true)) printer.print_batch(batch, scanner.batch_position());
      if (options_.omits_records) return;
      const result<> decoded = printer.print_record(batch, record);
      if (decoded) return;
      const error placed = decoded.error().at(0).in("records", record.offset - batch.base_offset());
      screen_.fault(scanner.locate(placed).message());
    };
    return batch.for_each_record(print, codecs_, scratch_, options_.bounds);
  }

  const dump_options& options_;
  record_filter filter_;
  console& screen_;
  all_codecs codecs_;
  byte_buffer scratch_;
};

}  // namespace

void run_dump(const dump_options& options, console& screen) {
  dumper(options, screen).run();
}

}  // namespace kwire::cli
