// What can be read from an open partition, by its writer or by anybody else.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <kwire/core/payload_view.hpp>
#include <kwire/io/detail/partition_contents.hpp>
#include <kwire/log/lookup.hpp>
#include <kwire/log/producer_state.hpp>

namespace KWIRE_NAMESPACE {

/// Whole batches that are still in their file. It keeps that file open, so it outlasts retention,
/// compaction and the partition itself; only truncation takes its bytes away. Slices of one file
/// share a descriptor.
struct log_slice {
  file_range range{};                    ///< For `sendfile`, or the `records` of a fetch response.
  std::int64_t next_offset = 0;          ///< Where to read next.
  std::shared_ptr<const file> source{};  ///< Keep it, or the slice, until `range` has been sent.

  [[nodiscard]] bool empty() const noexcept { return range.size == 0; }

  /// Adds the batches to the end of `out`. Fails, and adds nothing, if the file cannot be read, or
  /// with the `error_number()` ESTALE if it has been truncated since.
  file_result<> copy_to(byte_buffer& out) const {
    if (empty()) return {};
    const std::size_t start = out.size();
    out.resize(start + range.size);
    const auto size = source->read_at(range.offset, std::span(out).subspan(start));
    if (size && *size == range.size) return {};
    out.resize(start);
    return size ? detail::partition_contents::stale(source->path()) : size.error();
  }
};

class partition_reader;
class partition_writer;

template <>
inline constexpr bool detail::lends_its_parts<partition_reader> = true;
template <>
inline constexpr bool detail::lends_its_parts<partition_writer> = true;

/// The base of `partition_reader` and `partition_writer`. It keeps a summary of each segment and
/// no index in memory. Threads may share its const calls, apart from the codecs that they use.
/// The references and spans that it gives last until it is changed, refreshed, moved or dropped.
class partition_log {
 public:
  partition_log(const partition_log&) = delete;
  partition_log& operator=(const partition_log&) = delete;

  /// The path that was given to `open`. It lasts until the partition is moved or dropped.
  [[nodiscard]] const std::string& directory() const noexcept { return log_.directory; }
  /// The first offset that may be read from the local files.
  [[nodiscard]] std::int64_t start_offset() const noexcept { return log_.start_offset; }
  /// What to write to `log-start-offset-checkpoint`. It is below `start_offset()` if the offsets
  /// in between may be in tiered storage. Retention does not raise it then; `delete_before` does.
  [[nodiscard]] std::int64_t log_start_offset() const noexcept {
    return (std::min)(log_.tiered_start.value_or(INT64_MAX), start_offset());
  }
  /// The offset after the last batch, which the next record gets.
  [[nodiscard]] std::int64_t end_offset() const noexcept { return log_.end_offset(); }
  /// A summary of each segment, oldest first; there is always one. The span lasts until the
  /// partition is changed, refreshed, moved or dropped.
  [[nodiscard]] std::span<const segment_summary> segments() const& noexcept {
    return log_.segments;
  }
  void segments() const&& = delete;
  /// Where each leader's records start. It lasts until the partition is changed, refreshed, moved
  /// or dropped.
  [[nodiscard]] const leader_epoch_cache& leader_epochs() const noexcept { return log_.epochs; }

  /// The greatest timestamp in the local segments, or -1 if no record has one.
  [[nodiscard]] std::int64_t max_timestamp() const noexcept {
    std::int64_t greatest = -1;
    for (const auto& segment : segments()) greatest = (std::max)(greatest, segment.max_timestamp);
    return greatest;
  }

  /// Finds batches of one segment, from the one that holds `offset` or else the next. An empty
  /// slice means that there is nothing to read. Fails with errc::bad_value for an offset outside
  /// the log, and if a file cannot be read. If slices already keep too many other files open, the
  /// `error_number()` is EMFILE.
  file_result<log_slice> read(std::int64_t offset, const log_read_options& options = {}) const {
    if (offset < start_offset() || offset > end_offset()) return out_of_range(offset);
    for (std::size_t slot = log_.slot_of(offset); slot < log_.segments.size(); ++slot) {
      if (log_.segments[slot].next_offset <= offset || offset >= options.end_offset) continue;
      const file_result<detail::shared_file> source = log_.open_log(slot);
      if (!source) return source.error();
      const file_result<std::uint64_t> position = log_.position_of(**source, slot, offset);
      if (!position) return position.error();
      if (*position == log_.segments[slot].size) continue;
      log_slice slice{{(*source)->descriptor(), *position, 0}, offset, *source};
      if (const auto done = extend(slice, slot, options); !done) return done.error();
      // An empty slice has nothing to keep open.
      if (slice.empty()) return log_slice{.next_offset = slice.next_offset};
      file_result<detail::shared_file> loan = detail::shared_files::lend(*source);
      if (!loan) return loan.error();
      slice.source = std::move(*loan);
      return slice;
    }
    const std::int64_t reached = (std::min)(end_offset(), options.end_offset);
    return log_slice{.next_offset = (std::max)(offset, reached)};
  }

