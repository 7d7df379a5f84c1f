// Joins the filters to the printers.
#include "disk/match_printer.hpp"

#include <utility>

#include "disk/line.hpp"
#include "disk/remote_files.hpp"

namespace kwire::cli {

match_printer::match_printer(const dump_options& options, console& screen)
    : options_(options), filter_(options, screen), screen_(screen) {
  if (options.topic) require_internal_topic(*options.topic);
  if (options.format) format_.emplace(*options.format);
}

void match_printer::enter(const folder& place, file_kind kind) {
  topic_ = place.partition ? place.partition->topic : "";
  partition_ = place.partition ? place.partition->partition : -1;
  if (kind != file_kind::log) topic_ = "__cluster_metadata";
  if (options_.topic) topic_ = *options_.topic;
  printer_.emplace(screen_.out, options_, topic_);
}

void match_printer::print_heading(const folder& place, const std::string& path,
                                  std::optional<std::uint64_t> size) {
  if (format_) return;
  line heading(screen_.out, options_.as_json, "file");
  heading.text("path", path);
  if (size) heading.number("size", static_cast<std::int64_t>(*size));
  if (options_.as_json && place.partition) {
    heading.text("topic", place.partition->topic).number("partition", place.partition->partition);
  }
  const std::string name = std::filesystem::path(path).filename().string();
  if (const auto remote = parse_remote_name(name); remote && options_.as_json) {
    heading.text("segmentId", to_string(remote->segment_id));
  }
  heading.end();
}

void match_printer::print(const placed_batch& placed) {
  const result<> sound = format_ ? print_formatted(placed) : print_lines(placed);
  if (!sound) report(placed, sound.error());
}

result<> match_printer::print_lines(const placed_batch& placed) {
  const batch_view& batch = placed.batch;
  bool is_shown = !filter_.is_set();
  if (is_shown) printer_->print_batch(batch, placed.position);
  if (!filter_.may_match(batch) || (is_shown && options_.omits_records)) return batch.check_crc();
  const auto print_match = [&](const record_view& record) {
    if (record.offset < placed.first_wanted_offset) return;
    if (!filter_.matches(record, batch.is_control() ? nullptr : printer_->topic())) return;
    has_matched_ = true;
    if (!std::exchange(is_shown, true)) printer_->print_batch(batch, placed.position);
    if (options_.omits_records) return;
    const result<> decoded = printer_->print_record(batch, record);
    if (decoded) return;
    report(placed, decoded.error().at(0).in("records", record.offset - batch.base_offset()));
  };
  return batch.for_each_record(print_match, codecs_, scratch_, options_.bounds);
}

result<> match_printer::print_formatted(const placed_batch& placed) {
  const batch_view& batch = placed.batch;
  if (batch.is_control() || !filter_.may_match(batch)) return batch.check_crc();
  const auto print_match = [&](const record_view& record) {
    if (record.offset < placed.first_wanted_offset || !matches(record)) return;
    has_matched_ = true;
    format_->print(screen_.out, record, topic_, partition_);
  };
  return batch.for_each_record(print_match, codecs_, scratch_, options_.bounds);
}

void match_printer::for_each_match(const batch_view& batch,
                                   const std::function<void(std::int64_t)>& visit) {
  if (batch.is_control() || !filter_.may_match(batch)) return;
  const auto visit_match = [&](const record_view& record) {
    if (matches(record)) visit(record.offset);
  };
  static_cast<void>(batch.for_each_record(visit_match, codecs_, scratch_, options_.bounds));
}

void match_printer::report(const placed_batch& placed, const error& fault) {
  const error in_file = fault.at(placed.position + fault.offset().value_or(0));
  screen_.fault(file_error(in_file, std::string(placed.path)).message());
}

void match_printer::finish() {
  if (filter_.is_set() && !has_matched_ && screen_.status() == fine) {
    screen_.note("no record passes the filters");
  }
}

}  // namespace kwire::cli
