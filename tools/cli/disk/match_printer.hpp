// Prints those records of a log's batches that pass the filters, in the form that was asked for.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <kwire/compression/all_codecs.hpp>

#include "commands.hpp"
#include "disk/folders.hpp"
#include "disk/record_filter.hpp"
#include "disk/record_format.hpp"
#include "disk/record_printer.hpp"

namespace kwire::cli {

/// A batch, and where it lies.
struct placed_batch {
  batch_view batch;
  std::string_view path;
  std::uint64_t position = 0;
  std::int64_t first_wanted_offset = INT64_MIN;
};

class match_printer {
 public:
  /// Throws `usage_failure`.
  match_printer(const dump_options& options, console& screen);

  [[nodiscard]] const record_filter& filter() const { return filter_; }
  [[nodiscard]] codec_ref codecs() { return codecs_; }

  /// Says whose batches follow. Prints nothing.
  void enter(const folder& place, file_kind kind = file_kind::log);

  /// The line that names a file. A pipe has no size.
  void print_heading(const folder& place, const std::string& path,
                     std::optional<std::uint64_t> size);

  /// Whatever is wrong with the batch is a fault.
  void print(const placed_batch& placed);

  /// For a record that is not a control record.
  [[nodiscard]] bool matches(const record_view& record) const {
    return filter_.matches(record, printer_->topic());
  }

  /// Shows `visit` the offsets of the data records that `print` would print.
  void for_each_match(const batch_view& batch, const std::function<void(std::int64_t)>& visit);

  /// Says so if there are filters, and nothing has passed them.
  void finish();

 private:
  result<> print_lines(const placed_batch& placed);
  result<> print_formatted(const placed_batch& placed);
  void report(const placed_batch& placed, const error& fault);

  const dump_options& options_;
  record_filter filter_;
  std::optional<record_format> format_;
  console& screen_;
  std::optional<record_printer> printer_;
  std::string topic_;
  std::int32_t partition_ = -1;
  all_codecs codecs_;
  byte_buffer scratch_;
  bool has_matched_ = false;
};

}  // namespace kwire::cli
