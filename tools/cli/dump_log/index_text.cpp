// The lines of the three indexes and of a producer snapshot.
#include <algorithm>
#include <filesystem>

#include <kwire/io/stored_file.hpp>
#include <kwire/log/index.hpp>

#include "disk/folders.hpp"
#include "dump_log/file_records.hpp"
#include "dump_log/files.hpp"
#include "dump_log/java_text.hpp"
#include "wire/big_endian.hpp"

namespace kwire::cli::dump_log {

namespace {

/// An index as Kafka opens it. Unlike an `index_view`, it takes the padding for entries.
template <class Entry>
class whole_index {
  using format = detail::index_format<Entry>;

 public:
  whole_index(std::string path, std::int64_t base_offset, const limits& bounds)
      : path_(std::move(path)),
        bytes_(value_of(read_stored_file(path_, bounds))),
        base_offset_(base_offset) {}

  [[nodiscard]] std::size_t size() const { return bytes_.size() / format::size; }
  [[nodiscard]] bytes_view bytes_of(std::size_t slot) const {
    return {bytes_.data() + slot * format::size, format::size};
  }
  Entry operator[](std::size_t slot) const {
    return format::read(bytes_of(slot).data(), base_offset_);
  }

  /// Whether there is an entry at `slot`, and it is not where the padding seems to start.
  [[nodiscard]] bool goes_on_at(std::size_t slot) const {
    return slot < size() && (slot == 0 || (*this)[slot].offset != base_offset_);
  }

  /// All that a broker checks when it starts.
  void check_sanity() const {
    if (bytes_.size() % format::size != 0) throw data_failure(path_ + ": it ends inside an entry");
    if (size() == 0) return;
    const Entry last = (*this)[size() - 1];
    if (last.offset < base_offset_) {
      throw data_failure(joined(path_, ": its last offset, ", last.offset, ", is below its base"));
    }
    if constexpr (std::same_as<Entry, time_index_entry>) {
      if (last.timestamp < (*this)[0].timestamp) {
        throw data_failure(path_ + ": its last timestamp is below its first");
      }
    }
  }

 private:
  std::string path_;
  byte_buffer bytes_;
  std::int64_t base_offset_;
};

/// Probes the slots that Kafka does, since in a damaged index the answer depends on that.
std::int64_t look_up_position(const whole_index<offset_index_entry>& index, std::int64_t offset) {
  constexpr std::size_t warm_slots = 1024;
  if (index.size() == 0) return 0;
  std::size_t high = index.size() - 1;
  std::size_t low = high - std::min(high, warm_slots);
  if (index[low].offset >= offset) {
    if (index[0].offset > offset) return 0;
    high = std::exchange(low, 0);
  }
  while (low < high) {
    const std::size_t middle = (low + high + 1) / 2;
    if (index[middle].offset == offset) return index[middle].position;
    if (index[middle].offset > offset) {
      high = middle - 1;
    } else {
      low = middle;
    }
  }
  return index[low].position;
}

/// Finds the batches that a time index names. Kafka walks to the log's end for each entry; this
/// meets the same damage, but walks each part of the log about twice in all.
class batch_finder {
 public:
  explicit batch_finder(file_records& log) : log_(log), walked_from_(log.size()) {}

  /// The first batch from `position` on that reaches `offset`.
  std::optional<batch_place> find(std::int64_t position, std::int64_t offset) {
    const std::int64_t end = log_.slice_end(position, INT32_MAX);
    for (std::int64_t at = position; at < walked_from_;) {
      const std::optional<batch_place> place = log_.find_batch(at, end);
      at = place ? place->end() : end;
    }
    walked_from_ = std::min(walked_from_, position);

    if (position != last_position_ || offset < last_offset_) reached_ = position;
    last_position_ = position;
    last_offset_ = offset;
    std::optional<batch_place> place;
    while ((place = log_.find_batch(reached_, end)) && log_.last_offset(*place) < offset) {
      reached_ = place->end();
    }
    return place;
  }

