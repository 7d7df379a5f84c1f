// A log as Kafka's FileRecords walks it. That forgives a bad CRC and a later magic, and not the
// zeros of a preallocated file; `segment_scanner` does the opposite.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/io/file.hpp>
#include <kwire/record/batch.hpp>

namespace kwire::cli::dump_log {

/// Where a batch is, from its first 17 bytes.
struct batch_place {
  std::int64_t position = 0;
  std::int64_t size = 0;
  std::int8_t magic = 0;

  [[nodiscard]] std::int64_t end() const { return position + size; }
};

struct loaded_batch {
  batch_view batch;  ///< Its records can be read even if it is not valid.
  std::uint32_t stored_crc = 0;
  bool is_valid = false;
};

/// Where Kafka throws, this throws a `data_failure`.
class file_records {
 public:
  file_records(const std::string& path, const limits& bounds);

  /// It has the same open file and a window of its own. Any thread may call this.
  [[nodiscard]] file_records another_reader() const { return {file_, bounds_, size_}; }

  [[nodiscard]] std::int64_t size() const { return size_; }

  /// Where a slice of at most `most` bytes from `position` ends.
  [[nodiscard]] std::int64_t slice_end(std::int64_t position, std::int64_t most) const;

  /// Nothing unless a whole batch lies between the two.
  std::optional<batch_place> find_batch(std::int64_t position, std::int64_t end);

  /// The first bytes from `from` up to `to` that look like the header of a magic 2 batch that does
  /// not go past `end`. They may be part of a record.
  std::optional<batch_place> find_likely_batch(std::int64_t from, std::int64_t to,
                                               std::int64_t end);

  std::int64_t last_offset(const batch_place& place);

  /// It lasts until the next call of this or of the three above.
  loaded_batch load(const batch_place& place);

  /// `visit` takes a record. Like Kafka, this gives no record of a compressed batch that is
  /// malformed, and not the last of a batch that goes on after it.
  template <class Visitor>
  void for_each_record(const batch_place& place, const batch_view& batch, const Visitor& visit) {
    const result<record_range> records = batch.records(codecs_, scratch_, bounds_);
    if (records) {
      for (const record_view& record : *records) visit(record);
      return;
    }
    std::int32_t left = batch.record_count().value_or(0);
    const auto visit_all_but_last = [&](const record_view& record) {
      if (--left > 0) visit(record);
    };
    const byte_buffer copy = with_possible_count(batch);
    static_cast<void>(read_batch(copy.view())->for_each_record(visit_all_but_last));
    fail(place.position, records.error());
  }

  /// What `for_each_record` decompressed last.
  [[nodiscard]] bytes_view decompressed() const { return scratch_.view(); }

  /// For a fault in the batch at `position`.
  [[noreturn]] void fail(std::int64_t position, const error& fault) const;

 private:
  file_records(std::shared_ptr<const file> source, const limits& bounds, std::int64_t size)
      : file_(std::move(source)), bounds_(bounds), size_(size) {}

  /// The library reads no record if the count cannot be true, and Kafka reads those that are there.
  static byte_buffer with_possible_count(const batch_view& batch);

  bytes_view read(std::int64_t position, std::int64_t count);

  std::shared_ptr<const file> file_;
  limits bounds_;
  std::int64_t size_ = 0;
  byte_buffer window_;
  std::int64_t window_start_ = 0;
  byte_buffer mended_;
  all_codecs codecs_;
  byte_buffer scratch_;
};

}  // namespace kwire::cli::dump_log
