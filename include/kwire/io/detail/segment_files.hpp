// The four files of one segment, and what can be learnt from them without reading them all.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <kwire/io/detail/index_file.hpp>
#include <kwire/io/partition_lock.hpp>
#include <kwire/io/segment_scanner.hpp>
#include <kwire/log/file_names.hpp>
#include <kwire/log/segment.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The log comes first: without it, the others are ignored.
inline constexpr std::array segment_file_kinds = {
    file_kind::log, file_kind::offset_index, file_kind::time_index, file_kind::transaction_index};

/// Enough to reach the next indexed batch in one read, at the default interval.
inline constexpr std::size_t lookup_read_size = 8192;

struct segment_files {
  std::string directory;
  std::int64_t base_offset = 0;
  std::array<file_state, segment_file_kinds.size()> states{};

  [[nodiscard]] std::string path(file_kind kind) const {
    return path_of(directory, {kind, base_offset, 0, states[static_cast<std::size_t>(kind)]});
  }

  [[nodiscard]] segment_files in_state(file_state state) const {
    return {directory, base_offset, {state, state, state, state}};
  }

  [[nodiscard]] auto offset_index() const {
    return index_file<offset_index_entry>::open(path(file_kind::offset_index), base_offset);
  }
  [[nodiscard]] auto time_index() const {
    return index_file<time_index_entry>::open(path(file_kind::time_index), base_offset);
  }
  [[nodiscard]] auto transaction_index() const {
    return index_file<transaction_index_entry>::open(path(file_kind::transaction_index),
                                                     base_offset);
  }

  /// For a segment that is about to be made: what has its names is somebody else's.
  file_result<> check_absent() const {
    for (const file_kind kind : segment_file_kinds) {
      if (!exists(path(kind))) continue;
      return file_error({errc::io_failure, "cannot start a segment"}, path(kind), EEXIST);
    }
    return {};
  }

  file_result<> remove() const {
    for (const file_kind kind : segment_file_kinds) {
      if (auto removed = remove_if_present(path(kind)); !removed) return removed;
    }
    return {};
  }
};

/// Nothing if no batch starts there.
inline file_result<std::optional<batch_header_view>> read_header_at(
    const file& log, std::uint64_t position, std::array<char, batch_header_size>& room) {
  const file_result<std::size_t> size = log.read_at(position, room);
  if (!size) return size.error();
  const result<batch_header_view> header = read_batch_header({room.data(), *size});
  if (!header) return std::nullopt;
  return std::optional(*header);
}

/// Where to start scanning. An index may be stale or damaged, so its entry is only a hint.
inline file_result<std::uint64_t> checked_position(const file& log, std::int64_t base_offset,
                                                   const std::optional<offset_index_entry>& entry) {
  if (!entry || entry->position <= 0) return std::uint64_t{0};
  const auto position = static_cast<std::uint64_t>(entry->position);
  std::array<char, batch_header_size> room{};
  const auto header = read_header_at(log, position, room);
  if (!header) return header.error();
  const bool is_true = header->has_value() && (*header)->base_offset() > base_offset &&
                       (*header)->base_offset() <= entry->offset;
  return is_true ? position : 0;
}

/// Tells one batch from another that has taken its place.
struct batch_mark {
  std::uint64_t position = 0;
  std::int64_t base_offset = 0;
  std::uint32_t crc = 0;
};

struct segment_probe {
  segment_summary summary{};
  file_info info{};
  /// Why the summary stops before the file does. Preallocated zeros give no error.
  file_result<> tail{};
  /// Whether the ends of the four files agree, as they do after a roll or a close.
  bool is_sealed = false;
  batch_mark last_batch{};
};