  /// The first record whose timestamp is `timestamp` or later, as ListOffsets finds it, or nothing
  /// if there is none. Fails if a file cannot be read, or a batch is damaged or needs a missing
  /// codec.
  file_result<std::optional<timestamped_offset>> find_by_time(std::int64_t timestamp) const {
    std::optional<timestamped_offset> found;
    byte_buffer scratch;
    const auto search = [&](const batch_view& batch) -> result<bool> {
      if (batch.max_timestamp() < timestamp) return true;
      const auto test = [&](const record_view& record) {
        if (record.timestamp < timestamp || record.offset < start_offset()) return true;
        found = {record.offset, record.timestamp, batch.partition_leader_epoch()};
        return false;
      };
      const result<> walked =
          batch.for_each_record(test, log_.options.codecs, scratch, log_.options.limits);
      if (!walked) return walked.error();
      return !found;
    };
    for (auto slot = log_.slot_of(start_offset()); slot < log_.segments.size() && !found; ++slot) {
      if (log_.segments[slot].max_timestamp < timestamp) continue;
      const auto index = log_.files(slot).time_index();
      if (!index) return index.error();
      const auto hint = index->search([&](const time_index_entry& entry) {
        return entry.timestamp <= timestamp && entry.offset < log_.segments[slot].next_offset;
      });
      if (!hint) return hint.error();
      const std::int64_t from = (std::max)(hint->last ? hint->last->offset : 0, start_offset());
      if (const auto done = log_.for_each_batch(slot, from, search); !done) return done.error();
    }
    return found;
  }

  /// The aborted transactions that overlap the offsets from `from` up to `to`, for a read_committed
  /// fetch. Fails if a `.txnindex` cannot be read or is damaged.
  file_result<std::vector<transaction_index_entry>> aborted_transactions(std::int64_t from,
                                                                         std::int64_t to) const {
    return detail::collect_aborted(log_, from, to);
  }

 private:
  friend class partition_reader;
  friend class partition_writer;

  partition_log() = default;
  partition_log(partition_log&&) noexcept = default;
  partition_log& operator=(partition_log&&) noexcept = default;
  ~partition_log() = default;

  [[nodiscard]] file_error out_of_range(std::int64_t offset) const {
    if (offset < start_offset()) {
      return {{errc::bad_value, "offset {} is below the start, {}", offset, start_offset()},
              directory()};
    }
    return {{errc::bad_value, "offset {} is past the end, {}", offset, end_offset()}, directory()};
  }

  /// Grows an empty slice by as many batches as the options allow.
  file_result<> extend(log_slice& slice, std::size_t slot, const log_read_options& options) const {
    const segment_summary& segment = log_.segments[slot];
    const std::uint64_t start = slice.range.offset;
    const std::uint64_t rest = segment.size - start;
    if (rest <= options.max_bytes && segment.next_offset <= options.end_offset) {
      slice.range.size = static_cast<std::size_t>(rest);
      slice.next_offset = segment.next_offset;
      return {};
    }

    const std::uint64_t end = start + (std::min)(rest, std::uint64_t{options.max_bytes});
    // The last indexed batch that starts in range may not end in it. Then the one before does.
    for (std::uint64_t before = end;;) {
      const auto hint = log_.indexed_position(*slice.source, slot, [&](const auto& entry) {
        return static_cast<std::uint64_t>(entry.position) < before &&
               entry.offset < options.end_offset;
      });
      if (!hint) return hint.error();
      before = (std::max)(*hint, start);
      segment_scanner scanner = log_.scan(*slice.source, slot, before, detail::lookup_read_size);
      std::optional<batch_header_view> header = scanner.next_header();
      for (; header && header->last_offset() < options.end_offset; header = scanner.next_header()) {
        const bool is_owed = options.at_least_one_batch && scanner.batch_position() == start;
        if (scanner.position() > end && !is_owed) break;
        // No CRC covers an offset, and a damaged one would send the next read back or too far.
        const std::int64_t last = header->last_offset();
        if (last < slice.next_offset || last >= segment.next_offset) {
          if (scanner.batch_position() != start) break;
          const error cause(errc::bad_value, "offset {} is out of order in its segment", last);
          return scanner.locate(cause.at(0));
        }
        slice.range.size = static_cast<std::size_t>(scanner.position() - start);
        slice.next_offset = header->next_offset();
      }
      if (!header) return log_.check_end(scanner, slot);
      if (!slice.empty() || before == start) return {};
    }
  }

  detail::partition_contents log_;
};

}  // namespace KWIRE_NAMESPACE
