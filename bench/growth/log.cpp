// A partition of many small segments, and a log directory of many small partitions.
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include <kwire/io/partition_writer.hpp>
#include <kwire/log/checkpoints.hpp>
#include <kwire/record/batch_builder.hpp>
#include <kwire/record/control.hpp>
#include <kwire/record/record_reader.hpp>

#include "growth.hpp"

namespace kwire::bench {
namespace {

constexpr std::int64_t wall_time = 1'700'000'000'000;
constexpr std::int32_t records_per_batch = 10;

struct scratch_folder {
  scratch_folder() { require(::mkdtemp(path.data()) != nullptr, "a temporary folder"); }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() { std::filesystem::remove_all(path); }

  std::string path = (std::filesystem::temp_directory_path() / "kwire-XXXXXX").string();
};

/// Half of its keys come again in the next transaction.
void append_transaction(partition_writer& log, std::int32_t number, bool is_commit) {
  const std::string value(100, 'v');
  byte_buffer bytes;
  batch_builder builder(bytes, {.producer_id = 7,
                                .producer_epoch = 0,
                                .base_sequence = number * records_per_batch,
                                .is_transactional = true});
  for (std::int32_t index = 0; index < records_per_batch; ++index) {
    const std::string key = std::to_string(number * records_per_batch / 2 + index);
    builder.append({.timestamp = wall_time, .key = key, .value = value});
  }
  builder.finish().value();
  const transaction_marker marker{
      .timestamp = wall_time, .producer_id = 7, .producer_epoch = 0, .is_commit = is_commit};
  write_transaction_marker(bytes, marker).value();
  log.append_as_leader(bytes, 0).value();
}

/// As a broker serves it and a consumer reads it, with a fetch for each segment.
std::int32_t count_committed(const partition_writer& log) {
  std::int32_t count = 0;
  byte_buffer bytes;
  for (std::int64_t offset = 0; offset < log.end_offset();) {
    const log_slice slice = *log.read(offset);
    const auto aborted = *log.aborted_transactions(offset, slice.next_offset);
    bytes.clear();
    slice.copy_to(bytes).value();
    record_reader records(bytes, {.fetch_offset = offset, .aborted_transactions = aborted});
    while (records.next()) ++count;
    records.status().value();
    offset = slice.next_offset;
  }
  return count;
}

}  // namespace

/// Each segment holds one transaction, and is too full to be merged with the next. Only the first
/// is aborted, so a search for later aborts has nothing to stop it early.
void measure_segments(std::int32_t segments) {
  const scratch_folder folder;
  partition_writer log =
      *partition_writer::open(folder.path + "/t-0", {.settings = {.segment_bytes = 2000}});
  for (std::int32_t number = 0; number < segments; ++number) {
    append_transaction(log, number, /*is_commit=*/number > 0);
    log.roll().value();
  }
  const std::int32_t committed = (segments - 1) * records_per_batch;
  const auto pass = [&] { require(count_committed(log) == committed, "every committed record"); };
  print_row("log-read-committed", segments, time_of(pass));

  print_row("log-compact", segments, time_of([&] { log.compact(wall_time).value(); }));
  require(count_committed(log) == (committed + records_per_batch) / 2, "one record for each key");
  require(std::ssize(log.segments()) == segments + 1, "no segments to be merged");
}

/// As after a broker's clean shutdown. Each partition is dropped before the next is opened.
void measure_directory(std::int32_t partitions) {
  const scratch_folder folder;
  const auto open_partition = [&](std::int32_t index) {
    return *partition_writer::open(folder.path + "/t-" + std::to_string(index));
  };
  std::vector<offset_checkpoint_entry> starts;
  std::vector<offset_checkpoint_entry> ends;
  for (std::int32_t index = 0; index < partitions; ++index) {
    partition_writer log = open_partition(index);
    append_transaction(log, 0, /*is_commit=*/true);
    starts.push_back({"t", index, 1});
    ends.push_back({"t", index, log.end_offset()});
    log.close().value();
  }
  const auto save = [&](file_kind kind, const std::vector<offset_checkpoint_entry>& entries) {
    byte_buffer text;
    write_offset_checkpoint(text, entries).value();
    const std::string path = folder.path + '/' + to_string(file_name{kind});
    replace_file(path, text).value();
    // A broker wrote it when it stopped, and not a moment ago.
    std::filesystem::last_write_time(
        path, std::filesystem::file_time_type::clock::now() - std::chrono::minutes(1));
  };
  save(file_kind::log_start_checkpoint, starts);
  save(file_kind::recovery_point_checkpoint, ends);

  const auto open_all = [&] {
    for (std::int32_t index = 0; index < partitions; ++index) {
      const partition_writer log = open_partition(index);
      require(log.start_offset() == 1, "the start offset of the checkpoint");
    }
  };
  print_row("log-open", partitions, time_of(open_all));
}

}  // namespace kwire::bench