/// Counts the batches from `probe.summary.size` on. The last segment may end in a half-written one.
inline file_result<> probe_tail(const file& log, bool is_last, const limits& bounds,
                                segment_probe& probe) {
  segment_summary& summary = probe.summary;
  segment_scanner scanner(log, {.position = summary.size,
                                .end_position = probe.info.size,
                                .read_size = lookup_read_size,
                                .check_padding = !is_last,
                                .limits = bounds});
  const auto count = [&](const batch_header_view& batch, result<> sound) {
    if (sound) sound = check_batch_order(batch, summary.next_offset);
    if (sound) count_batch(summary, batch);
    if (sound) probe.last_batch = {scanner.batch_position(), batch.base_offset(), batch.crc()};
    if (!sound) probe.tail = scanner.locate(sound.error());
  };
  for (probe.tail = {}; probe.tail;) {
    if (is_last) {
      const std::optional<batch_view> batch = scanner.next();
      if (!batch) break;
      count(*batch, batch->check_crc());
    } else {
      const std::optional<batch_header_view> header = scanner.next_header();
      if (!header) break;
      count(*header, {});
    }
  }
  if (probe.tail) probe.tail = scanner.status();
  if (probe.tail) return {};
  const errc code = probe.tail.error().code();
  return code == errc::io_failure || code == errc::limit_exceeded ? probe.tail : file_result<>();
}

inline file_result<bool> has_sealed_aborts(const segment_files& files, std::int64_t next_offset) {
  const auto aborts = files.transaction_index();
  if (!aborts) return aborts.error();
  const auto entries = aborts->search([&](const auto& entry) {
    return entry.last_offset >= files.base_offset && entry.last_offset < next_offset;
  });
  if (!entries) return entries.error();
  return aborts->holds_exactly(entries->count);
}

/// Reads the last entry of each index, and the batches after it.
inline file_result<segment_probe> probe_segment(const segment_files& files, const file& log,
                                                bool is_last, const limits& bounds) {
  const auto any = [](const auto& /*entry*/) { return true; };
  const auto offsets = files.offset_index();
  if (!offsets) return offsets.error();
  const auto last_offset = offsets->search(any);
  if (!last_offset) return last_offset.error();
  const auto times = files.time_index();
  if (!times) return times.error();
  const auto last_time = times->search(any);
  if (!last_time) return last_time.error();
  const file_result<file_info> info = log.info();
  if (!info) return info.error();
  const auto hint = checked_position(log, files.base_offset, last_offset->last);
  if (!hint) return hint.error();

  const time_index_entry latest = last_time->last.value_or(time_index_entry{-1, files.base_offset});
  const segment_summary empty{.base_offset = files.base_offset,
                              .last_indexed_timestamp = latest.timestamp,
                              .offset_index_entries = last_offset->count,
                              .time_index_entries = last_time->count,
                              .modified_time = info->modified_time};
  segment_probe probe{empty, *info};
  bool is_hint_true = false;
  if (*hint != 0 && times->exists()) {
    probe.summary.size = *hint;
    probe.summary.max_timestamp = latest.timestamp;
    probe.summary.offset_of_max_timestamp = latest.offset;
    if (const auto done = probe_tail(log, is_last, bounds, probe); !done) return done.error();
    const std::int64_t end = probe.summary.next_offset;
    is_hint_true = last_offset->last->offset < end && latest.offset < end &&
                   (last_time->count > 0 || probe.summary.max_timestamp < 0);
  }
  if (is_hint_true) {
    std::array<char, batch_header_size> room{};
    const auto first = read_header_at(log, 0, room);
    if (!first) return first.error();
    if (first->has_value()) probe.summary.first_timestamp = (*first)->max_timestamp();
  } else {
    probe.summary = empty;
    if (const auto done = probe_tail(log, is_last, bounds, probe); !done) return done.error();
  }

  const file_result<bool> aborts_agree = has_sealed_aborts(files, probe.summary.next_offset);
  if (!aborts_agree) return aborts_agree.error();
  probe.is_sealed = *aborts_agree && probe.summary.size == info->size && offsets->exists() &&
                    offsets->holds_exactly(last_offset->count) && times->exists() &&
                    times->holds_exactly(last_time->count) &&
                    (is_hint_true || last_offset->count == 0) &&
                    probe.summary.max_timestamp == latest.timestamp;
  return probe;
}

}  // namespace KWIRE_NAMESPACE::detail