 private:
  file_records& log_;
  std::int64_t walked_from_;
  std::int64_t last_position_ = -1;
  std::int64_t last_offset_ = 0;
  std::int64_t reached_ = 0;
};

std::int64_t greatest_timestamp(file_records& log, const batch_place& place) {
  std::int64_t greatest = -1;
  log.for_each_record(place, log.load(place).batch, [&](const record_view& record) {
    greatest = std::max(greatest, record.timestamp);
  });
  return greatest;
}

/// Kafka passes over bytes after the last entry, so only the CRC tells it of a count too small.
bool has_spare_bytes(bytes_view snapshot) {
  const auto count = big_endian_at<std::uint32_t>(snapshot, detail::producer_snapshot_count_at);
  const std::size_t room = snapshot.size() - detail::producer_snapshot_entries_at;
  return count <= room / detail::producer_snapshot_entry_size;
}

/// Why Kafka takes a snapshot for corrupt.
std::string explain_bad_snapshot(bytes_view bytes, const error& fault) {
  if (fault.code() == errc::bad_checksum ||
      (fault.code() == errc::bad_count && has_spare_bytes(bytes))) {
    return joined("Snapshot is corrupt (CRC is no longer valid). Stored crc: ",
                  big_endian_at<std::uint32_t>(bytes, 2),
                  ". Computed crc: ", crc32c(bytes.substr(6)));
  }
  const std::string start = "Snapshot failed schema validation: ";
  if (fault.code() != errc::unsupported_version) return start + fault.message();
  return joined(start, "Snapshot contained an unknown file version ",
                big_endian_at<std::int16_t>(bytes, 0));
}

void print_producer(byte_buffer& out, const producer_snapshot_entry& entry) {
  std::optional<std::int64_t> first_offset;
  if (entry.transaction_first_offset >= 0) first_offset = entry.transaction_first_offset;
  print(out, "producerId: ", entry.producer_id, " producerEpoch: ", entry.producer_epoch);
  print(out, " coordinatorEpoch: ", entry.coordinator_epoch);
  print(out, " currentTxnFirstOffset: ", first_offset, " lastTimestamp: ", entry.timestamp);
  if (entry.last_offset < 0) return;
  std::int64_t first_sequence = std::int64_t{entry.last_sequence} - entry.offset_delta;
  if (first_sequence < 0) first_sequence += std::int64_t{INT32_MAX} + 1;
  print(out, " firstSequence: ", static_cast<std::int32_t>(first_sequence));
  print(out, " lastSequence: ", entry.last_sequence, " lastOffset: ", entry.last_offset);
  print(out, " offsetDelta: ", entry.offset_delta, " timestamp: ", entry.timestamp);
}

}  // namespace

void print_offset_index(job& work, const java_file& source) {
  const dump_log_options& options = work.options;
  output& out = work.screen.out;
  const std::int32_t max_size = read_int_flag("--max-message-size", options.max_message_size);
  const std::int64_t base_offset = source.base_offset();
  file_records log(source.sibling(".log"), options.bounds);
  const whole_index<offset_index_entry> index(source.path, base_offset, options.bounds);
  if (index.size() == 0) return out.write(source.path + " is empty.\n");
  if (options.checks_sanity_only) {
    index.check_sanity();
    return out.write(source.path + " passed sanity check.\n");
  }

  for (std::size_t slot = 0; index.goes_on_at(slot); ++slot) {
    const auto [offset, position] = index[slot];
    const auto place = log.find_batch(position, log.slice_end(position, max_size));
    if (!place) {
      log.fail(position, {errc::truncated,
                          "its index names a batch here, but none is whole within "
                          "--max-message-size"});
    }
    if (const std::int64_t found = log.last_offset(*place); found != offset) {
      work.found.wrong_offsets.add(source.absolute_path, offset, found);
    }
    if (options.verifies_only) continue;
    print(out.buffer(), "offset: ", offset, " position: ", position);
    out.end_line();
  }
}

void print_time_index(job& work, const java_file& source) {
  const dump_log_options& options = work.options;
  output& out = work.screen.out;
  const std::int64_t base = source.base_offset();
  file_records log(source.sibling(".log"), options.bounds);
  const whole_index<offset_index_entry> offsets(source.sibling(".index"), base, options.bounds);
  const whole_index<time_index_entry> index(source.path, base, options.bounds);
  if (options.checks_sanity_only) {
    index.check_sanity();
    return out.write(source.path + " passed sanity check.\n");
  }

  const std::string& path = source.absolute_path;
  batch_finder finder(log);
  for (std::size_t slot = 0; index.goes_on_at(slot); ++slot) {
    const auto [timestamp, offset] = index[slot];
    const std::optional<batch_place> place = finder.find(look_up_position(offsets, offset), offset);
    const std::int64_t found = place ? log.last_offset(*place) : -1;
    if (!place || found != offset) {
      work.found.missing_offsets.add(path, offset, found);
    } else {
      const std::int64_t greatest = greatest_timestamp(log, *place);
      const std::int64_t previous = slot == 0 ? -1 : index[slot - 1].timestamp;
      if (greatest != timestamp) work.found.wrong_times.add(path, timestamp, greatest);
      if (previous >= timestamp) work.found.unordered_times.add(path, timestamp, previous);
    }
    if (options.verifies_only) continue;
    print(out.buffer(), "timestamp: ", timestamp, " offset: ", offset);
    out.end_line();
  }
}

void print_transaction_index(job& work, const java_file& source) {
  const std::int64_t base = source.base_offset();
  if (!std::filesystem::exists(source.path))
    return work.screen.note(source.path + ": no such file");
  const whole_index<transaction_index_entry> index(source.path, base, work.options.bounds);
  for (std::size_t slot = 0; slot < index.size(); ++slot) {
    if (big_endian_at<std::int16_t>(index.bytes_of(slot), 0) == 0) continue;
    throw data_failure(joined(source.path, ": entry ", slot, " has an unknown version"));
  }
  output& out = work.screen.out;
  for (std::size_t slot = 0; slot < index.size(); ++slot) {
    const transaction_index_entry entry = index[slot];
    print(out.buffer(), "version: 0 producerId: ", entry.producer_id);
    print(out.buffer(), " firstOffset: ", entry.first_offset, " lastOffset: ", entry.last_offset);
    print(out.buffer(), " lastStableOffset: ", entry.last_stable_offset);
    out.end_line();
  }
}

void print_producer_snapshot(job& work, const java_file& source) {
  const byte_buffer bytes = value_of(read_stored_file(source.path, work.options.bounds));
  const auto entries = read_producer_snapshot(bytes);
  if (!entries) return work.complain(explain_bad_snapshot(bytes.view(), entries.error()));
  for (const producer_snapshot_entry& entry : *entries) {
    print_producer(work.screen.out.buffer(), entry);
    work.screen.out.end_line();
  }
}

}  // namespace kwire::cli::dump_log
