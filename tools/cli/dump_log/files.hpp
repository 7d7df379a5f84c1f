// One function for each kind of file that kafka-dump-log knows.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "commands.hpp"
#include "dump_log/reports.hpp"

namespace kwire::cli::dump_log {

/// A path as java.io.File sees it.
struct java_file {
  explicit java_file(std::string_view argument);

  /// The number before the first dot of the name. Throws a `data_failure` if there is none.
  [[nodiscard]] std::int64_t base_offset() const;
  /// The file beside it that has the same number and this suffix.
  [[nodiscard]] std::string sibling(std::string_view suffix) const;

  std::string path;  ///< Without repeated or trailing slashes.
  std::string name;
  std::string absolute_path;
};

struct job {
  const dump_log_options& options;
  console& screen;
  reports found{};

  /// A line on standard error, in Kafka's words.
  void complain(const std::string& text) const;
};

/// Throws a `data_failure` unless `text` is an int.
std::int32_t read_int_flag(std::string_view flag, const std::string& text);

// Where Kafka's tool ends with an exception, these throw a `data_failure`.
void print_log(job& work, const java_file& source);
void print_offset_index(job& work, const java_file& source);
void print_time_index(job& work, const java_file& source);
void print_transaction_index(job& work, const java_file& source);
void print_producer_snapshot(job& work, const java_file& source);

}  // namespace kwire::cli::dump_log
