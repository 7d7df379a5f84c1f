// Checks a `.log` file and its indexes, and changes nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kwire/io/partition_lock.hpp>
#include <kwire/io/segment_scanner.hpp>
#include <kwire/io/stored_file.hpp>
#include <kwire/log/file_names.hpp>
#include <kwire/log/index_checker.hpp>
#include <kwire/log/segment.hpp>

namespace KWIRE_NAMESPACE {

/// How closely `check_segment` looks.
struct check_segment_options {
  /// Whether to decompress and walk the records, and not only check each CRC.
  bool check_records = true;
  codec_ref codecs{};      ///< For compressed records. One that is missing is a fault of the log.
  kwire::limits limits{};  ///< `max_frame_size` bounds one batch.
};

/// What `check_segment` found.
struct segment_report {
  segment_summary segment{};      ///< Of the batches before the log's first fault.
  std::uint64_t batch_count = 0;  ///< How many batches come before that fault.
  /// The log's first fault or, if it has none, the first of each index. A missing index is not one.
  std::vector<file_error> faults{};
};

namespace detail {

inline file_result<> check_batches(const file& log, std::uint64_t indexed_size,
                                   const check_segment_options& options, index_checker& indexes,
                                   segment_report& report) {
  segment_indexer indexer(report.segment);
  segment_scanner scanner(log, {.limits = options.limits});
  byte_buffer scratch;
  for (const batch_view& batch : scanner) {
    const result<> sound = options.check_records
                               ? batch.for_each_record([](const record_view& /*record*/) {},
                                                       options.codecs, scratch, options.limits)
                               : batch.check_crc();
    if (!sound) return scanner.locate(sound.error());
    if (const auto placed = indexer.add(batch); !placed) return scanner.locate(placed.error());
    if (scanner.position() <= indexed_size) {
      indexes.add(batch);
    } else {
      indexes.add_unindexed(batch);
    }
    count_batch(report.segment, batch);
    ++report.batch_count;
  }
  return scanner.status();
}

}  // namespace detail

/// Checks every batch of the `.log` file at `log_path`, and its indexes against them. It changes
/// nothing. Fails if a file cannot be read, or if the path is not named like a segment. What is
/// wrong with the bytes is in the report.
inline file_result<segment_report> check_segment(const std::string& log_path,
                                                 const check_segment_options& options = {}) {
  const std::optional<file_name> name = parse_file_name(detail::name_of(log_path));
  if (!name || name->kind != file_kind::log) {
    return file_error({errc::bad_value, "a segment is named by 20 digits and `.log`"}, log_path);
  }
  const file_result<file> log = file::open(log_path);
  if (!log) return log.error();
  const file_result<file_info> before = log->info();
  if (!before) return before.error();

  // A live broker writes a batch before its entries, so the indexes are read before the log.
  const auto path = [&](file_kind kind) {
    return detail::path_of(detail::parent_of(log_path), {kind, name->offset, 0, name->state});
  };
  const auto offsets = detail::read_if_present(path(file_kind::offset_index), options.limits);
  if (!offsets) return offsets.error();
  const auto times = detail::read_if_present(path(file_kind::time_index), options.limits);
  if (!times) return times.error();
  const auto aborts = detail::read_if_present(path(file_kind::transaction_index), options.limits);
  if (!aborts) return aborts.error();

  const offset_index_view offset_index(*offsets, name->offset);
  const time_index_view time_index(*times, name->offset);
  index_checker indexes(offset_index, time_index, {*aborts, name->offset});
  segment_report report{.segment = {.base_offset = name->offset,
                                    .offset_index_entries = offset_index.size(),
                                    .time_index_entries = time_index.size(),
                                    .modified_time = before->modified_time}};
  if (!time_index.empty()) {
    report.segment.last_indexed_timestamp = time_index[time_index.size() - 1].timestamp;
  }
  const file_result<> walked = detail::check_batches(*log, before->size, options, indexes, report);
  if (!walked) {
    if (walked.error().code() == errc::io_failure) return walked.error();
    report.faults.push_back(walked.error());
    return report;
  }
  const auto note = [&](const result<>& verdict, file_kind kind) {
    if (!verdict) report.faults.emplace_back(verdict.error(), path(kind));
  };
  const index_verdicts verdicts = indexes.finish();
  note(verdicts.offset_index, file_kind::offset_index);
  note(verdicts.time_index, file_kind::time_index);
  note(verdicts.transaction_index, file_kind::transaction_index);
  return report;
}

}  // namespace KWIRE_NAMESPACE
