// `kwire dump`: prints the files of a log directory.
#include <span>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/io/segment_scanner.hpp>

#include "commands.hpp"
#include "disk/folders.hpp"
#include "disk/index_cache.hpp"
#include "disk/line.hpp"
#include "disk/piped_log.hpp"
#include "disk/record_filter.hpp"
#include "disk/record_printer.hpp"
#include "disk/small_files.hpp"

namespace kwire::cli {

namespace {

class dumper {
 public:
  dumper(const dump_options& options, console& screen)
      : options_(options), filter_(options, screen), screen_(screen) {
    if (options.topic) require_internal_topic(*options.topic);
  }

  void run() {
    std::vector<folder> folders;
    for (const std::string& path : options_.paths) add_folders(path, folders);
    for (folder& place : folders) {
      place.files = wanted_files(place);
      for (const stored_file& source : place.files) screen_.expect_work(source.size);
    }
    for (const folder& place : folders) {
      for (const stored_file& source : place.files) dump_file(place, source);
    }
    if (filter_.is_set() && !has_matched_ && screen_.status() == fine) {
      screen_.note("no record passes the filters");
    }
  }

 private:
  void add_folders(const std::string& path, std::vector<folder>& folders) {
    if (is_piped(path)) {
      folder& pipe = folders.emplace_back();
      pipe.files = {{.path = path, .name = {file_kind::log}, .is_renamed = true}};
      pipe.is_whole = false;
      return;
    }
    if (auto cache = find_cached_indexes(path, screen_)) return folders.push_back(*cache);
    for (const folder& place : find_folders({path}, screen_)) folders.push_back(place);
    const auto inner = std::filesystem::path(path) / remote_index_cache_name;
    if (auto cache = find_cached_indexes(inner, screen_)) folders.push_back(*cache);
  }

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
    if (source.is_renamed && is_piped(source.path)) return dump_pipe(source.path);
    if (was_removed_by_broker(place, source)) {
      return screen_.note(source.path + ": the broker has removed it meanwhile");
    }
    line heading(screen_.out, options_.as_json, "file");
    heading.text("path", source.path).number("size", static_cast<std::int64_t>(source.size));
    if (options_.as_json && place.partition) {
      heading.text("topic", place.partition->topic).number("partition", place.partition->partition);
    }
    const std::string name = std::filesystem::path(source.path).filename().string();
    if (const auto cached = parse_remote_index_name(name); cached && options_.as_json) {
      heading.text("segmentId", to_string(cached->segment_id));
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

  void dump_pipe(const std::string& path) {
    file_source bytes(path, screen_);
    line(screen_.out, options_.as_json, "file").text("path", path).end();
    record_printer printer(screen_.out, options_, options_.topic.value_or(""));
    piped_log log(bytes, options_.bounds);
    while (const std::optional<batch_view> batch = log.next()) dump_batch(*batch, log, printer);
    if (!log.status()) screen_.fault(log.status().error().message());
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
      dump_batch(*batch, scanner, printer);
      screen_.advance(batch->size());
    }
    if (source.size > scanner.position()) screen_.advance(source.size - scanner.position());
    return scanner.status();
  }

  /// `scanner` is the `segment_scanner` or the `piped_log` that gave the batch.
  template <class Scanner>
  void dump_batch(const batch_view& batch, const Scanner& scanner, record_printer& printer) {
    const result<> sound = print_matches(batch, scanner, printer);
    if (!sound) screen_.fault(scanner.locate(sound.error()).message());
  }

  template <class Scanner>
  result<> print_matches(const batch_view& batch, const Scanner& scanner, record_printer& printer) {
    bool is_shown = !filter_.is_set();
    if (is_shown) printer.print_batch(batch, scanner.batch_position());
    if (!filter_.may_match(batch) || (is_shown && options_.omits_records)) return batch.check_crc();
    const auto print = [&](const record_view& record) {
      if (!filter_.matches(record, batch.is_control() ? nullptr : printer.topic())) return;
      has_matched_ = true;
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
  bool has_matched_ = false;
};

}  // namespace

void run_dump(const dump_options& options, console& screen) {
  dumper(options, screen).run();
}

}  // namespace kwire::cli
