// Directories, files and whole-log checks for the tests of io/.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>

#include <kwire/io/check_segment.hpp>
#include <kwire/io/partition_reader.hpp>
#include <kwire/io/partition_writer.hpp>
#include <kwire/record/record_reader.hpp>

#include "log/batches.hpp"
#include "support/check.hpp"

namespace kwire::test {

/// In memory if possible, because the crash tests make many thousands of files.
inline std::filesystem::path scratch_parent() {
  return ::access("/dev/shm", W_OK) == 0 ? "/dev/shm" : std::filesystem::temp_directory_path();
}

/// A log directory that goes away with all in it, and the path of one partition in it.
struct scratch_log {
  std::string root = (scratch_parent() / "kwire-XXXXXX").string();
  std::string partition;

  scratch_log() {
    REQUIRE(::mkdtemp(root.data()) != nullptr);
    partition = root + "/orders-0";
  }
  scratch_log(const scratch_log&) = delete;
  ~scratch_log() { std::filesystem::remove_all(root); }

  [[nodiscard]] std::string path(std::int64_t offset, file_kind kind = file_kind::log,
                                 file_state state = file_state::live) const {
    return partition + '/' + to_string(file_name{kind, offset, 0, state});
  }
};

inline std::string contents_of(const std::string& path) {
  const byte_buffer bytes = ok(read_file(path));
  return std::string(bytes.view());
}

inline void put_file(const std::string& path, any_bytes bytes) {
  ok(detail::write_new_file(path, bytes));
}

using directory_image = std::map<std::string, std::string>;

inline directory_image image_of(const std::string& directory) {
  directory_image image;
  for (const std::string& name : ok(detail::list_directory(directory))) {
    image[name] = contents_of(detail::join_path(directory, name));
  }
  return image;
}

inline void restore_image(const std::string& directory, const directory_image& image) {
  std::filesystem::remove_all(directory);
  std::filesystem::create_directory(directory);
  for (const auto& [name, bytes] : image) put_file(detail::join_path(directory, name), bytes);
}

using values_by_offset = std::map<std::int64_t, std::string>;

/// What a consumer gets. With a last stable offset, it reads as read_committed.
inline values_by_offset values_of(const partition_log& log,
                                  std::optional<std::int64_t> last_stable = {},
                                  codec_ref codecs = {}) {
  values_by_offset values;
  for (std::int64_t offset = log.start_offset();;) {
    const log_slice slice = ok(log.read(offset, {.end_offset = last_stable.value_or(INT64_MAX)}));
    if (slice.empty()) return values;
    byte_buffer bytes;
    ok(slice.copy_to(bytes));
    record_reader_options options{.fetch_offset = offset};
    if (last_stable) {
      options.aborted_transactions = ok(log.aborted_transactions(offset, slice.next_offset));
    }
    byte_buffer scratch;
    record_reader records(bytes, options, codecs, scratch);
    for (const record_view& record : records) {
      values[record.offset] = record.value.value_or("(tombstone)");
    }
    ok(records.status());
    offset = slice.next_offset;
  }
}

inline void require_sound_segments(const partition_log& log, codec_ref codecs = {}) {
  for (const segment_summary& segment : log.segments()) {
    const auto path = detail::path_of(log.directory(), {file_kind::log, segment.base_offset});
    const segment_report report = ok(check_segment(path, {.codecs = codecs}));
    if (!report.faults.empty()) FAIL(report.faults[0].message());
    REQUIRE(report.segment.size == segment.size);
    REQUIRE(report.segment.next_offset == segment.next_offset);
    REQUIRE(report.segment.max_timestamp == segment.max_timestamp);
  }
}

/// Segments of about six batches, with every second one indexed.
inline constexpr log_settings small_segments{.segment_bytes = 500, .index_interval_bytes = 100};

/// One record in each batch. Its value is its offset, and its time ten times that.
inline void append_numbered(partition_writer& log, int count) {
  for (; count > 0; --count) {
    const std::int64_t offset = log.end_offset();
    const std::string text = std::to_string(offset);
    ok(log.append_as_leader(make_batch({}, {{text, text, offset * 10}}), 1));
  }
}

inline int run_command(const std::string& command) {
  return std::system(command.c_str());
}

inline const std::string kafka_tools = "'" KWIRE_SOURCE_DIR "/tools/kafka/'";
inline const std::string oracle_sources = "'" KWIRE_SOURCE_DIR "/tests/io/oracle/'";

}  // namespace kwire::test
